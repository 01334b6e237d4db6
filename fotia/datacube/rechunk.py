"""Rewriting a cube with one chunk a day, which is how fotia reads it."""

from contextlib import closing
from pathlib import Path
from typing import Unpack

import numpy as np
import xarray as xr

from fotia.base.options import lists_options, with_options
from fotia.base.progress import log, progress
from fotia.datacube.cube import Cube
from fotia.datacube.settings import RechunkOptions, RechunkSettings
from fotia.datacube.stack import Source, Stack, value_type
from fotia.datacube.writer import CubeWriter, Stored, new_cube

_PACKING = {"scale_factor", "add_offset", "_Unsigned"}
# These describe the packed values, and the copy is unpacked.
_PACKED_ATTRIBUTES = ("valid_range", "valid_min", "valid_max", "flag_values", "flag_meanings")


@lists_options(RechunkSettings)
def rechunk_cube(cube: Cube | Source, out: str | Path, **options: Unpack[RechunkOptions]) -> Path:
    """Copy every map and series, north first and with one chunk a day: to Zarr if `out` ends in .zarr, else netCDF.

    Only one layer, or one slab of the old chunks, is in memory at a time.

    Example:
        fotia.rechunk_cube("cube.nc", "daily.zarr", compress=False)
    """
    (settings,) = with_options(options, RechunkSettings())
    source = cube.stack.source if isinstance(cube, Cube) else cube
    crs = settings.crs or (cube.profile.crs if isinstance(cube, Cube) else None)
    with closing(Stack(source, crs)) as stack:
        held = [*stack.static_names, *stack.daily_names]
        names = [name for name in held if stack.variable(name).dtype.kind in "biuf"]
        if left_out := [*stack.other_names, *(name for name in held if name not in names)]:
            log.warning("Left out, being neither maps nor series of numbers: %s", ", ".join(left_out))
        variables = {name: _stored(stack, name) for name in names}
        with new_cube(Path(out), stack.grid, stack.days, variables, stack.attrs, settings.compress) as copy:
            for name in progress(names, "Rechunking"):
                # A stack keeps each variable's unpacked chunk on disk until it is dropped.
                with closing(Stack(source, crs)) as reader:
                    _copy(name, reader, copy)
    return Path(out)


def _copy(name: str, stack: Stack, cube: CubeWriter) -> None:
    if name in stack.static_names:
        cube.write(name, stack.read(name))
    elif stack.variable(name).ndim == 1:
        cube.write(name, np.array([stack.read(name, day) if stack.has(name, day) else np.nan for day in stack.days]))
    else:
        for day in stack.days:
            if stack.has(name, day):
                cube.write(name, stack.read(name, day), day)


def _stored(stack: Stack, name: str) -> Stored:
    variable = stack.variable(name)
    attrs = {key: value for key, value in variable.attrs.items() if not _is_packing(key, variable)}
    daily = name in stack.daily_names
    dtype = np.dtype(np.int8) if variable.dtype == bool else value_type(variable).newbyteorder("=")
    if daily and not all(stack.has(name, day) for day in stack.days):
        dtype = np.promote_types(dtype, np.float32)
    fill = None
    encoding = variable.encoding
    if encoding.get("dtype", dtype).kind in "iu" and "_FillValue" in encoding and not _PACKING & encoding.keys():
        dtype = encoding["dtype"].newbyteorder("=")
        fill = int(encoding["_FillValue"])
    return Stored(("series" if variable.ndim == 1 else "daily") if daily else "static", dtype, attrs, fill)


def _is_packing(key: str, variable: xr.Variable) -> bool:
    return key.startswith("_") or key in _PACKED_ATTRIBUTES and bool(_PACKING & variable.encoding.keys())
