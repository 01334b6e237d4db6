"""A source layer's pixels as values in the cube's unit, with NaN for all that is no measurement."""

from dataclasses import replace

import numpy as np

from fotia.base.errors import FotiaError
from fotia.datacube.build.layers.settings import Quality, Raster
from fotia.datacube.conversion import conversion, is_blank, is_measure
from fotia.datacube.profile import Feature
from fotia.datacube.readers.warp import Image, Tile
from fotia.datacube.units import checked_values

_VALUES_CHECKED_PER_TILE = 50_000
# No-data codes that files often fail to declare, and that no quantity takes.
_PLAIN_CODES = (-999, -999.9, -9999, -9999.9, -99999, -32767, -32768, 32767, 65535, -2147483648)
_LARGEST_VALUE = 1e20
# These may be codes or values.
_DOUBTFUL_CODES = (-99, 255, 999, 9999)


class LayerValues:
    """Removes codes before resampling can blend them into their neighbours, and samples the rest for `check`."""

    def __init__(
        self, source: Image, settings: Raster, feature: Feature, quality: tuple[Quality, Image] | None = None
    ) -> None:
        self._source = source
        self._settings = settings
        self._feature = feature
        self._quality = quality
        # A packed file may use every number, and a physical range removes codes by itself.
        self._may_hide_codes = not (source.coding.is_packed or feature.valid)
        fill = [*settings.fill, *(_PLAIN_CODES if self._may_hide_codes else ())]
        coding = source.coding.overruled(settings.scale, settings.offset, fill)
        scale, offset = self._from_label()
        self._coding = replace(coding, scale=coding.scale * scale, offset=coding.offset * scale + offset)
        self._samples = [np.empty(0, np.float32)]

    @property
    def image(self) -> Image:
        return replace(self._source, read=self._read)

    def check(self, is_vegetation_index: bool) -> None:
        """Refuse a layer whose values, as far as they were read, cannot be what the settings say."""
        values = np.concatenate(self._samples)
        values = values[~np.isnan(values)]
        if is_vegetation_index and self._feature.valid:
            # VIIRS's index goes down to -1 over water, where MODIS's ends at -0.2.
            values = values[(values < -1.001) | (values >= self._feature.valid[0])]
        if not values.size:
            return
        try:
            checked_values(values[None], self._feature, self._source.label)
        except FotiaError as error:
            raise FotiaError(f"{error} Give its `scale`, `offset` or `fill`.") from None
        self._refuse_second_scaling(values)
        if self._may_hide_codes and not self._settings.counts and self._settings.resampling in ("average", "bilinear"):
            self._refuse_doubtful_codes(values)

    def _read(self, tile: Tile) -> np.ndarray:
        with np.errstate(over="ignore"):
            values = self._coding.decode(self._source.read(tile)).astype(np.float32, copy=False)
        if self._quality:
            values[~_is_kept(*self._quality, tile)] = np.nan
        if not self._feature.valid:
            values[np.abs(values) >= _LARGEST_VALUE] = np.nan
        self._samples.append(values.flat[:: 1 + values.size // _VALUES_CHECKED_PER_TILE])
        if valid := self._feature.valid:
            values[(values < valid[0]) | (values > valid[1])] = np.nan
        return values

    def _from_label(self) -> tuple[float, float]:
        """The scale and offset from the file's unit to the cube's."""
        settings = self._settings
        label = self._source.coding.unit
        unit = self._feature.unit
        is_overruled = settings.counts or (settings.scale, settings.offset) != (None, None)
        has_unit = settings.unit or unit != "1" or self._feature.valid
        if is_overruled or is_blank(label) or not has_unit:
            return 1, 0
        if factors := conversion(label, unit):
            return factors
        # An index is often labelled with its own name.
        if unit == "1" and not is_measure(label):
            return 1, 0
        raise FotiaError(
            f"{self._source.label} has the units {label!r}, which cannot be converted to {unit}. Give the `scale` "
            f"from its stored numbers to {unit}, or `counts: true` if each pixel holds a count."
        )

    def _refuse_second_scaling(self, values: np.ndarray) -> None:
        scale = self._settings.scale
        if scale is None or scale > 1e-3 or self._coding.whole_numbers or not self._feature.valid:
            return
        low, high = self._feature.valid
        if 0 < (largest := np.abs(values).max()) < 1e-3 * (high - low):
            raise FotiaError(
                f"{self._source.label} seems to be in its unit already: with `scale: {scale:g}` it stays within "
                f"{largest:.2g}, of {low:g}..{high:g}. Remove its `scale`."
            )

    def _refuse_doubtful_codes(self, values: np.ndarray) -> None:
        stored = (values - self._coding.offset) / self._coding.scale
        for code in _DOUBTFUL_CODES:
            is_code = np.isclose(stored, code, rtol=1e-6, atol=0)
            rest = stored[~is_code]
            # The others stay on the near half of the way to it.
            if is_code.any() and rest.size and (rest / code).max() < 0.5:
                raise FotiaError(
                    f"{self._source.label} holds {code}, far from its other values ({rest.min():g} to {rest.max():g}). "
                    f"If that means no data, give `fill: {code}`; if not, give its `valid` range."
                )


def _is_kept(rule: Quality, quality: Image, tile: Tile) -> np.ndarray:
    """A quality layer's no-data code is often 0, which also means good, so only its numbers are heeded."""
    numbers = np.nan_to_num(np.ma.getdata(quality.read(tile)), nan=-1).astype(np.int32)
    if rule.bits:
        first = min(rule.bits)
        last = max(rule.bits)
        numbers = (numbers >> first) & (2 ** min(last - first + 1, 31) - 1)
    return np.isin(numbers, rule.keep)
