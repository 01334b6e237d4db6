"""CSV files that are safe to open in a spreadsheet."""

from pathlib import Path

import pandas as pd

from fotia.base.files import atomic_write

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_csv(path: Path, table: pd.DataFrame) -> None:
    """Write the columns, without the index. Text that a spreadsheet would run gets a leading quote."""
    safe = table.rename(columns=_as_text)
    for column in safe.select_dtypes(exclude=["number", "bool", "datetime"]):
        safe[column] = safe[column].map(_as_text)
    with atomic_write(path) as draft:
        safe.to_csv(draft, index=False, encoding="utf-8")


def _as_text(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value
