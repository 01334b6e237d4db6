"""The pieces' values around the cube's grid, checked and in their standard units."""

from collections.abc import Iterable
from contextlib import ExitStack
from datetime import date
from pathlib import Path

import numpy as np

from fotia.base.errors import FotiaError
from fotia.datacube.build.weather.regrid import Regridder
from fotia.datacube.build.weather.steps.files import opened
from fotia.datacube.build.weather.steps.pieces import Piece, StepFile
from fotia.datacube.build.weather.variables import QUANTITIES
from fotia.datacube.conversion import converted, refuse_outside
from fotia.datacube.grid import Grid

# In metres: a running total may hold weeks of rain.
_MOST_RAIN = 5


class StepReader:
    def __init__(self, grid: Grid, coast_km: float) -> None:
        self._grid = grid
        self._coast_km = coast_km
        self._open: dict[tuple[Path, str | None], tuple[StepFile, ExitStack]] = {}
        self._regridders: dict[str, Regridder] = {}
        self._between: dict[tuple[str, str], Regridder] = {}
        # Each piece's latest step, which the next day often starts from.
        self._latest: dict[Piece, tuple[int, np.ndarray]] = {}

    def keep_open(self, pieces: Iterable[Piece]) -> None:
        """Close the files of all other pieces."""
        kept = set(pieces)
        for file in self._open.keys() - {(piece.path, piece.member) for piece in kept}:
            self._open.pop(file)[1].close()
        self._latest = {piece: step for piece, step in self._latest.items() if piece in kept}

    def regridder(self, piece: Piece) -> Regridder:
        if piece.grid not in self._regridders:
            source = self._file(piece).grid(piece)
            self._regridders[piece.grid] = Regridder(source, self._grid, self._coast_km, str(piece))
        return self._regridders[piece.grid]

    def read(self, piece: Piece, hours: np.ndarray, like: Piece, day: date) -> np.ndarray:
        """(step, y, x) at ascending hours, in the window of the piece `like`."""
        latest_hour, latest = self._latest.get(piece, (None, np.zeros(0)))
        if latest_hour != hours[0]:
            values = self._checked(piece, hours, day)
        else:
            values = np.concatenate([latest, self._checked(piece, hours[1:], day)]) if hours.size > 1 else latest
        self._latest[piece] = (hours[-1], values[-1:].copy())
        return values if piece.grid == like.grid else self._moved(values, piece, like)

    def _checked(self, piece: Piece, hours: np.ndarray, day: date) -> np.ndarray:
        what = f"{piece.quantity} for {day} in {piece}"
        unit, low, high = QUANTITIES[piece.quantity]
        stored, label = self._file(piece).read(piece, hours, self.regridder(piece).window)
        values = converted(stored, label, unit, what)
        refuse_outside(values, low, _MOST_RAIN if piece.quantity == "tp" else high, unit, what)
        missing = np.isnan(values)
        if missing.all() or (missing != missing[0]).any():
            raise FotiaError(f"{what} has missing values, other than the sea's.")
        return values

    def _moved(self, values: np.ndarray, piece: Piece, like: Piece) -> np.ndarray:
        if (key := (piece.grid, like.grid)) not in self._between:
            source, target = (self.regridder(one).window_grid for one in (piece, like))
            self._between[key] = Regridder(source, target, self._coast_km, None)
        regrid = self._between[key]
        return np.stack([regrid(layer[np.ix_(*regrid.window)]) for layer in values])

    def _file(self, piece: Piece) -> StepFile:
        if (key := (piece.path, piece.member)) not in self._open:
            stack = ExitStack()
            self._open[key] = (stack.enter_context(opened(*key)), stack)
        return self._open[key][0]
