"""The folds of a cross-validation over years: each is scored by models that saw only earlier years."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import pandas as pd

from fotia.base.errors import FotiaError, listed
from fotia.evaluation.season.calendar import season_of
from fotia.forecast.samples.settings import Years
from fotia.workflows.study_settings import CrossValidationSettings

_DEFAULT_SEASONS = 5


@dataclass(frozen=True, eq=False)
class Fold:
    train: list[int]
    validation: list[int]
    seasons: list[int]

    @property
    def years(self) -> Years:
        return Years(train=self.train, validation=self.validation, test=self.seasons)


def folds_of(
    days: Sequence[date], months: Sequence[int], split: Years, settings: CrossValidationSettings
) -> list[Fold]:
    """`days` are the cube's. Learning starts where `split` starts it, if it says."""
    held = sorted({day.year for day in days})
    last_years = {season_of(day, months): day.year for day in sorted(days) if day.month in months}
    # Choosing a recipe on the test years would leave nothing to test it on. A season may end in one.
    choosable = [season for season, last in last_years.items() if not split.test or last < min(split.test)]
    if "train" in split.model_fields_set:
        held = [year for year in held if year >= min(split.train, default=0)]
        choosable = [year for year in choosable if year in [*split.train, *split.validation]]
    span = len(split.validation) if settings.validation_span is None else settings.validation_span
    possible = [year for year in choosable if sum(other < year for other in held) > span]
    scored = settings.years or possible[-_DEFAULT_SEASONS:]
    if not scored:
        raise FotiaError(
            f"No season of the training and validation years has a year to learn from and {span} to validate on "
            f"before it. The cube offers {listed(held, 30)}. Give --years, or a smaller --validation-span."
        )
    folds = []
    for first in range(0, len(scored), settings.retrain_every):
        own = scored[first : first + settings.retrain_every]
        earlier = [year for year in held if year < own[0]]
        learned = len(earlier) - span
        if learned < 1:
            raise FotiaError(
                f"{own[0]} cannot be scored: it needs a year to learn from and {span} to validate on before it, "
                f"and has {listed(earlier) or 'none'}. Start --years later, or give a smaller --validation-span."
            )
        folds.append(Fold(earlier[:learned], earlier[learned:], own))
    return folds


def fold_table(folds: Sequence[Fold]) -> pd.DataFrame:
    rows = [(season, _span(fold.train), _span(fold.validation)) for fold in folds for season in fold.seasons]
    return pd.DataFrame(rows, columns=["season", "train_years", "validation_years"])


def _span(years: Sequence[int]) -> str:
    return f"{years[0]}..{years[-1]}" if len(years) > 1 else listed(years)
