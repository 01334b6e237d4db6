from datetime import date

import numpy as np
import pytest
import xarray as xr

from fotia.datacube.grid import Grid
from fotia.datacube.writer import Stored, new_cube
from fotia.datacube.zarr_layers import LayerFiles

DAYS = [date(2024, 7, 1), date(2024, 7, 2)]


@pytest.mark.parametrize("compress", [True, False])
def test_layers_are_those_that_zarr_itself_reads_and_writes(tmp_path, compress):
    path = tmp_path / "cube.zarr"
    values = np.random.default_rng(0).random((2, 3, 4), np.float32)
    variables = {"ours": Stored(), "zarrs": Stored(), "classes": Stored(dtype="int8", fill=-1)}
    with new_cube(path, Grid(np.arange(3.0)[::-1], np.arange(4.0)), DAYS, variables, compress=compress) as cube:
        cube.write("ours", values[1], DAYS[1])
        cube.write("zarrs", values)
    with xr.open_zarr(path, consolidated=False) as stored:
        np.testing.assert_array_equal(stored.ours, [np.full((3, 4), np.nan), values[1]])
    files = LayerFiles.of(path / "zarrs")
    np.testing.assert_array_equal(files.read(0), values[0])
    assert LayerFiles.of(path / "ours").read(0) is None
    assert LayerFiles.of(path / "classes") is None
    chunk = path / "zarrs" / "c.1.0.0"
    chunk.write_bytes(chunk.read_bytes()[:-4])
    with pytest.raises(ValueError, match="cut short|reshape"):
        files.read(1)
