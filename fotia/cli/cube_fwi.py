from typing import Annotated, Any

from typer import Option

from fotia.cli.options import Config, CubePath, ProfilePath, options_of
from fotia.datacube.build.weather.settings import FwiSettings
from fotia.project import load_project, required


@options_of(FwiSettings, only=["ffmc", "dmc", "dc", "season_gap", "out"])
def fwi(
    cube: CubePath = None,
    extremes: Annotated[bool, Option("--extremes", help="Use the day's extremes for noon weather.")] = False,
    profile: ProfilePath = None,
    config: Config = None,
    **options: Any,
) -> None:
    """Compute the Canadian FWI system for the days that lack it, carrying on from the stored codes."""
    from fotia.datacube.build.cubes import update_fwi

    project = load_project(config)
    # The project's weather files belong to its own cube alone.
    sources = project.build if cube is None or project.cube and cube.resolve() == project.cube.resolve() else None
    project = project.updated(cube=cube, profile=profile)
    source = required(project.cube, "cube")
    print(update_fwi(source, project.fwi, profile=project.profile, extremes=extremes, sources=sources, **options))
