from typing import Annotated

from typer import Option

from fotia.cli import evaluate as scoring
from fotia.cli.options import Config, CubePath, Device, ModelPath, OutFolder, ProfilePath, Scheduler, Tolerance


def ensemble(
    cube: CubePath = None,
    model: ModelPath = None,
    days: scoring.DayRanges = None,
    season: scoring.Seasons = None,
    rule: Annotated[list[str] | None, Option(help="Also score min, quantile-0.75, vote-3 and the like.")] = None,
    percentiles: scoring.Percentiles = None,
    areas: scoring.Areas = None,
    out: OutFolder = None,
    reference: scoring.Reference = None,
    regions: scoring.RegionsFile = None,
    region_field: scoring.RegionField = None,
    show_day: scoring.ShowDays = None,
    baselines: scoring.Baselines = None,
    report: scoring.Report = None,
    track: scoring.Track = None,
    tolerance: Tolerance = None,
    device: Device = None,
    scheduler: Scheduler = None,
    profile: ProfilePath = None,
    config: Config = None,
) -> None:
    """Score each member of an ensemble and their mean, median and max, and study how far they agree."""
    from fotia.project import load_project, required

    project = load_project(config, cube=cube, model=model, profile=profile)
    settings = project.ensemble.with_days(season, days).updated(
        rules=rule, percentiles=percentiles, areas=areas, out=out, reference=reference, regions=regions,
        region_field=region_field, show_days=show_day, baselines=baselines, report=report, track=track,
    )  # fmt: skip
    engine = project.engine.updated(tolerance=tolerance, device=device, scheduler=scheduler)
    source, members = required(project.cube, "cube"), required(project.model, "model")

    from fotia.workflows.ensemble import ensemble as study

    folder = settings.folder("ensemble", [members])
    print(study(source, members, settings, out=folder, profile=project.profile, engine=engine))
    scoring.print_place(folder, settings)
