"""Opening and writing netCDF and Zarr stores."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import xarray as xr

from fotia.base.errors import FotiaError, explaining
from fotia.base.files import atomic_write
from fotia.datacube.rasters.formats import CLASSIC_NETCDF, GEOTIFF, ZIP, format_of
from fotia.datacube.zarr_transaction import finish_pending

# The HDF5 library is not thread-safe, and xarray's own locks leave metadata calls uncovered.
netcdf_lock = threading.RLock()

READ_ERRORS = (OSError, RuntimeError, ValueError, KeyError, EOFError)


def is_zarr(path: Path) -> bool:
    return any((path / marker).exists() for marker in ("zarr.json", ".zgroup"))


def open_store(path: Path, unpack: bool = True) -> xr.Dataset:
    """One netCDF file or Zarr store, lazily. Without `unpack`, its variables hold their stored numbers."""
    if not path.exists():
        raise FotiaError(f"{path} does not exist.")
    options: dict[str, Any] = {"cache": False, "decode_timedelta": False, "mask_and_scale": unpack}
    with netcdf_lock, explaining(f"Cannot open {path}; it is truncated, or not netCDF or Zarr", *READ_ERRORS):
        if is_zarr(path):
            finish_pending(path)
            _refuse_pickles(path)
            return xr.open_dataset(path, engine="zarr", consolidated=False, **options)
        found = format_of(path)
        if found in (GEOTIFF, ZIP):
            raise FotiaError(f"{path} is a {found} file, and netCDF or Zarr is needed here.")
        if found != CLASSIC_NETCDF:
            _refuse_links(path)
        dataset = xr.open_dataset(path, engine="netcdf4", **options)
    if found == CLASSIC_NETCDF:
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


def _refuse_links(path: Path) -> None:
    """HDF5 can link to other files or keep a variable's bytes in them, and netCDF follows without a word."""
    import h5py

    def leads_elsewhere(name: bytes, link: h5py.h5l.LinkInfo) -> bytes | None:
        if link.type != h5py.h5l.TYPE_HARD:
            return None if link.type == h5py.h5l.TYPE_SOFT else name
        target = h5py.h5o.open(file.id, name)
        if not isinstance(target, h5py.h5d.DatasetID):
            return None
        storage = target.get_create_plist()
        return name if storage.get_external_count() or storage.get_layout() == h5py.h5d.VIRTUAL else None

    with path.open("rb") as stream, h5py.File(stream) as file:
        if name := file.id.links.visit(leads_elsewhere, info=True):
            shown = name.decode(errors="replace")
            raise FotiaError(f"{shown} in {path} points to another file, and fotia follows no such pointer.")
        if file.id.links.exists(b"HDFEOS"):
            raise FotiaError(
                f"{path} is HDF-EOS5, which fotia does not read. Order it as netCDF or GeoTIFF from AppEEARS."
            )


def _refuse_pickles(store: Path) -> None:
    """Zarr 2 lets an array name a codec that runs code when it is read."""
    for description in store.glob("*/.zarray"):
        array = json.loads(description.read_bytes())
        codecs = [array.get("compressor") or {}, *(array.get("filters") or [])]
        if any(codec.get("id") == "pickle" for codec in codecs):
            raise FotiaError(f"{description.parent} holds pickled objects, which could run code when they are read.")


def _refuse_truncated_classic(path: Path, dataset: xr.Dataset) -> None:
    """HDF5 notices a cut-off file, but netCDF-3 reads the missing part as zeros."""
    stored = (v.size * v.encoding.get("dtype", v.dtype).itemsize for v in dataset.variables.values())
    if path.stat().st_size < sum(stored):
        raise FotiaError(f"{path} is truncated: it is smaller than its variables.")
