from typing import Annotated, Any

from typer import Option

from fotia.base.errors import FotiaError, listed
from fotia.base.options import with_options
from fotia.cli.options import Config, CubePath, ModelPath, ProfilePath, options_of
from fotia.forecast.settings import EngineSettings
from fotia.project import load_project, required
from fotia.workflows.explain_settings import ExplainSettings

_ONE_CELL = "One cell"


@options_of(EngineSettings, panel="Engine")
@options_of(ExplainSettings)
def explain(
    cube: CubePath = None,
    model: ModelPath = None,
    day: Annotated[
        str | None,
        Option("--date", "--day", help="Explain one cell on this DAY, or the latest.", rich_help_panel=_ONE_CELL),
    ] = None,
    lon: Annotated[
        float | None, Option(help="Its longitude; by default the highest-scoring cell.", rich_help_panel=_ONE_CELL)
    ] = None,
    lat: Annotated[float | None, Option(help="Its latitude.", rich_help_panel=_ONE_CELL)] = None,
    profile: ProfilePath = None,
    config: Config = None,
    **options: Any,
) -> None:
    """Say which inputs matter over a season, or what raised and lowered one cell's score on one day."""
    project = load_project(config).updated(cube=cube, model=model, profile=profile)
    settings, engine = with_options(options, ExplainSettings(), project.engine)
    source = required(project.cube, "cube")
    folder = required(project.model, "model")
    given = settings.model_dump(exclude_unset=True)
    if (day, lon, lat) != (None, None, None):
        if given:
            names = listed(f"--{name.replace('_', '-')}" for name in given)
            raise FotiaError(f"Give {names} for a season, or --date, --lon and --lat for one cell, but not both.")

        from fotia.workflows.explain_cell import explain_cell

        print(explain_cell(source, folder, day or "latest", lon, lat, profile=project.profile, **engine.as_options()))
        return

    from fotia.workflows.explain import explain as explain_season

    # The season is the one that `evaluate` would score.
    scored = project.evaluate.updated(**{name: given.get(name) for name in ("season", "months", "days")})
    when = scored.model_dump(include={"season", "months", "days"})
    prefix = "importance" if settings.by == "group" else "importance-by-feature"
    out = scored.model_copy(update={"out": settings.out}).folder(prefix, [folder])
    given.update(when, out=out)
    print(explain_season(source, folder, profile=project.profile, **given, **engine.as_options()))
    print(f"\nThe table and its figure are in {out}")
