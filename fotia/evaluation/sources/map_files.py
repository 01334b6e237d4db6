"""Reads another tool's maps onto the cube's grid."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from fotia.base.days import describe_days
from fotia.base.errors import FotiaError, listed
from fotia.datacube.cube import Cube
from fotia.datacube.grid import Grid
from fotia.datacube.stack import Stack
from fotia.datacube.valid_time import on_valid_time
from fotia.evaluation.sources.map_stores import Store, assumed_crs, find_stores

# A map is finer than the cube if more than this many of its pixels lie in a cell.
_FINER = 1.2


@dataclass(eq=False)
class MapFiles:
    """Layers on the cube's grid. Only one store is open at a time, so memory does not grow with their number."""

    cube: Cube
    label: str
    stores: dict[date | None, Store]
    regrid: bool
    # The names of files beside the maps that are no day's map.
    skipped: list[str]
    _open: tuple[Store, Stack, ExitStack] | None = field(default=None, init=False)
    _nearest: tuple[Grid, np.ndarray] | None = field(default=None, init=False)

    def __reduce__(self) -> tuple[Any, ...]:
        return MapFiles, (self.cube, self.label, self.stores, self.regrid, self.skipped)

    @property
    def days(self) -> list[date]:
        return sorted(day for day in self.stores if day)

    def store_of(self, day: date) -> Store | None:
        return self.stores.get(day) or self.stores.get(None)

    def describe(self, day: date) -> tuple[str, dict[Any, Any]]:
        """The variable's name and attributes."""
        stack = self._stack(day)
        name = _map_variable(stack)
        return name, stack.variable(name).attrs

    def attributes(self, day: date) -> dict[str, Any]:
        """Those of the file that holds the day."""
        return self._stack(day).attrs

    def is_finer(self, day: date) -> bool:
        grid = self._stack(day).grid
        cells = self.cube.grid
        if grid.matches(cells):
            return False
        from fotia.datacube.readers.warp import Image, pixels_in_cell

        return pixels_in_cell(Image(grid.crs, grid.transform, grid.shape, np.asarray), cells) > _FINER

    def pixels(self, day: date) -> np.ndarray:
        """On the map's own grid."""
        stack = self._stack(day)
        return stack.read(_map_variable(stack), stack.days[0] if len(stack.days) == 1 else day)

    def read(self, day: date) -> np.ndarray:
        """From another grid, each cell takes the value at its centre."""
        stack = self._stack(day)
        layer = self.pixels(day)
        if stack.grid.matches(self.cube.grid):
            return layer
        return np.append(layer, np.float32(np.nan))[self._cells_in(stack)]

    def read_whole_cells(
        self, day: date, without_codes: Callable[[np.ndarray], np.ndarray], classes: bool
    ) -> np.ndarray:
        """As `read`, but a finer map is averaged over each cell, or gives it its commonest class."""
        if not (self.regrid and self.is_finer(day)):
            return self.read(day)
        from fotia.datacube.readers.resampling import resampled_array

        layer = without_codes(self.pixels(day).astype(np.float32))
        return resampled_array(layer, self._stack(day).grid, self.cube.grid, "mode" if classes else "average")

    def close(self) -> None:
        if self._open:
            self._open[2].close()
        self._open = None

    def _stack(self, day: date) -> Stack:
        store = self.stores[day if day in self.stores else None]
        if self._open is None or self._open[0] is not store:
            self.close()
            label = self.label if isinstance(store.source, xr.Dataset) else str(store.source)
            with ExitStack() as opened:
                stack = _stack_of(opened.enter_context(store.opened()), self.cube.grid, label)
                if stack.days not in ([], sorted(store.days), [store.issued]):
                    raise FotiaError(
                        f"{label} holds {describe_days(stack.days)}, "
                        "where the files beside it hold the day in their name."
                    )
                self._open = store, stack, opened.pop_all()
        return self._open[1]

    def _cells_in(self, stack: Stack) -> np.ndarray:
        """For each of the cube's cells, the flat index of the stack's cell that holds its centre, or -1."""
        grid = stack.grid
        if not self.regrid:
            raise FotiaError(
                f"{stack.label} is on another grid ({grid}) than the cube ({self.cube.grid}). "
                "With --regrid, a finer map is averaged, and any other is read at each cell's centre."
            )
        if self._nearest is None or not self._nearest[0].matches(grid):
            rows, columns = grid.locate(*self.cube.grid.lonlat(*np.indices(self.cube.grid.shape)))
            if rows.max() < 0:
                raise FotiaError(f"{self.label} ({grid}) does not overlap the cube ({self.cube.grid}).")
            self._nearest = grid, np.where(rows < 0, -1, rows * grid.shape[1] + columns)
        return self._nearest[1]


def find_maps(source: Path | xr.Dataset, cube: Cube, label: str, regrid: bool) -> MapFiles:
    stores, skipped = find_stores(source, cube.grid, label)
    return MapFiles(cube, label, stores, regrid, skipped)


def _stack_of(dataset: xr.Dataset, grid: Grid, label: str) -> Stack:
    try:
        stack = Stack(on_valid_time(dataset), assumed_crs(dataset, grid))
    except FotiaError as error:
        raise FotiaError(str(error).replace("the dataset", label)) from error
    stack.label = label
    return stack


def _map_variable(stack: Stack) -> str:
    daily = [name for name in stack.daily_names if stack.variable(name).ndim == 3]
    names = daily or stack.static_names
    if "fire_probability" in names:
        return "fire_probability"
    if len(names) != 1:
        held = f"several: {listed(names)}" if names else "none"
        raise FotiaError(f"{stack.label} must hold a single (time, y, x) variable, and holds {held}.")
    return names[0]
