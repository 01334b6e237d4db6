"""An ensemble's members, and rules that combine them, as forecasts that share one inference pass."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from typing import Protocol

import numpy as np

from fotia.base.digest import digest
from fotia.base.errors import FotiaError
from fotia.evaluation.forecast import Forecast, Kind

_MOST_SIZES = 8
_MOST_SUBSETS_PER_SIZE = 7


class MemberSource(Protocol):
    def version(self, day: date) -> str:
        """As for a MapSource."""

    def members(self, day: date) -> np.ndarray:
        """(member, cell) scores on the day's mask."""


@dataclass(frozen=True, eq=False)
class Combined:
    """A rule's map from some of the members."""

    source: MemberSource
    rule: str
    chosen: tuple[int, ...]

    def version(self, day: date) -> str:
        return digest(self.source.version(day), self.rule, self.chosen)

    def values(self, day: date) -> np.ndarray:
        members = self.source.members(day)
        chosen = members if len(self.chosen) == len(members) else members[list(self.chosen)]
        return rule_function(self.rule, len(chosen))(chosen).astype(np.float32)


def rule_function(rule: str, members: int) -> Callable[[np.ndarray], np.ndarray]:
    """`vote-3` gives the third highest score, which is above a threshold exactly when three members are."""
    if rule == "mean":
        return lambda scores: scores.mean(axis=0, dtype=np.float64)
    quantile = {"median": 0.5, "max": 1.0, "min": 0.0}.get(rule)
    if match := re.fullmatch(r"quantile-(0?\.[0-9]{1,9}|[01](\.0)?)", rule):
        quantile = float(match[1])
    if quantile is not None:
        return partial(_at_place, place=quantile * (members - 1))
    if (match := re.fullmatch(r"vote-([0-9]{1,3})", rule)) and 1 <= int(match[1]) <= members:
        return partial(_at_place, place=members - int(match[1]))
    raise FotiaError(
        f"{rule!r} is not a rule. There are mean, median, max, min, quantile-Q with Q from 0 to 1, "
        f"and vote-K with K from 1 to {members}."
    )


def ensemble_forecasts(model: Forecast, source: MemberSource, members: int, rules: Sequence[str]) -> list[Forecast]:
    """The rules, each member, and subsets of every size. `model` is the forecast of the members' mean."""

    def part(name: str, kind: Kind, rule: str, chosen: Sequence[int]) -> Forecast:
        rule_function(rule, len(chosen))
        combined = Combined(source, rule, tuple(chosen))
        recipe = f"{model.name}/one-member" if kind == "member" else None
        return Forecast(f"{model.name}/{name}", kind, combined, seen_years=model.seen_years, recipe=recipe)

    others = dict.fromkeys(rule for rule in ["median", "max", *(rule.lower() for rule in rules)] if rule != "mean")
    forecasts = [replace(model, name=f"{model.name}/mean")]
    forecasts += [part(rule, "rule", rule, range(members)) for rule in others]
    forecasts += [part(f"member-{member}", "member", "mean", [member]) for member in range(members)]
    for size in sorted(set(np.geomspace(1, members, _MOST_SIZES).round().astype(int)) | set(range(1, 7))):
        if not 1 < size < members:
            continue
        for first in range(min(members, _MOST_SUBSETS_PER_SIZE)):
            chosen = sorted((first + step) % members for step in range(size))
            forecasts.append(part(f"{size}-from-{first}", "subset", "mean", chosen))
    return forecasts


def _at_place(members: np.ndarray, place: float) -> np.ndarray:
    """The members' scores in order, interpolated at a place from 0 (lowest) up."""
    ordered = np.sort(members, axis=0)
    low = ordered[int(np.floor(place))]
    high = ordered[int(np.ceil(place))]
    return low + (high - low).astype(float) * (place % 1)
