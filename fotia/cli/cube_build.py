from pathlib import Path
from typing import Annotated, Any

from typer import Option

from fotia.cli.options import Config, options_of
from fotia.datacube.build.settings import BuildSettings
from fotia.project import load_project, required


@options_of(BuildSettings, only=["days", "timezone", "compress"])
def build(
    out: Annotated[Path | None, Option(help="The new cube: NAME.zarr or NAME.nc. By default the project's.")] = None,
    config: Config = None,
    **options: Any,
) -> None:
    """Make a cube from the sources under `build` in the project file."""
    from fotia.datacube.build.cubes import build_cube

    project = load_project(config)
    print(build_cube(project.build, required(out or project.cube, "out"), project.fwi, **options))
