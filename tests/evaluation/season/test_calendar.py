import numpy as np
import pandas as pd
import pytest

from fotia import FotiaError
from fotia.base.days import describe_days
from fotia.datacube.cube import open_cube
from fotia.evaluation.season.calendar import wanted_days
from fotia.evaluation.settings import EvaluateSettings
from tests.evaluation.cases import PROFILE, dataset_of


def wanted(latitude, **options):
    days = pd.date_range("2019-12-01", "2021-10-31")
    dataset = dataset_of(np.zeros((len(days), 2, 2))).assign_coords(time=days, y=[latitude, latitude - 0.01])
    settings = EvaluateSettings().updated(**options).updated(seed=1)
    return describe_days(wanted_days(open_cube(dataset, PROFILE), settings))


@pytest.mark.parametrize(
    ("latitude", "options", "expected"),
    [
        (38, {}, "2021-07-01..2021-09-30"),
        (-35, {}, "2020-12-01..2021-02-28"),
        (-35, {"season": 2019}, "2019-12-01..2020-02-29"),
        (-35, {"season": 2020, "months": "7..9"}, "2020-07-01..2020-09-30"),
        *((38, {"season": 2020, "months": m}, "2020-11-01..2021-02-28") for m in ("11..2", "11 - 2", [1, 2, 11, 12])),
        (38, {"season": 2020, "months": "1..12"}, "2020-01-01..2020-12-31"),
        (38, {"season": 2020, "months": "7..6"}, "2020-07-01..2021-06-30"),
        (38, {"season": 2020, "months": "10,3"}, "2020-03-01..2020-03-31, 2020-10-01..2020-10-31"),
    ],
)
def test_a_season_is_one_summer(latitude, options, expected):
    assert wanted(latitude, **options) == expected


@pytest.mark.parametrize("months", ["13..2", "0..3", "11..0", "1.5", "june", ""])
def test_what_is_no_month_is_refused(months):
    with pytest.raises(FotiaError, match="months"):
        wanted(38, months=months)
