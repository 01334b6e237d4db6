from typing import Annotated, Any

from typer import Option

from fotia.base.options import with_options
from fotia.cli.options import Config, CubePath, ModelPath, ProfilePath, options_of
from fotia.forecast.settings import EngineSettings, MapSettings
from fotia.project import load_project, required


@options_of(EngineSettings, panel="Engine")
@options_of(MapSettings, days="--date")
def map(
    cube: CubePath = None,
    model: ModelPath = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace maps that another model made.")] = False,
    profile: ProfilePath = None,
    config: Config = None,
    **options: Any,
) -> None:
    """Write a fire probability map for each day. Maps that are up to date are skipped."""
    project = load_project(config).updated(cube=cube, model=model, profile=profile)
    settings, engine = with_options(options, project.map, project.engine)

    from fotia.forecast.mapping import write_maps

    maps = write_maps(
        required(project.cube, "cube"),
        required(project.model, "model"),
        settings.date,
        settings.out,
        profile=project.profile,
        overwrite=overwrite,
        **engine.as_options(),
    )
    for path, written in zip(maps.path, maps.written, strict=True):
        print(path if written else f"{path} is up to date")
