from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from fotia.base.errors import FotiaError
from fotia.cli.options import Config, CubePath, Device, OutFolder, ProfilePath, Scheduler, Tolerance

if TYPE_CHECKING:
    from fotia.evaluation.settings import ScoringSettings

Seasons = Annotated[list[str] | None, Option(help="A year, whose July to September is scored; may be repeated.")]
DayRanges = Annotated[list[str] | None, Option(help="DAY or FROM..TO, in place of a season; may be repeated.")]
Months = Annotated[str | None, Option(help="The months to use, such as 5..10.")]
Percentiles = Annotated[str | None, Option(help="Of daily recall: 40..90 (default), 40..90:5 or 50,75.")]
Areas = Annotated[str | None, Option(help="Percent of the land flagged at equal area. Default 1,5,10,20.")]
Reference = Annotated[str | None, Option(help="The forecast in use today; by default the cube's first index.")]
RegionsFile = Annotated[Path | None, Option(help="A polygon file to break the results down by.")]
RegionField = Annotated[str | None, Option(help="Its attribute with the regions' names. Default: name.")]
ShowDays = Annotated[list[str] | None, Option("--show-day", help="A day for the figures to show; may be repeated.")]
Baselines = Annotated[
    bool | None, Option("--baselines/--no-baselines", help="Score the cube's indices and climatology.")
]
Report = Annotated[bool | None, Option("--report/--no-report", help="Write report.html and the figures.")]
Track = Annotated[bool | None, Option("--track/--no-track", help="Log to MLflow; by default if a model is scored.")]


def evaluate(
    cube: CubePath = None,
    model: Annotated[list[Path] | None, Option(help="A model made by `fotia train`; may be repeated.")] = None,
    maps: Annotated[list[Path] | None, Option(help="Stored maps: netCDF, Zarr or a folder; may be repeated.")] = None,
    variable: Annotated[list[str] | None, Option(help="A variable of the cube to score; may be repeated.")] = None,
    season: Seasons = None,
    days: DayRanges = None,
    months: Months = None,
    percentiles: Percentiles = None,
    areas: Areas = None,
    out: OutFolder = None,
    reference: Reference = None,
    threshold: Annotated[list[str] | None, Option(help="NAME=VALUE: that forecast flags cells above it.")] = None,
    unit: Annotated[list[str] | None, Option(help="NAME=probability, percent or index: what those maps hold.")] = None,
    regrid: Annotated[bool | None, Option("--regrid", help="Bring maps on another grid onto the cube's.")] = None,
    regions: RegionsFile = None,
    region_field: RegionField = None,
    show_day: ShowDays = None,
    baselines: Baselines = None,
    report: Report = None,
    track: Track = None,
    tolerance: Tolerance = None,
    device: Device = None,
    scheduler: Scheduler = None,
    profile: ProfilePath = None,
    config: Config = None,
) -> None:
    """Score models, stored maps and the cube's own indices on whole daily maps, and compare them."""
    from fotia.project import load_project, required

    project = load_project(config, cube=cube, profile=profile)
    settings = project.evaluate.with_days(season, days).updated(
        models=model or ([] if maps else project.evaluate.models or project.model),
        thresholds=project.evaluate.thresholds | _by_name(threshold, "--threshold fwi=38"),
        units=project.evaluate.units | _by_name(unit, "--unit theirs=percent"),
        maps=maps, variables=variable, regrid=regrid, map_folder=project.evaluate.map_folder or project.map.out,
        months=months, percentiles=percentiles, areas=areas, out=out, reference=reference, regions=regions,
        region_field=region_field, show_days=show_day, baselines=baselines, report=report, track=track,
    )  # fmt: skip
    if settings.climatology_years is None and not settings.models:
        settings = settings.updated(climatology_years=project.train.years.train)
    engine = project.engine.updated(tolerance=tolerance, device=device, scheduler=scheduler)
    source = required(project.cube, "cube")

    from fotia.workflows.evaluate import evaluate as score

    folder = settings.folder("evaluation", [*settings.models, *settings.maps])
    print(score(source, settings=settings, out=folder, profile=project.profile, engine=engine))
    print_place(folder, settings)


def _by_name(items: list[str] | None, example: str) -> dict[str, str]:
    if not all("=" in item for item in items or []):
        raise FotiaError(f"Write NAME=VALUE, as in {example}.")
    return {name: value for name, _, value in (item.rpartition("=") for item in items or [])}


def print_place(folder: Path, settings: "ScoringSettings") -> None:
    print(f"\nThe results are in {folder}" + (f"; open {folder / 'report.html'}" if settings.report else ""))
