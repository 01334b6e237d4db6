import numpy as np
import pytest
from pytest import approx
from sklearn.metrics import precision_recall_fscore_support

from fotia.forecast.sample_scores import sample_scores
from fotia.workflows.model_forecast import _both_classes


@pytest.mark.parametrize("highest", [1, 0.4])
def test_the_no_fire_class_follows_from_the_fire_class(highest):
    random = np.random.default_rng(0)
    scores = random.uniform(0, highest, 300)
    fire = random.random(300) < scores
    found = _both_classes(sample_scores(scores, fire), {"fire": fire.sum(), "no_fire": (~fire).sum()})
    expected = precision_recall_fscore_support(fire, scores > 0.5, pos_label=False, average="binary")[:3]
    assert [found[f"no_fire_{key}"] for key in ("precision", "recall", "f1")] == approx(expected)
