"""What fotia knows of providers' products by their names: quality layers, composites, revisions and counts."""

import re
from collections.abc import Sequence

from fotia.datacube.build.layers.settings import Quality
from fotia.datacube.rasters.archives import RasterFile

_QUALITY_LAYER = re.compile(r"(?i)(?<![a-z])(qc|qa|qflags?|quality|reliability|flags?)(?![a-z])")
_VIIRS = r"V(NP|J\d)"
# The product and layer, a part of its quality layer's name, the bits to test, and the values to keep.
_QUALITY = [
    # Good quality; the rest is often the edge of a cloud, and too cold.
    (rf"(M[OY]D|{_VIIRS})[12]1.*LST_Day", "QC_Day", [0, 1], [0]),
    (rf"(M[OY]D|{_VIIRS})[12]1.*LST_Night", "QC_Night", [0, 1], [0]),
    (rf"(M[OY]D|{_VIIRS})21A1.*LST_1KM", "QC", [0, 1], [0]),
    # Good and marginal, not snow or cloud.
    (r"M[OY]D13.*(NDVI|EVI)", "pixel_reliability", [], [0, 1]),
    # Excellent to pass, not questionable, poor, shadow, snow, cloud or estimated.
    (rf"{_VIIRS}13.*(NDVI|EVI)", "pixel_reliability", [], [0, 1, 2, 3, 4]),
    # What AppEEARS adds unasked. Produced, and not probably cloudy.
    (rf"(M[OY]D|{_VIIRS})13.*(NDVI|EVI)", "VI_Quality", [0, 1], [0, 1]),
    # Retrieved by either algorithm.
    (r"M[OYC]D15.*(Lai|Fpar)_500m", "FparLai_QC", [5, 7], [0, 1, 2, 3]),
]
_COMPOSITES = {
    rf"(M[OY]D|{_VIIRS})13(A1|A2|Q1)": 16,
    rf"(M[OYC]D|{_VIIRS})(11|15|16|21)A2": 8,
    r"MCD15A3": 4,
}
_DAYS_IN_LABEL = re.compile(r"(?i)(?<![\d.])(?<!\d[-_])(\d{1,2})(?:[-_ ]days|-day)(?![a-z])")
# NASA's time of production, and the rounds in which Copernicus consolidates a composite.
_REVISION = re.compile(r"(?<=\.\d{3}\.)\d{13}(?=\.)|(?<=-RT)\d")
_VEGETATION_INDEX = re.compile(r"(?i)(?<![a-z])(ndvi|evi)(?![a-z])")
_WORLDPOP_COUNTS = re.compile(r"(?i)(^|_)ppp_\d{4}|_pop_\d{4}_(CN|UC)_")


def is_quality_layer(name: str) -> bool:
    return bool(_QUALITY_LAYER.search(name))


def usual_quality(labels: str) -> list[Quality]:
    """The best rule first. `labels` are a layer's title and the names of its file and variable, in that order."""
    return [
        Quality(variable=variable, bits=bits, keep=keep)
        for product, variable, bits, keep in _QUALITY
        if re.search(product, labels, re.IGNORECASE)
    ]


def composite_days(labels: str) -> int:
    """The days that a layer says it covers."""
    for product, days in _COMPOSITES.items():
        if re.search(product, labels):
            return days
    match = _DAYS_IN_LABEL.search(labels)
    return max(1, int(match[1])) if match else 1


def superseded(files: Sequence[RasterFile]) -> set[RasterFile]:
    """Those of which a later revision is there."""
    latest: dict[str, str] = {}
    for name in sorted(file.name for file in files):
        latest[_REVISION.sub("", name)] = name
    return {file for file in files if latest[_REVISION.sub("", file.name)] != file.name}


def is_vegetation_index(labels: str) -> bool:
    return bool(_VEGETATION_INDEX.search(labels))


def is_worldpop_count(name: str) -> bool:
    return bool(_WORLDPOP_COUNTS.search(name))
