"""A season's maps from a compressed cube chunked by time series, beside the same from a plain one."""

from pathlib import Path
from tempfile import TemporaryDirectory

import xarray as xr

from benchmarks.inputs import trained_model
from benchmarks.measure import WORK, Result, best_time
from fotia import predict, synthesize

DAYS = "2021-06-01..2021-08-29"
SEASON = "2021-07-01..2021-08-29"


def run(quick: bool) -> list[Result]:
    # The fastest network hides the least of the reading.
    model = trained_model("basic-cnn")
    size = "64x64" if quick else "256x320"
    with TemporaryDirectory(dir=WORK) as folder:
        plain = Path(folder, "plain.nc")
        series = Path(folder, "series.nc")
        synthesize(plain, size, DAYS).close()
        cube = xr.load_dataset(plain).drop_encoding()
        packing = {"zlib": True, "complevel": 1, "chunksizes": (cube.sizes["time"], 32, 32)}
        cube.to_netcdf(series, encoding={name: packing for name in cube if cube[name].ndim == 3})
        seconds = [best_time(lambda path=path: predict(path, model, SEASON), 2) for path in (series, plain)]
    return [Result(f"60 maps of {size}, time-series chunks", seconds[0], "a plain cube", seconds[1])]
