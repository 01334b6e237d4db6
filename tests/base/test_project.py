import subprocess
import sys
from pathlib import Path

import pytest

from fotia import FotiaError
from fotia.project import load_project
from tests.places import CONFIGS

LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("train: {epoch: 3}", "unknown key train.epoch"),
        ("train: {members: 1000}", "train.members"),
        ("cube: a.nc\ncube: b.nc", "cube is repeated on line 2"),
        ("cube: !!python/object/apply:os.getcwd []", "Cannot read"),
        ("- a list", "dictionary"),
        ("cube: [", "Cannot read"),
        ("[" * 5000, "levels of nesting"),
        (LAUGHS, "Too many values"),
        ("#" * 2_000_000, "Too many bytes"),
        ("profile: absent.yaml", "absent.yaml"),
        ("profile: fotia.yaml", "unknown key profile|land_cover"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_project_file_names_its_fault(tmp_path, text, cause):
    (tmp_path / "fotia.yaml").write_text(text)
    with pytest.raises(FotiaError, match=cause):
        load_project(tmp_path / "fotia.yaml")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_paths_start_from_the_file_and_options_win(tmp_path, encoding):
    text = "cube: κύβος.nc\r\nmodel: model\r\ntrain:\r\n  learning_rate: 1e-3\r\n  epochs: 4\r\n"
    (tmp_path / "project.yaml").write_bytes(text.encode(encoding))
    project = load_project(str(tmp_path / "project.yaml")).updated(model=Path("other"), cube=None)
    assert (project.cube, project.model) == (tmp_path / "κύβος.nc", Path("other"))
    settings = project.train.updated(epochs=2, members=None)
    assert (settings.epochs, settings.learning_rate, settings.members) == (2, 0.001, 1)


def test_a_profile_extends_firecubes(tmp_path):
    (tmp_path / "mine.yaml").write_text("extends: firecube\ndaily: {sminx: null, ndvi: {scale: 1}}")
    (tmp_path / "fotia.yaml").write_text("profile: mine.yaml")
    daily = load_project(tmp_path / "fotia.yaml").profile.daily
    assert (len(daily), daily["ndvi"].scale, daily["ndvi"].lag) == (9, 1, 1)


@pytest.mark.parametrize("config", sorted(CONFIGS.rglob("*.yaml")), ids=lambda path: path.name)
def test_the_shipped_configs_load(config):
    assert load_project(config).model_fields_set


def test_help_and_the_project_file_import_nothing_heavy():
    script = "import sys, fotia.cli.app, fotia.project; print({'numpy', 'pandas', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
