"""The Python face: what is exported, documented and offered as options."""

import inspect
import re
import typing

import pytest
from typer.main import get_command

import fotia
from fotia.cli.app import app
from tests.places import ROOT

PAGE = (ROOT / "docs" / "python.md").read_text()
PUBLIC = {name: getattr(fotia, name) for name in fotia.__all__}
FUNCTIONS = {name: value for name, value in PUBLIC.items() if inspect.isfunction(value)}
# From the page's table: each function that stands alone in its row, with its command.
COMMANDS = {function: command for command, function in re.findall(r"^\| `([\w -]+)` \| `(\w+)` \|", PAGE, re.MULTILINE)}


def classes_in(annotation):
    if isinstance(annotation, type) and not typing.get_args(annotation):
        return {annotation}
    parts = annotation if isinstance(annotation, list) else typing.get_args(annotation)
    return {found for part in parts for found in classes_in(part)}


def test_the_manual_lists_every_public_name():
    assert set(PUBLIC) <= set(re.findall(r"`(\w+)`", PAGE))
    assert len(COMMANDS) > 10 and set(COMMANDS) <= set(PUBLIC)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_has_an_example_visible_options_and_exported_types(name):
    function = FUNCTIONS[name]
    assert f"fotia.{name}(" in function.__doc__.partition("Example:")[2]
    signature = inspect.signature(function)
    assert all(parameter.kind is not parameter.VAR_KEYWORD for parameter in signature.parameters.values())
    annotations = [signature.return_annotation, *(parameter.annotation for parameter in signature.parameters.values())]
    own = {kind.__name__ for kind in classes_in(annotations) if kind.__module__.startswith("fotia.")}
    assert own <= set(PUBLIC)


@pytest.mark.parametrize("name", COMMANDS)
def test_a_commands_options_are_its_functions_keywords(name):
    command = get_command(app)
    for word in COMMANDS[name].split():
        command = command.commands[word]
    options = {option.name for option in command.params} - {"config"}
    assert all(option.help for option in command.params)
    assert options <= set(inspect.signature(FUNCTIONS[name]).parameters)


def test_reprs_are_short(synthetic_cube, trained_model):
    cube = fotia.open_cube(str(synthetic_cube), profile={"extends": "firecube", "daily": {"sminx": None}})
    assert "sminx" not in cube.profile.daily
    evaluation = fotia.evaluate(synthetic_cube, days="2021-07-20..2021-07-25")
    for thing in cube, cube.profile, fotia.load_model(str(trained_model)), evaluation, fotia.Project():
        assert len(repr(thing)) < 250 and "\n" not in repr(thing)
