"""The page's words, from the files that fotia ships or from an agency's own."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from fotia.base.errors import FotiaError, listed
from fotia.base.progress import log
from fotia.base.settings import read_yaml

Words = dict[str, Any]

SHIPPED = Path(__file__).with_name("words")

# A project has inputs, groups of them and files of its own, so these sections take any key.
_OPEN_SECTIONS = ("inputs", "reasons", "files")
_LOCALE = re.compile(r"[a-z]{2,3}(-[A-Z][a-z]{3})?(-([A-Z]{2}|\d{3}))?")
_BLANK = re.compile(r"\{\w*\}")


def read_languages(languages: Sequence[str | Path]) -> list[Words]:
    """What a file lacks stays English, so a new release's words never stop the night's run."""
    english = read_yaml(SHIPPED / "en.yaml")
    translations = []
    for language in languages:
        path = language if isinstance(language, Path) else SHIPPED / f"{language}.yaml"
        if not path.is_file():
            raise FotiaError(f"The language {path} is not en, el or fr, nor a file. Translate {SHIPPED / 'en.yaml'}.")
        lacking: list[str] = []
        words = _merged(english, read_yaml(path), path, "", lacking)
        if not _LOCALE.fullmatch(words["locale"]):
            raise FotiaError(f"{path}: locale must be a language tag such as pt or pt-BR, not {words['locale']}.")
        if lacking:
            log.warning("%s lacks %s, so the page says that in English.", path, listed(lacking))
        translations.append(words)
    return translations


def _merged(english: Any, given: Any, path: Path, key: str, lacking: list[str]) -> Any:
    if isinstance(english, str):
        return _sentence(english, given, path, key)
    if isinstance(english, list):
        if not isinstance(given, list) or len(given) != len(english):
            raise FotiaError(f"{path}: {key} must be a list of {len(english)}.")
        return [_sentence(*pair, path, key) for pair in zip(english, given, strict=True)]
    if not isinstance(given, dict):
        raise FotiaError(f"{path}: {key or 'the file'} must hold keys, each with its words.")
    prefix = f"{key}." if key else ""
    if key in _OPEN_SECTIONS:
        english = dict.fromkeys(map(str, given), "") | english
    if unknown := [f"{prefix}{name}" for name in given if name not in english]:
        raise FotiaError(f"{path}: unknown key {listed(unknown)}.")
    lacking += [prefix + name for name in english if name not in given]
    return english | {name: _merged(english[name], given[name], path, prefix + name, lacking) for name in given}


def _sentence(english: str, given: Any, path: Path, key: str) -> str:
    if not isinstance(given, str):
        raise FotiaError(f"{path}: {key} must be text. Put it in double quotes.")
    blanks = sorted(set(_BLANK.findall(english)))
    if sorted(set(_BLANK.findall(given))) != blanks:
        raise FotiaError(f"{path}: {key} must have {listed(blanks) or 'nothing'} in braces, untranslated.")
    return given
