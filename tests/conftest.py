import os
import runpy
import shutil
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest
from hypothesis import settings

from tests.places import CONFIGS, FORMATS, ROOT

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")

# The suite runs one process per core.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("NUMBA_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def shared_data():
    """The folder of public data beside the checkout."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs ../shared/data")
    return folder


@pytest.fixture(autouse=True, scope="session")
def _private_mlflow(tmp_path_factory):
    os.environ["MLFLOW_TRACKING_URI"] = f"sqlite:///{tmp_path_factory.mktemp('mlflow')}/mlflow.db"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run a command line in this process, in `tmp_path`. Gives what it printed, or with `fails=True` its error."""
    from fotia.cli.app import main

    monkeypatch.chdir(tmp_path)

    def run_command(*words, fails=False):
        monkeypatch.setattr("sys.argv", ["fotia", *map(str, words)])
        with pytest.raises(SystemExit) as ended:
            main()
        printed = capsys.readouterr()
        assert bool(ended.value.code) == fails, (ended.value.code, printed.err)
        return f"{ended.value.code}\n{printed.err}" if fails else printed.out

    return run_command


@pytest.fixture(scope="session")
def synthetic_cube(tmp_path_factory):
    """A 40 x 52 cube for June 22 to July 31 of 2018 (train), 2019 (validation) and 2021 (test). Do not change it."""
    from fotia.datacube.synth import synthesize

    path = tmp_path_factory.mktemp("synthetic") / "cube.nc"
    synthesize(path, "40x52", [f"{year}-06-22..{year}-07-31" for year in (2018, 2019, 2021)]).close()
    return path


@pytest.fixture(scope="session")
def trained_model(synthetic_cube):
    """Three briefly trained Basic CNNs. Copy the folder before changing it."""
    from fotia.forecast.training import train

    recipe = {"members": 3, "epochs": 3, "batch_size": 32, "learning_rate": 1e-3, "sampling": {"max_positives": 150}}
    return train(synthetic_cube, synthetic_cube.with_name("model"), network="basic-cnn", **recipe).path


@pytest.fixture(scope="session")
def providers():
    """The example's script, which writes synthetic files in the providers' layouts."""
    return SimpleNamespace(**runpy.run_path(str(CONFIGS / "nightly" / "make_files.py")))


@pytest.fixture(scope="session")
def example_config():
    return CONFIGS / "nightly" / "fotia.yaml"


@pytest.fixture(scope="session")
def snapshot():
    """Every visible file under a folder, with its content and time of change."""

    def files_under(folder):
        files = (file for file in folder.rglob("*") if file.is_file()) if folder.is_dir() else [folder]
        visible = (file for file in files if not any(part.startswith(".") for part in file.relative_to(folder).parts))
        return {file: (file.read_bytes(), file.stat().st_mtime_ns) for file in visible}

    return files_under


@pytest.fixture(scope="session")
def stored_format():
    """Copy a file that an earlier release wrote into a folder."""

    def copy(name, folder):
        source = FORMATS / name
        return (shutil.copytree if source.is_dir() else shutil.copyfile)(source, folder / name)

    return copy


@pytest.fixture
def pauses(monkeypatch):
    """The seconds that downloads would have waited."""
    waited = []
    for module in "transfer", "era5_land":
        monkeypatch.setattr(f"fotia.feeds.{module}.sleep", waited.append)
    return waited


@pytest.fixture
def servers(monkeypatch, pauses):
    """Stand-ins for the providers, on the evening of 8 August 2026."""
    from tests.feeds.servers import Providers

    started = Providers(datetime(2026, 8, 8, 16, tzinfo=UTC))
    started.sign_in(monkeypatch)
    yield started
    started.close()
