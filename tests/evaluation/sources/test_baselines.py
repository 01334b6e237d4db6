import numpy as np
import pandas as pd
import xarray as xr
from pytest import approx

from fotia.datacube.cube import open_cube
from fotia.datacube.profile import Profile
from fotia.workflows.evaluate import evaluate
from tests.evaluation.cases import PROFILE, dataset_of


def test_climatology_never_sees_a_scored_year():
    fires = np.zeros((10, 30, 30))
    fires[:, 5, 5] = 1
    later = dataset_of(fires[:, ::-1, ::-1])
    earlier = dataset_of(fires).assign_coords(time=pd.date_range("2019-07-01", periods=10))
    cube = open_cube(xr.concat([earlier, later], "time", data_vars="minimal"), Profile.of(PROFILE))
    result = evaluate(cube, season=2021, climatology_years=[2019, 2021], climatology_smoothing=2, report=False)
    rates = result.season.forecasts["climatology"].source.layer
    assert np.unravel_index(rates.argmax(), rates.shape) == (5, 5) and rates.mean() == approx(1 / 900, rel=0.05)
    assert rates[24, 24] == rates.min() > 0 and result.summary["forecasts"]["climatology"]["recall"] == 0
