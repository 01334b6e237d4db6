import lightgbm
import numpy as np
import pytest

from fotia.forecast.kinds.trees import Forest


def grown(leaves, rounds=6):
    """Trees on features with many equal values, and cells that lie on their thresholds and just beside them."""
    random = np.random.default_rng(leaves)
    samples = random.normal(size=(3000, 5)).round(2).astype(np.float32)
    fire = samples[:, 0] * samples[:, 1] + samples[:, 2] + random.normal(size=3000) > 1
    parameters = {"objective": "binary", "num_leaves": leaves, "min_data_in_leaf": 2, "verbosity": -1}
    booster = lightgbm.train(parameters, lightgbm.Dataset(samples, fire), rounds)
    forest = Forest.read(booster.model_to_string().encode(), 5)
    edges = random.choice(forest.splits.thresholds, (300, 5))
    return booster, forest, np.concatenate([samples[:301], edges, np.nextafter(edges, np.float32(9))])


@pytest.mark.parametrize("leaves", [2, 12, 65, 200])
def test_scores_and_contributions_are_lightgbms(leaves, monkeypatch):
    monkeypatch.setattr("fotia.forecast.kinds.tree_kernel._FEWEST_CELLS_PER_THREAD", 300)
    monkeypatch.setattr("fotia.forecast.kinds.tree_kernel._THREADS", 3)
    booster, forest, cells = grown(leaves)
    np.testing.assert_allclose(forest.log_odds(cells.T), booster.predict(cells, raw_score=True), atol=1e-6)
    each = booster.predict(cells, pred_contrib=True)
    expected = [each[:, 1] + each[:, 4], each[:, 0] + each[:, 3], each[:, 2]]
    np.testing.assert_allclose(forest.contributions(cells.T, np.array([1, 0, 2, 1, 0])), expected, atol=1e-5)


@pytest.mark.parametrize("key", ["split_feature", "left_child"])
def test_a_tree_that_points_outside_itself_is_refused(key):
    booster, _, _ = grown(2, rounds=1)
    lines = [f"{key}=7" if line.startswith(f"{key}=") else line for line in booster.model_to_string().splitlines()]
    with pytest.raises(ValueError, match="does not have"):
        Forest.read("\n".join(lines).encode(), 5)
