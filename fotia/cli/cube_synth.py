from pathlib import Path
from typing import Annotated, Any

from typer import Option

from fotia.cli.options import options_of
from fotia.datacube.settings import SynthSettings


@options_of(SynthSettings)
def synth(
    out: Annotated[Path, Option(help="The new cube: netCDF, or Zarr if it ends in .zarr.")], **options: Any
) -> None:
    """Write a synthetic cube in FireCube's layout."""
    from fotia.datacube.synth.cube import synthesize

    with synthesize(out, **options) as cube:
        sizes = f"{cube.sizes['time']} days of {cube.sizes['y']} x {cube.sizes['x']} cells"
        print(f"{out}: {sizes}, {len(cube.data_vars)} variables, {int(cube.number_of_fires.sum())} synthetic fires")
