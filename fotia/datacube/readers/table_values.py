"""Dates, numbers and names as people type them. What could be read two ways is refused, never guessed."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import date, datetime, timedelta
from typing import Any

import numpy as np
import pandas as pd

from fotia.base.errors import FotiaError

_TIME_OF_DAY = re.compile(r"(,?\s+|T)\d{1,2}:\d\d.*$")
_YEAR_FIRST = re.compile(r"(\d{4})[-/. ]+(\d{1,2})[-/. ]+(\d{1,2})\.?|(\d{4})(\d\d)(\d\d)")
_YEAR_LAST = re.compile(r"(\d{1,2})[-/. ]+(\d{1,2})[-/. ]+(\d{4}|\d\d)\.?")
_WITH_MONTH_NAME = ("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%Y %b %d", "%d %b %y")
_EXCEL_EPOCH = date(1899, 12, 30)
_PLAUSIBLE_YEARS = range(1900, 2101)

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_EITHER_WAY = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(\{group}\d{{3}})+(\{mark}\d*)?") for mark, group in (".,", ",.")}
_TRUTH = {"yes": "true", "no": "false", "1": "true", "0": "false"}


def key_of(value: Any) -> str:
    """What two spellings of one name or code share: no case, accents, padding, leading zeros or trailing .0."""
    letters = unicodedata.normalize("NFKD", str(value)).casefold()
    text = " ".join("".join(letter for letter in letters if not unicodedata.combining(letter)).split())
    whole = re.fullmatch(r"0*(\d+?)([.,]0+)?", text)
    return whole[1] if whole else text


def matching(cells: pd.Series, values: Iterable[str]) -> np.ndarray:
    wanted = {key_of(value) for value in values}
    return _mapped(cells, lambda cell: bool({key_of(cell), _TRUTH.get(key_of(cell))} & wanted), False).astype(bool)


def read_days(cells: pd.Series, day_first: bool | None, where: str) -> np.ndarray:
    """A date for each cell, whatever its time of day; None where it holds none."""
    texts = {cell: _TIME_OF_DAY.sub("", cell) for cell in cells.dropna().unique() if isinstance(cell, str)}
    if day_first is None:
        day_first = _is_day_first([match for text in texts.values() if (match := _YEAR_LAST.fullmatch(text))], where)

    def read(cell: Any) -> date | None:
        with suppress(ValueError, OverflowError):
            day = _day(texts.get(cell, cell), day_first)
            return day if day and day.year in _PLAUSIBLE_YEARS else None
        return None

    return _mapped(cells, read, None)


def read_numbers(table: pd.DataFrame, decimal: str | None, where: str) -> pd.DataFrame:
    """The columns as floats, NaN where a cell holds no number. All of them show which mark is the decimal one."""
    cells = pd.unique(table.to_numpy().ravel())
    texts = {cell: re.sub(r"[\s'’]", "", cell).replace("−", "-") for cell in cells if isinstance(cell, str)}
    if decimal is None:
        decimal = _decimal_mark(texts.values(), where)

    def read(cell: Any) -> float:
        if isinstance(cell, str):
            return _number(texts[cell], decimal if _EITHER_WAY.fullmatch(texts[cell]) else _own_mark(texts[cell]))
        return float(cell) if isinstance(cell, int | float) and not isinstance(cell, bool) else np.nan

    numbers = pd.DataFrame({name: _mapped(table[name], read, np.nan).astype(float) for name in table}, table.index)
    return numbers.where(np.isfinite(numbers))


def _mapped(cells: pd.Series, read: Callable[[Any], Any], empty: Any) -> np.ndarray:
    codes, distinct = pd.factorize(cells)
    return np.array([*map(read, distinct), empty], object)[codes]


def _is_day_first(matches: list[re.Match[str]], where: str) -> bool:
    days_first, months_first = (any(int(match[place]) > 12 for match in matches) for place in (1, 2))
    unclear = [match for match in matches if len(match[3]) == 2 or days_first == months_first and match[1] != match[2]]
    if unclear:
        raise FotiaError(f"{where}: {unclear[0][0]} may be day first or month first. Set `day_first` to true or false.")
    return days_first


def _day(cell: Any, day_first: bool) -> date | None:
    if isinstance(cell, date):
        return cell.date() if isinstance(cell, datetime) else cell
    text = str(cell).removesuffix(".0")
    if match := _YEAR_FIRST.fullmatch(text):
        return date(*(int(part) for part in match.groups() if part))
    if match := _YEAR_LAST.fullmatch(text):
        layout = ("%d %m " if day_first else "%m %d ") + ("%Y" if len(match[3]) == 4 else "%y")
        return datetime.strptime(" ".join(match.groups()), layout).date()
    if match := re.fullmatch(r"(\d{5})([.,]\d+)?", text):
        return _EXCEL_EPOCH + timedelta(int(match[1]))
    for layout in _WITH_MONTH_NAME:
        with suppress(ValueError):
            return datetime.strptime(re.sub(r"[-/.,\s]+", " ", text), layout).date()
    return None


def _own_mark(text: str) -> str:
    """The decimal mark of a number that can be read only one way."""
    for mark, grouped in _GROUPED.items():
        if grouped.fullmatch(text):
            return mark
    return "," if "," in text else "."


def _decimal_mark(texts: Iterable[str], where: str) -> str:
    unclear, marks = [], set()
    for text in texts:
        if _EITHER_WAY.fullmatch(text):
            unclear.append(text)
        elif ("." in text or "," in text) and not np.isnan(_number(text, mark := _own_mark(text))):
            marks.add(mark)
    if len(marks) == 1:
        return marks.pop()
    if unclear := [text for text in unclear if marks or "," in text]:
        raise FotiaError(f"{where}: {unclear[0]} may have a decimal or a thousands mark. Set `decimal` to '.' or ','.")
    return "."


def _number(text: str, mark: str) -> float:
    if _GROUPED[mark].fullmatch(text):
        text = text.replace("," if mark == "." else ".", "")
    text = text.replace(mark, ".")
    return float(text) if _NUMBER.fullmatch(text) else np.nan
