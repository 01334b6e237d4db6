"""Opening and writing netCDF and Zarr stores."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import xarray as xr

from fotia.base.errors import FotiaError, explaining
from fotia.base.files import atomic_write
from fotia.datacube.zarr_transaction import finish_pending

# The HDF5 library is not thread-safe, and xarray's own locks leave metadata calls uncovered.
netcdf_lock = threading.RLock()

READ_ERRORS = (OSError, RuntimeError, ValueError, KeyError, EOFError)


def is_zarr(path: Path) -> bool:
    return any((path / marker).exists() for marker in ("zarr.json", ".zgroup"))


def open_store(path: Path) -> xr.Dataset:
    """One netCDF file or Zarr store, lazily and with packed values decoded."""
    if not path.exists():
        raise FotiaError(f"{path} does not exist.")
    with netcdf_lock, explaining(f"Cannot open {path}; it is truncated, or not netCDF or Zarr", *READ_ERRORS):
        if is_zarr(path):
            finish_pending(path)
            return xr.open_dataset(path, engine="zarr", consolidated=False, cache=False, decode_timedelta=False)
        dataset = xr.open_dataset(path, engine="netcdf4", cache=False, decode_timedelta=False)
    _refuse_truncated_classic(path, dataset)
    return dataset


@contextmanager
def without_chunk_cache() -> Iterator[None]:
    """For opening files whose chunks are read once: the default cache holds up to 64 MB of each variable."""
    import netCDF4

    with netcdf_lock:
        before = netCDF4.get_chunk_cache()
        netCDF4.set_chunk_cache(0)
        try:
            yield
        finally:
            netCDF4.set_chunk_cache(*before)


def write_netcdf(path: Path, dataset: xr.Dataset) -> None:
    """Write whole or not at all. Variables are stored as their `encoding` says, so inherit none."""
    with atomic_write(path) as draft, netcdf_lock:
        dataset.to_netcdf(draft, engine="netcdf4")


def _refuse_truncated_classic(path: Path, dataset: xr.Dataset) -> None:
    """HDF5 notices a cut-off file, but netCDF-3 reads the missing part as zeros."""
    with path.open("rb") as file:
        is_classic = file.read(3) == b"CDF"
    stored = (v.size * v.encoding.get("dtype", v.dtype).itemsize for v in dataset.variables.values())
    if is_classic and path.stat().st_size < sum(stored):
        raise FotiaError(f"{path} is truncated: it is smaller than its variables.")
