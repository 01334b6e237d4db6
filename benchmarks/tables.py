"""Reading tables against pandas, which is told the layout that fotia has to find. The tables are synthetic."""

from datetime import date
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.measure import Result, best_time
from fotia.datacube.build.fires.ledger import Ledger
from fotia.datacube.build.fires.settings import Incidents
from fotia.datacube.build.fires.source import ListedFires
from fotia.datacube.day_clock import DayClock
from fotia.datacube.grid import firecube_grid
from fotia.datacube.readers.rows import read_table
from fotia.datacube.readers.settings import Table

NUMBERS = ["lon", "lat", "ha"]


def run(quick: bool) -> list[Result]:
    rows = 5_000 if quick else 1_000_000
    table = _incidents(rows)
    with TemporaryDirectory() as name:
        folder = Path(name)
        table.to_csv(folder / "plain.csv", index=False)
        table.to_csv(folder / "greek.csv", index=False, sep=";", decimal=",", encoding="cp1253", date_format="%d/%m/%Y")
        table[: rows // 50].to_excel(folder / "book.xlsx", index=False)
        greek = {"sep": ";", "decimal": ",", "encoding": "cp1253", "date_format": "%d/%m/%Y"}
        return [
            _reading(f"Read a CSV of {rows:,} fires", folder / "plain.csv", {}),
            _reading(f"Read {rows:,} fires as Greek Excel saves them", folder / "greek.csv", greek),
            _reading(f"Read a workbook of {rows // 50:,} fires", folder / "book.xlsx", {}),
            _gridding(f"{rows:,} fires to cells and days, each counted once", folder / "plain.csv"),
        ]


def _reading(job: str, path: Path, layout: dict[str, str]) -> Result:
    def with_fotia() -> pd.DataFrame:
        return read_table(path, numbers=NUMBERS, settings=Table(files=path))

    def with_pandas(engine: str) -> pd.DataFrame:
        read = pd.read_excel if path.suffix == ".xlsx" else pd.read_csv
        return read(path, usecols=["date", *NUMBERS], parse_dates=["date"], engine=engine, **layout)

    engines = ["openpyxl", "calamine"] if path.suffix == ".xlsx" else ["c", "pyarrow"]
    np.testing.assert_allclose(with_fotia()[NUMBERS], with_pandas(engines[0])[NUMBERS])
    seconds = {engine: best_time(partial(with_pandas, engine)) for engine in engines}
    fastest = min(engines, key=seconds.__getitem__)
    note = f"pandas with its default engine takes {seconds[engines[0]]:.3g} s"
    return Result(job, best_time(with_fotia), f"pandas with {fastest}", seconds[fastest], 2, note)


def _gridding(job: str, path: Path) -> Result:
    grid = firecube_grid()
    settings = Incidents(kind="incidents", files=path, area="ha", id="id")

    def with_fotia() -> ListedFires:
        return ListedFires("burned", settings, grid, DayClock(), Ledger(path, "burned", grid, None))

    def with_pandas(engine: str) -> pd.Series:
        table = pd.read_csv(path, usecols=["id", "date", *NUMBERS], parse_dates=["date"], engine=engine)
        table = table.drop_duplicates("id", keep="last")
        table["row"], table["column"] = grid.locate(table["lon"], table["lat"])
        return table.groupby(["date", "row", "column"])["ha"].sum()

    day = date(2020, 7, 1)
    ours = with_fotia().layers(day, lambda *_: np.empty(0))["burned"]
    np.testing.assert_allclose(ours.sum(), with_pandas("c").loc[pd.Timestamp(day)].sum(), rtol=1e-5)
    seconds = {engine: best_time(partial(with_pandas, engine)) for engine in ("c", "pyarrow")}
    fastest = min(seconds, key=seconds.__getitem__)
    return Result(job, best_time(with_fotia), f"pandas with {fastest}", seconds[fastest], 2)


def _incidents(rows: int) -> pd.DataFrame:
    random = np.random.default_rng(0)
    columns = {
        "id": np.arange(rows) + 1,
        "date": pd.Timestamp("2020-01-01")
        + pd.to_timedelta(np.sort(random.integers(rows // 200 + 200, size=rows)), "D"),
        "lon": random.uniform(20, 27, rows).round(5),
        "lat": random.uniform(35, 41, rows).round(5),
        "ha": random.lognormal(0, 2, rows).round(2),
    }
    names = ["ΘΗΒΩΝ", "ΜΕΓΑΡΩΝ", "ΑΓΙΟΣ ΛΟΥΚΑΣ", "ΕΔΕΣΣΑΣ"]
    return pd.DataFrame(
        columns | {name: random.choice(names, rows) for name in ("prefecture", "municipality", "station")}
    )
