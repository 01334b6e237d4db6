"""CSV text as columns of text. pyarrow parses it, once its separator is known and its stray quotes are gone."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from fotia.base import limits

MOST_ROWS = 5_000_000
OVERLONG = "more cells than the header"
CUT_SHORT = "cut short"
# The file ends in one of the wanted cells, with no line break after it to show that it is whole.
OPEN_ENDED = "open-ended"

_SEPARATORS = ",;\t|"
_MOST_COLUMNS = 16_384
_MOST_LINES_IN_A_CELL = 200
_LINE = re.compile(r"([^\r\n]*)(\r\n?|\n|$)")
_TEXT = pd.StringDtype("pyarrow", na_value=np.nan)


def first_rows(text: str, count: int) -> Iterator[tuple[str, int, list[str], int]]:
    """The first lines, split in each possible way: the separator, the line's number and cells, and where it ends."""
    lines = [line for _, line in zip(range(count), _LINE.finditer(text), strict=False)]
    for number, line in enumerate(lines, 1):
        start = line[1][: csv.field_size_limit()]
        for separator in sorted(_SEPARATORS, key=start.count, reverse=True):
            yield separator, number, next(csv.reader([start], delimiter=separator, skipinitialspace=True)), line.end()


def parse_body(text: str, separator: str, width: int, places: Sequence[int]) -> pd.DataFrame:
    """The columns at these places, and each row's `flaw`. Rows are counted from 1, empty ones included."""
    limits.refuse_above(_MOST_COLUMNS, width, "columns in a table")
    if '"' in text:
        text = _without_stray_quotes(text, separator, width)
    ragged: dict[int, dict[int, str]] = defaultdict(dict)
    regular = _parse(text, separator, width, places, ragged)
    count = len(regular) + sum(map(len, ragged.values()))
    limits.refuse_above(MOST_ROWS, count, "rows in a table")
    numbers = np.arange(1, count + 1)
    regular.index = pd.Index(np.delete(numbers, [number - 1 for rows in ragged.values() for number in rows]))
    others = [_ragged_rows(rows, separator, cells, width, places) for cells, rows in ragged.items()]
    table = pd.concat([regular, *others]).sort_index() if others else regular
    flaws = table["flaw"].to_numpy(object, copy=True) if "flaw" in table else np.full(count, None, object)
    if count and not text.endswith(("\n", "\r")):
        if _is_cut(ragged, count, width):
            flaws[-1] = CUT_SHORT
        elif width - 1 in places and pd.isna(flaws[-1]):
            flaws[-1] = OPEN_ENDED
    return table.assign(flaw=pd.Series(flaws, table.index, object))


def _parse(
    text: str, separator: str, width: int, places: Sequence[int], ragged: dict[int, dict[int, str]]
) -> pd.DataFrame:
    """Rows of another width go into `ragged`, by width and number."""

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        ragged[row.actual_columns][row.number] = row.text
        return "skip"

    content = text.encode()
    wanted = [str(place) for place in places]
    table = pyarrow.csv.read_csv(
        pa.BufferReader(content or b"\n"),
        # Only a single thread knows a row's number.
        pyarrow.csv.ReadOptions(
            use_threads=False, column_names=list(map(str, range(width))), block_size=min(len(content) + 2, 2**24)
        ),
        pyarrow.csv.ParseOptions(
            delimiter=separator, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=set_aside
        ),
        pyarrow.csv.ConvertOptions(
            check_utf8=False,
            column_types=dict.fromkeys(wanted, pa.large_string()),
            include_columns=wanted,
            include_missing_columns=True,
        ),
    )
    return pd.DataFrame({place: pd.array(_tidied(table[str(place)]), _TEXT) for place in places})


def _tidied(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    if not pc.all(pc.string_is_ascii(cells)).as_py():
        cells = pc.utf8_normalize(cells, "NFKC")
    cells = pc.utf8_trim_whitespace(cells)
    is_empty = pc.equal(pc.binary_length(cells), 0)
    return pc.if_else(is_empty, None, cells) if pc.any(is_empty).as_py() else cells


def _ragged_rows(rows: dict[int, str], separator: str, cells: int, width: int, places: Sequence[int]) -> pd.DataFrame:
    """Rows that all have this many cells. Extra ones do no harm if they are empty."""
    limits.refuse_above(_MOST_COLUMNS, cells, "columns in a table")
    extra = list(range(width, cells))
    table = _parse("\n".join(rows.values()), separator, cells, [*places, *extra], defaultdict(dict))
    table.index = pd.Index(list(rows))
    is_overlong = table[extra].notna().any(axis=1)
    return table[list(places)].assign(flaw=np.where(is_overlong, np.array(OVERLONG, object), np.nan))


def _is_cut(ragged: dict[int, dict[int, str]], last: int, width: int) -> bool:
    """Whether the last row is shorter than any other, and is no footer such as `Total: 12`."""
    narrowest = min(ragged, default=width)
    if narrowest >= width or list(ragged[narrowest]) != [last]:
        return False
    return narrowest > 2 or not re.match(r'\s*"?(#|[^\W\d]{3,}([^\w-]|$)|$)', ragged[narrowest][last])


def _without_stray_quotes(text: str, separator: str, width: int) -> str:
    """A quote that is never closed would swallow the rows after it, up to the next quote."""
    if ' "' in text:
        text = re.sub(rf'{re.escape(separator)} +"', f'{separator}"', text)
    line_end = "\n" if "\n" in text else "\r"
    split = pc.split_pattern(pa.array([text], pa.large_string()), line_end).values
    unpaired = np.flatnonzero(pc.count_substring(split, '"').to_numpy() % 2).tolist()
    if not unpaired:
        return text
    lines = text.split(line_end)
    closed = -1
    for opening, closing in zip(unpaired, [*unpaired[1:], None], strict=True):
        if opening == closed:
            continue
        if closing is not None and _is_one_row(lines, opening, closing, separator, width):
            closed = closing
        else:
            before, _, after = lines[opening].rpartition('"')
            lines[opening] = before + after
    return line_end.join(lines)


def _is_one_row(lines: list[str], first: int, last: int, separator: str, width: int) -> bool:
    """Whether these lines are a row with line breaks in a cell, rather than rows in their own right."""
    if last - first > _MOST_LINES_IN_A_CELL:
        return False
    return sum(line.count(separator) >= width - 1 for line in lines[first : last + 1]) < 2
