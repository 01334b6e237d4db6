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
from fotia.datacube.readers.text import TEXT, characters_of

MOST_ROWS = 5_000_000
OVERLONG = "more cells than the header"
CUT_SHORT = "cut short"
# The file ends in one of the wanted cells, with no line break after it to show that it is whole.
OPEN_ENDED = "open-ended"

_SEPARATORS = ",;\t|"
_LAST_ASCII = 127
_MOST_COLUMNS = 16_384
_MOST_LINES_IN_A_CELL = 200
_LINE = re.compile(rb"([^\r\n]*)(\r\n?|\n|$)")


def first_rows(text: bytes, count: int) -> Iterator[tuple[str, int, list[str], int]]:
    """The first lines, split in each possible way: the separator, the line's number and cells, and where it ends."""
    lines = [line for _, line in zip(range(count), _LINE.finditer(text), strict=False)]
    for number, line in enumerate(lines, 1):
        start = line[1][: csv.field_size_limit()].decode(errors="ignore")
        for separator in sorted(_SEPARATORS, key=start.count, reverse=True):
            yield separator, number, next(csv.reader([start], delimiter=separator, skipinitialspace=True)), line.end()


def parse_body(text: bytes, start: int, separator: str, width: int, places: Sequence[int]) -> pd.DataFrame:
    """The columns at these places from `start` on, and each row's `flaw`. Rows count from 1, empty ones too."""
    limits.refuse_above(_MOST_COLUMNS, width, "columns in a table")
    body = memoryview(text)[start:]
    is_quoted = text.find(b'"', start) >= 0
    if is_quoted:
        body = memoryview(_without_stray_quotes(text[start:], separator.encode(), width))
    regular, ragged = _parse(body, separator, width, places, is_quoted)
    count = len(regular) + sum(map(len, ragged.values()))
    limits.refuse_above(MOST_ROWS, count, "rows in a table")
    regular.index = pd.RangeIndex(1, count + 1).delete([number - 1 for rows in ragged.values() for number in rows])
    others = [_ragged_rows(rows, separator, cells, width, places) for cells, rows in ragged.items()]
    table = pd.concat([regular, *others]).sort_index() if others else regular
    flaws = no_flaws(count)
    if others:
        flaws[table.pop("is_overlong").eq(True).to_numpy()] = OVERLONG
    if count and not text.endswith((b"\n", b"\r")):
        if _is_cut(ragged, count, width) or _ends_unfinished(text, separator):
            flaws[-1] = CUT_SHORT
        elif width - 1 in places and pd.isna(flaws[-1]):
            flaws[-1] = OPEN_ENDED
    return table.assign(flaw=flaws)


def no_flaws(count: int) -> pd.Categorical:
    return pd.Categorical.from_codes(np.full(count, -1, np.int8), pd.Index([OVERLONG, CUT_SHORT, OPEN_ENDED]))


def _parse(
    text: memoryview, separator: str, width: int, places: Sequence[int], is_quoted: bool = True
) -> tuple[pd.DataFrame, dict[int, dict[int, str]]]:
    """The rows of this width, and the text of the others by their width and number."""
    ragged: dict[int, dict[int, str]] = defaultdict(dict)
    wanted = [str(place) for place in places]

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        ragged[row.actual_columns][row.number] = row.text
        return "skip"

    def read(is_regular: bool) -> pa.Table:
        return pyarrow.csv.read_csv(
            pa.BufferReader(pa.py_buffer(text or b"\n")),
            pyarrow.csv.ReadOptions(use_threads=is_regular, column_names=list(map(str, range(width)))),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=is_quoted,
                ignore_empty_lines=False,
                invalid_row_handler=None if is_regular else set_aside,
            ),
            pyarrow.csv.ConvertOptions(
                check_utf8=False,
                column_types=dict.fromkeys(wanted, pa.large_string()),
                include_columns=wanted,
                include_missing_columns=True,
            ),
        )

    try:
        table = read(is_regular=True)
    except pa.ArrowInvalid:
        # Only a single thread knows a row's number.
        table = read(is_regular=False)
    return pd.DataFrame({place: pd.array(_tidied(table[str(place)]), TEXT) for place in places}), ragged


def _tidied(chunks: pa.ChunkedArray) -> pa.Array:
    cells = chunks.combine_chunks()
    characters = characters_of(cells)
    if characters.max(initial=0) > _LAST_ASCII:
        cells = pc.utf8_trim_whitespace(pc.utf8_normalize(cells, "NFKC"))
    elif characters.min(initial=_LAST_ASCII) <= ord(" "):
        cells = pc.ascii_trim_whitespace(cells)
    is_empty = pc.equal(pc.binary_length(cells), 0)
    return pc.if_else(is_empty, None, cells) if pc.any(is_empty).as_py() else cells


def _ragged_rows(rows: dict[int, str], separator: str, cells: int, width: int, places: Sequence[int]) -> pd.DataFrame:
    """Rows that all have this many cells. Extra ones do no harm if they are empty."""
    limits.refuse_above(_MOST_COLUMNS, cells, "columns in a table")
    extra = list(range(width, cells))
    table, _ = _parse(memoryview("\n".join(rows.values()).encode()), separator, cells, [*places, *extra])
    table.index = pd.Index(list(rows))
    return table[list(places)].assign(is_overlong=table[extra].notna().any(axis=1))


def _is_cut(ragged: dict[int, dict[int, str]], last: int, width: int) -> bool:
    """Whether the last row is shorter than any other, and is no footer such as `Total: 12`."""
    narrowest = min(ragged, default=width)
    if narrowest >= width or list(ragged[narrowest]) != [last]:
        return False
    return narrowest > 2 or not re.match(r'\s*"?([^\w"+-]|[^\W\d]{3,}([^\w-]|$)|$)', ragged[narrowest][last])


def _ends_unfinished(text: bytes, separator: str) -> bool:
    """In an open quote, or in the zeros that a downloader set aside for the rest."""
    last = text[max(text.rfind(b"\n"), 0) :].rpartition(b"\r")[2]
    is_open = last.count(b'"') % 2 == 1 and last.rpartition(b'"')[0].endswith(separator.encode())
    return is_open or last.endswith(b"\0")


def _without_stray_quotes(text: bytes, separator: bytes, width: int) -> bytes:
    """A quote that is never closed would swallow the rows after it, up to the next quote."""
    if separator + b" " in text:
        text = re.sub(re.escape(separator) + b' +"', separator + b'"', text)
    line_end = b"\n" if b"\n" in text else b"\r"
    split = pc.split_pattern(pa.array([text], pa.large_binary()), line_end).values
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
            before, _, after = lines[opening].rpartition(b'"')
            lines[opening] = before + after
    return line_end.join(lines)


def _is_one_row(lines: list[bytes], first: int, last: int, separator: bytes, width: int) -> bool:
    """Whether these lines are a row with line breaks in a cell, rather than rows in their own right."""
    if last - first > _MOST_LINES_IN_A_CELL:
        return False
    return sum(line.count(separator) >= width - 1 for line in lines[first : last + 1]) < 2
