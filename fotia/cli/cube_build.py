from pathlib import Path
from typing import Annotated

from typer import Option

from fotia.cli.options import Config


def build(
    out: Annotated[Path | None, Option(help="The new cube: NAME.zarr or NAME.nc. By default the project's.")] = None,
    days: Annotated[list[str] | None, Option(help="DAY or FROM..TO; may be repeated.")] = None,
    config: Config = None,
) -> None:
    """Make a cube from the sources under `build` in the project file."""
    from fotia.datacube.build.cubes import build_cube
    from fotia.project import load_project, required

    project = load_project(config)
    print(build_cube(project.build.updated(days=days), required(out or project.cube, "out"), project.fwi))
