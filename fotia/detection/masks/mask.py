"""The fire mask: 1 fire, 0 none, 255 no data; as a DataArray and as a GeoTIFF."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
from affine import Affine
from rasterio.crs import CRS

from fotia.detection.landsat.rasters import Frame, geotiff
from fotia.detection.landsat.scene import WINDOW, LandsatScene

if TYPE_CHECKING:
    import xarray as xr

FIRE = 1
NO_DATA = 255
FORMAT_VERSION = 1


def fire_places(mask: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The rows and columns of the fire pixels, a strip at a time."""
    for top in range(0, len(mask), WINDOW):
        rows, columns = np.divmod(np.flatnonzero(mask[top : top + WINDOW] == FIRE), mask.shape[1])
        yield top + rows, columns


def labelled_mask(values: np.ndarray, scene: LandsatScene, method: str) -> "xr.DataArray":
    """The mask with its coordinates, and its CRS where rioxarray looks for it."""
    import xarray as xr

    height, width = scene.frame.shape
    transform = scene.frame.transform
    crs = scene.frame.crs
    reference = {"GeoTransform": " ".join(map(repr, transform.to_gdal()))} | ({"crs_wkt": crs.to_wkt()} if crs else {})
    coordinates = {
        "y": transform.f + transform.e * (np.arange(height) + 0.5),
        "x": transform.c + transform.a * (np.arange(width) + 0.5),
        "spatial_ref": ((), 0, reference),
    }
    return xr.DataArray(values, coordinates, ("y", "x"), "fire", _origin(scene, method) | {"_FillValue": NO_DATA})


def frame_of(mask: "xr.DataArray") -> Frame:
    """Where a mask lies, or a window that was cut from one."""
    reference = mask["spatial_ref"].attrs
    left, a, b, top, d, e = map(float, reference["GeoTransform"].split())
    row = round((float(mask.y[0]) - top) / e - 0.5)
    column = round((float(mask.x[0]) - left) / a - 0.5)
    crs = CRS.from_wkt(reference["crs_wkt"]) if "crs_wkt" in reference else None
    uncut = Frame((0, 0), Affine(a, b, left, d, e, top), crs)
    return uncut.part((slice(row, row + mask.sizes["y"]), slice(column, column + mask.sizes["x"])))


def mask_geotiff(values: np.ndarray, scene: LandsatScene, method: str, observed: np.ndarray | None = None) -> bytes:
    tags = {name.upper(): str(value) for name, value in _origin(scene, method).items()}
    return geotiff(values[None], scene.frame, tags | {"FOTIA_MASK_FORMAT": str(FORMAT_VERSION)}, NO_DATA, observed)


def observed_pixels(mask: np.ndarray, scene: LandsatScene) -> np.ndarray | None:
    """Where the ground was seen: at a fire, or clear of cloud. None where no cloud hides any."""
    if not scene.fill:
        return None
    observed = np.empty(mask.shape, bool)
    hidden = False
    for top in range(0, len(mask), WINDOW):
        strip = slice(top, min(top + WINDOW, len(mask))), slice(0, mask.shape[1])
        under_cloud = scene.cloudy(strip) & (mask[strip] == 0)
        observed[strip] = (mask[strip] != NO_DATA) & ~under_cloud
        hidden |= under_cloud.any()
    return observed if hidden else None


def _origin(scene: LandsatScene, method: str) -> dict[str, object]:
    day = scene.day and scene.day.isoformat()
    origin = {"scene": scene.name, "method": method, "acquisition_date": day, "sun_elevation": scene.sun_elevation}
    return {name: value for name, value in origin.items() if value is not None}
