"""Depth and precision: chosen by measurement, checked in every run, and mended when the check fails."""

import numpy as np
import pytest
import torch

from fotia.base.errors import FotiaError
from fotia.forecast.engine import choice, has_bfloat16, predict
from fotia.forecast.engine.arithmetic import dither_, round_together
from fotia.forecast.engine.devices import without_tf32
from fotia.forecast.engine.runner import Runner
from tests.forecast.engine.cases import (
    answer,
    border_carrier,
    carrier_inputs,
    inputs,
    paper_network,
    sharpened,
    small_convlstm,
)

LAND = np.ones((64, 70), bool)
LAND[:20, :25] = False


@pytest.fixture
def whole_runs(monkeypatch):
    """The scheme of each whole map that is computed."""
    schemes, whole = [], Runner.whole
    monkeypatch.setattr(Runner, "whole", lambda runner, scheme: schemes.append(scheme) or whole(runner, scheme))
    return schemes


def test_every_pixel_keeps_the_tolerance_and_a_looser_one_goes_less_deep():
    networks = [sharpened(small_convlstm(seed), gain=1.2, spread=0.1) for seed in range(2)]
    given = inputs(networks[0], LAND)
    exact = predict(networks, *given, tolerance=0)
    results = {tolerance: predict(networks, *given, tolerance=tolerance) for tolerance in (1e-3, 3e-2)}
    for tolerance, result in results.items():
        assert 0 < result.checked_error <= np.abs(result.probability - exact.probability).max() + 1e-6 < tolerance
    assert exact.depth is None and results[3e-2].depth < results[1e-3].depth
    np.testing.assert_array_equal(predict(networks, *given).probability, results[1e-3].probability)


def test_a_small_map_is_exact(whole_runs):
    network = small_convlstm()
    result = predict([network], *inputs(network, np.ones((12, 12), bool)), tolerance=0.1)
    assert (result.depth, result.precision, len(whole_runs)) == (None, "float32", 1)


def test_a_far_reaching_border_ends_exact(whole_runs):
    network, given = border_carrier(), carrier_inputs(LAND)
    result, expected = predict([network], *given), answer(network, *given)
    assert expected.min() > 0.6  # It is 0.5 wherever the border is not felt.
    assert result.depth is None and len(whole_runs) == 1
    np.testing.assert_allclose(result.probability[0], expected, rtol=0, atol=1e-3)


def test_a_border_effect_that_the_trial_misses_is_found_and_the_day_is_redone(whole_runs, monkeypatch):
    network, (daily, static, mask) = border_carrier(switch=True), carrier_inputs(np.ones((64, 70), bool))
    daily[:, 0, 45:] = 10
    box_at, boxes = choice.Chooser._box_at, iter(range(choice._FEWEST_BOXES))
    # The trial's boxes all fall in the first row, where the switch is off.
    monkeypatch.setattr(choice.Chooser, "_box_at", lambda chooser, pixel: box_at(chooser, next(boxes, pixel)))
    result = predict([network], daily, static, mask)
    assert [scheme.depth for scheme in whole_runs] == [(0, 0), None]
    np.testing.assert_allclose(result.probability[0], answer(network, daily, static, mask), rtol=0, atol=1e-3)


def test_values_that_16_bits_cannot_tell_apart_are_computed_in_float32(monkeypatch):
    monkeypatch.setattr(choice, "half_precision", lambda device: torch.float16)
    network = paper_network("deeper-cnn-1")
    given = inputs(network, np.ones((150, 150), bool))
    assert predict([network], *given, tolerance=5e-2).precision == "float16"
    assert predict([network], *given, tolerance=1e-4).precision == "float32"


def test_a_fault_in_shared_work_gives_the_plain_map_and_a_warning(monkeypatch):
    network, whole = sharpened(small_convlstm()), Runner.whole
    given = inputs(network, np.ones((5, 5), bool))
    monkeypatch.setattr(Runner, "whole", lambda runner, scheme: whole(runner, scheme) + 0.01)
    with pytest.warns(UserWarning, match="patch by patch"):
        result = predict([network], *given, tolerance=0)
    np.testing.assert_allclose(result.probability[0], answer(network, *given), rtol=0, atol=1e-6)


def test_rounding_together_keeps_sums_over_taps():
    matrix = torch.randn(64, 9, 32, generator=torch.Generator().manual_seed(0))
    together, plain = round_together(matrix, torch.bfloat16).float() - matrix, matrix.bfloat16().float() - matrix
    assert together.sum(1).std() < plain.sum(1).std() / 10
    assert together.std() < 1.5 * plain.std()


def test_dithering_keeps_the_mean_of_a_flat_field():
    flat = torch.tensor([0.0, 0.7, -1.3]).repeat(256, 1)
    rounded = dither_(flat.clone())
    assert torch.equal(rounded, rounded.bfloat16().float())
    assert (rounded - flat).mean(0).abs().max() < (flat.bfloat16() - flat).abs().max() / 20


@pytest.mark.skipif(not has_bfloat16(torch.device("cpu")), reason="needs a CPU with bfloat16")
def test_bfloat16_is_used_where_it_keeps_the_tolerance():
    network = paper_network("convlstm", seamless=True)
    given = inputs(network, np.ones((360, 360), bool))
    result, corner = predict([network], *given, tolerance=0.03, device="cpu"), (*given[:2], np.ones((1, 12), bool))
    assert result.precision == "bfloat16"
    assert 0 < np.abs(result.probability[0, :12] - answer(network, *corner)).max() < 0.03


def test_tf32_is_off_during_a_run_and_restored_after():
    before = torch.backends.cudnn.conv.fp32_precision
    with without_tf32():
        assert torch.backends.cudnn.conv.fp32_precision == "ieee" != before
    assert torch.backends.cudnn.conv.fp32_precision == before


def test_an_empty_mask_gives_an_empty_map():
    network = small_convlstm()
    assert predict([network] * 2, *inputs(network, np.zeros((3, 4), bool))).probability.shape == (2, 0)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"device": "gpu"}, "no device called 'gpu'"),
        ({"device": "cuda:99"}, "no device 'cuda:99'"),
        ({"device": "meta"}, "cannot be made on 'meta'"),
        ({"method": "fast"}, "shared or patchwise"),
        ({"tolerance": float("nan")}, "tolerance"),
        ({"networks": []}, "one or more networks"),
        ({"mask": np.ones((4, 4), bool)}, r"sides \(20, 20\)"),
        ({"static": np.zeros((1, 19, 20))}, "3 channels"),
        ({"static": np.pad(np.zeros((3, 19, 19)), [(0, 0), (0, 0), (0, 1)], constant_values=np.nan)}, "NaN"),
    ],
)
def test_bad_arguments_name_their_cause(change, message):
    network = small_convlstm()
    arguments = dict(zip(("daily", "static", "mask"), inputs(network, np.ones((3, 4), bool)), strict=True))
    with pytest.raises(FotiaError, match=message):
        predict(**{"networks": [network]} | arguments | change)
