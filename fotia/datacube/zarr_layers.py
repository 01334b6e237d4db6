"""A day's layer straight to and from its chunk's file, in a Zarr array that is stored as fotia stores it.

Going through Zarr's event loop costs ten times as much as packing and writing a small layer.
"""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

# A variable with any of these must be decoded by xarray.
_ENCODING = {"_FillValue", "missing_value", "scale_factor", "add_offset", "valid_range", "valid_min", "valid_max"}


@dataclass(frozen=True)
class LayerFiles:
    folder: Path
    shape: tuple[int, ...]
    separator: str
    is_compressed: bool

    @classmethod
    def of(cls, folder: Path) -> Self | None:
        """None unless the array in this folder is plain float32, with a chunk for each time that holds all y and x."""
        if not (folder / "zarr.json").is_file():
            return None
        array = json.loads((folder / "zarr.json").read_bytes())
        if array.get("dimension_names") != ["time", "y", "x"] or _ENCODING & array.get("attributes", {}).keys():
            return None
        serialiser, *compressors = array["codecs"]
        keys = array["chunk_key_encoding"]
        is_plain = (
            array["data_type"] == "float32"
            and array["chunk_grid"]["configuration"].get("chunk_shape") == [1, *array["shape"][1:]]
            and serialiser == {"name": "bytes", "configuration": {"endian": "little"}}
            and [codec["name"] for codec in compressors] in ([], ["blosc"])
            and keys["name"] == "default"
        )
        separator = keys.get("configuration", {}).get("separator", "/")
        return cls(folder, tuple(array["shape"][1:]), separator, bool(compressors)) if is_plain else None

    def write(self, step: int, values: np.ndarray) -> None:
        from numcodecs import blosc

        layer = np.ascontiguousarray(np.broadcast_to(values, self.shape), "<f4")
        file = self._file(step)
        if self.separator == "/":
            file.parent.mkdir(parents=True, exist_ok=True)
        # A Blosc block describes itself, so it need not repeat the array's own parameters.
        file.write_bytes(blosc.compress(layer, b"lz4", 5, blosc.SHUFFLE) if self.is_compressed else layer.data)

    def read(self, step: int) -> np.ndarray | None:
        """None if the layer was never written. A damaged one raises RuntimeError or ValueError."""
        from numcodecs import blosc

        try:
            stored = self._file(step).read_bytes()
        except FileNotFoundError:
            return None
        # Blosc trusts the length in its header.
        if self.is_compressed and int.from_bytes(stored[12:16], "little") != len(stored):
            raise ValueError(f"{self._file(step)} is cut short")
        content = blosc.decompress(stored) if self.is_compressed else stored
        return np.frombuffer(content, "<f4").reshape(self.shape).astype(np.float32)

    def _file(self, step: int) -> Path:
        return self.folder / self.separator.join(["c", str(step), "0", "0"])
