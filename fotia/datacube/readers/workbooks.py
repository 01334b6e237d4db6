"""The sheets of an Excel workbook."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from fotia.base import limits
from fotia.base.errors import explaining
from fotia.datacube.readers.containers import open_zip

SUFFIXES = (".xlsx", ".xlsm", ".xls")
_MOST_CELLS = 50_000_000
_SHALLOW_ROWS = 999


def sheets(path: Path, hidden_too: bool) -> Iterator[tuple[str, list[list[Any]]]]:
    """Each sheet's name, and its rows from the first on."""
    if path.suffix.lower() != ".xls":
        _refuse_vast_sheets(path)
    with (
        explaining(f"Cannot read {path} as a workbook", CalamineError, OSError),
        CalamineWorkbook.from_path(path) as book,
    ):
        for sheet in book.sheets_metadata:
            if sheet.typ == SheetTypeEnum.WorkSheet and (hidden_too or sheet.visible == SheetVisibleEnum.Visible):
                cells = book.get_sheet_by_name(sheet.name, load_merged_cells=False)
                yield sheet.name, cells.to_python(skip_empty_area=False)


def _refuse_vast_sheets(path: Path) -> None:
    """A sheet is held as one rectangle, so a value in a far corner of a small file could take all memory."""
    with open_zip(path) as archive:
        for name in archive.namelist():
            if "worksheets/" in name and name.endswith(".xml"):
                sheet = archive.read(name)
                # Cells that are only styled close themselves, and take no room.
                wide = re.findall(rb' r="([A-Z]{2,3})\d+"[^>/]*>', sheet)
                deep = re.findall(rb' r="[A-Z]+(\d{4,})"[^>/]*>', sheet)
                letters = max(set(wide), key=lambda column: (len(column), column), default=b"Z")
                columns = sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))
                rows = max((int(row[:12]) for row in set(deep)), default=_SHALLOW_ROWS)
                limits.refuse_above(_MOST_CELLS, rows * columns, f"cells in a sheet of {path}")
