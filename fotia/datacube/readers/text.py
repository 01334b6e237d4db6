"""Bytes as text, and names as they are compared."""

import math
import unicodedata
from pathlib import Path

from charset_normalizer import from_bytes

from fotia.base.errors import FotiaError, explaining

# With more code pages to choose from, a few Greek names are taken for Cyrillic, and French ones for Czech.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "cp1253"]


def decoded(content: bytes, encoding: str | None, where: Path | str) -> str:
    with explaining(f"{where} is not {encoding} text, so correct its `encoding`", UnicodeError):
        return content.decode(encoding or encoding_of(content, where)).removeprefix("\ufeff")


def encoding_of(content: bytes, where: Path | str) -> str:
    """Bytes that are valid UTF-8 are UTF-8, however much a table's digits and signs look like noise."""
    readings = from_bytes(content, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False)
    if not readings:
        raise FotiaError(f"{where} is damaged, or in an encoding that fotia does not recognise. Set `encoding`.")
    return min(readings, key=lambda reading: reading.encoding != "utf_8").encoding


def column_key(name: object) -> str:
    """A header without its case, accents, spaces and punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", str(name)).casefold()))
