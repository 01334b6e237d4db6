from datetime import date

import pytest

from fotia import FotiaError, open_cube
from fotia.datacube.inputs import InputReader
from fotia.datacube.profile import firecube
from fotia.forecast.features import Channel, Features
from fotia.forecast.selection import chosen_features, inputs_for
from tests.cubes import PROFILE, small_cube


def features(daily, static, history):
    def channels(names):
        return [Channel(name=name, meaning="", minimum=0, maximum=1, mean=0, magnitudes=(0, 1)) for name in names]

    return Features(daily=channels(daily), static=channels(static), history=history)


def test_a_part_gets_the_layers_that_it_would_read_alone():
    reader = InputReader(open_cube(small_cube(), PROFILE))
    day = date(2020, 7, 12)
    whole = reader.inputs(day, 5, ["heat", "ground"], ["height"])
    own = inputs_for(features(["ground"], [], 2), features(["heat", "ground"], ["height"], 5), whole)
    assert own.digest == reader.inputs(day, 2, ["ground"], []).digest


def test_features_are_chosen_by_name_pattern_or_group():
    assert chosen_features(firecube(), ["DEM", "wind", "lst_*"], ["lst_night"]) == ["lst_day", "max_wind_speed", "DEM"]
    with pytest.raises(FotiaError, match="leaves no feature"):
        chosen_features(firecube(), ["wind"], ["max_*"])
