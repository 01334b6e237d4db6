import json
from collections import OrderedDict

import pytest
import torch
from torch import nn

from fotia.base.errors import FotiaError
from fotia.forecast.networks import NAMES, ConvLSTM, Network, build_network, describe, rebuild

PARAMETERS = {"basic-cnn": 40_586, "deeper-cnn-1": 66_450, "deeper-cnn-2": 111_890, "convlstm": 371_058}


@pytest.mark.parametrize("seamless", [False, True])
@pytest.mark.parametrize("name", NAMES)
def test_paper_networks_have_the_published_size_and_survive_description(name, seamless):
    network = build_network(name, 24, seamless).eval()
    assert sum(parameter.numel() for parameter in network.parameters()) == PARAMETERS[name]
    twin = rebuild(json.loads(json.dumps(describe(network)))).eval()
    twin.load_state_dict(network.state_dict())
    patches = torch.rand(2, network.history, 24, network.patch, network.patch)
    assert torch.equal(twin(patches), network(patches))
    torch.testing.assert_close(network(patches).exp().sum(1), torch.ones(2))


@pytest.mark.parametrize("padded", [True, False])
def test_convlstm_with_only_middle_taps_is_pytorchs_lstm(padded):
    torch.manual_seed(0)
    plain, cell = nn.LSTM(3, 4, batch_first=True), ConvLSTM(3, 4, padded)
    order = torch.arange(16).view(4, 4)[[0, 1, 3, 2]].flatten()
    with torch.no_grad():
        cell.gates.weight.zero_()
        cell.gates.weight[..., 1, 1] = torch.cat([plain.weight_ih_l0, plain.weight_hh_l0], 1)[order]
        cell.gates.bias[:] = (plain.bias_ih_l0 + plain.bias_hh_l0)[order]
    days = torch.randn(2, 3, 3, 7, 7)
    middle = 3 if padded else 0
    torch.testing.assert_close(cell(days)[..., middle, middle], plain(days[..., 3, 3])[0][:, -1])


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(FotiaError, match="'resnet'.*basic-cnn"):
        build_network("resnet", 4)


@pytest.mark.parametrize("options", [{"patch": 24}, {"patch": 10_001}, {"history": 0}, {"history": "3"}])
def test_impossible_patches_are_refused(options):
    with pytest.raises(FotiaError, match=next(iter(options))):
        Network(nn.Flatten(), **options)


def test_a_module_must_give_two_scores():
    with pytest.raises(FotiaError, match=r"two scores.*\(3, 9\)"):
        Network(nn.Flatten(), patch=3)(torch.rand(3, 1, 1, 3, 3))


def test_nested_and_named_layers_keep_their_weights_names():
    body = nn.Sequential(OrderedDict(conv=nn.Conv2d(2, 3, (3, 5), padding="same", bias=False), act=nn.GELU()))
    network = Network(nn.Sequential(body, nn.MaxPool2d((2, 3)), nn.Flatten(), nn.Linear(6, 2)), patch=5)
    assert rebuild(describe(network)).state_dict().keys() == network.state_dict().keys()


def test_describing_draws_no_random_numbers():
    network, before = build_network("basic-cnn", 3), torch.get_rng_state()
    describe(network)
    assert torch.equal(torch.get_rng_state(), before)


def linear(**changes):
    return {"layer": "Linear", "in_features": 3, "out_features": 2, "bias": True} | changes


def nested(depth):
    entry = linear()
    for _ in range(depth):
        entry = {"layer": "Sequential", "of": [["0", entry]]}
    return entry


@pytest.mark.parametrize(
    "module",
    [
        {"layer": "eval"},
        linear(device="cpu"),
        linear(in_features=10**12),
        linear(in_features=10**6, out_features=10**6),
        linear(in_features=-1),
        linear(bias={"a": 1}),
        nested(5000),
        {"layer": "Sequential", "of": [[str(n), linear()] for n in range(10_000)]},
        {"layer": "Sequential", "of": 3},
        None,
        "Linear",
    ],
    ids=lambda _: "",
)
def test_a_bad_description_is_refused(module):
    with pytest.raises(FotiaError, match="descri"):
        rebuild({"history": 1, "patch": 25, "module": module})
