"""Since when each value of `tp` has summed the rain, in a file that does not say.

A running total can fall only where its convention restarts it, and must fall there sooner or later. So the values
test a convention both ways: by falls that it forbids, and by totals that outlast its restarts.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from fotia.base.errors import FotiaError, listed
from fotia.datacube.build.weather.steps.pieces import LONGEST_STEP, Piece

# The hours between each convention's restarts, counted from 00 UTC. 0 is never.
_PERIODS = {
    "hourly": 1,
    "per-step": 1,
    "every-3h": 3,
    "every-6h": 6,
    "every-12h": 12,
    "since-midnight": 24,
    "since-start": 0,
}
_RESTARTS = {name: np.arange(24) % period == 0 if period else np.zeros(24, bool) for name, period in _PERIODS.items()}

# In metres. Packing makes a running total step back by less than ROUNDING, and seldom by more than _NOISE.
ROUNDING = 2e-4
_NOISE = 2e-5
_WET = 5e-5

# The rows of the signs: how many steps from each hour of the day had rain that
#   fell somewhere; rose somewhere; lessened nowhere; stayed exactly the same; did so at several depths.
_FALLS, _RISES, _HOLDS, _STAYS, _STAYS_VARIED = range(5)
# Rain that outlasts restarts for this many hours is a running total.
_DECISIVE_HOURS = 6
# Any hour long before a file's first, for a total whose start is not known.
_LONG_AGO = 1000
_SAMPLE_CELLS = 200


def evidence_in(slabs: Iterable[tuple[np.ndarray, np.ndarray]]) -> dict[str, Any]:
    """A piece's `signs` and `sample`, from slabs of hours and their values in metres."""
    signs = np.zeros((5, 24), int)
    for hours, values in slabs:
        if len(hours) == 1:
            spaced = np.linspace(0, values.size - 1, min(values.size, _SAMPLE_CELLS)).astype(int)
            return {"signs": signs.tolist(), "sample": np.nan_to_num(values.ravel()[spaced]).tolist()}
        for step in np.flatnonzero(np.diff(hours) <= LONGEST_STEP):
            signs[:, hours[step] % 24] += _signs_of_step(values[step], values[step + 1])
        # It is no running total, so there is nothing more to learn.
        if signs[_FALLS, ~_RESTARTS["every-3h"]].any():
            break
    return {"signs": signs.tolist()}


def settle(pieces: Sequence[Piece], setting: str | None) -> None:
    """Give `starts` to those of a source's pieces of rain whose files state none."""
    unstated = [piece for piece in pieces if piece.starts is None]
    if not unstated:
        return
    signs = np.array([piece.signs for piece in unstated]) + _signs_between(unstated)
    pooled = signs.sum(axis=0)
    # In one file, rain that only rises may be a storm's beginning. It cannot be in all of them.
    wrong = {name: _contradicted(name, signs, is_pooled=False) for name in _PERIODS}
    credible = [name for name in _PERIODS if not (wrong[name].any() or _contradicted(name, pooled[None], True)[0])]
    if setting and setting not in credible:
        blamed = [piece for piece, is_wrong in zip(unstated, wrong[setting], strict=True) if is_wrong] or unstated
        falls = pooled[_FALLS, ~_RESTARTS[setting]].any()
        symptom = "falls where a running total cannot" if falls else "accumulates for longer"
        raise FotiaError(f"tp in {listed(blamed, 2)} is not `{setting}`: it {symptom}. {_advice(credible, unstated)}")
    if setting is None and not pooled.any() and all(piece.hours.size > 1 for piece in unstated):
        # There is no rain, and this convention takes steps of any length.
        setting = "per-step"
    if setting is None and not _amount_to_the_same(credible, unstated):
        raise FotiaError(f"{listed(unstated, 2)} does not say what its tp sums. {_advice(credible, unstated)}")
    for piece in unstated:
        piece.convention = setting or credible[0]
        piece.starts = _starts(piece, piece.convention)


def _signs_between(pieces: list[Piece]) -> np.ndarray:
    """For each piece of a single step, the signs of the step to the next such piece of its run."""
    signs = np.zeros((len(pieces), 5, 24), int)
    series = defaultdict(list)
    for number, piece in enumerate(pieces):
        if piece.sample:
            series[piece.run, piece.preliminary, piece.grid].append((int(piece.hours[0]), number, piece.sample))
    for steps in series.values():
        for (hour, number, before), (next_hour, _, after) in pairwise(sorted(steps)):
            if 0 < next_hour - hour <= LONGEST_STEP:
                signs[number, :, hour % 24] = _signs_of_step(np.array(before), np.array(after))
    return signs


def _signs_of_step(before: np.ndarray, after: np.ndarray) -> list[bool]:
    drop = before - after
    wet = before > _WET
    falls = (drop > np.clip(before / 2, _NOISE, ROUNDING)).any()
    holds = wet.any() and not (drop > _NOISE).any()
    # Totals that were decoded from GRIB wobble in their last digits.
    same = before[wet & (np.abs(drop) <= before / 10_000)] if holds else before[:0]
    stays = holds and 2 * same.size >= wet.sum()
    return [falls, (drop < -_NOISE).any(), holds, stays, stays and np.unique(same).size > 2]


def _contradicted(name: str, signs: np.ndarray, is_pooled: bool) -> np.ndarray:
    """For each of several signs."""
    restarts = _RESTARTS[name]
    period = _PERIODS[name]
    outlasting = period * (signs[:, _STAYS] + 2 * signs[:, _STAYS_VARIED])
    if is_pooled:
        outlasting = np.maximum(outlasting, period * signs[:, _HOLDS])
    contradicted = signs[:, _FALLS, ~restarts].any(axis=1)
    # Rain that never changes shows nothing.
    rises = signs[:, _RISES].any(axis=1)
    for fewer in _RESTARTS.values():
        if (disputed := restarts & ~fewer).any():
            fits = ~signs[:, _FALLS, ~fewer].any(axis=1)
            contradicted |= rises & fits & (outlasting[:, disputed].sum(axis=1) >= _DECISIVE_HOURS)
    return contradicted


def _amount_to_the_same(conventions: list[str], pieces: list[Piece]) -> bool:
    if not conventions:
        return False
    first, *others = conventions
    return all(np.array_equal(_starts(piece, first), _starts(piece, other)) for other in others for piece in pieces)


def _advice(credible: list[str], pieces: list[Piece]) -> str:
    if not credible:
        return "No one setting of `rain` fits all these files, so give each product a source of its own."
    is_hourly = all((np.diff(piece.hours) == 1).all() for piece in pieces)
    choices = [name for name in credible if not (name == "per-step" and is_hourly and "hourly" in credible)]
    return f"Set `rain` to {' or '.join(choices)}, which its values allow."


def _starts(piece: Piece, convention: str) -> np.ndarray:
    hours = piece.hours
    if convention == "since-start":
        return np.full_like(hours, hours[0] - _LONG_AGO if piece.run is None else piece.run)
    if convention == "per-step":
        # After a missing step, a value still sums only one step.
        steps = np.diff(hours) if hours.size > 1 else np.ones(1, int)
        return hours - np.minimum(np.r_[steps[0], steps], np.r_[steps, steps[-1]])
    period = _PERIODS[convention]
    return (hours - 1) // period * period
