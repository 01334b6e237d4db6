import numpy as np
from pyproj import Geod

from fotia.datacube.persistent_heat import is_persistent


def test_persistent_heat_is_what_comparing_every_pair_finds_even_across_the_date_line():
    random = np.random.default_rng(0)
    lon = (random.uniform(179.995, 180.005, 200) + 180) % 360 - 180
    lat = random.uniform(60, 60.015, 200)
    days = np.datetime64("2021-01-01") + 8 * random.integers(120, size=200)
    expected = []
    for x, y, day in zip(lon, lat, days, strict=True):
        metres = Geod(ellps="WGS84").inv(np.full(200, x), np.full(200, y), lon, lat)[2]
        hot = np.unique(days[(metres < 90) & (abs(days - day).astype(int) <= 182)]).astype(int)
        expected.append(len(hot) >= 3 and np.ptp(hot) >= 30)
    assert 20 < sum(expected) < 180
    assert is_persistent(lon, lat, days, 3).tolist() == expected
    assert not is_persistent(lon, lat, days, 0).any()
