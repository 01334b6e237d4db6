from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from fotia.cli.options import options_of
from fotia.datacube.settings import RechunkSettings


@options_of(RechunkSettings)
def rechunk(
    cube: Annotated[Path, Argument(help="A netCDF file, a Zarr store, or a folder of them.")],
    out: Annotated[Path, Option(help="The copy: NAME.zarr or NAME.nc.")],
    **options: Any,
) -> None:
    """Copy a cube with one chunk a day, the layout that is quickest to map and to score."""
    from fotia.datacube.rechunk import rechunk_cube

    print(rechunk_cube(cube, out, **options))
