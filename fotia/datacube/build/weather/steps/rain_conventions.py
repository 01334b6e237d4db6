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
# Rain that outlasts hourly restarts this many times is a running total. Rarer restarts count for more.
_DECISIVE = 6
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
    pooled = signs.sum(axis=0, keepdims=True)
    # In one file, rain that only rises may be a storm's beginning. It cannot be in all of them.
    wrong = {name: _contradicted(name, signs, _outlasting(name, signs)) for name in _PERIODS}
    credible = [
        name
        for name in _PERIODS
        if not wrong[name].any() and not _contradicted(name, pooled, _outlasting(name, pooled, rising=True)).any()
    ]
    if setting and setting not in credible:
        blamed = [piece for piece, is_wrong in zip(unstated, wrong[setting], strict=True) if is_wrong] or unstated
        falls = pooled[0, _FALLS, ~_RESTARTS[setting]].any()
        symptom = "falls where a running total cannot" if falls else "accumulates for longer"
        advice = _advice(credible, unstated, pooled)
        raise FotiaError(f"tp in {listed(blamed, 2)} is not `{setting}`: it {symptom}. {advice}")
    if setting is None and not pooled.any() and sum(piece.hours.size for piece in unstated) > len(unstated):
        # There is no rain, and this convention takes steps of any length.
        setting = "per-step"
    readings = [_starts(unstated, name) for name in ([setting] if setting else credible)]
    if len({np.concatenate(reading).tobytes() for reading in readings}) != 1:
        advice = _advice(credible, unstated, pooled)
        raise FotiaError(f"{listed(unstated, 2)} does not say what its tp sums. {advice}")
    for piece, starts in zip(unstated, readings[0], strict=True):
        piece.convention = setting or credible[0]
        piece.starts = starts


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


def _signs_of_step(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    drop = before - after
    wet = before > _WET
    falls = (drop > np.clip(before / 2, _NOISE, ROUNDING)).any()
    holds = wet.any() and not (drop > _NOISE).any()
    # Totals that were decoded from GRIB wobble in their last digits.
    same = before[wet & (np.abs(drop) <= before / 10_000)] if holds else before[:0]
    stays = holds and 2 * same.size >= wet.sum()
    return np.array([falls, (drop < -_NOISE).any(), holds, stays, stays and np.unique(same).size > 2])


def _outlasting(name: str, signs: np.ndarray, rising: bool = False) -> np.ndarray:
    """For each of several signs and each hour, how strongly the rain seems to outlast a restart then.

    A total that is `rising` counts for less than one that stays, since the next bucket may well start fuller.
    """
    period = _PERIODS[name]
    staying = period * (signs[:, _STAYS] + 2 * signs[:, _STAYS_VARIED])
    weight = _DECISIVE if name == "since-midnight" else min(period, _DECISIVE // 2)
    return np.maximum(staying, weight * signs[:, _HOLDS]) if rising else staying


def _contradicted(name: str, signs: np.ndarray, outlasting: np.ndarray) -> np.ndarray:
    """For each of several signs: it forbids a fall, or one with fewer restarts fits and its others are outlasted."""
    restarts = _RESTARTS[name]
    contradicted = np.asarray(signs[:, _FALLS, ~restarts].any(axis=1))
    # Rain that never changes shows nothing.
    rises = signs[:, _RISES].any(axis=1)
    for fewer in _RESTARTS.values():
        fits = ~signs[:, _FALLS, ~fewer].any(axis=1)
        contradicted |= rises & fits & (outlasting[:, restarts & ~fewer].sum(axis=1) >= _DECISIVE)
    return contradicted


def _advice(credible: list[str], pieces: list[Piece], pooled: np.ndarray) -> str:
    if not credible:
        return "No one setting of `rain` fits all these files, so give each product a source of its own."
    # A doubt that is too slight to refuse a setting is enough not to recommend it.
    choices = [name for name in credible if not _contradicted(name, pooled, _DECISIVE * pooled[:, _HOLDS]).any()]
    has_every_hour = all((np.diff(piece.hours) == 1).all() for piece in pieces)
    if "hourly" in choices and has_every_hour:
        choices = [name for name in choices if name != "per-step"]
    advice = f"Set `rain` to {' or '.join(choices or credible)}, which its values allow."
    if "hourly" in choices and not has_every_hour:
        advice += " But ERA5 is `hourly` at any spacing, and any other setting would lose rain: download all its hours."
    return advice


def _starts(pieces: list[Piece], convention: str) -> list[np.ndarray]:
    if convention == "since-start":
        runs = (piece.hours[0] - _LONG_AGO if piece.run is None else piece.run for piece in pieces)
        return [np.full_like(piece.hours, run) for piece, run in zip(pieces, runs, strict=True)]
    if convention != "per-step":
        period = _PERIODS[convention]
        return [(piece.hours - 1) // period * period for piece in pieces]
    # A file of one step takes its length from the others of its run.
    hours_by_run = defaultdict(list)
    for piece in pieces:
        hours_by_run[piece.run].append(piece.hours)
    lengths_by_run = {run: _step_lengths(np.unique(np.concatenate(hours))) for run, hours in hours_by_run.items()}
    starts = []
    for piece in pieces:
        hours, lengths = _step_lengths(piece.hours) if piece.hours.size > 1 else lengths_by_run[piece.run]
        starts.append(piece.hours - lengths[np.searchsorted(hours, piece.hours)])
    return starts


def _step_lengths(hours: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The hours, and the step that ends at each. After a missing step, a value still sums only one."""
    gaps = np.diff(hours)
    if not gaps.size:
        return hours, np.ones_like(hours)
    return hours, np.minimum(np.r_[gaps[0], gaps], np.r_[gaps, gaps[-1]])
