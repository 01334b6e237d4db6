"""Records of fires as each day's cells and amounts."""

import numpy as np
import pandas as pd

from fotia.datacube.build.fires.records import FINAL, INHERITED
from fotia.datacube.grid import Grid

# A cube holds float32.
_ROUNDING = 1e-6
_HAIR_DEGREES = 1e-6


def by_day(records: pd.DataFrame) -> dict[int, tuple[np.ndarray, np.ndarray]]:
    """In an order that the files have no say in. An inherited cell adds what the records in it leave unexplained."""
    records = records[["day", "written", "cell", "outline", "amount", "stage"]]
    is_inherited = records["stage"] == INHERITED
    entries = _entries(records[~is_inherited])
    if is_inherited.any():
        inherited = records[is_inherited][["day", "cell", "amount"]]
        rest = inherited.assign(amount=inherited["amount"] - _totals_at(inherited, entries, "day").fillna(0))
        entries = pd.concat([entries, rest[rest["amount"] > 0]])
    days = entries["day"].to_numpy(int)
    cells = entries["cell"].to_numpy(int)
    amounts = entries["amount"].to_numpy(float)
    order = _order(days * (cells.max(initial=0) + 1) + cells, amounts)
    order = order[amounts[order] > 0]
    starts = np.flatnonzero(np.diff(days[order], prepend=-np.inf))
    pieces = zip(np.split(cells[order], starts[1:]), np.split(amounts[order], starts[1:]), strict=True)
    return dict(zip(days[order[starts]].tolist(), pieces, strict=False))


def _order(places: np.ndarray, amounts: np.ndarray) -> np.ndarray:
    """By place and then by amount. Few fires share a place, so only those are sorted by both."""
    order = np.argsort(places)
    ties = np.flatnonzero(np.diff(places[order]) == 0)
    tied = np.union1d(ties, ties + 1)
    order[tied] = order[tied][np.lexsort((amounts[order[tied]], places[order[tied]]))]
    return order


def still_inherited(inherited: pd.DataFrame, fires: pd.DataFrame, revised: np.ndarray, grid: Grid) -> pd.DataFrame:
    """Less the cells that records now account for. On `revised` days any record in a cell replaces its value."""
    entries = _entries(pd.concat([fires, _across_edges(fires, grid)]))
    totals = np.fmax(_totals_at(inherited, entries, "day"), _totals_at(inherited, entries, "written"))
    is_explained = totals >= inherited["amount"] * (1 - _ROUNDING)
    is_explained |= totals.notna() & inherited["day"].isin(revised)
    # FIRMS's archive moves a detection by less than a pixel.
    archive = _entries(fires[fires["stage"] == FINAL])
    for step in (rows * grid.shape[1] + columns for rows in (-1, 0, 1) for columns in (-1, 0, 1)):
        is_explained |= _totals_at(inherited, archive.assign(cell=archive["cell"] + step), "day").notna()
    return inherited[~is_explained]


def _across_edges(fires: pd.DataFrame, grid: Grid) -> pd.DataFrame:
    """Each fire on a cell's edge, in the other cells that it touches. A cube from 0.1.0 may hold it in any of them."""
    fires = fires[fires["cell"] >= 0].reset_index(drop=True)
    touching = []
    for west, north in (_HAIR_DEGREES, 0), (0, _HAIR_DEGREES), (_HAIR_DEGREES, _HAIR_DEGREES):
        row, column = grid.locate(fires["lon"] - west, fires["lat"] + north)
        cells = row * grid.shape[1] + column
        touching.append(fires.assign(cell=cells)[cells != fires["cell"]])
    others = pd.concat(touching)
    return others[~others["cell"].reset_index().duplicated().to_numpy()]


def _entries(records: pd.DataFrame) -> pd.DataFrame:
    """A row for each cell of each record."""
    entries = records[["day", "written", "cell", "amount"]]
    if records["outline"].isna().all():
        return entries[entries["cell"] >= 0]
    sizes = records["outline"].map(len).to_numpy()
    return entries.iloc[np.arange(len(entries)).repeat(sizes)].assign(cell=np.concatenate(records["outline"].tolist()))


def _totals_at(inherited: pd.DataFrame, entries: pd.DataFrame, day: str) -> pd.Series:
    totals = entries.groupby([day, "cell"])["amount"].sum()
    return totals.reindex(pd.MultiIndex.from_frame(inherited[["day", "cell"]])).set_axis(inherited.index)
