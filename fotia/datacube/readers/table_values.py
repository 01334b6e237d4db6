"""Numbers and names as people type them. What could be read two ways is refused, never guessed."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fotia.base.errors import FotiaError
from fotia.datacube.readers.text import TEXT, characters_of

_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
_EITHER_WAY = re.compile(r"[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}")
_GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(\{group}\d{{3}})+(\{mark}\d*)?") for mark, group in (".,", ",.")}
_TRUTH = {"yes": "true", "no": "false", "1": "true", "0": "false"}


def key_of(value: Any) -> str:
    """What two spellings of one name or code share: no case, accents, padding, leading zeros or trailing .0."""
    letters = unicodedata.normalize("NFKD", str(value)).casefold()
    text = " ".join("".join(letter for letter in letters if not unicodedata.combining(letter)).split())
    whole = re.fullmatch(r"0*(\d+?)([.,]0+)?", text)
    return whole[1] if whole else text


def keys_of(cells: pd.Series) -> pd.Series:
    """`key_of` each cell, and "" for an empty one."""
    keys = cells.astype(TEXT).fillna("")
    # Ids are mostly plain numbers, each of which would take a call of its own.
    is_unusual = ~(keys.str.isdecimal() & ~keys.str.startswith("0")).to_numpy()
    if is_unusual.any():
        codes, distinct = pd.factorize(keys[is_unusual])
        keys[is_unusual] = pd.array([key_of(text) for text in distinct], TEXT).take(codes)
    return keys


def matching(cells: pd.Series, values: Iterable[str]) -> np.ndarray:
    wanted = {key_of(value) for value in values}
    wanted |= {spelling for spelling, truth in _TRUTH.items() if truth in wanted}
    return (keys_of(cells).isin(wanted) & cells.notna()).to_numpy()


def read_numbers(table: pd.DataFrame, decimal: str | None, where: str, ungrouped: Collection[str] = ()) -> pd.DataFrame:
    """The columns as floats, NaN where a cell holds no number.

    A column shows which mark is its decimal one, or else the others do. `ungrouped` columns, such as those of degrees,
    have no thousands.
    """
    columns = {name: _Column(table[name], may_group=name not in ungrouped) for name in table}
    marks = set().union(*(column.marks for column in columns.values()))
    numbers = {}
    for name, column in columns.items():
        mark = decimal or column.decimal_mark(marks, bool(table.attrs.get("comma_separated")))
        if mark is None:
            raise FotiaError(
                f"{where}, column {name}: {column.unclear[0]} may have a decimal or a thousands mark. "
                "Set `decimal` to '.' or ','."
            )
        numbers[name] = column.read(mark)
    return pd.DataFrame(numbers, table.index)


class _Column:
    """A column's numbers, read as far as they can be without knowing whether 1.250 is more than a thousand."""

    def __init__(self, cells: pd.Series, may_group: bool) -> None:
        self._values, texts = _split(cells)
        self._may_group = may_group
        pointed = pc.replace_substring(texts, ",", ".") if _any_holds(texts, ",") else texts
        plain = _cast(pointed)
        is_unclear = self._find_unclear(texts, plain)
        is_clear = ~np.isnan(plain) & ~is_unclear
        self._values[is_clear] = plain[is_clear]
        self.marks = {mark for mark in ".," if _any_holds(texts.filter(is_clear), mark)}
        self._unclear = dict(zip(np.flatnonzero(is_unclear), texts.filter(is_unclear).to_pylist(), strict=True))
        is_unusual = np.isnan(plain) & texts.is_valid().to_numpy(zero_copy_only=False)
        for place, text in zip(np.flatnonzero(is_unusual), texts.filter(is_unusual).to_pylist(), strict=True):
            self._read_unusual(place, text)
        self.unclear = list(self._unclear.values())

    def decimal_mark(self, marks_in_table: set[str], comma_separated: bool) -> str | None:
        if not self.unclear:
            return "."
        marks = self.marks or marks_in_table or {"."}
        if len(marks) > 1:
            return None
        has_commas = any("," in text for text in self.unclear)
        if has_commas and not marks_in_table:
            return None
        # Where commas do not separate cells, 1.250 among whole numbers may be one too, whatever pasted degrees show.
        is_among_whole_numbers = not self.marks and (np.abs(self._values) < 1000).any()
        if marks == {"."} and is_among_whole_numbers and not comma_separated:
            return None
        return min(marks)

    def read(self, mark: str) -> np.ndarray:
        for place, text in self._unclear.items():
            self._values[place] = _number(text, mark)
        return np.where(np.isfinite(self._values), self._values, np.nan)

    def _find_unclear(self, texts: pa.Array, plain: np.ndarray) -> np.ndarray:
        is_unclear = np.zeros(len(texts), bool)
        if self._may_group:
            is_possible = (np.abs(plain) >= 1) & (np.abs(plain) < 1000)
            is_possible &= pc.binary_length(texts).fill_null(0).to_numpy() > len("1250")
            matches = pc.match_substring_regex(texts.filter(is_possible), f"^{_EITHER_WAY.pattern}$")
            is_unclear[is_possible] = matches.to_numpy(zero_copy_only=False)
        return is_unclear

    def _read_unusual(self, place: np.intp, text: str) -> None:
        text = re.sub(r"[\s'’]|°$", "", text).replace("−", "-")
        if _EITHER_WAY.fullmatch(text) and self._may_group:
            self._unclear[place] = text
            return
        mark = _own_mark(text)
        self._values[place] = _number(text, mark)
        if re.search("[.,]", text) and not np.isnan(self._values[place]):
            self.marks.add(mark)


def _split(cells: pd.Series) -> tuple[np.ndarray, pa.Array]:
    """The cells that are stored as numbers, and those that are text."""
    if isinstance(cells.dtype, pd.StringDtype):
        return np.full(len(cells), np.nan), pa.chunked_array(pa.array(cells.array)).combine_chunks()
    stored = cells.tolist()
    numbers = [cell if isinstance(cell, int | float) and not isinstance(cell, bool) else np.nan for cell in stored]
    texts = [cell if isinstance(cell, str) else None for cell in stored]
    return np.array(numbers, float), pa.array(texts, pa.large_string())


def _any_holds(texts: pa.Array, mark: str) -> bool:
    return bool((characters_of(texts) == ord(mark)).any())


def _cast(texts: pa.Array) -> np.ndarray:
    try:
        numbers = texts.cast(pa.float64())
    except pa.ArrowInvalid:
        is_number = pc.match_substring_regex(texts, f"^{_NUMBER.pattern}$")
        numbers = pc.if_else(is_number, texts, None).cast(pa.float64())
    return numbers.to_numpy(zero_copy_only=False)


def _own_mark(text: str) -> str:
    """The decimal mark of a number that has no thousands, or can be read only one way."""
    if not _EITHER_WAY.fullmatch(text):
        for mark, grouped in _GROUPED.items():
            if grouped.fullmatch(text):
                return mark
    return "," if "," in text else "."


def _number(text: str, mark: str) -> float:
    if _GROUPED[mark].fullmatch(text):
        text = text.replace("," if mark == "." else ".", "")
    text = text.replace(mark, ".")
    return float(text) if _NUMBER.fullmatch(text) else np.nan
