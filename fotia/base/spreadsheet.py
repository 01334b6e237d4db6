"""CSV files that are safe to open in a spreadsheet."""

from pathlib import Path

import pandas as pd

from fotia.base.files import atomic_write

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_csv(path: Path, table: pd.DataFrame, for_programs: bool = False) -> None:
    with atomic_write(path) as draft:
        draft.write_bytes(csv_bytes(table, for_programs))


def csv_bytes(table: pd.DataFrame, for_programs: bool = False) -> bytes:
    """The columns, without the index. Text that a spreadsheet would run gets a leading quote.

    Excel takes a file for UTF-8 only if it starts with a byte-order mark, and many programs take that mark for part of
    the first heading. So only a table with letters beyond ASCII has one, and never one that is meant for programs.
    """
    safe = table.rename(columns=_as_text)
    for column in safe.select_dtypes(exclude=["number", "bool", "datetime"]):
        safe[column] = safe[column].map(_as_text)
    text = safe.to_csv(index=False)
    return text.encode("utf-8" if for_programs or text.isascii() else "utf-8-sig")


def _as_text(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value
