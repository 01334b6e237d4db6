"""The fires behind a cube's variable, kept beside the cube so that an append can revise them and lose none."""

import json
import os
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from fotia.base.days import day_ranges, parse_days
from fotia.base.derived_files import write_if_changed
from fotia.base.errors import FotiaError
from fotia.base.progress import log
from fotia.datacube.build.fires.periods import day_numbers
from fotia.datacube.build.fires.records import COLUMNS, INHERITED, as_records
from fotia.datacube.grid import Grid
from fotia.datacube.stack import Stack

FORMAT_VERSION = 1


class Ledger:
    """The cube has the last word: the records of a day count only if they add up to that day's stamp."""

    def __init__(self, cube: Path, name: str, grid: Grid, old: Stack | None) -> None:
        self.path = cube.with_name(f"{cube.name}.{name}.fires.parquet")
        self.records = as_records(0)
        # Days that some table has spoken for, whether or not the cube has reached them.
        self.covered = np.empty(0, int)
        # Days that files' names have stated, in the rows' time zone. A day of the region may need two of them.
        self.stated = np.empty(0, int)
        self.stamps: dict[int, float] = {}
        # Inherited days on which some cells are unknown.
        self.partly_known: list[int] = []
        self._name = name
        self._cells = [*grid.shape, *(float(f"{edge:.5g}") for edge in grid.bounds)]
        self._old = old
        if old and f"{name}_stamp" in old:
            stamps = zip(day_numbers(old.days).tolist(), old.variable(f"{name}_stamp").values.tolist(), strict=True)
            self.stamps = {day: stamp for day, stamp in stamps if not np.isnan(stamp)}
            if self.path.exists():
                self._read()

    def name_of(self, file: Path) -> str:
        """From the cube's folder, so that moving a project renames no file."""
        return Path(os.path.relpath(file.absolute(), self.path.parent.absolute())).as_posix()

    def inherit(self, day: int) -> pd.DataFrame:
        """The burning cells that the cube holds on a day, as records."""
        assert self._old
        layer = self._old.read(self._name, date_of(day)).ravel()
        if np.isnan(layer).any():
            self.partly_known.append(day)
        cells = np.flatnonzero(layer > 0)
        return as_records(
            len(cells), day=day, written=day, stage=INHERITED, cell=cells, amount=layer[cells].astype(float)
        )

    def save(self, records: pd.DataFrame, covered: set[int], stated: np.ndarray) -> None:
        """Called after the cube is written. A run killed in between leaves days that are inherited next time."""
        about = {
            "format_version": FORMAT_VERSION,
            "grid": self._cells,
            "covered": day_ranges(map(date_of, covered)),
            "stated": day_ranges(map(date_of, stated)),
        }
        ordered = records[list(COLUMNS)].sort_values(["day", "cell", "lon", "lat", "minute", "id", "hectares"])
        table = pa.Table.from_pandas(ordered, preserve_index=False)
        with write_if_changed(self.path) as draft:
            pq.write_table(table.replace_schema_metadata({"fotia": json.dumps(about)}), draft)

    def _read(self) -> None:
        try:
            table = pq.ParquetFile(self.path).read()
            about = json.loads(table.schema.metadata[b"fotia"])
        except (pa.ArrowException, OSError, ValueError, LookupError, TypeError) as error:
            log.warning("Cannot read %s (%s). The cube's own cells stand in for it.", self.path, error)
            return
        if about["format_version"] > FORMAT_VERSION:
            raise FotiaError(f"{self.path} has format {about['format_version']}; upgrade fotia to open it.")
        if np.allclose(about["grid"], self._cells, rtol=1e-4):
            self.records = table.to_pandas()
            self.covered = day_numbers(parse_days(about["covered"]))
            self.stated = day_numbers(parse_days(about["stated"]))


def date_of(day: int) -> date:
    return date.fromordinal(date(1970, 1, 1).toordinal() + int(day))
