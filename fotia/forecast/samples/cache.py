"""Samples are kept on disk, by the state of their cube and the settings that chose them."""

import json
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
from filelock import FileLock

from fotia.base.digest import digest
from fotia.base.errors import explaining
from fotia.base.files import atomic_write, write_json
from fotia.datacube.cube import Cube
from fotia.forecast.features import Features

# Part of the key: raise it when the same settings would give other samples or files.
_CACHE_VERSION = 2


def cached_folder(cube: Cube, cache: Path, key: object, write: Callable[[Path], None]) -> Path:
    """The folder for this `key` and this state of the cube, which `write` fills first if there is none."""
    source = digest(cube.stack.source if isinstance(cube.stack.source, Path) else None)[:8]
    state = digest(_CACHE_VERSION, cube.stack.version())[:16]
    folder = cache / f"{source}-{state}-{digest(cube.profile.model_dump_json(), key)[:16]}"
    cache.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            # Samples of an earlier state of the cube can never be used again, and take gigabytes.
            for outdated in set(cache.glob(f"{source}-*/")) - set(cache.glob(f"{source}-{state}-*")):
                shutil.rmtree(outdated, ignore_errors=True)
            with atomic_write(folder) as draft:
                draft.mkdir()
                write(draft)
    return folder


def write_listing(folder: Path, table: pd.DataFrame, features: Features) -> None:
    table.to_parquet(folder / "samples.parquet", index=False)
    write_json(folder / "features.json", features.model_dump(mode="json"))


@contextmanager
def reading_listing(folder: Path) -> Iterator[tuple[pd.DataFrame, Features]]:
    """What `write_listing` stored. Open the folder's other files in the block, so that damage to them is named too."""
    with explaining(f"The sample cache {folder} is damaged; remove it", OSError, ValueError, EOFError):
        features = Features.of(json.loads((folder / "features.json").read_bytes()))
        yield pd.read_parquet(folder / "samples.parquet"), features
