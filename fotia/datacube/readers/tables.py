"""The wanted columns of a CSV file or Excel workbook, wherever its header is."""

import csv
import gzip
import unicodedata
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from fotia.base import limits
from fotia.base.errors import FotiaError, explaining, listed

MOST_ROWS = 5_000_000
_MOST_BYTES = 2_000_000_000
_ROWS_ABOVE_HEADER = 50
_SEPARATORS = ",;\t|"


def column_key(name: object) -> str:
    """A header without its case, accents, spaces and punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", str(name)).casefold()))


def read_table(path: Path, columns: Sequence[str], optional: Sequence[str] = ()) -> pd.DataFrame:
    """The cells as they are stored, None where empty, indexed by `row` as a spreadsheet numbers them.

    A workbook's visible sheets that have the columns are joined. `overlong` marks rows with more cells than headers.
    """
    failures = OSError, EOFError, zlib.error, csv.Error, zipfile.BadZipFile, KeyError, SyntaxError, ValueError
    names = list(dict.fromkeys([*columns, *optional]))
    with explaining(f"Cannot read {path} as UTF-8 CSV or as .xlsx", *failures):
        is_workbook = path.suffix.lower() in (".xlsx", ".xlsm")
        tables, seen = [], list[Sequence[Any]]()
        for sheet, rows in _sheets(path) if is_workbook else _splittings(path):
            numbered = enumerate(rows, 1)
            if header := _find_header(numbered, columns, seen):
                tables.append(_body(numbered, header, names, sheet, path))
                if not is_workbook:
                    break
    if not tables:
        raise FotiaError(_no_header(path, columns, seen))
    return pd.concat(tables)


def _splittings(path: Path) -> Iterator[tuple[None, Iterable[Sequence[Any]]]]:
    for separator in _SEPARATORS:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(
            path, "rt", encoding="utf-8-sig", newline=""
        ) as file:
            lines = iter(lambda: file.readline(_MOST_BYTES // 1000), "")  # noqa: B023
            yield None, csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _sheets(path: Path) -> Iterator[tuple[str, Iterable[Sequence[Any]]]]:
    import openpyxl

    with zipfile.ZipFile(path) as archive:
        limits.refuse_above(_MOST_BYTES, sum(part.file_size for part in archive.infolist()), f"bytes packed in {path}")
    with closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book:
        for sheet in book.worksheets:
            if sheet.sheet_state == "visible":
                # Programs other than Excel often state a wrong size.
                sheet.reset_dimensions()
                yield sheet.title, sheet.iter_rows(values_only=True)


def _find_header(
    rows: Iterator[tuple[int, Sequence[Any]]], columns: Sequence[str], seen: list[Sequence[Any]]
) -> list[str]:
    for _, row in islice(rows, _ROWS_ABOVE_HEADER):
        seen.append(row)
        keys = ["" if cell is None else column_key(cell) for cell in row]
        if {column_key(name) for name in columns} <= set(keys):
            return keys
    return []


def _body(
    rows: Iterator[tuple[int, Sequence[Any]]], header: list[str], names: list[str], sheet: str | None, path: Path
) -> pd.DataFrame:
    if twice := [name for name in names if header.count(column_key(name)) > 1]:
        raise FotiaError(f"{path} has more than one column {listed(twice)}.")
    places = [header.index(column_key(name)) if column_key(name) in header else None for name in names]
    labels, records = [], []
    for number, row in rows:
        limits.refuse_above(MOST_ROWS, number, "rows in a table")
        if any(_cell(row, place) is not None for place in range(len(row))):
            overlong = sheet is None and any(cell.strip() for cell in row[len(header) :])
            labels.append(f"{sheet}!{number}" if sheet else str(number))
            records.append([*(_cell(row, place) for place in places), overlong])
    return pd.DataFrame(records, pd.Index(labels, name="row", dtype=object), [*names, "overlong"], dtype=object)


def _cell(row: Sequence[Any], place: int | None) -> Any:
    cell = None if place is None or place >= len(row) else row[place]
    return (unicodedata.normalize("NFKC", cell).strip() or None) if isinstance(cell, str) else cell


def _no_header(path: Path, columns: Sequence[str], seen: list[Sequence[Any]]) -> str:
    wanted = {column_key(name) for name in columns}
    likeliest = max(seen, key=lambda row: (len(wanted & set(map(column_key, row))), len(row)), default=[])
    lacking = [name for name in columns if column_key(name) not in map(column_key, likeliest)]
    held = listed((str(cell)[:40] for cell in likeliest if cell), 40) or "nothing"
    return f"{path} has no column {listed(lacking)}. Its header seems to hold {held}."
