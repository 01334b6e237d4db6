"""The fire mask: 1 fire, 0 none, 255 no data; as a DataArray and as a GeoTIFF."""

import numpy as np
import xarray as xr
from affine import Affine
from rasterio.crs import CRS

from fotia.detection.rasters import Frame, geotiff
from fotia.detection.scene import Scene

FIRE, NO_DATA = 1, 255
FORMAT_VERSION = 1


def labelled_mask(values: np.ndarray, scene: Scene, method: str) -> xr.DataArray:
    """The mask with its coordinates, and its CRS where rioxarray looks for it."""
    height, width = scene.frame.shape
    transform, crs = scene.frame.transform, scene.frame.crs
    reference = {"GeoTransform": " ".join(map(repr, transform.to_gdal()))} | ({"crs_wkt": crs.to_wkt()} if crs else {})
    coordinates = {
        "y": transform.f + transform.e * (np.arange(height) + 0.5),
        "x": transform.c + transform.a * (np.arange(width) + 0.5),
        "spatial_ref": ((), 0, reference),
    }
    known = {"acquisition_date": scene.day and scene.day.isoformat(), "sun_elevation": scene.sun_elevation}
    attributes = {"scene": scene.name, "method": method, "_FillValue": NO_DATA}
    attributes |= {name: value for name, value in known.items() if value is not None}
    return xr.DataArray(values, coordinates, ("y", "x"), "fire", attributes)


def frame_of(mask: xr.DataArray) -> Frame:
    """Where a mask lies, or a window that was cut from one."""
    reference = mask["spatial_ref"].attrs
    left, a, b, top, d, e = map(float, reference["GeoTransform"].split())
    row, column = round((float(mask.y[0]) - top) / e - 0.5), round((float(mask.x[0]) - left) / a - 0.5)
    crs = CRS.from_wkt(reference["crs_wkt"]) if "crs_wkt" in reference else None
    uncut = Frame((0, 0), Affine(a, b, left, d, e, top), crs)
    return uncut.part((slice(row, row + mask.sizes["y"]), slice(column, column + mask.sizes["x"])))


def mask_geotiff(mask: xr.DataArray) -> bytes:
    tags = {name.upper(): str(value) for name, value in mask.attrs.items() if not name.startswith("_")}
    return geotiff(mask.values[None], frame_of(mask), tags | {"FOTIA_MASK_FORMAT": str(FORMAT_VERSION)}, NO_DATA)
