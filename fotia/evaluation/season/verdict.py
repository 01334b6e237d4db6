"""The result in plain words."""

from dataclasses import dataclass

import numpy as np

from fotia.base.days import describe_days
from fotia.base.errors import listed
from fotia.evaluation.season.bootstrap import Estimate
from fotia.evaluation.season.comparison import Pair, contenders, finding, recall_at
from fotia.evaluation.season.measures import counts_of
from fotia.evaluation.season.scored import Season


@dataclass(frozen=True)
class Verdict:
    leader: str
    reference: str | None
    # `better`, `worse`, `no clear difference` or `too few fire days`.
    finding: str
    headline: str
    explanation: str
    # The leader against each other forecast.
    comparisons: list[str]
    # Reasons to trust the figures less.
    cautions: list[str]


def verdict_of(season: Season) -> Verdict:
    leader, reference = contenders(season)
    area = season.settings.verdict_area
    title = season.forecasts[leader].title
    pair = Pair.of(season, leader, reference or leader)
    recall = recall_at(season, pair.first, area)
    lead = pair.difference(area) if reference else Estimate(*(np.array(recall) - area / 100))
    rival = season.forecasts[reference].title if reference else "picking land at random"
    headline = {
        "better": f"{title} catches more fires than {rival}",
        "worse": f"{title} catches fewer fires than {rival}",
        "no clear difference": f"No clear difference between {title} and {rival}",
        "too few fire days": f"Too few fire days to tell {title} from {rival}",
    }[finding(lead)]
    explanation = f"Watching the {area:g}% of the land that it rated highest each day, {title} would have caught "
    explanation += f"{recall.value:.0%} of the fires"
    explanation += f", and {rival} {recall_at(season, pair.second, area).value:.0%}. " if reference else ". "
    explanation += f"Picking the land at random catches {area:g}%."
    if np.isnan(recall.value):
        headline = "No fire to judge by"
        explanation = "No fire began on the days and cells that are compared."
    others = [name for name, forecast in season.forecasts.items() if name != leader and forecast.kind != "member"]
    comparisons = [_compare(season, leader, other) for other in sorted(others, key=lambda name: name != reference)]
    return Verdict(leader, reference, finding(lead), headline, explanation, comparisons, _cautions(season))


def left_out_notes(season: Season) -> list[str]:
    """What the figures do not cover, and what had to be assumed."""
    days = season.days
    notes = []
    if absent := set(season.wanted) - set(season.cube.days):
        notes.append(f"The cube does not hold {count_of(len(absent), 'day')} asked for: {describe_days(absent)}.")
    if unknown := set(season.wanted) - absent - {day.day for day in days}:
        notes.append(f"The fires of {count_of(len(unknown), 'day')} are not known: {describe_days(unknown)}.")
    if unseen := sum(day.fires.unknown_cells > 0 for day in days):
        notes.append(f"On {count_of(unseen, 'day')} the fires of some cells are not known; those cells are not scored.")
    if off_mask := season.fire_pixels_off_mask:
        notes.append(f"Off the scored land, and so not counted: {count_of(off_mask, 'fire pixel')}.")
    if neither := sum(not (day.fires.is_fire_day or day.fires.is_quiet) for day in days):
        notes.append(
            f"Neither fire days nor no-fire days: {neither}, with fire only off the scored land or unseen cells."
        )
    lacking: dict[str, list[str]] = {}
    for forecast in (forecast for forecast in season.asked if forecast.kind != "subset"):
        counts = counts_of(season.view(forecast.name))
        without = [day.day for day in days if forecast.name in day.missing]
        gaps = [f"no map on {count_of(len(without), 'day')} ({describe_days(without)})"] if without else []
        if lost := int(counts["fire_pixels_without_forecast"]):
            gaps.append(f"no value at {count_of(lost, 'fire pixel')}")
        if gaps:
            lacking.setdefault(", and ".join(gaps), []).append(forecast.title)
        notes += [*forecast.notes, *_input_gap_notes(season, forecast.name)]
    return notes + [f"{listed(titles, 4)}: {gaps}." for gaps, titles in lacking.items()]


def count_of(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _input_gap_notes(season: Season, name: str) -> list[str]:
    gaps = {day.day: day.input_gaps[name] for day in season.days if name in day.input_gaps}
    if not gaps:
        return []
    return [
        f"{name} ran on missing or carried-forward inputs on {count_of(len(gaps), 'day')} ({describe_days(gaps)}). "
        f"The first: {gaps[min(gaps)][0]} The table input_gaps lists each."
    ]


def _compare(season: Season, leader: str, other: str) -> str:
    first = season.forecasts[leader].title
    second = season.forecasts[other].title
    area = season.settings.verdict_area
    pair = Pair.of(season, leader, other)
    difference = pair.difference(area)
    value, low, high = 100 * np.array(difference)
    if np.isnan(value):
        return f"{first} and {second} cover no fire in common."
    text = {
        "better": f"{first} catches {value:.1f} points more fires than {second} at equal area, "
        f"interval {low:.1f} to {high:.1f}",
        "worse": f"{first} catches {-value:.1f} points fewer fires than {second} at equal area, "
        f"interval {-high:.1f} to {-low:.1f}",
        "no clear difference": f"{first} against {second}: no clear difference at equal area, {value:+.1f} points, "
        f"interval {low:+.1f} to {high:+.1f}",
        "too few fire days": f"{first} against {second}: no clear difference, {value:+.1f} points "
        "from too few fire days for an interval",
    }[finding(difference)]
    pixels = int(pair.first["fire_pixels"].sum())
    text += f" ({count_of(len(pair.first.days), 'day')}, {count_of(pixels, 'fire pixel')})."
    if (by_fire := finding(pair.difference(area, per_fire=True))) != finding(difference):
        text += f" With every fire weighing the same, large or small: {by_fire}."
    return text


def _cautions(season: Season) -> list[str]:
    sentences = {
        "train": "was trained on {days} of the scored days ({years}), so its figures flatter it.",
        "validation": "was tuned on {days} of the scored days ({years}, used for validation), which may flatter it.",
    }
    cautions = []
    for name, forecast in season.forecasts.items():
        for role, sentence in sentences.items():
            years = [day.day.year for day in season.days_of(name) if forecast.seen_years.get(day.day.year) == role]
            if years and forecast.kind == "model":
                cautions.append(
                    f"{forecast.title} {sentence.format(days=len(years), years=listed(sorted(set(years))))}"
                )
    return cautions
