"""What a measure is. From its one entry follow summary.json, the CSV tables, MLflow's metrics and the report."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal

from fotia.evaluation.number_lists import number_key
from fotia.evaluation.season.bootstrap import Resampled
from fotia.evaluation.season.view import View
from fotia.evaluation.settings import ScoringSettings

# The setting that lists the numbers at which a measure is taken.
Each = Literal["all_areas", "percentiles"]


@dataclass(frozen=True)
class Measure:
    # As in summary.json, with `/` between its levels.
    key: str
    # `{}` stands for the area or the percentile.
    heading: str
    format: str
    # The report's tables that show it.
    tables: tuple[str, ...]
    # Takes a View and gives a Resampled, or None where the measure does not apply. With `each`, it takes the numbers
    # too, and gives a list. A count gives a plain number.
    compute: Callable[..., Any]
    each: Each | None = None
    # Also taken on the days and cells that all forecasts cover.
    common: bool = False

    @property
    def description(self) -> str:
        """The docstring's first paragraph."""
        return " ".join((inspect.getdoc(self.compute) or "").partition("\n\n")[0].split())

    @property
    def is_count(self) -> bool:
        return self.format.endswith("d")

    def at(self, number: float) -> "Measure":
        """The entry for one area or percentile."""
        return replace(self, key=f"{self.key}/{number_key(number)}", heading=self.heading.format(number_key(number)))

    def spelled_out(self, settings: ScoringSettings) -> list["Measure"]:
        return [self.at(number) for number in getattr(settings, self.each)] if self.each else [self]

    def of(self, view: View) -> dict[str, Resampled]:
        """Its figures by key; none where it does not apply."""
        settings = view.season.settings
        figures = self.compute(view, getattr(settings, self.each)) if self.each else self.compute(view)
        if figures is None:
            return {}
        keys = [entry.key for entry in self.spelled_out(settings)]
        return dict(zip(keys, figures if self.each else [figures], strict=True))


def measure(
    key: str, heading: str, format: str, *tables: str, each: Each | None = None, common: bool = False
) -> Callable[[Callable[..., Any]], Measure]:
    """Make a computation into a Measure. Its docstring gives the formula, source, missing values and an example."""
    return lambda compute: Measure(key, heading, format, tables, compute, each, common)
