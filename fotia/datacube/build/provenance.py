"""What each day of a source was made from, kept in the cube as series such as `weather_stamp` and `weather_rank`."""

from collections.abc import Mapping, Sequence
from datetime import UTC, date, datetime, timedelta
from math import isnan

import numpy as np

from fotia.datacube.build.source import Offer
from fotia.datacube.stack import Stack
from fotia.datacube.writer import Stored

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

# A series other than the stamps is left out of a cube for as long as it has no value.
SERIES = {
    "stamp": Stored("series", "float64", {"long_name": "hash of the day's inputs"}),
    "rank": Stored("series", attrs={"long_name": "rank of the day's origin; 1 is the most trusted"}),
    "forecast_on": Stored("series", attrs={"long_name": "time of the forecast, in days from 1970-01-01 UTC"}),
    "preliminary": Stored("series", attrs={"long_name": "1 where a final version may follow"}),
    "stand_in": Stored("series", attrs={"long_name": "1 where an earlier day's values stand in"}),
    "stations": Stored("series", attrs={"long_name": "number of stations that reported"}),
    "spin_up": Stored("series", attrs={"long_name": "days behind a day that carries on from outside the cube"}),
    "spin_up_stamp": Stored("series", "float64", {"long_name": "hash of those days' inputs"}),
    "unsettled": Stored("series", attrs={"long_name": "1 where the values still depend on their start values"}),
}


def as_series(offers: Mapping[date, Offer], days: Sequence[date]) -> dict[str, np.ndarray]:
    """By the keys of SERIES."""
    absent = [np.nan] * len(SERIES)
    rows = [_numbers(offers[day]) if day in offers else absent for day in days]
    return dict(zip(SERIES, np.array(rows, float).reshape(-1, len(SERIES)).T, strict=True))


def stored_offers(cube: Stack | None, source: str) -> dict[date, Offer]:
    """What each day of a source's variables was made from."""
    if cube is None or f"{source}_stamp" not in cube:
        return {}
    absent = [np.nan] * len(cube.days)
    names = [f"{source}_{suffix}" for suffix in SERIES]
    series = [cube.variable(name).values.tolist() if name in cube else absent for name in names]
    return {day: _offer(*row) for day, *row in zip(cube.days, *series, strict=True) if not isnan(row[0])}


def _numbers(offer: Offer) -> list[float]:
    forecast_on = (offer.forecast_at - _EPOCH) / timedelta(1) if offer.forecast_at else 0
    standing = [offer.rank, forecast_on, offer.preliminary, offer.stand_in, offer.stations]
    spin_up = [offer.spin_up, offer.spin_up_stamp, offer.unsettled]
    return [offer.stamp, *(number or np.nan for number in [*standing, *spin_up])]


def _offer(stamp: float, *optional: float) -> Offer:
    numbers = (0 if isnan(number) else number for number in optional)
    rank, forecast_on, preliminary, stand_in, stations, spin_up, spin_up_stamp, unsettled = numbers
    # Forecasts are dated to the hour, and float32 holds their day's fraction to three minutes.
    forecast_at = _EPOCH + timedelta(hours=round(24 * forecast_on)) if forecast_on else None
    return Offer(
        stamp,
        rank=int(rank),
        forecast_at=forecast_at,
        preliminary=bool(preliminary),
        stand_in=bool(stand_in),
        stations=int(stations),
        spin_up=int(spin_up),
        spin_up_stamp=spin_up_stamp,
        unsettled=bool(unsettled),
    )
