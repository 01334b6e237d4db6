from pathlib import Path
from typing import Annotated

from typer import Option


def synth(
    out: Annotated[Path, Option(help="The new cube: netCDF, or Zarr if it ends in .zarr.")],
    size: Annotated[str | None, Option(help="Rows x columns; 96x128 by default, and FireCube is 983x1253.")] = None,
    days: Annotated[list[str] | None, Option(help="FROM..TO; may be repeated. Default: summers 2017 to 2021.")] = None,
    all_variables: Annotated[bool, Option("--all-variables", help="All 90, not only those in use.")] = False,
    seed: int = 0,
) -> None:
    """Write a synthetic cube in FireCube's layout."""
    from fotia.datacube.synth.cube import DEFAULT_DAYS, DEFAULT_SIZE, synthesize

    with synthesize(out, size or DEFAULT_SIZE, days or DEFAULT_DAYS, all_variables=all_variables, seed=seed) as cube:
        sizes = f"{cube.sizes['time']} days of {cube.sizes['y']} x {cube.sizes['x']} cells"
        print(f"{out}: {sizes}, {len(cube.data_vars)} variables, {int(cube.number_of_fires.sum())} synthetic fires")
