import numpy as np
import pytest

from fotia import FotiaError, open_cube
from fotia.datacube.inputs import InputReader
from fotia.datacube.profile import firecube
from fotia.datacube.units import LayerSummary
from fotia.forecast.features import Channel, Features
from tests.cubes import DAY, PROFILE, inputs_of, small_cube, with_ground


def features_of(dataset):
    def channel(name):
        layers = dataset[name].values.reshape(-1, 9, 12)
        return Channel.fitted(name, PROFILE.features[name].meaning, map(LayerSummary.of, layers))

    return Features(daily=[channel("heat"), channel("ground")], static=[channel("height")], history=3)


@pytest.mark.parametrize("spilled", [False, True])
def test_a_window_is_the_scaled_grid_with_gaps_around_it(spilled, monkeypatch):
    if spilled:
        monkeypatch.setattr("fotia.datacube.layer._MOST_CELLS_IN_MEMORY", 0)
    dataset = small_cube()
    dataset.heat[11, 2:4, 5] = np.nan
    heat = dataset.heat.values
    padded = np.pad(heat[9:12], [(0, 0), (4, 4), (4, 4)], constant_values=np.nan)
    expected = (np.nan_to_num(padded, nan=np.nanmean(heat)) - np.nanmin(heat)) / (np.nanmax(heat) - np.nanmin(heat))
    for rows in (slice(0, 9), slice(1, 3), slice(7, 9)):
        daily, static = features_of(dataset).window(inputs_of(dataset), rows, (9, 12), 4)
        np.testing.assert_allclose(daily[:, 0], expected[:, rows.start : rows.stop + 8], atol=1e-5)
        assert static.shape == (1, *daily.shape[2:])


@pytest.mark.parametrize(
    ("name", "convert"),
    [
        ("heat", lambda values: values - 273.15),
        ("heat", lambda values: values.assign_attrs(units="degC")),
        ("ground", lambda values: values / 100),
        ("ground", lambda values: values + 273.15),
        ("height", lambda values: values / 1000),
    ],
)
def test_other_units_are_refused(name, convert):
    dataset = small_cube()
    reader = InputReader(open_cube(dataset.assign({name: convert(dataset[name])}), PROFILE))
    with pytest.raises(FotiaError, match=f"{name} .*units"):
        features_of(dataset).read(reader, DAY)


def test_a_record_heat_wave_is_not_refused():
    dataset = small_cube()
    reader = InputReader(open_cube(dataset.assign(heat=dataset.heat + 15, ground=dataset.ground + 25), PROFILE))
    features = features_of(dataset)
    assert features.window(features.read(reader, DAY), slice(0, 9), (9, 12), 0)[0].max() > 1.5


def test_a_model_for_other_features_is_refused():
    dataset = small_cube()
    with pytest.raises(FotiaError, match="trained on ground in 1 with lag 1.*lag 0"):
        features_of(dataset).require_in(open_cube(dataset, with_ground()))
    with pytest.raises(FotiaError, match="lacks ground"):
        features_of(dataset).require_in(open_cube(dataset.drop_vars("ground"), PROFILE))
    with pytest.raises(FotiaError, match="other features"):
        features_of(dataset).require_in(open_cube(dataset, firecube()))


def test_values_far_outside_training_are_named():
    dataset = small_cube()
    features = features_of(dataset)
    for added, is_named in ((4, False), (25, True), (-25, True)):
        changed = dataset.copy(deep=True)
        changed.heat[11, :3] += added
        notes = features.read(InputReader(open_cube(changed, PROFILE)), DAY).notes
        assert ["heat on 2020-07-12 reaches" in note for note in notes] == ([True] if is_named else [])
