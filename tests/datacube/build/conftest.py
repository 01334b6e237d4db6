import pytest

from fotia.datacube.build.cubes import build_cube
from fotia.datacube.build.settings import BuildSettings
from fotia.datacube.stack import Stack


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
