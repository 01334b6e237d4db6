"""A scene as one GeoTIFF of many bands: which band is which, and which files belong beside it."""

import math
import re
from pathlib import Path

from rasterio.io import DatasetReader

from fotia.base.errors import FotiaError, listed
from fotia.datacube.rasters.geotiff import Band, bands_of
from fotia.detection.landsat.mtl import level_2_refusal
from fotia.detection.settings import TEN_BANDS

# The multiplier and offset of every Level-1 product so far, which a stack is taken to have.
USUAL_SCALING = (2e-5, -0.1)
QUALITY_BANDS = ("bqa", "qa_pixel", "qa_radsat")

_BAND = re.compile(r"(?<![a-z0-9])b(?:and)?[ _]?0?(\d\d?)(?!\d)")
_LEVEL_2_BAND = re.compile(r"(?<![a-z])s[rt]_b\d")
# As catalogues and their clients call the bands.
_COMMON_NAMES = {
    "coastal": 1,
    "blue": 2,
    "green": 3,
    "red": 4,
    "nir": 5,
    "nir08": 5,
    "swir1": 6,
    "swir16": 6,
    "swir2": 7,
    "swir22": 7,
    "pan": 8,
    "cirrus": 9,
    "tirs1": 10,
    "lwir11": 10,
    "tirs2": 11,
    "lwir12": 11,
}


def stacked_layers(raster: DatasetReader, name: str) -> dict[int | str, Band]:
    """Its bands by their numbers, and its quality bands by their names."""
    bands = bands_of(raster)
    descriptions = [band.description.lower() for band in bands]
    if any(map(_LEVEL_2_BAND.search, descriptions)):
        raise level_2_refusal(name, "by its band descriptions")
    layers = [_layer(description) for description in descriptions]
    # Some tools describe each band by its place alone, which gives a ten-band file a "band 8".
    only_counted = layers == list(range(1, 11))
    if only_counted or not any(layers) or len(bands) == 1:
        if len(bands) != len(TEN_BANDS):
            raise FotiaError(
                f"{name} has {len(bands)} band(s), and a patch has ten: B1 to B7 and B9 to B11. Other stacks need "
                "band descriptions such as B5. For a product with a file per band, give its folder or its MTL."
            )
        return dict(zip(TEN_BANDS, bands, strict=True))
    named = [layer for layer in layers if layer]
    if len(set(named)) < len(named):
        raise FotiaError(f"The band descriptions of {name} name a band twice: {listed(descriptions, 20)}.")
    if len(bands) == len(TEN_BANDS) and all(
        layer in (None, usual) for layer, usual in zip(layers, TEN_BANDS, strict=True)
    ):
        return dict(zip(TEN_BANDS, bands, strict=True))
    return {layer: band for layer, band in zip(layers, bands, strict=True) if layer and layer != 8}


def _layer(description: str) -> int | str | None:
    for quality in QUALITY_BANDS:
        if description.removesuffix(".tif").endswith(quality):
            return quality
    if match := _BAND.search(description):
        return int(match[1])
    return _COMMON_NAMES.get(re.sub(r"[ _-]", "", description))


def require_usual_scaling(band: Band, name: str) -> None:
    """A band may state no packing, or that of Level 1. Any other means that its numbers are not digital numbers."""
    stated = band.coding.scale, band.coding.offset
    is_usual = all(math.isclose(*pair, rel_tol=1e-4) for pair in zip(stated, USUAL_SCALING, strict=True))
    if stated != (1, 0) and not is_usual:
        raise FotiaError(
            f"{name} states a scale of {stated[0]:g} and an offset of {stated[1]:g}, so it does not hold Level-1 "
            f"digital numbers, which have {USUAL_SCALING[0]:g} and {USUAL_SCALING[1]:g}."
        )


def companions(stack: Path) -> dict[str, Path]:
    """The quality bands and the MTL beside NAME.tif, such as NAME_BQA.TIF, or NAME_BQA_p001.tif for NAME_p001.tif."""
    endings = dict.fromkeys(QUALITY_BANDS, ("tif", "tiff")) | {"mtl": ("txt", "xml", "json")}
    found: dict[str, Path] = {}
    for kind, suffixes in endings.items():
        for word in (kind.upper(), kind):
            stems = {f"{stack.stem}_{word}", re.sub(r"(_p\d+)?$", rf"_{word}\1", stack.stem, count=1)}
            names = [f"{stem}.{case(suffix)}" for stem in stems for suffix in suffixes for case in (str, str.upper)]
            for path in filter(Path.is_file, map(stack.with_name, sorted(names))):
                found.setdefault(kind, path)
    return found
