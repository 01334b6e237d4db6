import json

import numpy as np
import pandas as pd
import pytest

import fotia
from fotia import FotiaError
from fotia.workflows.explain import explain
from fotia.workflows.explain_cell import explain_cell
from tests.cubes import PROFILE_VALUES, small_cube

PROFILE = {
    "daily": {"heat": {"unit": "K", "group": "heat"}, "ground": {"group": "noise"}},
    "static": {"height": {"unit": "m"}},
    "land_cover": {"variable": "cover", "susceptible": [1, 2]},
    "fires": {"variable": "burned"},
}
JULY = "2020-07-01..2020-07-31"


@pytest.fixture(scope="module")
def dataset():
    """Fires start on high ground and on hot days. The heat is the same everywhere, so it tells when and not where."""
    dataset = small_cube(days=60, shape=(12, 15))
    dataset["heat"] = dataset.heat[:, 0, 0].drop_vars(["y", "x"]).broadcast_like(dataset.ground)
    chance = 0.3 * (dataset.height / 900) ** 6 * ((dataset.heat - 290) / 20) ** 3
    dataset["burned"] = (chance > np.random.default_rng(1).random(chance.shape)).astype("float32")
    return dataset.transpose("time", "y", "x")


@pytest.fixture(scope="module")
def model(dataset, tmp_path_factory):
    out = tmp_path_factory.mktemp("explained") / "model"
    return fotia.train(dataset, out, learner="logistic", profile=PROFILE, train_years=2020)


def test_land_tells_where_and_heat_only_when(dataset, model, tmp_path):
    importance = explain(dataset, model, days="2020-07-01..2020-08-29", out=tmp_path / "out")
    table = importance.table
    assert table.index[0] == "land"
    assert table.where_low["land"] > 0
    assert table["where"]["heat"] == pytest.approx(0, abs=1e-6)
    assert table.where_and_when["heat"] > 0.1 > abs(table.where_and_when["noise"])
    assert "trained on 60 of these days" in str(importance)
    assert json.loads((tmp_path / "out" / "summary.json").read_text())["caught"] == importance.caught
    assert pd.read_csv(tmp_path / "out" / "tables" / "importance.csv").group.tolist() == table.index.tolist()
    assert (tmp_path / "out" / "figures" / "importance.png").read_bytes().startswith(b"\x89PNG")


def test_the_loss_is_what_evaluate_finds_on_a_cube_without_the_input(dataset, model):
    def caught(cube):
        scored = fotia.evaluate(cube, model, days=JULY, baselines=False, resamples=100)
        return scored.summary["forecasts"]["model"]["recall_per_fire_at_season_area"]["10"]

    flat = dataset.assign(heat=0 * dataset.heat + model.features.daily[0].mean)
    heat = explain(dataset, model, days=JULY, by="feature").table.loc["heat"]
    assert heat.where_and_when == pytest.approx(caught(dataset) - caught(flat))
    pushes = model.predictor.members[0].coefficients[0] * (dataset.heat - flat.heat).sel(time="2020-07")
    assert heat.sway == pytest.approx(np.exp(abs(pushes).values.mean()), rel=1e-4)


def test_a_cells_reasons(dataset, model):
    day = dataset.isel(time=dataset.heat.values[:, 0, 0].argmax())
    low = day.isel(day.height.where(day.cover > 0).argmin(...))
    reasons = explain_cell(dataset, model, low.time.values, low.x.item() + 0.004, low.y.item() - 0.004)
    assert (reasons.lon, reasons.lat) == pytest.approx((low.x.item(), low.y.item()))
    assert reasons.groups.index.tolist() == ["heat", "noise", "land"]
    assert reasons.features.value["height"] == pytest.approx(low.height.item())
    assert (
        reasons.score
        == fotia.predict(dataset, model, low.time.values).fire_probability.sel(x=low.x.item(), y=low.y.item()).item()
    )
    raised, lowered = str(reasons).split("Lowered")
    assert f"heat {low.heat.item():.0f} K (usually 300)" in raised
    assert "height" in lowered
    assert explain_cell(dataset, model).rank > 0.99


def test_a_place_that_has_no_score(dataset, model):
    unmapped = dataset.cover.isel(dataset.cover.argmin(...))
    for place, cause in (
        ((40, 0), "outside the cube's grid.*swapped"),
        ((unmapped.x.item(), unmapped.y.item()), "is not mapped"),
        ((0, None), "both `lon` and `lat`"),
        ((float("nan"), 40), "outside the cube's grid"),
    ):
        with pytest.raises(FotiaError, match=cause):
            explain_cell(dataset, model, "2020-07-20", *place)


def test_a_derived_value_is_shown_in_the_unit_of_its_feature(tmp_path):
    dataset = small_cube(shape=(20, 20))
    dataset.heat[:] = 290
    dataset.heat[-1] = 299
    derived = {
        "mean": {"kind": "mean", "feature": "heat", "days": 2},
        "rise": {"kind": "anomaly", "feature": "heat", "days": 2},
        "around": {"kind": "nearby", "feature": "heat", "km": 2, "transform": "log1p"},
    }
    profile = PROFILE_VALUES | {"daily": {"heat": {"unit": "K", "transform": "log1p"}}, "derived": derived}
    model = fotia.train(dataset, tmp_path / "model", learner="logistic", train_years=2020, profile=profile)
    shown = fotia.explain_cell(dataset, model).features.loc[["mean_2d", "rise_2d", "around_2km"]]
    assert list(shown.value) == pytest.approx([(291 * 300) ** 0.5 - 1, (300 / 291) ** 0.5, 299], rel=1e-4)
    assert list(shown.unit) == ["K", "times", "K"]
