"""What raised and lowered the scores of chosen cells on one day."""

from dataclasses import dataclass
from datetime import date
from typing import Literal

import numpy as np

from fotia.datacube.profile import Profile
from fotia.forecast.mapper import Mapper
from fotia.forecast.model import Model

Grouping = Literal["group", "feature"]


@dataclass(frozen=True)
class Reasons:
    groups: list[str]
    # How far each moves the log-odds from those of an ordinary cell and day: float32 (group, cell in row order).
    pushes: np.ndarray


def reasons_for(mapper: Mapper, model: Model, day: date, cells: np.ndarray, by: Grouping = "group") -> Reasons:
    """For the `cells` (y, x) that are true. `model.predictor.cells_explained_cheaply` says how many are affordable."""
    inputs = mapper.inputs(model, day)
    labels = channel_groups(model, mapper.cube.profile, by)
    groups = list(dict.fromkeys(labels))
    if not cells.any():
        return Reasons(groups, np.zeros((len(groups), 0), np.float32))
    numbers = np.array([groups.index(label) for label in labels])
    return Reasons(groups, model.predictor.contributions(inputs, cells, numbers, mapper.engine))


def channel_groups(model: Model, profile: Profile, by: Grouping) -> list[str]:
    """What each of the model's channels counts under."""
    names = [channel.name for channel in model.features.channels]
    return [profile.group_of(name) for name in names] if by == "group" else names
