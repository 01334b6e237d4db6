from pathlib import Path
from typing import Annotated

from typer import Argument

from fotia.base.errors import FotiaError
from fotia.cli.options import Config, ProfilePath


def check(
    cube: Annotated[Path | None, Argument(help="A netCDF file, a Zarr store, or a folder of them.")] = None,
    profile: ProfilePath = None,
    config: Config = None,
) -> None:
    """Say what a cube holds and lacks. Fails if a model could not use it."""
    from fotia.datacube.check import check_cube
    from fotia.project import load_project

    findings = check_cube(load_project(config).updated(cube=cube, profile=profile).open_cube())
    width = findings.subject.str.len().max()
    for status, subject, finding in findings.itertuples(index=False):
        print(f"{status:8}{subject:{width}}  {finding}")
    if problems := list(findings.subject[findings.status == "problem"]):
        raise FotiaError(f"The cube does not fit its profile: {', '.join(problems)}.")
