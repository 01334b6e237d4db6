"""Runs the manual. Each page's `sh` and `python` blocks run in order, in a small project like the demo's.

Commands in `console` blocks need downloads or much time, so they are only parsed.
"""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from typer.main import get_command

import fotia
from fotia.cli.app import app
from tests.places import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PROJECT = """
cube: cube.nc
model: model
train: {network: basic-cnn, epochs: 1, sampling: {max_positives: 20}}
evaluate: {season: 2021}
"""


def blocks(page, *languages):
    return re.findall(rf"^```({'|'.join(languages)})\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def command_lines(block):
    lines = (shlex.split(line.removeprefix("$ "), comments=True) for line in block.replace("\\\n", "").splitlines())
    return [["fotia", *words] if words[0] == "evaluate" else words for words in lines if words]


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "sh", "python")], ids=lambda page: page.name)
def test_a_page_runs(page, run, synthetic_cube, trained_model, tmp_path):
    shutil.copy(synthetic_cube, tmp_path / "cube.nc")
    shutil.copytree(trained_model, tmp_path / "model")
    (tmp_path / "fotia.yaml").write_text(PROJECT)
    names = {}
    for language, block in blocks(page, "sh", "python"):
        if language == "python":
            exec(block, names)
            continue
        for program, *words in command_lines(block):
            assert program == "fotia"
            assert run(*words)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_names_and_links_exist(page):
    for _, block in blocks(page, "console"):
        for program, *words in command_lines(block):
            command = get_command(app)
            if Path(program).name == "fotia":
                while hasattr(command, "commands"):
                    command = command.commands[words.pop(0)]
                known = {name for option in command.params for name in [*option.opts, *option.secondary_opts]}
                assert {word for word in words if word.startswith("--")} <= known
    text = page.read_text()
    assert set(re.findall(r"\bfotia\.(\w+)\(", text)) <= set(fotia.__all__)
    for target in re.findall(r"\]\((?!http|#)([^)#]+)", text):
        assert (page.parent / target).exists(), target


def test_every_public_name_loads():
    assert all(callable(getattr(fotia, name)) for name in fotia.__all__)
