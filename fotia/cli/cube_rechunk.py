from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def rechunk(
    cube: Annotated[Path, Argument(help="A netCDF file, a Zarr store, or a folder of them.")],
    out: Annotated[Path, Option(help="The copy: NAME.zarr or NAME.nc.")],
    compress: Annotated[bool, Option(help="Compress the copy.")] = True,
    crs: Annotated[str | None, Option(help="The coordinate system, if the cube names none.")] = None,
) -> None:
    """Copy a cube with one chunk a day, the layout that is quickest to map and to score."""
    from fotia.datacube.rechunk import rechunk_cube

    print(rechunk_cube(cube, out, compress, crs))
