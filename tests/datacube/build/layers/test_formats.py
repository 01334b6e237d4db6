"""A cube of format 1, with the files that it was built from."""

import numpy as np
import pytest

from fotia.datacube.build.cubes import append_cube
from fotia.datacube.build.settings import BuildSettings
from fotia.datacube.stack import Stack
from tests.datacube.build.layers.files import DAY, LAEA, write_tif


def layer(path, name):
    cube = Stack(path)
    try:
        return cube.read(name, cube.days[0])
    finally:
        cube.close()


def test_stored_days_stay_until_their_files_change(stored_format, tmp_path):
    folder = stored_format("built-rasters-1", tmp_path)
    cube = folder / "cube.nc"
    daily = {"heat": {"files": "heat_*.tif", "scale": 0.02}, "green": {"files": "green_*.nc", "scale": 0.01}}
    settings = BuildSettings.of({"grid": LAEA, "daily": daily}, folder / "fotia.yaml")
    heat = layer(cube, "heat")
    assert layer(cube, "green").mean() == pytest.approx(0.006), "it was scaled twice"

    assert list(append_cube(settings, cube, days="2024-07-02").replaced) == ["green"]
    assert not append_cube(settings, cube).replaced
    np.testing.assert_array_equal(layer(cube, "heat"), heat)
    np.testing.assert_allclose(layer(cube, "green"), 0.6, rtol=1e-6)

    write_tif(folder / f"heat_{DAY}.tif", np.full((40, 60), 100, "uint16"))
    append_cube(settings, cube)
    np.testing.assert_allclose(layer(cube, "heat"), 2, rtol=1e-6)
