import shutil
from datetime import date, timedelta

import numpy as np
import pytest
import yaml

from fotia.datacube.build.cubes import build_cube
from fotia.evaluation.calibration import Calibration, save_calibration
from fotia.forecast.mapping import predict
from fotia.forecast.model import load_model
from fotia.project import load_project
from tests.nightly.nights import EVE, HOSTILE, night, skip_slow_products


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
    config["build"]["profile"] = {"daily": {"lst_day": {"max_age": 3}}}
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


@pytest.fixture
def project(issued, tmp_path, monkeypatch):
    """A copy to change."""
    skip_slow_products(monkeypatch)
    return shutil.copytree(issued, tmp_path, dirs_exist_ok=True)
