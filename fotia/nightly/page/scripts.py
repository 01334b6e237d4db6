"""The scripts that hand the page its data."""

import json
from pathlib import Path
from typing import Any

from fotia.base.derived_files import write_if_changed
from fotia.base.digest import digest

FOLDER = "page"


def call(function: str, content: Any) -> str:
    return f"{function}({json.dumps(content, separators=(',', ':'), ensure_ascii=False, allow_nan=False)});\n"


def write_script(products: Path, name: str, text: str) -> str:
    """Returns its address, which changes with its content so that no browser keeps an old one."""
    with write_if_changed(products / FOLDER / name) as scratch:
        scratch.write_text(text, encoding="utf-8")
    return f"{FOLDER}/{name}?{digest(text)[:10]}"
