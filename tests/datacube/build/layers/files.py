"""Small rasters for the tests."""

import rasterio
from affine import Affine

LAEA = {"crs": "EPSG:3035", "resolution": 1000, "bounds": [5_500_000, 1_800_000, 5_506_000, 1_804_000]}
DAY = "2024-07-01"


def write_tif(path, values, pixel=100, nodata=None, crs="EPSG:3035", corner=(5_500_000, 1_804_000), **tags):
    bands = values.reshape(-1, *values.shape[-2:])
    transform = Affine(pixel, 0, corner[0], 0, -pixel, corner[1])
    with rasterio.open(path, "w", "GTiff", *bands.shape[::-1], crs, transform, values.dtype, nodata) as file:
        file.write(bands)
        file.update_tags(**tags)
    return path


def by_cell(values):
    """The 100 m pixels of each cell of LAEA."""
    return values.reshape(4, 10, 6, 10).transpose(0, 2, 1, 3).reshape(4, 6, 100)
