"""Every job that uses a model runs on one that is neither a network nor any other of fotia's kinds."""

import shutil
from dataclasses import replace

import numpy as np
import xarray as xr

import fotia
from fotia.forecast.predictor import Scores

DAYS = "2021-07-25..2021-07-31"


class HeatRule:
    """Three members that take the day's heat for the danger."""

    cells_explained_cheaply = None

    def __init__(self, features):
        self.heat = [channel.name for channel in features.daily].index("max_t2m")

    def scores(self, inputs, mask, engine):
        heat = self.heat_on(inputs, mask)
        return Scores(np.stack([1 / (1 + np.exp((limit - heat) / 5)) for limit in (300, 303, 306)]))

    def contributions(self, inputs, mask, groups, engine):
        pushes = np.zeros((groups.max() + 1, mask.sum()), np.float32)
        pushes[groups[self.heat]] = (self.heat_on(inputs, mask) - 300) / 5
        return pushes

    def heat_on(self, inputs, mask):
        return np.nan_to_num(inputs.daily[-1][self.heat].rows()[mask], nan=300)


def test_a_rule_of_thumb_is_mapped_scored_calibrated_and_issued(synthetic_cube, trained_model, tmp_path, monkeypatch):
    trained = fotia.load_model(shutil.copytree(trained_model, tmp_path / "rule"))
    model = replace(trained, predictor=HeatRule(trained.features))
    monkeypatch.setattr("fotia.learning.bundle.Bundle.weights", None)

    path = fotia.write_maps(synthetic_cube, model, "2021-07-31", tmp_path / "maps").path[0]
    stored = xr.load_dataset(path)
    members = stored.member_probability
    with xr.open_dataset(synthetic_cube) as cube:
        expected = 1 / (1 + np.exp((303 - cube.max_t2m.sel(time="2021-07-31").values.squeeze()) / 5))
    mapped = members[1, 0].notnull().values & ~np.isnan(expected)
    np.testing.assert_allclose(members.values[1, 0][mapped], expected[mapped], atol=1e-6)

    scored = fotia.ensemble(synthetic_cube, model, days=DAYS, baselines=False, resamples=100).days
    means = scored.groupby("forecast")["mean"].mean()
    assert means["rule/member-0"] > means["rule/mean"] > means["rule/member-2"]
    assert fotia.calibrate(synthetic_cube, model, days="2019-07-20..2019-07-31").calibration.days == 12
    issues = fotia.run_nightly(synthetic_cube, model, out=tmp_path / "nightly", now="2021-07-30T19:00")
    issued = xr.load_dataset(issues.folder[0] / "map.nc")
    np.testing.assert_array_equal(issued.fire_probability, stored.fire_probability)
