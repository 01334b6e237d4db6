from pathlib import Path
from typing import Annotated

from typer import Option

from fotia.cli.options import Config, CubePath, ProfilePath


def fwi(
    cube: CubePath = None,
    out: Annotated[Path | None, Option(help="A cube of the FWI alone, which later runs extend.")] = None,
    extremes: Annotated[bool, Option("--extremes", help="Use the day's extremes for noon weather.")] = False,
    profile: ProfilePath = None,
    config: Config = None,
) -> None:
    """Compute the Canadian FWI system for the days that lack it, carrying on from the stored codes."""
    from fotia.datacube.build.cubes import update_fwi
    from fotia.project import load_project, required

    project = load_project(config).updated(cube=cube, profile=profile)
    settings = project.fwi.updated(out=out, weather="extremes" if extremes else None)
    print(update_fwi(required(project.cube, "cube"), settings, project.profile.crs if project.profile else None))
