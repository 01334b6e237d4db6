"""Layers parked in a temporary file, so that memory stays flat on large grids."""

import tempfile
import threading
import weakref

import numpy as np
from numpy.typing import DTypeLike


class SpilledLayers:
    """Layers of one shape. Plain reads and writes: a memory map would count against a memory cap."""

    def __init__(self, shape: tuple[int, ...], dtype: DTypeLike) -> None:
        self.shape = shape
        self.dtype = np.dtype(dtype)
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._lock = threading.Lock()
        weakref.finalize(self, self._file.close)

    def write(self, layer: int, first_row: int, values: np.ndarray) -> None:
        with self._lock:
            self._seek(layer, first_row)
            self._file.write(np.ascontiguousarray(values, self.dtype).data)

    def read(self, layer: int, rows: slice = slice(None)) -> np.ndarray:
        first, end, _ = rows.indices(self.shape[0])
        values = np.empty((end - first, self.shape[1]), self.dtype)
        with self._lock:
            self._seek(layer, first)
            self._file.readinto(values.data)
        return values

    def _seek(self, layer: int, row: int) -> None:
        self._file.seek((layer * self.shape[0] + row) * self.shape[1] * self.dtype.itemsize)
