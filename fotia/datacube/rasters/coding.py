"""From a raster's stored numbers to its values. Cubes, their sources, stored maps and scenes all come through here."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike

from fotia.base.errors import FotiaError, explaining
from fotia.datacube.conversion import is_measure

# What netCDF leaves in floats that nobody wrote. Its libraries mask it only where the file declares it.
_NEVER_WRITTEN = np.float32(9.969209968386869e36)
# A range of whole numbers that reaches this is taken to be of packed ones.
_PACKED_TOP = 10_000


@dataclass(frozen=True)
class Coding:
    """A value is its stored number times `scale` plus `offset`. All other fields speak of stored numbers."""

    scale: float = 1
    offset: float = 0
    no_data: tuple[float, ...] = ()
    low: float = -np.inf
    high: float = np.inf
    # In a quantity these mark gaps, such as snow or water. In a map of classes they are the classes.
    flags: tuple[float, ...] = ()
    # The file's label for the values.
    unit: str | None = None
    whole_numbers: bool = False

    @classmethod
    def of(cls, attributes: Mapping[Any, Any], dtype: DTypeLike) -> Self:
        """From the CF attributes of numbers stored as `dtype`. GDAL's tags, which hold them as text, will do."""
        (scale,) = _numbers(attributes, "scale_factor")[:1] or (1,)
        (offset,) = _numbers(attributes, "add_offset")[:1] or (0,)
        coding = cls(
            scale=scale,
            offset=offset,
            no_data=_stored_numbers(attributes, "_FillValue") + _stored_numbers(attributes, "missing_value"),
            flags=_flags(attributes),
            unit=str(attributes["units"]) if "units" in attributes else None,
            whole_numbers=np.dtype(dtype).kind in "iu",
        )
        return coding._with_range(attributes)

    @property
    def is_packed(self) -> bool:
        return (self.scale, self.offset) != (1, 0)

    def overruled(self, scale: float | None, offset: float | None, fill: Sequence[float]) -> Self:
        """`scale` and `offset` take the place of the file's own, and `fill` adds to its no-data codes."""
        return replace(
            self,
            scale=self.scale if scale is None else scale,
            offset=self.offset if offset is None else offset,
            no_data=(*self.no_data, *fill),
        )

    def gaps(self, stored: np.ndarray) -> np.ndarray:
        """Where there is no value. `stored` may be a masked array, as from a file with a mask band."""
        numbers = np.ma.getdata(stored)
        is_float = numbers.dtype.kind == "f"
        gaps = ~np.isfinite(numbers) if is_float else np.zeros(numbers.shape, bool)
        if np.ma.is_masked(stored):
            gaps |= np.ma.getmask(stored)
        # Compared in the numbers' own type, since a float32 code such as -999.9 is another number as a float64.
        with np.errstate(over="ignore"):
            for code in {*self.no_data, *self._flagged_gaps, *([float(_NEVER_WRITTEN)] if is_float else [])}:
                gaps |= numbers == _plain(code, is_float)
            if self.low > -np.inf:
                gaps |= numbers < _plain(self.low, is_float)
            if self.high < np.inf:
                gaps |= numbers > _plain(self.high, is_float)
        return gaps

    def decode(self, stored: np.ndarray) -> np.ndarray:
        """New floats with NaN for gaps: float32, unless the stored numbers need more."""
        numbers = np.ma.getdata(stored)
        values = numbers.astype(np.result_type(numbers, np.float32))
        values[self.gaps(stored)] = np.nan
        if self.is_packed:
            values *= self.scale
            values += self.offset
        return values

    @property
    def has_hidden_gaps(self) -> bool:
        """Whether it has gaps that xarray leaves in: flags, and numbers outside the valid range."""
        return bool(self._flagged_gaps) or (self.low, self.high) != (-np.inf, np.inf)

    def finish(self, unpacked: np.ndarray) -> np.ndarray:
        """Values that xarray has decoded, with NaN for the gaps that it leaves in."""
        if self.has_hidden_gaps:
            stored = unpacked
            if self.is_packed:
                stored = (unpacked - self.offset) / self.scale
                stored = np.rint(stored) if self.whole_numbers else stored
            return np.where(self.gaps(stored), np.float32(np.nan), unpacked)
        may_be_unwritten = unpacked.dtype.kind == "f" and not self.no_data
        if may_be_unwritten and (unwritten := unpacked == _NEVER_WRITTEN).any():
            return np.where(unwritten, np.nan, unpacked)
        return unpacked

    @property
    def _flagged_gaps(self) -> tuple[float, ...]:
        if not self.flags or self.is_packed:
            return self.flags
        return self.flags if is_measure(self.unit) else ()

    def _with_range(self, attributes: Mapping[Any, Any]) -> Self:
        """CF wants the range in the stored type, so one in another type tells of another coding."""
        given = [attributes[key] for key in ("valid_range", "valid_min", "valid_max") if key in attributes]
        if not given:
            return self
        both = _stored_numbers(attributes, "valid_range")
        lows = _stored_numbers(attributes, "valid_min") or both or (-np.inf,)
        highs = _stored_numbers(attributes, "valid_max") or both or (np.inf,)
        low, high = lows[0], highs[-1]
        kind = np.asarray(given[0]).dtype
        # xarray keeps the range of packed numbers when it saves their unpacked values.
        is_of_packing = kind.kind in "iu" and kind.itemsize <= 2 or kind.kind != "f" and _PACKED_TOP <= high < np.inf
        is_stale = is_of_packing and not (self.whole_numbers or self.is_packed)
        if is_stale or low >= high:
            return self
        is_unpacked = kind.kind == "f" and isinstance(given[0], np.ndarray | np.generic)
        if is_unpacked and self.is_packed and self.whole_numbers:
            low, high = sorted(float(np.rint((end - self.offset) / self.scale)) for end in (low, high))
        return replace(self, low=low, high=high)


def _flags(attributes: Mapping[Any, Any]) -> tuple[float, ...]:
    """Those of bit fields, and those written as words, are no stored numbers."""
    if "flag_masks" not in attributes:
        with suppress(FotiaError):
            return _stored_numbers(attributes, "flag_values")
    return ()


def _plain(number: float, is_float: bool) -> float:
    """A Python number, which NumPy compares in the array's type."""
    return int(number) if not is_float and float(number).is_integer() else float(number)


def _numbers(attributes: Mapping[Any, Any], key: str) -> tuple[float, ...]:
    value = attributes.get(key)
    if value is None:
        return ()
    with explaining(f"The attribute {key} should hold numbers", ValueError, TypeError):
        parts = re.findall(r"[^\s,;\[\]{}()]+", value) if isinstance(value, str) else np.ravel(value)
        return tuple(float(part) for part in parts)


def _stored_numbers(attributes: Mapping[Any, Any], key: str) -> tuple[float, ...]:
    """netCDF-3 has no unsigned types, and writes 250 as the byte -6."""
    value = np.asarray(attributes.get(key))
    if is_unsigned(attributes) and value.dtype.kind == "i":
        return _numbers({key: value.astype(f"u{value.itemsize}")}, key)
    return _numbers(attributes, key)


def is_unsigned(attributes: Mapping[Any, Any]) -> bool:
    return str(attributes.get("_Unsigned")).lower() == "true"
