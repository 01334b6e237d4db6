"""Which inputs matter over a season: how many fewer fires the whole maps catch without each."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
import pandas as pd

from fotia.base.days import Days, Years, day_ranges, describe_days
from fotia.base.digest import digest
from fotia.base.errors import FotiaError
from fotia.base.files import atomic_write, write_json
from fotia.base.options import lists_options, with_options
from fotia.base.spreadsheet import write_csv
from fotia.datacube.cube import Cube
from fotia.datacube.profile import ProfileLike
from fotia.datacube.stack import Source
from fotia.evaluation.forecast import Forecast
from fotia.evaluation.report.output import replacing_results
from fotia.evaluation.season.calendar import wanted_days
from fotia.evaluation.season.comparison import Budget, Comparison
from fotia.evaluation.season.joint_intervals import simultaneous
from fotia.evaluation.season.results import without_nan
from fotia.evaluation.season.scored import Season, score_season
from fotia.evaluation.settings import CachedOptions, Numbers, ScoringSettings
from fotia.forecast.mapping import open_for
from fotia.forecast.model import Model, load_model
from fotia.forecast.predictor import log_odds_of
from fotia.forecast.reasons import Grouping, channel_groups
from fotia.forecast.selection import with_gaps
from fotia.forecast.settings import EngineOptions, EngineSettings
from fotia.workflows.explain_settings import ExplainSettings
from fotia.workflows.model_forecast import Inference, ModelMaps, model_forecast
from fotia.workflows.scoring_run import workplace

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMAT_VERSION = 1

# Each question, with the budget of flagged land that asks it.
QUESTIONS: dict[str, Budget] = {"where": "day", "where_and_when": "season"}
_WHOLE = "model"


@dataclass(frozen=True, repr=False)
class Importance:
    """What `explain` found. `table` has, for each input, the share of the fires that is lost without it.

    Example:
        importance = fotia.explain("cube.nc", "model", days="2021-07-29..2021-07-31")
        print(importance.caught["where"], importance.table.where_and_when)
    """

    # Columns `where` and `where_and_when`, each with `_low` and `_high`; the intervals hold all at once.
    # `sway` is the typical factor by which a cell's odds change without the input, whatever burned.
    table: pd.DataFrame
    # The share of the fires that the whole model catches, for each of the two.
    caught: dict[str, float]
    area: float
    days: list[date]
    fires: int
    # Of the days, those that lie in the model's training years.
    trained_on_days: int

    def __repr__(self) -> str:
        return f"<Importance of {len(self.table)} inputs on {len(self.days)} days: {self.table.index[0]} first>"

    def __str__(self) -> str:
        shown = pd.DataFrame({_words(name): self._points(name) for name in QUESTIONS}, self.table.index)
        shown["sway"] = self.table.sway.map("x {:.2f}".format)
        lines = [
            f"{self.fires:,} fires on {describe_days(self.days)}. The model catches",
            f"{self.caught['where']:.0%} in each day's top {self.area:g}% of the land (where), and "
            f"{self.caught['where_and_when']:.0%} in the season's top {self.area:g}% (where and when).",
            "",
            "Percentage points lost without each input, with 95% intervals that hold all at once,",
            "and its sway: the typical factor by which a cell's odds then change",
            shown.rename_axis(None).to_string(),
        ]
        if self.trained_on_days:
            lines.append(f"\nThe model was trained on {self.trained_on_days} of these days, which flatters its inputs.")
        return "\n".join(lines)

    def figure(self) -> "Figure":
        """The table as a Matplotlib figure."""
        from fotia.workflows.importance_chart import importance_chart

        titles = {name: f"{_words(name).capitalize()}: {share:.0%} caught" for name, share in self.caught.items()}
        return importance_chart(self.table, titles, self.area)

    def _points(self, name: str) -> list[str]:
        rows = 100 * self.table[[name, f"{name}_low", f"{name}_high"]].to_numpy()
        return [f"{loss:z.1f}" + ("" if np.isnan(low) else f" ({low:z.1f} to {high:z.1f})") for loss, low, high in rows]


class ExplainOptions(CachedOptions, EngineOptions, total=False):
    season: Years
    months: Numbers
    days: Days
    area: float
    by: Grouping


@lists_options(ExplainSettings, EngineSettings)
def explain(
    cube: Cube | Source,
    model: Model | str | Path,
    *,
    profile: ProfileLike | None = None,
    **options: Unpack[ExplainOptions],
) -> Importance:
    """Map the season again without each group of inputs, and count the fires that are no longer caught.

    An input that is left out takes its training mean, as a gap does. Files are written only if `out` is given.

    Example:
        print(fotia.explain("cube.nc", "model", days="2021-07-29..2021-07-31"))
    """
    settings, engine = with_options(options, ExplainSettings(), EngineSettings())
    model = load_model(model)
    cube = open_for(model, cube, profile)
    when = settings.model_dump(include={"season", "months", "days"})
    scoring = ScoringSettings.of(when | {"areas": settings.area, "verdict_area": settings.area, "report": False})
    days = wanted_days(cube, scoring, model.training.years.test)
    with workplace(settings, "explain") as cache:
        maps = ModelMaps(Inference(engine, cache), cube, model)
        names: dict[str, list[str]] = {}
        labels = channel_groups(model, cube.profile, settings.by)
        for channel, label in zip(model.features.channels, labels, strict=True):
            names.setdefault(label, []).append(channel.name)
        sources = {label: _MapsWithout(maps, own) for label, own in names.items()}
        forecasts = [Forecast(_without(label), "maps", source) for label, source in sources.items()]
        forecasts.insert(0, model_forecast(maps, _WHOLE, None))
        season = score_season(cube, forecasts, days, scoring, cache, engine.scheduler)
        importance = _importance(season, model, sources, settings)
        if settings.out:
            _write(importance, settings.out)
    return importance


@dataclass(frozen=True, eq=False)
class _MapsWithout:
    """The model's maps when some features are gaps throughout."""

    maps: ModelMaps
    names: Collection[str]

    def version(self, day: date) -> str:
        return digest(self.maps.version(day), "without", self.names)

    def values(self, day: date) -> np.ndarray:
        members = self._members(day)
        self.change(day, members)
        return members.mean(axis=0, dtype=np.float64).astype(np.float32)

    def change(self, day: date, members: np.ndarray | None = None) -> float:
        """The mean distance of the day's log-odds from the whole model's. It is kept, so that no map is made twice."""

        def measure() -> np.ndarray:
            own = self._members(day) if members is None else members
            return np.abs(log_odds_of(own) - log_odds_of(self.maps.members(day))).mean(keepdims=True)

        return self.maps.inference.cache.array(str(day), digest(self.version(day), "change"), measure).item()

    def _members(self, day: date) -> np.ndarray:
        model = self.maps.model
        mapper = self.maps.inference.mapper(self.maps.cube)
        inputs = with_gaps(mapper.inputs(model, day), model.features, self.names)
        return model.predictor.scores(inputs, mapper.cube.mask(day), mapper.engine).members


def _words(question: str) -> str:
    return question.replace("_", " ")


def _without(label: str) -> str:
    return f"without {label}"


def _importance(
    season: Season, model: Model, sources: dict[str, _MapsWithout], settings: ExplainSettings
) -> Importance:
    labels = list(sources)
    comparison = Comparison(season)
    whole = comparison.side(_WHOLE)
    days = [scored.day for scored in season.days_of(_WHOLE)]
    if not whole.fires:
        raise FotiaError(f"No fire began on the mapped cells on {describe_days(days)}. Choose other days.")
    caught = {name: whole.recall(budget, "fires", settings.area) for name, budget in QUESTIONS.items()}
    losses = [
        caught[name].minus(comparison.side(_without(label)).recall(budget, "fires", settings.area))
        for label in labels
        for name, budget in QUESTIONS.items()
    ]
    columns = [name + end for name in QUESTIONS for end in ("", "_low", "_high")]
    estimates = np.reshape(simultaneous(losses), (len(labels), len(columns))).clip(-1, 1)
    table = pd.DataFrame(estimates, pd.Index(labels, name=settings.by), columns)
    table["sway"] = np.exp(np.mean([[source.change(day) for source in sources.values()] for day in days], axis=0))
    return Importance(
        table=table.iloc[np.lexsort([-table.sway, -table[[*QUESTIONS]].sum(axis=1).round(9)])],
        caught={name: recall.figure.value for name, recall in caught.items()},
        area=settings.area,
        days=days,
        fires=whole.fires,
        trained_on_days=sum(day.year in model.training.years.train for day in days),
    )


def _write(importance: Importance, out: Path) -> None:
    from fotia.evaluation.figure_style import rendered

    table = importance.table.reset_index()
    summary: dict[str, Any] = {
        "format_version": FORMAT_VERSION,
        "dates": day_ranges(importance.days),
        "fires": importance.fires,
        "trained_on_days": importance.trained_on_days,
        "area": importance.area,
        "caught": importance.caught,
        "lost_without": importance.table.to_dict("index"),
    }
    with replacing_results(out, "explain") as draft:
        write_json(draft / "summary.json", without_nan(summary))
        write_csv(draft / "tables" / "importance.csv", table)
        with atomic_write(draft / "figures" / "importance.png") as picture:
            picture.write_bytes(rendered(importance.figure()))
