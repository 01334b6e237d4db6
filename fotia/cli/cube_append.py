from typing import Annotated

from typer import Option

from fotia.cli.options import Config, CubePath


def append(
    cube: CubePath = None,
    days: Annotated[list[str] | None, Option(help="Add only these: DAY or FROM..TO; may be repeated.")] = None,
    config: Config = None,
) -> None:
    """Add new days to a built cube, and replace forecast days with later data."""
    from fotia.datacube.build.cubes import append_cube
    from fotia.project import load_project, required

    project = load_project(config).updated(cube=cube)
    print(append_cube(project.build, required(project.cube, "cube"), project.fwi, days or ()))
