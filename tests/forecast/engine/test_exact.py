"""Shared work at tolerance 0 against one forward pass a pixel."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from torch import nn

from fotia.forecast.engine import predict, prediction
from fotia.forecast.engine.cost import tile_bytes
from fotia.forecast.engine.plan import Depth, plan_for
from fotia.forecast.engine.planes import Planes, tiles
from fotia.forecast.engine.runner import Runner, Scheme
from fotia.forecast.engine.stages import program_of
from fotia.forecast.networks import NAMES, ChannelNorm, ConvLSTM, Network, describe
from tests.forecast.engine.cases import CHANNELS, answer, inputs, paper_network, sharpened, small_convlstm

network_named = cache(paper_network)
CPU = torch.device("cpu")


def masks(longest):
    return arrays(bool, st.tuples(st.integers(1, longest), st.integers(1, longest)), fill=st.nothing()).filter(np.any)


def shared_map(network, given, side=None, depth=None):
    """Straight from the runner, so that no spot check can mend a fault."""
    runner = Runner([program_of(network, CHANNELS)], Planes(*given), CPU)
    if side:
        runner.side = lambda scheme: side
    with torch.no_grad():
        return torch.from_numpy(runner.whole(Scheme(depth))[0]).sigmoid().numpy()


@pytest.mark.parametrize("seamless", [False, True])
@pytest.mark.parametrize("name", NAMES)
@settings(max_examples=6)
@given(mask=masks(7), side=st.integers(4, 7), daily_channels=st.sampled_from([2, 0, CHANNELS]))
def test_paper_networks_agree_with_the_plain_method(name, seamless, mask, side, daily_channels):
    network = network_named(name, seamless)
    given = inputs(network, mask, daily_channels=daily_channels)
    np.testing.assert_allclose(shared_map(network, given, side), answer(network, *given), rtol=0, atol=1e-5)


@pytest.mark.parametrize("name", NAMES)
def test_those_weights_would_fail_if_borders_were_ignored(name):
    """Without padding, on the same patch with real neighbours around it, the same weights give other answers."""
    padded, ignoring = network_named(name, False), paper_network(name, seamless=True)
    ignoring.load_state_dict(padded.state_dict())
    daily, static, mask = inputs(ignoring, np.ones((3, 3), bool))
    # Pooling drops the far rows, so the windows are aligned by the padding on the near side.
    skip = {"basic-cnn": 1, "deeper-cnn-1": 7, "deeper-cnn-2": 15, "convlstm": 11}[name]
    inner = np.s_[..., skip : skip + 27, skip : skip + 27]
    errors = answer(ignoring, daily, static, mask) - answer(padded, daily[inner], static[inner], mask)
    assert np.abs(errors).max() > 1e-2


def test_class_counts_are_those_of_the_method():
    def classes(name, kind, depth=None):
        plan = plan_for(program_of(network_named(name, False), CHANNELS).stages, depth)
        return [plan.classes(number) for number, stage in enumerate(plan.stages) if stage.kind == kind]

    assert classes("convlstm", "step") == [(2 * day + 1) ** 2 for day in range(1, 11)]
    assert classes("convlstm", "step", Depth(3, 3))[-1] == 7**2
    assert classes("convlstm", "step", Depth(3, 0))[-1] == 4 * 3 + 1
    # A position that pooling drops is not computed.
    assert classes("deeper-cnn-2", "product") == [2**2, 4**2, 5**2, 2**2, 1]


def test_the_error_fades_with_depth():
    network = sharpened(small_convlstm())
    given = inputs(network, np.ones((4, 5), bool))
    depths = [Depth(0, 0), Depth(2, 0), Depth(4, 2), Depth(6, 5), Depth(8, 8)]
    errors = [np.abs(shared_map(network, given, depth=depth) - answer(network, *given)).max() for depth in depths]
    assert errors == sorted(errors, reverse=True)
    assert errors[0] > 1e-2 and errors[-1] < 1e-5


@st.composite
def own_networks(draw):
    torch.manual_seed(draw(st.integers(0, 99)))
    history, patch, width = draw(st.integers(1, 3)), draw(st.sampled_from([9, 11, 15])), CHANNELS
    layers = [ChannelNorm(width)] if draw(st.booleans()) else []
    if history > 1 or draw(st.booleans()):
        layers.append(ConvLSTM(width, width := 3, draw(st.booleans())))

    def shape(layers):
        return nn.Sequential(*layers).eval()(torch.rand(1, history, CHANNELS, patch, patch).squeeze(1)).shape[1:]

    for _ in range(draw(st.integers(0, 5))):
        width, *sides = shape(layers)
        choices = [nn.BatchNorm2d(width), nn.SiLU(), nn.LeakyReLU(0.2), nn.Dropout2d(), nn.Conv2d(width, 4, 1)]
        choices += [nn.Conv2d(width, 4, (3, 5), padding=(1, 2)), nn.Conv2d(width, 3, 3, padding="same", dilation=2)]
        if min(sides) >= 3:
            choices += [nn.MaxPool2d(2), nn.MaxPool2d(3, 2), nn.AvgPool2d((2, 3)), nn.AdaptiveAvgPool2d(1)]
            choices += [nn.Conv2d(width, 2, 2, bias=False), nn.Conv2d(width, 2, 3, padding=(0, 1))]
        layers.append(draw(st.sampled_from(choices)))
    between = [nn.Tanh()] if shape(layers).numel() < 500 and draw(st.booleans()) else []
    head = [nn.Flatten(), *between, nn.Linear(shape(layers).numel(), 6), nn.BatchNorm1d(6), nn.ELU(), nn.Linear(6, 2)]
    return sharpened(Network(nn.Sequential(nn.Sequential(*layers), *head), history, patch), spread=0.3)


@settings(max_examples=80)
@given(own_networks(), masks(9), st.integers(3, 9))
def test_own_networks_of_known_layers_share_work(network, mask, side):
    given = inputs(network, mask)
    np.testing.assert_allclose(shared_map(network, given, side), answer(network, *given), rtol=0, atol=1e-5)


class Doubling(nn.Conv2d):
    def forward(self, cells):
        return 2 * super().forward(cells)


def hooked(layer):
    layer.register_forward_hook(lambda module, arguments, result: result.flip(-1))
    return layer


def patched(layer):
    layer.forward = lambda cells: nn.Conv2d.forward(layer, cells).flip(-1)
    return layer


@pytest.mark.parametrize(
    ("layer", "described"),
    [
        (Doubling(CHANNELS, 2, 3), False),
        (hooked(nn.Conv2d(CHANNELS, 2, 3)), False),
        (patched(nn.Conv2d(CHANNELS, 2, 3)), False),
        (nn.Conv2d(CHANNELS, 2, 3, stride=2), False),
        (nn.Conv2d(CHANNELS, 2, 3, padding=1, padding_mode="reflect"), False),
        (nn.Conv2d(CHANNELS, CHANNELS, 3, groups=CHANNELS), False),
        (nn.utils.parametrizations.weight_norm(nn.Conv2d(CHANNELS, 2, 3)), False),
        (nn.MaxPool2d(2, ceil_mode=True), False),
        (nn.AvgPool2d(3, padding=1), False),
        (nn.InstanceNorm2d(CHANNELS), False),
        (nn.Conv2d(CHANNELS, 2, 3, padding=3), True),
        (nn.AdaptiveAvgPool2d(2), True),
        (nn.Linear(7, 3), True),
    ],
    ids=lambda case: type(case).__name__,
)
def test_other_networks_are_mapped_patch_by_patch(layer, described):
    values = layer(torch.rand(1, CHANNELS, 7, 7)).numel()
    network = Network(nn.Sequential(layer, nn.Flatten(), nn.Linear(values, 2)), patch=7).eval()
    assert (describe(network) is not None) == described
    assert program_of(network, CHANNELS) is None
    given = inputs(network, np.ones((4, 6), bool))
    np.testing.assert_allclose(predict([network], *given).probability[0], answer(network, *given), rtol=0, atol=1e-6)


@given(masks(20), st.integers(1, 20))
def test_tiles_hold_each_pixel_once_and_no_empty_edge(mask, side):
    covered = np.zeros(mask.shape, int)
    for box in tiles(mask, side):
        covered[box.slices] += 1
        inside = mask[box.slices]
        assert max(inside.shape) <= side
        assert all(edge.any() for edge in (inside[0], inside[-1], inside[:, 0], inside[:, -1]))
    assert covered.max() == 1 and covered[mask].all()


def test_the_sea_is_never_read():
    network, mask = network_named("deeper-cnn-1", False), np.zeros((60, 61), bool)
    mask[:3, :4] = mask[-2:, -5:] = True
    daily, static, _ = inputs(network, mask)
    expected = answer(network, daily, static, mask)
    static[:, 27:58] = np.nan
    np.testing.assert_allclose(shared_map(network, (daily, static, mask)), expected, rtol=0, atol=1e-5)


def test_memory_stays_within_the_budget_for_any_members(monkeypatch):
    monkeypatch.setattr("fotia.forecast.engine.runner._CPU_BYTES", 20_000_000)
    networks = [small_convlstm(seed) for seed in range(2)]
    programs = [program_of(network, CHANNELS) for network in networks]
    runner = Runner(programs, Planes(*inputs(networks[0], np.ones((24, 24), bool))), CPU)
    side = runner.side(Scheme())
    assert 1 < side < 24 and tile_bytes(runner.plan(Scheme()), torch.float32, side, side) <= 20_000_000
    with torch.no_grad():
        runner.whole(Scheme())
    assert 5_000_000 < sum(map(len, runner._scratch._memory.values())) < 20_000_000


@pytest.mark.parametrize("method", ["shared", "patchwise"])
def test_members_come_in_order_and_stay_as_they_were(method, monkeypatch):
    networks = [paper_network("deeper-cnn-2", seed=seed) for seed in range(3)]
    given = inputs(networks[0], np.random.default_rng(0).random((9, 11)) < 0.7)
    expected = [answer(network, *given) for network in networks]
    if method == "patchwise":
        monkeypatch.delattr(prediction, "Runner")
    with torch.autocast("cpu"):
        result = predict([network.train() for network in networks], *given, method=method, tolerance=0)
    np.testing.assert_allclose(result.probability, expected, rtol=0, atol=1e-5)
    assert (result.probability.dtype, result.depth, result.precision) == (np.float32, None, "float32")
    assert all(network.training for network in networks)


def test_the_number_of_cores_changes_no_bit_and_is_left_as_it_was():
    network, before = sharpened(small_convlstm()), torch.get_num_threads()
    given, maps = inputs(network, np.ones((12, 13), bool)), []
    try:
        for cores in 1, 3:
            torch.set_num_threads(cores)
            maps.append(predict([network], *given).probability)
            with ThreadPoolExecutor() as fresh:
                assert torch.get_num_threads() == fresh.submit(torch.get_num_threads).result() == cores
    finally:
        torch.set_num_threads(before)
    np.testing.assert_array_equal(*maps)


def test_threads_get_what_a_single_call_gets():
    network = sharpened(small_convlstm())
    days = [inputs(network, np.ones((9, 8), bool), seed) for seed in range(4)]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda day: predict([network], *day).probability, days))
    np.testing.assert_array_equal(together, [predict([network], *day).probability for day in days])
