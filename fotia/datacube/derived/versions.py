"""Tells, without reading it, whether a stored layer may have changed."""

from collections.abc import Callable
from contextlib import suppress
from datetime import date
from pathlib import Path

from fotia.base.digest import digest
from fotia.datacube.stack import Stack

_DECODING = ("dtype", "scale_factor", "add_offset", "_FillValue", "missing_value")


class LayerVersions:
    """A Zarr store with a chunk for each layer has a version for each day. Other stores have one for all their days."""

    def __init__(self, stack: Stack) -> None:
        self._stack = stack
        self._stores: dict[tuple[Path, str], Callable[[int], object]] = {}

    def of(self, name: str, day: date) -> object:
        store, step = self._stack.place(name, day)
        if (store, name) not in self._stores:
            self._stores[store, name] = self._by_step(store, name, day)
        return step, self._stores[store, name](step)

    def _by_step(self, store: Path, name: str, day: date) -> Callable[[int], object]:
        variable = self._stack.variable(name, day)
        grid = self._stack.grid
        decoding = digest(variable.attrs, [variable.encoding.get(key) for key in _DECODING], grid.y, grid.x)
        chunks = store / name / "c"
        is_layered = variable.encoding.get("chunks") == (1, *grid.shape) and not variable.encoding.get("shards")
        if is_layered and chunks.is_dir():
            return lambda step: (decoding, _state(chunks / f"{step}/0/0"))
        files = sorted(filter(Path.is_file, (store / name).rglob("*"))) if store.is_dir() else [store]
        states = [(file.name, _state(file)) for file in files]
        # An open file may still give its old values, which must not pass for the new ones.
        is_newer = any(state and state[-1] > self._stack.opened_ns for _, state in states)
        whole = digest(decoding, states, self._stack.opened_ns if is_newer else None)
        return lambda step: whole


def _state(file: Path) -> tuple[int, ...] | None:
    with suppress(FileNotFoundError):
        state = file.stat()
        return state.st_size, state.st_ino, state.st_ctime_ns
    return None
