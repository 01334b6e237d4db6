from datetime import date

import numpy as np
import pytest

from fotia import FotiaError, open_cube
from fotia.datacube.inputs import InputReader, MissingInput
from fotia.datacube.profile import firecube
from fotia.datacube.units import checked_values
from tests.cubes import PROFILE, inputs_of, small_cube, with_ground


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
    assert len(reads) == len(set(reads)) == 19 + 20 + len(["height", "cover"])
    assert len(reader._layers) <= 2 * 11 + 1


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
