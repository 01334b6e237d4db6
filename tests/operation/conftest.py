import runpy
import shutil
from datetime import date, timedelta
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import yaml

from fotia.datacube.build.cubes import build_cube
from fotia.datacube.build.settings import BuildSettings
from fotia.datacube.stack import Stack
from fotia.evaluation.calibration import Calibration, save_calibration
from fotia.forecast.mapping import predict
from fotia.forecast.model import load_model
from fotia.project import load_project
from tests.operation.nights import EVE, HOSTILE, night

EXAMPLE = Path(__file__).parents[2] / "configs" / "nightly"


@pytest.fixture(scope="session")
def providers():
    """The example's script, which writes synthetic files in the providers' layouts."""
    return SimpleNamespace(**runpy.run_path(str(EXAMPLE / "make_files.py")))


@pytest.fixture(scope="session")
def example_config():
    return EXAMPLE / "fotia.yaml"


@pytest.fixture
def settings_of(tmp_path):
    """Build settings with paths in `tmp_path`, on a small grid unless one is given."""

    def settings(**values):
        grid = {"crs": "EPSG:4326", "resolution": 0.1, "bounds": [22.8, 37.85, 23.4, 38.35]}
        return BuildSettings.of({"grid": grid} | values, tmp_path / "fotia.yaml")

    return settings


@pytest.fixture
def build(tmp_path, settings_of):
    """Build a cube and open it. Its `changes` are what the build reported."""

    def built(name=None, **values):
        path = tmp_path / (name or f"cube{len(list(tmp_path.glob('cube*.nc')))}.nc")
        changes = build_cube(settings_of(**values), path)
        stack = Stack(path)
        stack.changes = changes
        return stack

    return built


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
        source = Path(__file__).parents[1] / "formats" / name
        return (shutil.copytree if source.is_dir() else shutil.copyfile)(source, folder / name)

    return copy


@pytest.fixture(scope="session")
def issued(tmp_path_factory, providers, example_config, trained_model):
    """The example project after its first night, with a model that was trained on a cube laid out like FireCube."""
    folder = tmp_path_factory.mktemp("project")
    downloads = folder / "downloads"
    providers.write_static(downloads)
    providers.write_season(downloads, date(2025, 7, 5), date(2025, 7, 12), date(2025, 7, 12))
    for back in 2, 1, 0:
        providers.write_evening(downloads, EVE - timedelta(back))
    districts = downloads / "static" / "districts.geojson"
    districts.write_text(districts.read_text().replace("North Hills", HOSTILE))
    config = yaml.safe_load(example_config.read_text())
    config["build"]["days"] = []
    (folder / "fotia.yaml").write_text(yaml.safe_dump(config))
    build_cube(load_project(folder / "fotia.yaml").build, folder / "cube.zarr")
    model = load_model(shutil.copytree(trained_model, folder / "model"))
    scores = predict(folder / "cube.zarr", model, "2025-07-16").fire_probability
    limits = np.nanquantile(scores, [0.5, 0.8, 0.95, 0.99]).tolist()
    fitted = {"years": [2019], "days": 1, "fire_pixels": 1, "base_rate": 1e-4}
    save_calibration(
        model.path, Calibration(model_hash=model.hash, slope=1, intercept=-8, class_limits=limits, **fitted)
    )
    night(folder, EVE)
    return folder
