"""What a release stored must open in every later one. Never remake these files."""

import xarray as xr

import fotia
from tests.places import FORMATS

STORED = FORMATS / "forecast-1"


def test_a_version_1_model_makes_the_map_that_it_made_then():
    stored = xr.load_dataset(STORED / "maps" / "2020-07-14.nc")
    again = fotia.predict(STORED / "cube.nc", STORED / "model", tolerance=0)
    assert stored.member_probability.std() > 1e-3
    xr.testing.assert_allclose(again.member_probability, stored.member_probability, atol=1e-5)
    assert (again.model_hash, stored.fotia_map_format) == (stored.model_hash, 1)


def test_a_version_1_map_is_scored_as_its_model_is():
    model = fotia.load_model(STORED / "model")
    days = fotia.evaluate(STORED / "cube.nc", model, STORED / "maps", days="2020-07-14", baselines=False).days
    means = days.set_index("forecast")["mean"]
    assert abs(means["maps"] - means["model"]) < 1e-5


def test_a_version_2_blend_of_trees_and_a_regression_makes_the_map_that_it_made_then():
    stored = xr.load_dataset(FORMATS / "forecast-2" / "2020-07-14.nc")
    again = fotia.predict(STORED / "cube.nc", FORMATS / "forecast-2" / "model")
    assert stored.fire_probability.std() > 1e-3
    xr.testing.assert_allclose(again.fire_probability, stored.fire_probability, atol=1e-6)
    assert again.model_hash == stored.model_hash


def test_a_version_1_recipe_is_still_the_same_recipe():
    recorded = fotia.load_model(STORED / "model").training.settings
    settings = fotia.TrainSettings.of({key: value for key, value in recorded.items() if key != "sampling"})
    settings = settings.updated(sampling={"negatives_from": "same-day", "fire_distance": 2})
    assert settings.differences(recorded) == []
    assert settings.updated(months=7).differences(recorded) == ["sampling"]
