"""Tables of measures, the columns that several tables share, and any table as rows of text."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple
from urllib.parse import urlencode

import pandas as pd

from fotia.evaluation.report.blocks import Column, Table
from fotia.evaluation.report.chart_style import forecast_colours
from fotia.evaluation.season.bootstrap import Estimate
from fotia.evaluation.season.measures import measures_in
from fotia.evaluation.season.results import Evaluation
from fotia.evaluation.season.tables import Measures

_MOST_ROWS = 2000

FORECAST = {"forecast": Column("Forecast")}
DATE = {"date": Column("Date", leads_to_map=True)}
FIRES = {"fires": Column("Fires", ",d")}
FIRE_PIXELS = {"fire_pixels": Column("Fire pixels", ",d")}


class Cell(NamedTuple):
    text: str
    interval: str = ""
    # What it sorts by, in a column of numbers.
    value: object = ""
    link: str = ""
    colour: str = ""


class Row(NamedTuple):
    cells: list[Cell]
    # Of a fire: its date and number, by which the map marks its row.
    key: str


@dataclass(frozen=True)
class ShownTable:
    columns: list[Column]
    rows: list[Row]
    rows_left_out: int


def measure_table(
    evaluation: Evaluation,
    name: str,
    title: str,
    about: str,
    measures: Measures | None = None,
    source: str = "measures",
) -> Table:
    """A column for each measure whose entry names this table. By default, a recipe's row is its first seed's."""
    counts = evaluation.summary["forecasts"]
    if measures is None:
        forecasts = evaluation.season.forecasts
        measures = {key: own for key, own in evaluation.measures.items() if forecasts[key].kind != "seed"}
    rows = [{"forecast": forecast} | counts.get(forecast, {}) | dict(own) for forecast, own in measures.items()]
    entries = measures_in(name, evaluation.season.settings)
    columns = FORECAST | {entry.key: Column(entry.heading, entry.format) for entry in entries}
    return Table(name, title, about, pd.DataFrame(rows), columns, source)


def fire_columns(evaluation: Evaluation) -> dict[str, Column]:
    """When and where a fire was, and how large."""
    key, size = size_column(evaluation)
    place = {
        "lat": Column("Latitude", ".3f"),
        "lon": Column("Longitude", ".3f"),
        "region": Column("Region"),
    }
    if evaluation.season.cube.profile.land_cover:
        place["land_cover"] = Column("Land cover")
    return DATE | place | {"pixels": Column("Fire pixels", ",d"), key: size}


def size_column(evaluation: Evaluation) -> tuple[str, Column]:
    """A layer with a least value holds the fires' sizes; any other marks the burned cells."""
    fires = evaluation.season.cube.fire_profile
    if fires.at_least:
        return "recorded", Column(f"Size ({fires.variable})", ",.1f")
    return "area_km2", Column("Size (km²)", ",.1f")


def shown(table: Table, evaluation: Evaluation) -> ShownTable:
    titles = evaluation.season.titles | {"": "All"}
    colours = forecast_colours(evaluation.season)
    columns = {key: column for key, column in table.columns.items() if _has_values(table.rows, key)}

    def cell(record: Mapping[Any, Any], key: str, column: Column) -> Cell:
        value = record[key]
        if key in ("forecast", "against"):
            return Cell(titles[value], colour=colours.get(value, ""))
        return _cell(value, column.format)._replace(link=_map_address(record) if column.leads_to_map else "")

    rows = []
    for record in table.rows.head(_MOST_ROWS).to_dict("records"):
        fire = f"{record['date']}/{record['fire']}" if "fire" in record else ""
        rows.append(Row([cell(record, key, column) for key, column in columns.items()], fire))
    return ShownTable(list(columns.values()), rows, len(table.rows) - len(rows))


def _has_values(frame: pd.DataFrame, key: str) -> bool:
    return key in frame and any(value != "" for value in frame[key])


def _map_address(record: Mapping[Any, Any]) -> str:
    chosen = {name: record[key] for name, key in (("layer", "forecast"), ("fire", "fire")) if key in record}
    return f"#day-{record['date']}?{urlencode(chosen)}"


def _cell(value: Any, style: str) -> Cell:
    if isinstance(value, Estimate):
        middle, low, high = (_cell(number, style) for number in value)
        return middle._replace(interval="" if low.text == high.text else f"{low.text} to {high.text}")
    return Cell("–") if pd.isna(value) else Cell(format(value, style), value=value)
