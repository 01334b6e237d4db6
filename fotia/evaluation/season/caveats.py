"""What a reader should know beside the verdict: reasons to trust it less, and what it leaves out."""

from fotia.base.days import describe_days
from fotia.base.errors import listed
from fotia.evaluation.forecast import Forecast
from fotia.evaluation.season.measures import counts
from fotia.evaluation.season.scored import Season

_SEEN = {
    "train": "was trained on {days} of the scored days ({years}), so its figures flatter it.",
    "validation": "was tuned on {days} of the scored days ({years}, used for validation), which may flatter it.",
}


def count_of(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def cautions_of(season: Season) -> list[str]:
    cautions = []
    if str(season.cube.stack.attrs.get("title", "")).startswith("Synthetic"):
        cautions.append(
            "The data is synthetic: nothing in this cube was observed, so these scores say nothing about real fires."
        )
    for name, forecast in season.forecasts.items():
        # A recipe's first seed speaks for those that saw the same years.
        is_unlike_first = forecast.kind == "seed" and forecast.seen_years != _first_seed(season, forecast).seen_years
        for role, sentence in _SEEN.items():
            years = [day.day.year for day in season.days_of(name) if forecast.seen_years.get(day.day.year) == role]
            if years and (forecast.kind in ("model", "maps") or is_unlike_first):
                seen = sentence.format(days=len(years), years=listed(sorted(set(years))))
                cautions.append(f"{forecast.title} {seen}")
    models = [name for name, forecast in season.forecasts.items() if forecast.kind == "model"]
    once = [name for name in models if len(season.contenders[name]) == 1]
    if once and len(models) > 1:
        cautions.append(
            f"Trained from one seed: {listed(once)}. The findings hold for these very models, and another seed may "
            "turn them round. To compare recipes, give --seeds to `fotia study` or `fotia cross-validate`."
        )
    return cautions


def _first_seed(season: Season, seed: Forecast) -> Forecast:
    return season.forecasts[seed.recipe or seed.name]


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
    for forecast in (forecast for forecast in season.asked if forecast.kind not in ("subset", "seed")):
        without = [day.day for day in days if forecast.name in day.missing]
        gaps = [f"no map on {count_of(len(without), 'day')} ({describe_days(without)})"] if without else []
        if lost := counts.fire_pixels_without_forecast.compute(season.view(forecast.name)):
            gaps.append(f"no value at {count_of(lost, 'fire pixel')}")
        if gaps:
            lacking.setdefault(", and ".join(gaps), []).append(forecast.title)
        notes += [*forecast.notes, *_input_gap_notes(season, forecast.name)]
    return notes + [f"{listed(titles, 4)}: {gaps}." for gaps, titles in lacking.items()]


def _input_gap_notes(season: Season, name: str) -> list[str]:
    gaps = {day.day: day.input_gaps[name] for day in season.days if name in day.input_gaps}
    if not gaps:
        return []
    return [
        f"{name} ran on missing or carried-forward inputs on {count_of(len(gaps), 'day')} ({describe_days(gaps)}). "
        f"The first: {gaps[min(gaps)][0]} The table input_gaps lists each."
    ]
