from dataclasses import replace
from datetime import date

import numpy as np
import pytest
import torch
from scipy.special import logit

import fotia
from fotia.forecast.mapper import Mapper
from fotia.forecast.reasons import reasons_for
from fotia.forecast.settings import EngineSettings

DAY = date(2021, 7, 20)


@pytest.fixture
def mapper(cube_in_memory):
    return Mapper(cube_in_memory, EngineSettings(tolerance=0))


@pytest.mark.parametrize("kind", ["trees", "logistic"])
def test_the_reasons_add_up_to_each_cells_score(kind, mapper, request):
    model = request.getfixturevalue(kind)
    day_map = mapper.map(model, DAY)
    reasons = reasons_for(mapper, model, DAY, day_map.mask)
    assert {"wind", "dryness", "land"} <= set(reasons.groups)
    log_odds = logit(day_map.members.astype(float)).mean(axis=0)
    ordinary = log_odds - reasons.pushes.sum(axis=0)
    assert np.ptp(ordinary) < 1e-3 < 1 < np.ptp(log_odds)


def test_a_blends_reasons_are_its_parts_in_their_shares(mapper, blended, trees, logistic):
    cells = mapper.cube.mask(DAY) & np.eye(40, 52, dtype=bool)
    whole, first, second = (
        dict(zip(reasons.groups, reasons.pushes, strict=True))
        for reasons in (reasons_for(mapper, model, DAY, cells, "feature") for model in (blended, trees, logistic))
    )
    assert "CLC_6" in first.keys() - second.keys()
    for name, pushes in whole.items():
        np.testing.assert_allclose(pushes, 0.75 * first[name] + 0.25 * second.get(name, 0), atol=1e-5)


def test_a_networks_reasons_add_up_and_name_only_what_it_looks_at(mapper, trained_model):
    model = fotia.load_model(trained_model)
    day_map = mapper.map(model, DAY)
    chosen = np.isin(np.arange(len(day_map.mean)), day_map.mean.argsort()[[0, 600, -1]])
    cells = day_map.on_grid(chosen) == 1
    log_odds = logit(day_map.members[:, chosen].astype(float)).mean(axis=0)
    ordinary = log_odds - reasons_for(mapper, model, DAY, cells).pushes.sum(axis=0)
    assert np.ptp(ordinary) < 0.05 * np.ptp(log_odds)

    wind = [channel.name for channel in model.features.channels].index("max_wind_speed")
    blind = replace(model, predictor=replace(model.predictor))
    with torch.no_grad():
        for network in blind.networks:
            network.module[0] = torch.nn.Identity()
            network.module[1].weight[:, wind] = 0
    reasons = reasons_for(mapper, blind, DAY, cells)
    assert [group for group, pushes in zip(reasons.groups, reasons.pushes, strict=True) if not pushes.any()] == ["wind"]
