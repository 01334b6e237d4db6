import numpy as np
import pytest

from fotia.datacube.build.fires.periods import period_of

BUSY = [day for day in range(100, 105) for _ in range(20)]


@pytest.mark.parametrize(
    ("days", "period"),
    [
        ([], []),
        ([3, 15], range(3, 16)),
        ([3, 90], [3, 90]),
        ([*BUSY, 165], [*range(100, 105), 165]),
        ([*BUSY, 135, 135], [*range(100, 105), 135]),
        ([2, *BUSY, 300], [2, *range(100, 105), 300]),
        # A winter in a table of few fires is quiet, but a missing month in a table of daily ones is not.
        ([0, 9, 20, 30, 200, 210, 230], range(231)),
        ([*range(30), *range(60, 90)], [*range(30), *range(60, 90)]),
        # A stray in the middle does not halve a missing year.
        ([0, 5, 10, 200, 400, 405, 410], [*range(11), 200, *range(400, 411)]),
    ],
)
def test_the_days_that_rows_speak_for(days, period):
    assert period_of(np.array(days, int)).tolist() == list(period)
