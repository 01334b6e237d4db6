"""Tables of measures, the columns that several tables share, and any table as rows of text."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from fotia.evaluation.report.blocks import Column, Table
from fotia.evaluation.season.bootstrap import Estimate
from fotia.evaluation.season.measures import measures_in
from fotia.evaluation.season.results import Evaluation
from fotia.evaluation.season.tables import Measures

_MOST_ROWS = 200

FORECAST = {"forecast": Column("Forecast")}
FIRE_PIXELS = {"fire_pixels": Column("Fire pixels", ",d")}


class Cell(NamedTuple):
    text: str
    interval: str = ""


@dataclass(frozen=True)
class ShownTable:
    columns: list[Column]
    rows: list[list[Cell]]
    rows_left_out: int


def measure_table(
    evaluation: Evaluation,
    name: str,
    title: str,
    about: str,
    measures: Measures | None = None,
    source: str = "measures",
) -> Table:
    """A row for each forecast, and a column for each measure whose entry names this table."""
    counts = evaluation.summary["forecasts"]
    measures = evaluation.measures if measures is None else measures
    rows = [{"forecast": forecast} | counts[forecast] | dict(own) for forecast, own in measures.items()]
    entries = measures_in(name, evaluation.season.settings)
    columns = FORECAST | {entry.key: Column(entry.heading, entry.format) for entry in entries}
    return Table(name, title, about, pd.DataFrame(rows), columns, source)


def fire_columns(evaluation: Evaluation) -> dict[str, Column]:
    """When and where a fire was, and how large."""
    columns = {
        "date": Column("Date"),
        "lat": Column("Latitude", ".3f"),
        "lon": Column("Longitude", ".3f"),
        "region": Column("Region"),
        "land_cover": Column("Land cover"),
        "pixels": Column("Pixels", ",d"),
    }
    fires = evaluation.season.cube.fire_profile
    # A layer with a least value holds the fires' sizes; any other marks the burned cells.
    if fires.at_least:
        return columns | {"recorded": Column(fires.variable, ",.1f")}
    return columns | {"area_km2": Column("km²", ",.1f")}


def shown(table: Table, evaluation: Evaluation) -> ShownTable:
    titles = evaluation.season.titles | {"": "All"}
    frame = table.rows
    frame = frame.assign(**{key: frame[key].map(titles) for key in ("forecast", "against") if key in frame})
    columns = {key: column for key, column in table.columns.items() if _has_values(frame, key)}
    records: Iterable[Mapping[Any, Any]] = frame.head(_MOST_ROWS).to_dict("records")
    rows = [[_cell(record[key], column.format) for key, column in columns.items()] for record in records]
    return ShownTable(list(columns.values()), rows, len(frame) - len(rows))


def _has_values(frame: pd.DataFrame, key: str) -> bool:
    return key in frame and any(value != "" for value in frame[key])


def _cell(value: Any, style: str) -> Cell:
    if isinstance(value, Estimate):
        middle, low, high = (_cell(number, style).text for number in value)
        return Cell(middle, "" if low == high else f"{low} to {high}")
    return Cell("–" if pd.isna(value) else format(value, style))
