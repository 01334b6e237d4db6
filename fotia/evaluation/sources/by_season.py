"""Forecasts of different seasons joined into one, as cross-validation scores them."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date

import numpy as np

from fotia.evaluation.forecast import Forecast, NoMap


@dataclass(frozen=True, eq=False)
class ByDay:
    """Each day's map comes from the forecast that is given for it."""

    forecasts: Mapping[date, Forecast]

    def version(self, day: date) -> str | None:
        if day not in self.forecasts:
            raise NoMap("The years before it gave nothing to make it from.")
        return self.forecasts[day].source.version(day)

    def values(self, day: date) -> np.ndarray:
        return self.forecasts[day].source.values(day)

    def input_gaps(self, day: date) -> list[str]:
        gaps = self.forecasts[day].input_gaps
        return gaps(day) if gaps else []


def joined(forecasts: Mapping[date, Forecast], label: str | None = None) -> Forecast:
    """It has the name and the meaning of the last day's forecast, and the mean of their test scores."""
    source = ByDay(forecasts)
    parts = list(dict.fromkeys(forecasts.values()))
    last = forecasts[max(forecasts)]
    test_scores: dict[str, float | None] = {}
    for key in last.test_scores:
        scores = [score for part in parts if (score := part.test_scores.get(key)) is not None]
        test_scores[key] = float(np.mean(scores)) if scores else None
    # A year counts as seen only if the forecast that makes its maps saw it.
    seen = {day.year: part.seen_years[day.year] for day, part in forecasts.items() if day.year in part.seen_years}
    return Forecast(
        last.name,
        last.kind,
        source,
        last.meaning,
        label,
        seen_years=seen,
        test_scores=test_scores,
        input_gaps=source.input_gaps,
    )
