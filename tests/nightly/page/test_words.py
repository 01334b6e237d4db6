import ast
import inspect
from itertools import product

import pytest

from fotia import FotiaError
from fotia.base.settings import read_yaml
from fotia.datacube import inputs
from fotia.forecast import features
from fotia.nightly import danger, issuer
from fotia.nightly.page.languages import SHIPPED, read_languages
from fotia.nightly.page.notes import parts_of
from fotia.nightly.settings import NightlySettings


@pytest.mark.parametrize("language", ["el", "fr"])
def test_the_shipped_languages_are_whole(language, caplog):
    (words,) = read_languages([language])
    assert words == read_yaml(SHIPPED / f"{language}.yaml") and words["locale"] == language and not caplog.records


def test_an_agency_translates_what_it_wants_and_names_its_own_inputs(tmp_path, caplog):
    (tmp_path / "pt.yaml").write_text("locale: pt-PT\ndays: {today: Hoje}\ninputs: {chuva: Chuva}")
    settings = NightlySettings.of({"language": ["pt.yaml", "en"]}, tmp_path / "fotia.yaml")
    own, english = read_languages(settings.language)
    assert (own["days"]["today"], own["days"]["tomorrow"], own["inputs"]["chuva"]) == ("Hoje", "Tomorrow", "Chuva")
    assert english["days"]["today"] == "Today" and "pt.yaml lacks" in caplog.text


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("days: {heute: Heute}", "unknown key days.heute"),
        ("one_in: 1 von {Anzahl}", r"one_in must have \{count\} in braces"),
        ("title: no", "title must be text"),
        ("classes: [gering, hoch]", "classes must be a list of 5"),
        ("locale: de_DE", "language tag"),
        ("- Feuer", "must hold keys"),
    ],
)
def test_a_slip_in_a_translation_is_named(tmp_path, text, complaint):
    (tmp_path / "de.yaml").write_text(text)
    with pytest.raises(FotiaError, match=complaint):
        read_languages([tmp_path / "de.yaml"])


def sentences_in(module):
    """Its strings, with every blank filled in every way by a name, a day, a share or a count."""
    for node in ast.walk(ast.parse(inspect.getsource(module))):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield node.value
        elif isinstance(node, ast.JoinedStr):
            fillers = ["ndvi", "2025-07-15", "12%", "1,200"]
            choices = [[part.value] if isinstance(part, ast.Constant) else fillers for part in node.values]
            yield from map("".join, product(*choices))


def test_every_note_that_has_words_is_still_worded_so_in_the_products():
    """After rewording a note, add the new wording to its pattern in notes.py. Archives still hold the old."""
    written = [text for module in (inputs, features, danger, issuer) for text in sentences_in(module)]
    kinds = {part.get("kind") for part in parts_of(written)}
    assert kinds - {None} == read_yaml(SHIPPED / "en.yaml")["notes"].keys()


def test_a_note_of_no_known_kind_keeps_its_words():
    notes = ["ndvi for 2025-07-18 is carried forward from 2025-07-15. DEM has a hole of 1.5 km."]
    known = {"kind": "carried_forward", "input": "ndvi", "day": "2025-07-15"}
    assert parts_of(notes) == [known, {"text": "DEM has a hole of 1.5 km."}]
