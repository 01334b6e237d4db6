"""The scored days of some forecasts, and views of them on each forecast's own cells or on shared ones."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from itertools import groupby

from fotia.base.cluster import over_days
from fotia.base.days import describe_days
from fotia.base.errors import FotiaError, listed
from fotia.base.progress import progress
from fotia.datacube.cube import Cube
from fotia.evaluation.daily.cache import Cache
from fotia.evaluation.daily.day_statistics import FireRanks
from fotia.evaluation.daily.mean_map import MeanMap
from fotia.evaluation.daily.regions import read_regions
from fotia.evaluation.daily.scoring import ScoredDay, Scorer, add_mean_maps
from fotia.evaluation.forecast import Forecast
from fotia.evaluation.season.bootstrap import Bootstrap
from fotia.evaluation.season.calendar import season_months, season_of
from fotia.evaluation.season.view import Tally, View
from fotia.evaluation.settings import ScoringSettings


@dataclass(frozen=True, eq=False, repr=False)
class Season:
    cube: Cube
    settings: ScoringSettings
    # Every forecast that was asked for, and every day.
    asked: list[Forecast]
    wanted: list[date]
    # The days whose fires are known, in order.
    days: list[ScoredDay]
    tallies: dict[tuple[FireRanks, ...], Tally] = field(default_factory=dict)

    @cached_property
    def forecasts(self) -> dict[str, Forecast]:
        """Those that results show."""
        return {f.name: f for f in self.asked if f.kind != "subset" and self.days_of(f.name)}

    @cached_property
    def contenders(self) -> dict[str, list[str]]:
        """What is compared, each with its forecasts: one, or those of a recipe's seeds."""
        runs: dict[str, list[str]] = {}
        for name, forecast in self.forecasts.items():
            runs.setdefault(forecast.recipe or name, []).append(name)
        if reference := self.settings.reference:
            runs.setdefault(reference, [reference])
        return runs

    @cached_property
    def baselines(self) -> list[str]:
        return [name for name, forecast in self.forecasts.items() if forecast.is_baseline]

    @cached_property
    def titles(self) -> dict[str, str]:
        """Of every forecast and contender, as comparisons speak of them."""
        titles = {forecast.name: forecast.title for forecast in self.asked}
        recipes = {name: len(runs) for name, runs in self.contenders.items() if len(runs) > 1}
        return titles | {name: f"{name} (average of {seeds} seeds)" for name, seeds in recipes.items()}

    @cached_property
    def years(self) -> dict[date, int]:
        """The season of each day."""
        months = season_months(self.cube, self.settings)
        return {day.day: season_of(day.day, months) for day in self.days}

    @cached_property
    def bootstrap(self) -> Bootstrap:
        return Bootstrap(self.settings.resamples, self.settings.block_days, self.settings.seed)

    @cached_property
    def fire_pixels(self) -> int:
        return sum(int(day.fires.on_mask.sum()) for day in self.days)

    @cached_property
    def fire_pixels_off_mask(self) -> int:
        return sum(day.fires.rows.size for day in self.days) - self.fire_pixels

    def days_of(self, *names: str) -> list[ScoredDay]:
        wanted = set(names)
        return [day for day in self.days if wanted <= day.own.keys()]

    def view(self, name: str, shared_with: Sequence[str] = ()) -> View:
        """On the forecast's own days and cells, or on those shared with one other forecast or with all."""
        names = [name, *shared_with]
        found = {day: ranks for day in self.days_of(*names) if (ranks := day.on_cells_of(name, names)).cells}
        return View(self, name, list(found), list(found.values()))

    def views_of(self, contender: str, others: Sequence[str] = ()) -> list[View]:
        """A view of each of its runs, on what it shares with one other contender or with all."""
        everyone = list(dict.fromkeys(run for name in (contender, *others) for run in self.contenders[name]))
        return [self.view(run, everyone) for run in self.contenders[contender]]


def score_season(
    cube: Cube,
    forecasts: list[Forecast],
    wanted: list[date],
    settings: ScoringSettings,
    cache: Cache,
    scheduler: str | None = None,
) -> Season:
    names = [forecast.name for forecast in forecasts]
    _check_names(names, settings.reference)
    regions = read_regions(settings.regions, cube.grid, settings.region_field) if settings.regions else None
    held = sorted(set(wanted) & set(cube.days))
    months = season_months(cube, settings)
    settings = settings.updated(months=months)
    scorer = Scorer(cube, forecasts, cache, regions, bool(settings.report and settings.out))
    work = _season_by_season(scorer, held, months, scheduler)
    days = sorted(progress(work, "Scoring", len(held)), key=lambda scored: scored.day)
    if not days:
        raise FotiaError(f"{cube.label} does not know the fires of {describe_days(held)}.")
    season = Season(cube, settings, forecasts, wanted, days)
    for forecast in forecasts:
        needed = not forecast.is_baseline or forecast.name == settings.reference or not season.forecasts
        if needed and not season.days_of(forecast.name):
            raise FotiaError(f"{forecast.name} has no map for {describe_days(held)}. {days[-1].missing[forecast.name]}")
    return season


def _season_by_season(
    scorer: Scorer, days: list[date], months: list[int], scheduler: str | None
) -> Iterator[ScoredDay]:
    """Each season has its own mean maps, so only one season's sums are held at a time."""
    controlled = [f for f in scorer.forecasts if f.kind not in ("climatology", "member", "subset")]
    for _, season in groupby(days, lambda day: season_of(day, months)):
        mean_maps = {forecast.name: MeanMap(scorer.cube, forecast.source, scorer.cache) for forecast in controlled}
        if scheduler is None:
            for day in replace(scorer, mean_maps=mean_maps)(list(season)):
                add_mean_maps(day, mean_maps)
                yield day
            continue
        # A cluster's workers keep the maps that they read, and end in any order.
        scored = []
        for day in over_days(scorer, list(season), scheduler):
            scored.append(day)
            yield day
        for day in sorted(scored, key=lambda day: day.day):
            add_mean_maps(day, mean_maps)


def check_names(models: Sequence[str], others: Sequence[Forecast], settings: ScoringSettings) -> None:
    """Refuse, before those models are trained, what scoring them beside the others would refuse."""
    names = [*models, *(other.name for other in others)]
    if settings.baselines and "climatology" not in names:
        names.append("climatology")
    _check_names(names, settings.reference)


def _check_names(names: list[str], reference: str | None) -> None:
    if not names:
        raise FotiaError("There is nothing to score: give --model or --maps. The cube holds no index of its profile.")
    if repeated := sorted({name for name in names if names.count(name) > 1}):
        raise FotiaError(f"Two forecasts are both called {listed(repeated)}. Rename one of their files or folders.")
    if reference and reference not in names:
        raise FotiaError(f"The reference {reference} is not one of the forecasts: {listed(names, 30)}.")
