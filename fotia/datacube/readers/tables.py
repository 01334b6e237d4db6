"""The wanted columns of a CSV file, a workbook, a layer of points or a zip of those, wherever the header is."""

import csv
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from fotia.base.errors import FotiaError, explaining, listed
from fotia.datacube.readers import delimited, vectors, workbooks
from fotia.datacube.readers.containers import content_of, is_chosen, members, part_name
from fotia.datacube.readers.settings import Opening
from fotia.datacube.readers.text import as_utf8, column_key

_ROWS_ABOVE_HEADER = 50
_ENOUGH_TO_RECOGNISE = 4
_ZIPPED_TABLES = (".csv", ".tsv", ".txt", ".gz", *workbooks.SUFFIXES, *vectors.SUFFIXES)
_SYNONYMS = {"lon": ("longitude", "long", "lng"), "lat": ("latitude",)}


def read_cells(
    path: Path, columns: Sequence[str], optional: Sequence[str] = (), opening: Opening | None = None
) -> pd.DataFrame:
    """The cells as they are stored, missing where empty, indexed by `row` as a spreadsheet numbers them.

    The visible sheets, layers and zipped files that have the columns are joined. `.part` names the one that a row is
    from, and `.flaw` says what is wrong with its layout. Optional columns that no part has are left out.
    """
    opening = opening or Opening()
    search = _Search(path, columns, optional, opening)
    with (
        members(path, _ZIPPED_TABLES, opening.layer) as files,
        explaining(f"Cannot read {path}", csv.Error, pa.ArrowException),
    ):
        parts = [part for member, file in files.items() for part in search.parts(member, file)]
    if not parts:
        raise FotiaError(search.why_none())
    search.refuse_near_misses()
    cells = pd.concat(parts).rename_axis("row")
    cells.attrs["comma_separated"] = all(part.attrs.get("comma_separated") for part in parts)
    return cells


class _Search:
    """Looks for the header in each part of a file, and remembers what it saw instead."""

    def __init__(self, path: Path, columns: Sequence[str], optional: Sequence[str], opening: Opening) -> None:
        self._path = path
        self._columns = columns
        self._names = list(dict.fromkeys([*columns, *optional]))
        self._opening = opening
        self._seen: list[Sequence[Any]] = []
        # The parts that have all the columns but one, with that one.
        self._near_misses: dict[str, str] = {}

    def parts(self, member: str, file: Path) -> Iterator[pd.DataFrame]:
        chosen = self._opening.layer
        if file.suffix.lower() in workbooks.SUFFIXES:
            for sheet, rows in workbooks.sheets(file, hidden_too=bool(chosen)):
                if is_chosen(chosen, member, sheet):
                    yield from self._sheet(part_name(member, sheet), rows)
        elif file.suffix.lower() in vectors.SUFFIXES:
            for name, layer in vectors.layers_of(file, member, self._path, self._opening):
                # GeoJSON without a feature names no attribute.
                is_bare = not len(layer) and list(layer) == ["geometry"] and not name
                yield from self._sheet(
                    name, [list(self._columns)] if is_bare else vectors.as_rows(layer), first_number=0
                )
        elif not member or is_chosen(chosen, member, ""):
            yield from self._delimited(member, file)

    def why_none(self) -> str:
        if self._opening.layer and not self._seen:
            return f"{self._path} has no layer, sheet or file {listed(self._opening.layer)}."
        likeliest = max(self._seen, key=lambda row: (-len(self._lacking(row)), len(row)), default=[])
        held = listed((str(cell)[:40] for cell in likeliest if cell), 40) or "nothing"
        advice = "" if held.isascii() else " If those letters are wrong, set `encoding`."
        return (
            f"{self._path} has no column {listed(self._lacking(likeliest))}. Its header seems to hold {held}.{advice}"
        )

    def refuse_near_misses(self) -> None:
        """A year whose sheet has renamed a column must not pass for a year without rows."""
        for part, column in self._near_misses.items():
            raise FotiaError(
                f"{part} in {self._path} has every column but {column}. Rename it, or choose the others with `layer`."
            )

    def _delimited(self, member: str, file: Path) -> Iterator[pd.DataFrame]:
        text = as_utf8(content_of(file), self._opening.encoding, part_name(str(self._path), member))
        for separator, number, row, end in delimited.first_rows(text, _ROWS_ABOVE_HEADER):
            if places := self._places(member, row):
                body = delimited.parse_body(text, end, separator, len(row), sorted(set(places.values())))
                cells = pd.DataFrame({name: body[place] for name, place in places.items()})
                part = _labelled(cells, member, number, body["flaw"])
                part.attrs["comma_separated"] = separator == ","
                yield part
                return

    def _sheet(self, name: str, rows: list[list[Any]], first_number: int = 1) -> Iterator[pd.DataFrame]:
        for above, row in enumerate(rows[:_ROWS_ABOVE_HEADER]):
            if places := self._places(name, row):
                body = rows[above + 1 :]
                columns = {name: [_tidied(cells[place]) for cells in body] for name, place in places.items()}
                cells = pd.DataFrame(columns, pd.RangeIndex(1, len(body) + 1), dtype=object)
                yield _labelled(
                    cells, name, above + first_number, pd.Series(delimited.no_flaws(len(cells)), cells.index)
                )
                return

    def _places(self, part: str, row: Sequence[Any]) -> dict[str, int]:
        """Where each wanted column is; nothing if this row is not the header."""
        self._seen.append(row)
        if lacking := self._lacking(row):
            if len(lacking) == 1 and len(set(self._columns)) >= _ENOUGH_TO_RECOGNISE:
                self._near_misses[part] = lacking[0]
            return {}
        self._near_misses.pop(part, None)
        keys = [column_key(cell) for cell in row]
        found = {name: key for name in self._names if (key := _key_among(keys, name))}
        if twice := [name for name in self._columns if keys.count(found[name]) > 1]:
            raise FotiaError(f"{self._path} has more than one column {listed(twice)}.")
        return {name: keys.index(key) for name, key in found.items()}

    def _lacking(self, row: Sequence[Any]) -> list[str]:
        keys = [column_key(cell) for cell in row]
        return [name for name in self._columns if not _key_among(keys, name)]


def _key_among(keys: list[str], name: str) -> str | None:
    return next((key for key in (column_key(name), *_SYNONYMS.get(name, ())) if key in keys), None)


def _labelled(cells: pd.DataFrame, part: str, header_row: int, flaws: pd.Series) -> pd.DataFrame:
    is_filled = cells.notna().any(axis=1) | (flaws == delimited.CUT_SHORT)
    parts = pd.Categorical.from_codes(np.zeros(len(cells), np.int8), pd.Index([part]))
    cells = cells.assign(**{".part": parts, ".flaw": flaws})
    if not is_filled.all():
        cells = cells[is_filled]
    numbers = cells.index + header_row
    return cells.set_axis(f"{part}!" + numbers.astype(str) if part else numbers)


def _tidied(cell: Any) -> Any:
    if isinstance(cell, str):
        return unicodedata.normalize("NFKC", cell).strip() or None
    return cell
