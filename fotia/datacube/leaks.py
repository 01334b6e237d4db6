"""Finds a same-day input that is made from the day's fires under another name."""

from collections.abc import Sequence
from datetime import date, timedelta

import numpy as np

from fotia.base.errors import FotiaError
from fotia.datacube.cube import Cube
from fotia.datacube.derived.settings import Nearby, RecentDays
from fotia.datacube.inputs import InputReader, MissingInput
from fotia.datacube.profile import DerivedFeature, Feature

_DAYS_READ = 8
_LEAST_DAYS = 3
# No weather puts a day's fires beyond this share of the other cells, day after day.
_TELLING_SHARE = 0.98
_TELLING_DAYS = 0.75


def refuse_leaks(cube: Cube, fire_days: Sequence[date], names: Sequence[str]) -> None:
    """Refuse a feature that singles out the fires on the days that have some, and is blank where there are none."""
    cube.require_features(names)
    features = cube.profile.features
    stored = dict.fromkeys(_source_of(name, features[name]) for name in names)
    names = [name for name in stored if name in cube.profile.daily and not cube.profile.daily[name].lag]
    reader = InputReader(cube)
    telling: dict[str, list[bool]] = {name: [] for name in names}
    for day in sorted(fire_days)[:: len(fire_days) // _DAYS_READ + 1]:
        mask = cube.mask(day)
        fires = cube.fires(day)
        if fires is None or fires.burned[mask].all() or not fires.burned[mask].any():
            continue
        for name in names:
            values = _on_mask(reader, name, day)
            if values is not None:
                shows = _singles_out(values, fires.burned[mask]) and _is_blank_without_fire(reader, name, day, values)
                telling[name].append(shows)
    for name, days in telling.items():
        if len(days) >= _LEAST_DAYS and np.mean(days) >= _TELLING_DAYS:
            raise FotiaError(
                f"The feature {name} marks the fires that a map is to forecast, on {sum(days)} of the {len(days)} days "
                "that were tested. Give it a `lag` of at least 1, or use a `fire_history` under `derived`."
            )


def _source_of(name: str, feature: Feature) -> str:
    """A mean or an anomaly passes on whatever its feature shows."""
    derivation = feature.derivation if isinstance(feature, DerivedFeature) else None
    return derivation.feature if isinstance(derivation, RecentDays | Nearby) else name


def _on_mask(reader: InputReader, name: str, day: date) -> np.ndarray | None:
    """Gaps count as 0, as in a fire layer."""
    try:
        (layer,) = reader.inputs(day, 1, [name], []).layers
    except MissingInput:
        return None
    return None if layer is None else np.nan_to_num(layer.rows()[reader.cube.mask(day)])


def _singles_out(values: np.ndarray, burned: np.ndarray) -> bool:
    typical = np.median(values[burned])
    others = values[~burned]
    return bool(max((others < typical).mean(), (others > typical).mean()) >= _TELLING_SHARE)


def _is_blank_without_fire(reader: InputReader, name: str, day: date, values: np.ndarray) -> bool:
    """Whether most cells hold one value, on this day or on the last one without fire."""
    if _is_mostly_one_value(values):
        return True
    for earlier in (day - timedelta(back) for back in range(1, _DAYS_READ)):
        fires = reader.cube.fires(earlier, at_least=0)
        if fires and not fires.burned.any():
            quiet = _on_mask(reader, name, earlier)
            return quiet is None or _is_mostly_one_value(quiet)
    return False


def _is_mostly_one_value(values: np.ndarray) -> bool:
    return bool((values == np.median(values)).mean() > 0.5)
