from datetime import date

import numpy as np
import pytest

from fotia import FotiaError, open_cube
from fotia.datacube.inputs import InputReader, MissingInput
from fotia.datacube.profile import Profile, firecube
from fotia.datacube.units import LayerSummary, checked_values
from fotia.forecast.features import Channel, Features
from tests.cubes import PROFILE, PROFILE_VALUES, small_cube

DAY = date(2020, 7, 12)


def inputs_of(dataset, day=DAY, history=3, profile=PROFILE):
    return InputReader(open_cube(dataset, profile)).inputs(day, history, ["heat", "ground"], ["height"])


def with_ground(**feature):
    return Profile.of(PROFILE_VALUES | {"daily": PROFILE_VALUES["daily"] | {"ground": feature}})


def features_of(dataset):
    def channel(name):
        layers = dataset[name].values.reshape(-1, 9, 12)
        return Channel.fitted(name, PROFILE.features[name].meaning, map(LayerSummary.of, layers))

    return Features(daily=[channel("heat"), channel("ground")], static=[channel("height")], history=3)


def test_observations_lag_and_weather_does_not():
    dataset = small_cube()
    heat, ground = inputs_of(dataset).daily[-1]
    np.testing.assert_array_equal(heat.rows(), dataset.heat.sel(time="2020-07-12"))
    np.testing.assert_array_equal(ground.rows(), dataset.ground.sel(time="2020-07-11"))


def test_a_composite_waits_for_its_window_to_end():
    dataset = small_cube()
    ground = inputs_of(dataset, profile=with_ground(lag=1, lookahead=7)).daily[-1][1]
    # The eight days from July 4 end on July 11.
    np.testing.assert_array_equal(ground.rows(), dataset.ground.sel(time="2020-07-04"))


def test_ten_rows_are_not_ten_days():
    with pytest.raises(MissingInput, match="lacks 2020-07-08"):
        inputs_of(small_cube().drop_sel(time="2020-07-08"), history=10)
    with pytest.raises(MissingInput, match="lacks 2020-06-30"):
        inputs_of(small_cube(), date(2020, 7, 9), history=10)
    tenth = inputs_of(small_cube(), date(2020, 7, 10), history=10)
    assert tenth.daily[0][1] is None
    assert "ground is missing for 2020-06-30" in tenth.notes[0]


def test_a_late_product_is_carried_forward_up_to_its_age_limit():
    dataset = small_cube()
    dataset.ground[9:11] = np.nan
    inputs = inputs_of(dataset)
    np.testing.assert_array_equal(inputs.daily[-1][1].rows(), dataset.ground[8])
    assert inputs.notes == ["ground for 2020-07-11 is carried forward from 2020-07-09."]
    dataset.ground[8] = np.nan
    with pytest.raises(MissingInput, match="no value of ground for 2020-07-11 or the 2 days before"):
        inputs_of(dataset)
    assert inputs_of(dataset, profile=with_ground(lag=1, may_be_missing=True)).daily[-1][1] is None


def test_a_season_reads_each_layer_once_whatever_the_models(monkeypatch):
    cube, reads = open_cube(small_cube(days=20), PROFILE), []
    read = cube.stack.read
    monkeypatch.setattr(cube.stack, "read", lambda *key: reads.append(key) or read(*key))
    reader = InputReader(cube)
    for day in cube.days[10:]:
        for history in (1, 10):
            before = len(reads)
            reader.inputs(day, history, ["heat", "ground"], ["height"])
            assert len(reads) == before or day == cube.days[10], "later days were read ahead"
            with reader.reading_ahead():
                pass
    assert len(reads) == len(set(reads)) == 19 + 20 + 1
    assert len(reader._layers) <= 2 * 11 + 1


@pytest.mark.parametrize("spilled", [False, True])
def test_a_window_is_the_scaled_grid_with_gaps_around_it(spilled, monkeypatch):
    if spilled:
        monkeypatch.setattr("fotia.datacube.inputs._MOST_CELLS_IN_MEMORY", 0)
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


def test_firecube_quirks():
    daily = firecube().daily
    ndvi = checked_values(np.array([[5e7, -3e7, -3e7, np.nan]]), daily["ndvi"], "ndvi")
    np.testing.assert_allclose(ndvi, [[0.5, np.nan, np.nan, np.nan]])
    for name, wrong in (
        ("min_rh", [[35, 60]]),
        ("ndvi", [[0.2, 0.7]]),
        ("max_tp", [[0, 4]]),
        ("lst_day", [np.arange(20, 40)]),
        ("max_sp", [[990, 1013]]),
    ):
        with pytest.raises(FotiaError, match="other units"):
            checked_values(np.array(wrong), daily[name], name)


def test_a_model_for_other_features_is_refused():
    dataset = small_cube()
    with pytest.raises(FotiaError, match="trained on ground in 1 with lag 1.*lag 0"):
        features_of(dataset).require_in(open_cube(dataset, with_ground()))
    with pytest.raises(FotiaError, match="lacks ground"):
        features_of(dataset).require_in(open_cube(dataset.drop_vars("ground"), PROFILE))
    with pytest.raises(FotiaError, match="other features"):
        features_of(dataset).require_in(open_cube(dataset, firecube()))
