"""What raised and what lowered the score of one cell on one day."""

import math
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Unpack

import numpy as np
import pandas as pd

from fotia.base.errors import FotiaError
from fotia.base.options import lists_options, with_options
from fotia.datacube.cube import Cube
from fotia.datacube.derived.settings import FireHistory, Nearby, RecentDays
from fotia.datacube.profile import DerivedFeature, Feature, Profile, ProfileLike
from fotia.datacube.stack import Source
from fotia.evaluation.calibration import CLASS_NAMES, load_calibration
from fotia.forecast.mapper import DayMap, Mapper
from fotia.forecast.mapping import one_day, open_for
from fotia.forecast.model import Model, load_model
from fotia.forecast.reasons import reasons_for
from fotia.forecast.selection import columns_of
from fotia.forecast.settings import EngineOptions, EngineSettings

# A group that changes the odds by less than this factor is not worth a line.
_NOTABLE = 1.05
_FEATURES_SHOWN = 2


@dataclass(frozen=True, repr=False)
class CellReasons:
    """What `explain_cell` found. A `push` is in log-odds, against an ordinary cell and day; `odds` is its factor.

    Example:
        reasons = fotia.explain_cell("cube.nc", "model", "2021-07-20")
        print(reasons.groups.odds, reasons.features.head())
    """

    day: date
    # Of the cell's centre.
    lon: float
    lat: float
    score: float
    # The share of the day's mapped cells that score lower.
    rank: float
    # These two are None unless the model is calibrated.
    chance: float | None
    danger_class: str | None
    # `push` and `odds` of each group, the most raising first.
    groups: pd.DataFrame
    # `group`, `push`, `value`, `usual` and `unit` of each feature, the strongest first. A gap's value is NaN.
    features: pd.DataFrame
    notes: list[str]

    def __repr__(self) -> str:
        return f"<CellReasons of {self._place} on {self.day}: score {self.score:.2f}>"

    def __str__(self) -> str:
        lines = [
            f"{self.day} at {self._place}: score {self.score:.2f}, "
            f"above {math.floor(100 * self.rank)}% of the day's cells."
        ]
        if self.chance:
            lines.append(
                f"Danger {self.danger_class}: a fire in this cell has a chance of 1 in {1 / self.chance:,.0f}."
            )
        odds = self.groups.odds
        width = max(map(len, odds.index))
        for heading, factors in (("Raised", odds[odds >= _NOTABLE]), ("Lowered", odds[odds <= 1 / _NOTABLE][::-1])):
            if len(factors):
                lines += ["", f"{heading} the odds"]
                lines += [
                    f"  {name:{width}}  x {factor:<5.3g}  {self._causes(name)}" for name, factor in factors.items()
                ]
        return "\n".join([*lines, *(["", *self.notes] if self.notes else [])])

    @property
    def _place(self) -> str:
        return f"{abs(self.lat):.3f} {'S' if self.lat < 0 else 'N'}, {abs(self.lon):.3f} {'W' if self.lon < 0 else 'E'}"

    def _causes(self, group: str) -> str:
        """The features that push hardest in their group's direction."""
        own = self.features[self.features.group == group]
        causes = []
        for name, feature in own[own.push * self.groups.push[group] > 0].head(_FEATURES_SHOWN).iterrows():
            value = "missing" if np.isnan(feature.value) else f"{_number(feature.value)} {feature.unit}".rstrip()
            causes.append(f"{name} {value} (usually {_number(feature.usual)})")
        return "; ".join(causes)


@lists_options(EngineSettings)
def explain_cell(
    cube: Cube | Source,
    model: Model | str | Path,
    day: str | date = "latest",
    lon: float | None = None,
    lat: float | None = None,
    *,
    profile: ProfileLike | None = None,
    **options: Unpack[EngineOptions],
) -> CellReasons:
    """The reasons for the score of the cell that holds a place; without one, of the day's highest-scoring cell.

    Example:
        print(fotia.explain_cell("cube.nc", "model", "2021-07-20"))
    """
    (engine,) = with_options(options, EngineSettings())
    model = load_model(model)
    cube = open_for(model, cube, profile)
    day = one_day(day, cube)
    asked = None if lon is None and lat is None else _mapped_cell(cube, day, lon, lat)
    mapper = Mapper(cube, engine)
    day_map = mapper.map(model, day)
    cells = np.flatnonzero(day_map.mask)
    place = day_map.mean.argmax() if asked is None else cells.searchsorted(asked)
    score = day_map.mean[[place]]
    features = _features(mapper, model, day_map, int(cells[place]))
    pushes = features.groupby("group").push.sum().sort_values(ascending=False)
    calibration = load_calibration(model.path, model.hash)
    longitude, latitude = cube.grid.lonlat(*np.unravel_index(cells[place], day_map.mask.shape))
    return CellReasons(
        day=day,
        lon=float(longitude),
        lat=float(latitude),
        score=score.item(),
        rank=float((day_map.mean < score).mean()),
        chance=calibration.probability(score).item() if calibration else None,
        danger_class=CLASS_NAMES[calibration.danger_class(score).item() - 1] if calibration else None,
        groups=pd.DataFrame({"push": pushes, "odds": np.exp(pushes)}),
        features=features.sort_values("push", key=abs, ascending=False),
        notes=mapper.notes(model, day),
    )


def _mapped_cell(cube: Cube, day: date, lon: float | None, lat: float | None) -> int:
    """The number of the cell that holds the place, in row order."""
    if lon is None or lat is None:
        raise FotiaError("A place needs both `lon` and `lat`.")
    row, column = cube.grid.locate(lon, lat)
    place = f"Longitude {lon:g}, latitude {lat:g}"
    if row < 0:
        swapped = " Are the two swapped?" if cube.grid.locate(lat, lon)[0] >= 0 else ""
        raise FotiaError(f"{place} lies outside the cube's grid ({cube.grid}).{swapped}")
    if not cube.mask(day)[row, column]:
        raise FotiaError(f"{place} is not mapped: its cell is outside the region, or its land cover does not burn.")
    return int(np.ravel_multi_index((row, column), cube.grid.shape))


def _features(mapper: Mapper, model: Model, day_map: DayMap, cell: int) -> pd.DataFrame:
    chosen = np.zeros_like(day_map.mask)
    chosen.flat[cell] = True
    reasons = reasons_for(mapper, model, day_map.day, chosen, by="feature")
    channels = model.features.channels
    # The last layers are the day's own, and the static ones.
    values = columns_of(mapper.inputs(model, day_map.day), np.array([cell]))[-len(channels) :, 0]
    profile = mapper.cube.profile
    rows = []
    for channel, push, value in zip(channels, reasons.pushes[:, 0], values, strict=True):
        shown, unit = _readable(np.array([value, channel.mean], float), profile.features[channel.name], profile)
        rows.append((profile.group_of(channel.name), float(push), *shown, unit))
    return pd.DataFrame(rows, pd.Index(reasons.groups, name="feature"), ["group", "push", "value", "usual", "unit"])


def _readable(values: np.ndarray, feature: Feature, profile: Profile) -> tuple[np.ndarray, str]:
    """The values and their unit. Where the model sees log(1 + value), which tells a reader little, that is undone."""
    derivation = feature.derivation if isinstance(feature, DerivedFeature) else None
    if isinstance(derivation, FireHistory):
        return np.expm1(values), ""
    if isinstance(derivation, Nearby) and derivation.transform:
        values = np.expm1(values)
    if isinstance(derivation, Nearby | RecentDays):
        feature = profile.stored_features[derivation.feature]
        if derivation.kind == "anomaly" and feature.transform:
            # A difference of logarithms is a ratio.
            return np.exp(values), "times"
    unit = "" if feature.unit == "1" else feature.unit
    return (np.expm1(values) if feature.transform else values), unit


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
