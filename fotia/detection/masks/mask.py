"""The fire mask: 1 fire, 0 none, 255 no data; as a DataArray and as a GeoTIFF."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

import numpy as np
from affine import Affine
from rasterio.crs import CRS

from fotia.detection.landsat.rasters import WINDOW, Frame, geotiff
from fotia.detection.landsat.scene import LandsatScene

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


def labelled_map(values: np.ndarray, frame: Frame, name: str, attributes: dict[str, object]) -> "xr.DataArray":
    """The values with their coordinates, and their CRS where rioxarray looks for it."""
    import xarray as xr

    height, width = frame.shape
    transform = frame.transform
    crs = frame.crs
    reference = {"GeoTransform": " ".join(map(repr, transform.to_gdal()))} | ({"crs_wkt": crs.to_wkt()} if crs else {})
    coordinates = {
        "y": transform.f + transform.e * (np.arange(height) + 0.5),
        "x": transform.c + transform.a * (np.arange(width) + 0.5),
        "spatial_ref": ((), 0, reference),
    }
    return xr.DataArray(values, coordinates, ("y", "x"), name, attributes)


def frame_of(mask: "xr.DataArray") -> Frame:
    """Where a mask lies, or a window that was cut from one."""
    reference = mask["spatial_ref"].attrs
    left, a, b, top, d, e = map(float, reference["GeoTransform"].split())
    row = round((float(mask.y[0]) - top) / e - 0.5)
    column = round((float(mask.x[0]) - left) / a - 0.5)
    crs = CRS.from_wkt(reference["crs_wkt"]) if "crs_wkt" in reference else None
    uncut = Frame((0, 0), Affine(a, b, left, d, e, top), crs)
    return uncut.part((slice(row, row + mask.sizes["y"]), slice(column, column + mask.sizes["x"])))


def mask_geotiff(mask: np.ndarray, scene: LandsatScene, choices: Mapping[str, str]) -> bytes:
    """Its mask band hides what cloud hid."""
    tags = _tags(scene, choices) | {"FOTIA_MASK_FORMAT": str(FORMAT_VERSION)}
    return geotiff(mask[None], scene.frame, tags, NO_DATA, _observed_pixels(mask, scene))


def probability_geotiff(percent: np.ndarray, scene: LandsatScene, method: str) -> bytes:
    tags = _tags(scene, {"method": method}) | {"FOTIA_PROBABILITY_FORMAT": "1", "UNITS": "percent"}
    return geotiff(percent[None], scene.frame, tags, NO_DATA)


def _observed_pixels(mask: np.ndarray, scene: LandsatScene) -> np.ndarray | None:
    """Where the ground was seen: at a fire, or clear of cloud. None where no cloud hides any."""
    if not scene.fill:
        return None
    observed = np.empty(mask.shape, bool)
    hidden = False
    for strip in scene.frame.strips():
        under_cloud = scene.cloudy(strip) & (mask[strip] == 0)
        observed[strip] = (mask[strip] != NO_DATA) & ~under_cloud
        hidden |= under_cloud.any()
    return observed if hidden else None


def _tags(scene: LandsatScene, choices: Mapping[str, str]) -> dict[str, str]:
    return {name.upper(): str(value) for name, value in origin_of(scene, choices).items()}


def origin_of(scene: LandsatScene, choices: Mapping[str, str]) -> dict[str, object]:
    origin = {
        "scene": scene.name,
        **choices,
        "acquisition_date": scene.day and scene.day.isoformat(),
        "acquisition_time": scene.utc_time and scene.utc_time.isoformat(),
        "sun_elevation": scene.sun_elevation,
    }
    return {name: value for name, value in origin.items() if value is not None}
