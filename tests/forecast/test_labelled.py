import numpy as np
import pandas as pd
import pytest

import fotia
from fotia import FotiaError
from tests.cubes import PROFILE, small_cube


def test_each_label_names_where_its_value_came_from():
    dataset = small_cube(days=40).isel(y=slice(None, None, -1))
    samples = fotia.training_samples(dataset, profile=PROFILE, train_years=2020, without="land")
    there = dataset.sel(time=samples.time, y=samples.y, x=samples.x)
    eve = dataset.sel(time=samples.time - pd.Timedelta(days=1), y=samples.y, x=samples.x)
    assert samples.feature.values.tolist() == ["heat", "ground"]
    np.testing.assert_array_equal(samples.features, np.column_stack([there.heat, eve.ground]))
    np.testing.assert_array_equal(samples.fire, there.burned > 0)
    assert (~samples.fire).sum() == 30 * samples.fire.sum()

    cells = fotia.day_features(dataset, "2020-07-05", profile=PROFILE)
    np.testing.assert_array_equal(cells.sel(feature="height"), dataset.height.sel(y=cells.y, x=cells.x))
    heat = fotia.as_map(dataset, "2020-07-05", cells.sel(feature="heat"), profile=PROFILE)
    np.testing.assert_array_equal(heat, dataset.heat.where(dataset.cover > 0).sel(time=heat.time, y=heat.y))
    with pytest.raises(FotiaError, match=f"each of {len(cells)} cells"):
        fotia.as_map(dataset, "2020-07-05", [0.5], profile=PROFILE)
