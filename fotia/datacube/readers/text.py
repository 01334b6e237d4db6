"""Bytes as text, and names as they are compared."""

import codecs
import math
import unicodedata
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from charset_normalizer import from_bytes

from fotia.base.errors import FotiaError, explaining

TEXT = pd.StringDtype("pyarrow", na_value=np.nan)
# With more code pages to choose from, a few Greek names are taken for Cyrillic, and French ones for Czech.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "cp1253"]


def as_utf8(content: bytes, encoding: str | None, where: Path | str) -> bytes:
    found = encoding or encoding_of(content, where)
    if found != "utf_8":
        with explaining(f"{where} is not {found} text, so correct its `encoding`", UnicodeError):
            content = content.decode(found).encode()
    return content.removeprefix(codecs.BOM_UTF8)


def encoding_of(content: bytes, where: Path | str) -> str:
    """Bytes that are valid UTF-8 are UTF-8, however much a table's digits and signs look like noise."""
    readings = from_bytes(content, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False)
    if not readings:
        raise FotiaError(f"{where} is damaged, or in an encoding that fotia does not recognise. Set `encoding`.")
    return min(readings, key=lambda reading: reading.encoding != "utf_8").encoding


def column_key(name: object) -> str:
    """A header without its case, accents, spaces and punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", str(name)).casefold()))


def characters_of(texts: pa.LargeStringArray) -> np.ndarray:
    """The bytes of all cells in a row, which are far quicker to search than each cell."""
    _, offsets, characters = texts.buffers()
    if not len(texts) or characters is None:
        return np.empty(0, np.uint8)
    starts = np.frombuffer(offsets, np.int64)[texts.offset :]
    return np.frombuffer(characters, np.uint8)[starts[0] : starts[len(texts)]]
