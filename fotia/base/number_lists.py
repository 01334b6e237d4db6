"""Lists of numbers as users type them: `40..90`, `40..90:5`, `1,5,10`."""

import re
from collections.abc import Iterable
from decimal import Decimal

from fotia.base import limits
from fotia.base.errors import FotiaError

_MOST_NUMBERS = 1001
_MOST_CHARACTERS = 10_000

_NUMBER = r"p?([0-9]{1,6}(?:\.[0-9]{1,4})?)%?"
_ITEM = re.compile(rf"{_NUMBER}(?:(?:\.\.|-|–){_NUMBER}(?::{_NUMBER})?)?", re.IGNORECASE)
_MONTH_RANGE = re.compile(r"\b([0-9]{1,2}) ?(?:\.\.|-|–) ?([0-9]{1,2})\b")


def parse_numbers(given: object, step: int) -> list[float]:
    """The sorted numbers of a text, a number or a list of either. A range includes both ends."""
    text = _as_text(given)
    numbers: set[Decimal] = set()
    for item in re.findall(r"[^\s,;]+", re.sub(r" ?(\.\.|–|:) ?", r"\1", " ".join(text.split()))):
        numbers.update(_expand(item, step))
        limits.refuse_above(_MOST_NUMBERS, len(numbers), "numbers")
    return [float(number) for number in sorted(numbers)]


def parse_months(given: object) -> list[float]:
    """Months in the order of their season, which may cross New Year: `5..10`, `11..3`, `12,1,2`."""
    text = _as_text(given)
    months = parse_numbers(re.sub(_MONTH_RANGE, _across_new_year, text), step=1)
    if not {1, 12} <= set(months):
        return months
    if len(months) == 12:
        # A whole year starts with the month that is written first.
        start = float(re.findall("[0-9]+", text)[0])
    else:
        start = max(month for month in months if month - 1 not in months)
    return sorted(months, key=lambda month: month < start)


def _as_text(given: object) -> str:
    items = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    text = ",".join(map(str, items))
    limits.refuse_above(_MOST_CHARACTERS, len(text), "characters in a list of numbers")
    return text


def _across_new_year(match: re.Match[str]) -> str:
    return f"{match[1]}..12,1..{match[2]}" if int(match[1]) > int(match[2]) else match[0]


def _expand(item: str, default_step: int) -> list[Decimal]:
    match = _ITEM.fullmatch(item)
    if not match:
        raise FotiaError(f"{item[:40]!r} is not a number or a range. Write it as in 50, 40..90, 40..90:5 or 50,75.")
    first = Decimal(match[1])
    last = Decimal(match[2] or match[1])
    step = Decimal(match[3] or default_step)
    if last < first:
        raise FotiaError(f"The range {item} ends before it starts.")
    if not step:
        raise FotiaError(f"The step of {item} is zero.")
    count = int((last - first) / step) + 1
    limits.refuse_above(_MOST_NUMBERS, count, "numbers")
    return [*(first + step * index for index in range(count)), last]
