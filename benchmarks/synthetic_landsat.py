"""Synthetic Landsat scenes, and products laid out as USGS lays them out. The tests use them too."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import rasterio
from affine import Affine
from scipy.ndimage import zoom

PRODUCT = "LC08_L1TP_183033_20210805_20210811_02_T1"
CRS = "EPSG:32634"
TRANSFORM = Affine(30, 0, 600_000, 0, -30, 4_400_000)
BANDS = (1, 2, 3, 4, 5, 6, 7, 9, 10, 11)

# The reflectance of each band over water, forest, dry land and cloud.
_COVERS = np.array(
    [
        [0.11, 0.09, 0.06, 0.04, 0.025, 0.012, 0.008, 0.002, 0.40, 0.38],
        [0.10, 0.08, 0.07, 0.05, 0.300, 0.140, 0.060, 0.002, 0.46, 0.42],
        [0.12, 0.11, 0.12, 0.15, 0.240, 0.300, 0.220, 0.002, 0.54, 0.48],
        [0.55, 0.54, 0.53, 0.55, 0.600, 0.480, 0.360, 0.020, 0.26, 0.25],
    ]
)


def to_numbers(reflectance: np.ndarray) -> np.ndarray:
    return np.clip(np.rint((reflectance + 0.1) / 2e-5), 1, 65535).astype(np.uint16)


def landscape(shape: tuple[int, int], bands: Iterable[int] = BANDS, seed: int = 0) -> Iterable[np.ndarray]:
    """Each band of a land without fire, about as noisy as a real one."""
    coarse = np.random.default_rng(seed).normal(size=(shape[0] // 60 + 2, shape[1] // 60 + 2))
    relief = zoom(coarse, 15, order=1)
    cover = np.digitize(relief, [-0.9, 0.2, 1.1]).astype(np.uint8).repeat(4, 0).repeat(4, 1)[: shape[0], : shape[1]]
    for band in bands:
        noise = np.random.default_rng([seed, band]).integers(0, 400, shape, np.uint16)
        yield to_numbers(_COVERS[:, BANDS.index(band)])[cover] + noise


def ignite(b6: np.ndarray, b7: np.ndarray, places: Iterable[tuple[int, int]], seed: int = 0, radius: float = 2) -> None:
    """Add ragged fires, hot in the middle and marginal at the rim. Their radii are about `radius` pixels."""
    random = np.random.default_rng(seed)
    for row, column in places:
        spread = radius * random.lognormal(-0.3, 0.5)
        box = tuple(
            slice(max(at - int(3 * spread), 0), min(at + int(3 * spread) + 1, side))
            for at, side in zip((row, column), b7.shape, strict=True)
        )
        rows, columns = np.ogrid[box]
        heat = 1.3 * np.exp(-((rows - row) ** 2 + (columns - column) ** 2) / spread**2)
        heat *= random.uniform(0.6, 1.2, heat.shape)
        for band, share in ((b7, 1), (b6, 0.45)):
            band[box] = np.minimum(band[box] + share * heat / 2e-5, 65535)


def write_raster(path: Path, values: np.ndarray, **options: object) -> Path:
    values = values.reshape(-1, *values.shape[-2:])
    count, height, width = values.shape
    profile = {"driver": "GTiff", "crs": CRS, "transform": TRANSFORM} | options
    with rasterio.open(path, "w", count=count, height=height, width=width, dtype=values.dtype, **profile) as out:
        out.write(values)
    return path


def mtl_text(product: str = PRODUCT, sun_elevation: float = 60.0, collection: int = 2) -> str:
    files = {f"FILE_NAME_BAND_{band}": f'"{product}_B{band}.TIF"' for band in BANDS}
    identity = {"LANDSAT_PRODUCT_ID": f'"{product}"'}
    acquisition = {"SPACECRAFT_ID": '"LANDSAT_8"', "DATE_ACQUIRED": "2021-08-05"}
    scaling = {f"REFLECTANCE_MULT_BAND_{band}": "2.0000E-05" for band in range(1, 10)}
    scaling |= {f"REFLECTANCE_ADD_BAND_{band}": "-0.100000" for band in range(1, 10)}
    if collection == 1:
        files |= {"DATA_TYPE": '"L1TP"', "FILE_NAME_BAND_QUALITY": f'"{product}_BQA.TIF"'}
        root = "L1_METADATA_FILE"
        groups = {"METADATA_FILE_INFO": identity, "PRODUCT_METADATA": files | acquisition}
        groups |= {"IMAGE_ATTRIBUTES": {"SUN_ELEVATION": str(sun_elevation)}, "RADIOMETRIC_RESCALING": scaling}
    else:
        files |= {"PROCESSING_LEVEL": '"L1TP"', "FILE_NAME_QUALITY_L1_PIXEL": f'"{product}_QA_PIXEL.TIF"'}
        files |= {"FILE_NAME_QUALITY_L1_RADIOMETRIC_SATURATION": f'"{product}_QA_RADSAT.TIF"'}
        root = "LANDSAT_METADATA_FILE"
        groups = {"PRODUCT_CONTENTS": identity | files}
        groups |= {"IMAGE_ATTRIBUTES": acquisition | {"SUN_ELEVATION": str(sun_elevation)}}
        groups |= {"LEVEL1_RADIOMETRIC_RESCALING": scaling}
    lines = [f"GROUP = {root}"]
    for name, values in groups.items():
        lines += [
            f"  GROUP = {name}",
            *(f"    {key} = {value}" for key, value in values.items()),
            f"  END_GROUP = {name}",
        ]
    return "\n".join([*lines, f"END_GROUP = {root}", "END", ""])
