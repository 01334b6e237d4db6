"""Every figure of a forecast's season. To add one, write its entry in one of these modules, and nothing else.

A measure is over the scored cells: those of the mask that have a forecast and whose fires are known. A fire is a day's
fire pixels that touch at a side or a corner. What is undefined is NaN. The examples run with `example.view_of`.
"""

from fotia.evaluation.season.bootstrap import Resampled
from fotia.evaluation.season.measures import chances, counts, equal_area, flagged, no_fire, when, whole_season
from fotia.evaluation.season.measures.entry import Measure
from fotia.evaluation.season.view import View
from fotia.evaluation.settings import ScoringSettings

MEASURES = {
    entry.key: entry
    for module in (flagged, equal_area, whole_season, when, no_fire, chances, counts)
    for entry in vars(module).values()
    if isinstance(entry, Measure)
}


def measure_of(key: str) -> Measure:
    """The entry of a key such as `auroc` or `recall_at_area/10`."""
    if key in MEASURES:
        return MEASURES[key]
    group, _, number = key.rpartition("/")
    return MEASURES[group].at(float(number))


def measures_in(table: str, settings: ScoringSettings) -> list[Measure]:
    """The columns of one of the report's tables."""
    return [one for entry in MEASURES.values() if table in entry.tables for one in entry.spelled_out(settings)]


def figures_of(view: View, only_common: bool = False) -> dict[str, Resampled]:
    """Every measure but the counts, by key."""
    figures: dict[str, Resampled] = {}
    for entry in MEASURES.values():
        if entry.common:
            # Such a measure sees only the ranks, so every pair on the same days and cells can share it.
            if entry.key not in view.tally.figures:
                view.tally.figures[entry.key] = entry.of(view)
            figures |= view.tally.figures[entry.key]
        elif not (entry.is_count or only_common):
            figures |= entry.of(view)
    return figures


def counts_of(view: View) -> dict[str, float]:
    return {key: entry.compute(view) for key, entry in MEASURES.items() if entry.is_count}
