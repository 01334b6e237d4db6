"""What the weather files hold, as the catalogue remembers it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np

from fotia.datacube.build.weather.regrid import Window
from fotia.datacube.grid import Grid

# Weather is interpolated, and rain spread, over steps of up to this many hours.
LONGEST_STEP = 6


class Standing(NamedTuple):
    """Where pieces overlap, the higher wins."""

    is_analysis: bool
    is_final: bool
    # Of the forecast, counted from 1970; 0 for an analysis.
    run_day: int
    # The negative of the source's rank.
    trust: int
    run_hour: int


@dataclass(eq=False)
class Piece:
    """The steps that a file has of one quantity, on one grid, from one forecast run or version of a reanalysis.

    Hours are counted from 1970, in UTC.
    """

    path: Path
    # Its name in a zip.
    member: str | None
    content: str
    saved: float
    quantity: str
    grid: str
    hours: np.ndarray
    # Where the file's reader finds the steps.
    place: Any
    # What the file states: the hour of its forecast run, or that it is a reanalysis, perhaps a preliminary one.
    run: int | None = None
    reanalysis: bool = False
    preliminary: bool = False
    # For rain, the hour since which each step has summed it. If the file does not say, its values give `signs`.
    starts: np.ndarray | None = None
    signs: list[list[int]] | None = None
    # A single step gives none alone, so it keeps some of its values, in metres, to set beside its neighbours'.
    sample: list[float] | None = None
    # These are settled along with the source's other files.
    convention: str | None = None
    standing: Standing = Standing(True, True, 0, 0, 0)

    def __str__(self) -> str:
        return label_of(self.path, self.member)


class StepFile(Protocol):
    """An open netCDF or GRIB file."""

    def describe(self) -> list[dict[str, Any]]:
        """The fields of each Piece that only the file knows, fit for JSON, with the hours as `packed`."""

    def grid(self, piece: Piece) -> Grid: ...

    def read(self, piece: Piece, hours: np.ndarray, window: Window) -> tuple[np.ndarray, object]:
        """(step, y, x), and the label of its unit."""

    def close(self) -> None: ...


def label_of(path: Path, member: str | None) -> str:
    return f"{path} ({member})" if member else str(path)


def grid_key(grid: Grid) -> str:
    corners = np.round([grid.x[0], grid.y[0], grid.x[-1], grid.y[-1]], 3)
    # Adding zero turns -0 into 0.
    return f"{grid.shape} {corners + 0.0}"


def packed(hours: np.ndarray) -> list[int]:
    """Ascending hours as their step, first and last if they are evenly spaced; else as 0 and all of them."""
    steps = np.unique(np.diff(hours))
    if steps.size > 1:
        return [0, *hours.tolist()]
    return [int(steps[0]) if steps.size else 1, int(hours[0]), int(hours[-1])]


def unpacked(numbers: list[int]) -> np.ndarray:
    step, *hours = numbers
    return np.arange(hours[0], hours[1] + 1, step) if step else np.array(hours)
