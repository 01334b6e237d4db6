"""Telling the page's readers how the last run ended. It needs no cube and no model, which may be what failed."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from fotia.base.errors import FotiaError
from fotia.nightly.page.index import write_html
from fotia.nightly.page.languages import read_languages
from fotia.nightly.page.scripts import call, write_script
from fotia.nightly.settings import NightlySettings


def show_status(products: Path, status: Mapping[str, Any], settings: NightlySettings) -> None:
    """`status` is the content of status.json. Until there is a first map, a page says only that."""
    write_script(products, "status.js", call("Page.reported", status))
    if (products / "index.html").exists() and any(products.glob("issues/*/[0-9]*")):
        return
    try:
        words = read_languages(settings.language)[0]
    except FotiaError:
        words = read_languages(["en"])[0]
    write_html(products, "no_map_yet.html", words=words, status=status)
