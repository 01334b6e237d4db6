"""Small synthetic scenes on disk."""

import numpy as np
import rasterio

from benchmarks.synthetic_landsat import BANDS, PRODUCT, ignite, landscape, mtl_text, write_raster

# Far enough apart that patches of 64 around them cannot touch.
SIX_FIRES = [(row, column) for row in (40, 190) for column in (40, 190, 340)]


def burning(shape=(80, 90), places=((30, 40),), seed=0, radius=3):
    numbers = np.stack(list(landscape(shape, seed=seed)))
    ignite(numbers[5], numbers[6], places, seed, radius)
    return numbers


def write_product(folder, numbers, no_data=None, saturated=None, collection=2, sun_elevation=60.0, cloud=0, **options):
    folder.mkdir(parents=True, exist_ok=True)
    nothing = np.zeros(numbers.shape[1:], bool)
    fill, saturated = (nothing if flags is None else flags for flags in (no_data, saturated))
    # Other bits are set too, as in real products, and must not be taken for fill or saturation.
    quality = {"BQA": 2720 + 80 * cloud + fill + 4 * saturated}
    if collection == 2:
        quality = {
            "QA_PIXEL": 21828 + 520 * cloud + fill,
            "QA_RADSAT": 16 + saturated * np.where(numbers[0] % 2, 32, 64),
        }
    for layer, values in ({f"B{band}": values for band, values in zip(BANDS, numbers, strict=False)} | quality).items():
        write_raster(folder / f"{PRODUCT}_{layer}.TIF", values.astype(np.uint16), **options)
    (folder / f"{PRODUCT}_MTL.txt").write_text(mtl_text(sun_elevation=sun_elevation, collection=collection))
    return folder


def read_band(path):
    with rasterio.open(path) as raster:
        return raster.read(1)
