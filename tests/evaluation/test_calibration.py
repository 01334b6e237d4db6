import json
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss

from fotia import FotiaError
from fotia.evaluation.calibration import load_calibration, save_calibration
from fotia.evaluation.daily.cache import Cache
from fotia.evaluation.forecast import Forecast, ValueMeaning
from fotia.evaluation.season.calibration_fit import fit_calibration
from fotia.evaluation.season.results import summarise
from fotia.evaluation.season.scored import score_season
from fotia.evaluation.sources.baselines import FixedMap
from fotia.workflows.evaluate import evaluate
from tests.evaluation.cases import cube_of, daily

_RANDOM = np.random.default_rng(0)
SCORES = expit(_RANDOM.normal(-1, 2, (8, 100, 120))).astype(np.float32)
FIRES = _RANDOM.random(SCORES.shape) < expit(0.8 * logit(SCORES) - 5)


def fitted(scores, fires=FIRES):
    season = evaluate(cube_of(fires), maps={"m": daily(scores)}, report=False).season
    return season, fit_calibration(season, "m", "hash", (50, 20, 5, 1))


def test_the_fit_is_scikit_learns_on_every_cell():
    _, calibration = fitted(SCORES)
    peer = LogisticRegression(C=1e9, tol=1e-9).fit(logit(SCORES.astype(float)).reshape(-1, 1), FIRES.ravel())
    assert (calibration.slope, calibration.intercept) == approx((peer.coef_[0, 0], peer.intercept_[0]), abs=2e-3)
    shares = np.bincount(calibration.danger_class(SCORES).ravel()) / SCORES.size
    assert shares == approx([0, 0.5, 0.3, 0.15, 0.04, 0.01], abs=1e-3)
    edges = np.array([0, 1, np.nan], np.float32)
    assert calibration.danger_class(edges).tolist() == [1, 5, 0]
    assert 0 <= calibration.probability(edges)[0] < calibration.probability(edges)[1] <= 1
    assert np.isnan(calibration.probability(edges)[2])


def test_brier_skill_and_reliability_are_exact(tmp_path):
    season, calibration = fitted(SCORES)
    rates = _RANDOM.uniform(0.005, 0.015, SCORES.shape[1:]).astype(np.float32)
    forecasts = [
        replace(season.forecasts["m"], meaning=ValueMeaning(calibration=calibration)),
        Forecast("climatology", "climatology", FixedMap(season.cube, rates, "r"), ValueMeaning(is_chance=True)),
    ]
    result = summarise(score_season(season.cube, forecasts, season.wanted, season.settings, Cache(tmp_path)))
    own, chances = result.summary["forecasts"]["m"], calibration.probability(SCORES).astype(float)
    brier, reference = (
        brier_score_loss(FIRES.ravel(), np.resize(p.astype(float), FIRES.size)) for p in (chances, rates)
    )
    assert (own["brier"], own["brier_skill"]) == approx((brier, 1 - brier / reference))
    assert own["brier_skill_over_constant"] == approx(1 - brier / FIRES.var())
    row = result.tables["reliability"].query("forecast == 'm'").set_index("from").loc[0.01]
    inside = (chances >= 0.01) & (chances < 10**-1.5)
    assert (row.forecast_chance, row.observed_rate) == approx((chances[inside].mean(), FIRES[inside].mean()))


def test_useless_and_perfect_scores_still_calibrate():
    _, backwards = fitted(1 - SCORES)
    assert backwards.slope == 0 and backwards.probability(SCORES[0, 0]) == approx(FIRES.mean(), rel=1e-4)
    _, perfect = fitted(FIRES.astype(np.float32))
    assert perfect.probability(np.array([0, 1])) == approx([0, 1], abs=1e-3)
    with pytest.raises(FotiaError, match="hold 0 fire pixels"):
        fitted(SCORES, np.zeros_like(FIRES))


def test_a_calibration_belongs_to_one_model(tmp_path):
    assert load_calibration(tmp_path, "hash") is None
    save_calibration(tmp_path, calibration := fitted(SCORES)[1])
    assert load_calibration(tmp_path, "hash") == calibration
    with pytest.raises(FotiaError, match="another model"):
        load_calibration(tmp_path, "other")
    for content, cause in ((json.dumps({"format_version": 2}), "upgrade"), ("[1", "damaged"), ("[]", "damaged")):
        (tmp_path / "calibration.json").write_text(content)
        with pytest.raises(FotiaError, match=cause):
            load_calibration(tmp_path, "hash")
