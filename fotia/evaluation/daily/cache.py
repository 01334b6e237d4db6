"""Day statistics and models' maps, kept under hashes of all that they depend on. The folder may be deleted any time."""

import os
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from fotia.base.digest import digest
from fotia.evaluation.daily.day_statistics import DayStatistics, FireRanks

# Raise it with any change to what a record holds or how it is computed.
FORMAT_VERSION = 4

# A day's file keeps earlier runs' records up to this many, so that it stays quick to read.
_MOST_RECORDS = 200
# Only files named as a cache names them are ever removed: the folder may be one that holds other work.
_OWN_FILES = f"v[0-9]*/*/{'[0-9a-f]' * 32}.safetensors"
_FILE_CLOCK_STEP = 2


@dataclass(frozen=True)
class Cache:
    # Without a folder nothing is kept.
    folder: Path | None
    # It goes with its run, which may need a model's map twice, and never a day's records.
    is_temporary: bool = False

    def records(self, day: date, key: str) -> dict[str, FireRanks]:
        fields: dict[str, dict[str, Any]] = defaultdict(dict)
        for name, array in self._read(str(day), key).items():
            record, field = name.split("/")
            fields[record][field] = _from_array(array)
        return {key: (DayStatistics if "gaps" in values else FireRanks)(**values) for key, values in fields.items()}

    def keep(self, day: date, key: str, used: dict[str, FireRanks], earlier: dict[str, FireRanks]) -> None:
        if self.folder is None or self.is_temporary:
            return
        unused = [(name, record) for name, record in earlier.items() if name not in used]
        records = [*used.items(), *unused[: max(0, _MOST_RECORDS - len(used))]]
        arrays = {f"{name}/{field}": _as_array(v) for name, record in records for field, v in record.as_dict().items()}
        self._write(str(day), key, arrays)

    def array(self, group: str, key: str, make: Callable[[], np.ndarray]) -> np.ndarray:
        arrays = self._read(group, key)
        if not arrays:
            self._write(group, key, arrays := {"values": make()})
        return arrays["values"]

    def prune(self, most_bytes: float, keep_since: float) -> None:
        """Remove the longest unused files until the rest fit, but none that was used since that time."""
        files = []
        for file in self.folder.glob(_OWN_FILES) if self.folder else []:
            with suppress(OSError):
                state = file.stat()
                files.append((state.st_mtime, state.st_size, file))
        excess = sum(size for _, size, _ in files) - most_bytes
        for used, size, file in sorted(files):
            if excess <= 0 or used >= keep_since - _FILE_CLOCK_STEP:
                return
            excess -= size
            with suppress(OSError):
                file.unlink()

    def _read(self, group: str, key: str) -> dict[str, np.ndarray]:
        """Nothing if the file is absent or damaged: it is then made again."""
        if self.folder is None:
            return {}
        path = _path(self.folder, group, key)
        try:
            arrays = load(path.read_bytes())
        except (OSError, SafetensorError):
            return {}
        if not np.array_equal(arrays.pop("checksum", []), _checksum(arrays)):
            return {}
        with suppress(OSError):
            # The time tells `prune` of its last use.
            os.utime(path)
        return arrays

    def _write(self, group: str, key: str, arrays: dict[str, np.ndarray]) -> None:
        """The checksum exposes a torn file, which spares each day a draft and a flush. Failing to keep is no error."""
        if self.folder is None or not self.folder.is_dir():
            return
        arrays = {name: np.asarray(array, order="C") for name, array in arrays.items()}
        path = _path(self.folder, group, key)
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(save(arrays | {"checksum": _checksum(arrays)}))


def _path(folder: Path, group: str, key: str) -> Path:
    return folder / f"v{FORMAT_VERSION}" / group / f"{key}.safetensors"


def _checksum(arrays: dict[str, np.ndarray]) -> np.ndarray:
    return _as_array(digest(*(arrays[name].tobytes() for name in sorted(arrays))).encode())


def _as_array(value: Any) -> np.ndarray:
    return np.frombuffer(value, np.uint8) if isinstance(value, bytes) else np.asarray(value)


def _from_array(array: np.ndarray) -> Any:
    if array.dtype == np.uint8:
        return array.tobytes()
    return array if array.ndim else array.item()
