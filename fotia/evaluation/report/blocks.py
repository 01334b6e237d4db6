"""What a section of the report is made of. The page knows how to show each kind, and nothing of any section."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import pandas as pd
from matplotlib.figure import Figure


class Column(NamedTuple):
    heading: str
    # As for `format`. A column without one holds text.
    format: str = ""
    # Makes a row's cell lead to the map of its day, with its fire chosen if the row has one.
    leads_to_map: bool = False


@dataclass(frozen=True)
class Text:
    text: str
    style: Literal["plain", "lead", "caution"] = "plain"


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Definitions:
    meanings: Mapping[str, str]


@dataclass(frozen=True)
class Counts:
    by_label: Mapping[str, int]


@dataclass(frozen=True, eq=False)
class Table:
    """It is left out if it has no rows, and so is a column that the rows lack or leave blank."""

    name: str
    title: str
    about: str
    rows: pd.DataFrame
    columns: Mapping[str, Column]
    # The evaluation's table that holds every row and digit, if it has another name.
    source: str | None = None


@dataclass(frozen=True)
class Chart:
    """Drawn only when it is wanted. Its name is that of its file in figures/."""

    name: str
    caption: str
    draw: Callable[[], Figure]


@dataclass(frozen=True)
class DayMaps:
    """The place of the map viewer."""


Block = Text | Bullets | Definitions | Counts | Table | Chart | DayMaps


@dataclass(frozen=True)
class Section:
    anchor: str
    # In the menu, and as the heading.
    label: str
    title: str
    blocks: Sequence[Block]
