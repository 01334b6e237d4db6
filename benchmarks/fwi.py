"""The FWI kernel against xclim's, on synthetic summer weather."""

import numpy as np
import pandas as pd
import xarray as xr

from benchmarks.measure import Result, best_time
from fotia.datacube.fwi import Codes, fwi_step

FIRECUBE = (983, 1253)


def run(quick: bool) -> list[Result]:
    if quick:
        return [_compare("FWI, a week on 100 x 100 cells", 7, (100, 100))]
    return [
        _compare("FWI, one night on FireCube's grid", 1, FIRECUBE),
        _compare("FWI, a 92-day summer on 250 x 250 cells", 92, (250, 250)),
    ]


def _compare(job: str, days: int, shape: tuple[int, int]) -> Result:
    from xclim.compute.fire import fire_weather_ufunc

    weather = _weather(days, shape)
    # Each gets the memory layout that suits it: xclim works along the last axis.
    turned = weather.transpose(..., "time")
    theirs = {name: turned[name].copy(data=np.ascontiguousarray(turned[name])) for name in turned}

    def with_xclim() -> np.ndarray:
        return fire_weather_ufunc(**theirs, lat=weather.lat, indexes=["FWI"])["FWI"].values[..., -1]

    def with_fotia() -> np.ndarray:
        codes = Codes()
        results = []
        for step, month in enumerate(weather.indexes["time"].month):
            layers = (weather[name].values[step] for name in ("tas", "hurs", "sfcWind", "pr"))
            results.append(fwi_step(*layers, codes, month, weather.lat.values[:, None]))
            codes = results[-1].codes
        return results[-1].fwi

    # This also lets xclim compile before it is timed.
    difference = np.abs(with_fotia() - with_xclim()).max()
    return Result(job, best_time(with_fotia), "xclim", best_time(with_xclim), 2, f"largest difference {difference:.1g}")


def _weather(days: int, shape: tuple[int, int]) -> xr.Dataset:
    random = np.random.default_rng(0)
    size = (days, *shape)
    layers = {
        "tas": random.uniform(20, 42, size),
        "hurs": random.uniform(10, 90, size),
        "sfcWind": random.gamma(3, 5, size),
        "pr": np.where(random.random(size) < 0.1, random.exponential(8, size), 0),
    }
    return xr.Dataset(
        {name: (("time", "lat", "lon"), values.astype(np.float32)) for name, values in layers.items()},
        {"time": pd.date_range("2021-07-01", periods=days), "lat": np.linspace(42, 34, shape[0])},
    )
