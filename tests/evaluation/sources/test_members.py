from dataclasses import dataclass

import numpy as np
import pytest
from pytest import approx

from fotia import FotiaError
from fotia.evaluation.daily.cache import Cache
from fotia.evaluation.forecast import Forecast
from fotia.evaluation.season.agreement import with_ensemble_study
from fotia.evaluation.season.results import summarise
from fotia.evaluation.season.scored import score_season
from fotia.evaluation.settings import EnsembleSettings
from fotia.evaluation.sources.members import Combined, ensemble_forecasts, rule_function
from tests.evaluation.cases import cube_of


@dataclass
class Members:
    scores: np.ndarray

    def version(self, day):
        return str(day)

    def members(self, day):
        return self.scores[day.day - 1].reshape(self.scores.shape[1], -1)


def test_rules_agree_with_numpy():
    members = np.random.default_rng(0).random((6, 200)).astype(np.float32)
    expected = {"mean": members.mean(0), "median": np.median(members, 0), "max": members.max(0), "min": members.min(0)}
    for rule, values in (expected | {"quantile-0.75": np.quantile(members, 0.75, 0)}).items():
        assert rule_function(rule, 6)(members) == approx(values, abs=1e-6)
    for votes in range(1, 7):
        assert ((rule_function(f"vote-{votes}", 6)(members) > 0.5) == ((members > 0.5).sum(0) >= votes)).all()
    for rule in ("vote-0", "vote-7", "quantile-75", "mode"):
        with pytest.raises(FotiaError, match="is not a rule"):
            rule_function(rule, 6)


def test_a_worked_ensemble(tmp_path):
    """Two fires a day. Day 1: all hit both. Day 2: none hits. Day 3: one member hits one. Day 4: 2, 1 and 0 hit."""
    fires, scores = np.zeros((5, 2, 4)), np.full((5, 3, 2, 4), 0.1, np.float32)
    fires[:4, 0, [0, 3]] = 1
    scores[0, :, 0, [0, 3]] = scores[2, 1, 0, 3] = scores[3, :2, 0, 0] = scores[3, 0, 0, 3] = 0.9
    cube, source = cube_of(fires), Members(scores)
    forecasts = ensemble_forecasts(Forecast("m", "model", Combined(source, "mean", (0, 1, 2))), source, 3, ["vote-3"])
    season = score_season(cube, forecasts, cube.days, EnsembleSettings(report=False), Cache(tmp_path))
    result = with_ensemble_study(summarise(season), "m/mean", source)

    agreement, study = result.tables["agreement"], result.summary["ensemble"]
    assert agreement["m/mean"].tolist() == agreement["m/median"].tolist() == [1, 0, 0, 0.5]
    assert agreement["m/max"].tolist() == [1, 0, 0.5, 1] and agreement["m/vote-3"].tolist() == [1, 0, 0, 0]
    assert agreement.members_agreeing.tolist() == [3, 3, 2, 1]
    assert [study[f"{key}_days"] for key in ("majority_agreement", "unanimous_hit", "unanimous_miss")] == [3, 1, 1]
    assert result.tables["outvoted_fires"].date.tolist() == ["2021-07-03", "2021-07-04"]
    # Alone the members hit 4, 4 and 2 of 8. A pair's mean is above 0.5 only where both hit: 3, 2 and 2.
    assert result.tables["ensemble_size"].recall.tolist() == approx([10 / 24, 7 / 24, 3 / 8])
    assert result.spread.values == approx(scores.std(axis=1).mean(axis=0), abs=1e-6)
