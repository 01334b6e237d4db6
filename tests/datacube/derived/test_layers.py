import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from fotia import FotiaError, open_cube
from fotia.datacube.grid import cell_metres
from fotia.datacube.inputs import InputReader
from fotia.datacube.profile import Profile, firecube
from tests.cubes import DAY, FIRST_DAY, PROFILE_VALUES, small_cube

DERIVED = {
    "warmth": {"kind": "mean", "feature": "heat", "days": 5},
    "drying": {"kind": "anomaly", "feature": "ground", "days": [4], "group": "dryness"},
    "hills": {"kind": "nearby", "feature": "height", "km": 1.5, "transform": "log1p"},
    "fires": {"kind": "fire_history", "fading_days": [5, 1500], "km": 0},
    "date": {"kind": "day_of_year"},
    "north": {"kind": "latitude"},
}
PROFILE = Profile.of(PROFILE_VALUES | {"derived": DERIVED})


def layers_of(dataset, day=DAY):
    inputs = InputReader(open_cube(dataset, PROFILE)).inputs(
        day, 1, [*PROFILE.daily_features], [*PROFILE.static_features]
    )
    return dict(zip(PROFILE.features, inputs.layers, strict=True))


def test_derived_layers_match_xarray_and_scipy():
    dataset = small_cube()
    dataset.heat[9, 2] = dataset.heat[8:11, 3] = dataset.height[4, 4] = np.nan
    layers = layers_of(dataset)
    ground = dataset.ground.shift(time=1)
    deviations = [1500 / np.median(metres) for metres in cell_metres(open_cube(dataset, PROFILE).grid)]
    total, weight = (
        gaussian_filter(values, deviations, mode="constant", truncate=3)
        for values in (dataset.height.fillna(0).values, 1.0 * dataset.height.notnull().values)
    )
    expected = {
        "warmth_5d": dataset.heat.rolling(time=5, min_periods=3).mean()[11],
        "drying_4d": (ground - ground.rolling(time=4).mean())[11],
        "hills_1.5km": np.log1p(total / weight),
        "date": np.full((9, 12), 194),
        "north": dataset.y.broadcast_like(dataset.height),
    }
    cells = np.array([0, 25, 37, 107])
    for name, values in expected.items():
        np.testing.assert_allclose(layers[name].rows(), values, atol=1e-4, err_msg=name)
        np.testing.assert_array_equal(layers[name].at(cells), layers[name].rows().take(cells))
    assert layers_of(dataset, FIRST_DAY)["warmth_5d"] is None


def test_a_daily_mean_nearby_follows_each_days_gaps():
    dataset = small_cube()
    dataset.heat[10, :5] = np.nan
    reader = InputReader(
        open_cube(dataset, PROFILE.updated(derived={"all": DERIVED["hills"] | {"feature": "heat", "km": 900}}))
    )
    for step in (9, 10, 11):
        (layer,) = reader.inputs(reader.cube.days[step], 1, ["all_900km"], []).layers
        np.testing.assert_allclose(layer.at(np.array([0, 107])), np.log1p(dataset.heat[step].mean()), rtol=1e-5)


def test_every_feature_has_a_group():
    groups = {name: PROFILE.group_of(name) for name in PROFILE.features}
    assert groups == {
        "heat": "heat",
        "ground": "ground",
        "warmth_5d": "heat",
        "drying_4d": "dryness",
        "fires_5d_0km": "recent fires",
        "fires_1500d_0km": "past fires",
        "date": "season",
        "height": "land",
        "hills_1.5km": "land",
        "north": "place",
    }
    assert {firecube().group_of(name) for name in firecube().features} >= {"wind", "dryness", "land"}


def test_a_profile_with_derived_features_is_stored_whole():
    assert Profile.model_validate_json(PROFILE.model_dump_json()).features == PROFILE.features


@pytest.mark.parametrize(
    ("derived", "cause"),
    [
        ({"x": {"kind": "mean", "feature": "height", "days": 3}}, "height, which is not under `daily`"),
        ({"x": {"kind": "nearby", "feature": "rain", "km": 3}}, "rain, which is not under"),
        ({"heat": {"kind": "day_of_year"}}, "another feature's name"),
        ({"x": {"kind": "fire_history"} | dict.fromkeys(["at_least", "fading_days", "km"], range(1, 11))}, "1000"),
    ],
)
def test_a_wrong_derivation_is_refused(derived, cause):
    with pytest.raises(FotiaError, match=cause):
        Profile.of(PROFILE_VALUES | {"derived": derived})
