import numpy as np
import pandas as pd
import pytest
import xarray as xr
from pytest import approx

from fotia.datacube.cube import open_cube
from fotia.datacube.profile import Profile
from fotia.evaluation.daily.cache import Cache
from fotia.evaluation.sources.baselines import PastFires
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


@pytest.mark.parametrize("years", [4, 1])
@pytest.mark.parametrize(("pattern", "least", "most"), [("villages", 0, 0.5), ("region", 2, 16)])
def test_the_training_years_choose_the_smoothing(pattern, least, most, years):
    """Fires that return to the same few cells need none; sparse ones under a broad hump need much."""
    random = np.random.default_rng(0)
    rows, columns = np.indices((64, 64))
    hump = np.exp(-((rows - 20) ** 2 + (columns - 40) ** 2) / 200)
    chance = {"villages": (random.random(hump.shape) < 0.02) * 0.05, "region": hump * 0.002}[pattern]
    days = [day for year in (*range(2021 - years, 2021), 2021) for day in pd.date_range(f"{year}-07-01", periods=60)]
    fires = random.random((len(days), *hump.shape)) < chance
    # What burns in the scored year must have no say.
    fires[-60:] = False
    cube = open_cube(dataset_of(fires).assign_coords(time=days), PROFILE)
    climatology = PastFires(cube, Cache(None)).climatology(range(2000, 2022), cube.days[-60:], None)
    assert least <= climatology.smoothing <= most
