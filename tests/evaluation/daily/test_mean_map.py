import numpy as np
from pytest import approx

from fotia.evaluation.daily.mean_map import _MapSum


def test_the_mean_is_of_the_days_on_which_a_cell_was_mapped_and_had_a_value():
    maps = np.random.default_rng(0).random((3, 2, 3))
    maps[0, 0, 0] = np.nan
    smaller = np.array([[True, True, False], [True, False, True]])
    larger = np.ones((2, 3), bool)
    total = _MapSum()
    for layer, mask in zip(maps, [smaller, smaller, larger], strict=True):
        total.add(layer[mask], mask)
    maps[:2, ~smaller] = np.nan
    assert total.mean() == approx(np.nanmean(maps, axis=0).ravel())
