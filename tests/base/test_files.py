import subprocess
import sys
from types import SimpleNamespace

import pandas as pd
import pytest

from fotia import FotiaError
from fotia.base.files import atomic_write, exclusive, write_text
from fotia.base.spreadsheet import write_csv


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "result.txt"
    write_text(path, "old")
    with pytest.raises(FotiaError, match="Cannot write .*result.txt.*No space"), atomic_write(path) as draft:
        draft.write_text("half")
        raise OSError(28, "No space left on device")
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_a_full_disk_is_named_where_the_library_does_not_name_it(tmp_path, monkeypatch):
    monkeypatch.setattr("shutil.disk_usage", lambda path: SimpleNamespace(free=0))
    with pytest.raises(FotiaError, match="the disk is full"), atomic_write(tmp_path / "map.nc"):
        raise RuntimeError("NetCDF: HDF error")


def test_a_fault_in_the_work_is_not_called_a_failed_write(tmp_path):
    with pytest.raises(RuntimeError, match="shapes differ"), atomic_write(tmp_path / "map.nc"):
        raise RuntimeError("shapes differ")
    assert not list(tmp_path.iterdir())


def test_a_folder_never_replaces_a_full_one(tmp_path):
    write_text(tmp_path / "model" / "weights", "precious")
    with pytest.raises(FotiaError), atomic_write(tmp_path / "model") as draft:
        draft.mkdir()
    assert (tmp_path / "model" / "weights").read_text() == "precious"


def test_a_live_writer_is_left_alone_and_a_killed_one_is_cleared_away(tmp_path):
    path = tmp_path / "result.txt"
    script = (
        "import sys, pathlib; from fotia.base.files import exclusive, atomic_write; path = pathlib.Path(sys.argv[1])\n"
        "with exclusive(path), atomic_write(path) as draft: draft.write_text('half'); print(flush=True); input()"
    )
    with subprocess.Popen([sys.executable, "-c", script, path], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        with pytest.raises(FotiaError, match="Another fotia run"), exclusive(path):
            pass
        write_text(path, "first")
        assert len(list(tmp_path.glob("*.draft"))) == 1
        other.kill()
    assert path.read_text() == "first"
    with exclusive(path):
        write_text(path, "second")
    assert not list(tmp_path.glob("*.draft"))


def test_names_stay_text_in_a_spreadsheet(tmp_path):
    write_csv(tmp_path / "table.csv", pd.DataFrame({"name": ["=1+1", "Αθήνα"], "@value": [-1.5, 2]}))
    assert (tmp_path / "table.csv").read_text("utf-8-sig").splitlines() == ["name,'@value", "'=1+1,-1.5", "Αθήνα,2.0"]
