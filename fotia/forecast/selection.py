"""Some of the features: chosen by the user's words, and taken from a day's inputs."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import Any

import numpy as np

from fotia.base.errors import FotiaError, listed
from fotia.datacube.inputs import DayInputs
from fotia.datacube.profile import Profile
from fotia.forecast.features import Channel, Features


def features_called(words: Sequence[str], profile: Profile) -> list[str]:
    """The features that any of these names, patterns or groups stands for, in the profile's order."""
    groups = {name: profile.group_of(name) for name in profile.features}
    found = set()
    for word in words:
        # A feature's own name goes first, since a group may be called the same.
        named = [name for name in groups if name == word or fnmatchcase(name, word)]
        meant = named or [name for name, group in groups.items() if group == word]
        if not meant:
            raise FotiaError(
                f"{word!r} is no feature or group of the profile {profile.name!r}. Its groups are "
                f"{listed(sorted(set(groups.values())), 30)}, and its features {listed(groups, 30)}."
            )
        found.update(meant)
    return [name for name in groups if name in found]


def chosen_features(profile: Profile, wanted: Sequence[str], without: Sequence[str]) -> list[str]:
    """The features to learn from: all, unless some are `wanted`."""
    if not profile.features:
        raise FotiaError(f"The profile {profile.name!r} has no `daily` or `static` feature to learn from.")
    left_out = features_called(without, profile)
    names = [name for name in features_called(wanted or ["*"], profile) if name not in left_out]
    if not names:
        raise FotiaError("`without` leaves no feature to learn from.")
    return names


def with_channels(features: Features, names: Collection[str]) -> Features:
    daily = [channel for channel in features.daily if channel.name in names]
    static = [channel for channel in features.static if channel.name in names]
    return Features(daily=daily, static=static, history=features.history)


def inputs_for(part: Features, whole: Features, inputs: DayInputs) -> DayInputs:
    """Of the inputs that were read for the `whole`, those of a part."""
    daily = {channel.name: index for index, channel in enumerate(whole.daily)}
    static = {channel.name: index for index, channel in enumerate(whole.static)}
    return replace(
        inputs,
        daily=[[step[daily[channel.name]] for channel in part.daily] for step in inputs.daily[-part.history :]],
        static=[inputs.static[static[channel.name]] for channel in part.static],
    )


def with_gaps(inputs: DayInputs, features: Features, names: Collection[str]) -> DayInputs:
    """The inputs as if the features with these names were missing everywhere."""

    def kept(channels: list[Channel], layers: list[Any]) -> list[Any]:
        return [None if channel.name in names else layer for channel, layer in zip(channels, layers, strict=True)]

    daily = [kept(features.daily, step) for step in inputs.daily]
    return replace(inputs, daily=daily, static=kept(features.static, inputs.static))


def columns_of(inputs: DayInputs, cells: np.ndarray) -> np.ndarray:
    """The layers at these cells, which are numbered in row order: float32 (layer, cell), NaN for gaps."""
    layers = inputs.layers
    columns = np.empty((len(layers), len(cells)), np.float32)
    for column, layer in zip(columns, layers, strict=True):
        column[:] = np.nan if layer is None else layer.at(cells)
    return columns


def fill_gaps(columns: np.ndarray, features: Features) -> np.ndarray:
    """In place, with the training mean, as for a network. LightGBM would read a gap that training never saw as 0."""
    for column, channel in zip(columns, features.channels, strict=True):
        np.copyto(column, np.float32(channel.mean), where=np.isnan(column))
    return columns
