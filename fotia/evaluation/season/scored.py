"""The scored days of some forecasts, and views of them on each forecast's own cells or on shared ones."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property

from fotia.base.cluster import over_days
from fotia.base.days import days_between, describe_days, parse_days
from fotia.base.errors import FotiaError, listed
from fotia.base.progress import progress
from fotia.datacube.cube import Cube
from fotia.evaluation.daily.cache import Cache
from fotia.evaluation.daily.day_statistics import FireRanks
from fotia.evaluation.daily.regions import read_regions
from fotia.evaluation.daily.scoring import ScoredDay, Scorer
from fotia.evaluation.forecast import Forecast
from fotia.evaluation.season.bootstrap import Bootstrap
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
    def bootstrap(self) -> Bootstrap:
        return Bootstrap(self.settings.resamples, self.settings.block_days, self.settings.seed)

    @cached_property
    def fire_pixels(self) -> int:
        return sum(int(day.fires.on_mask.sum()) for day in self.days)

    @cached_property
    def fire_pixels_off_mask(self) -> int:
        return sum(day.fires.rows.size for day in self.days) - self.fire_pixels

    def days_of(self, *names: str) -> list[ScoredDay]:
        return [day for day in self.days if all(name in day.own for name in names)]

    def view(self, name: str, shared_with: Sequence[str] = ()) -> View:
        """On the forecast's own days and cells, or on those shared with one other forecast or with all."""
        names = [name, *shared_with]
        found = {day: ranks for day in self.days_of(*names) if (ranks := day.on_cells_of(name, names)).cells}
        return View(self, name, list(found), list(found.values()))


def wanted_days(cube: Cube, settings: ScoringSettings, default_years: Sequence[int] = ()) -> list[date]:
    """The days that the settings ask for; else the seasons of the default years in the cube, or its last season."""
    cube.require([cube.fire_profile.variable, cube.profile.land_cover.variable])
    held = set(cube.days)
    years = settings.season
    if not (years or settings.days):
        in_season = sorted({day.year for day in held if day.month in settings.months})
        years = [year for year in in_season if year in default_years] or in_season[-1:]
    asked = {f"the season of {year}": days_in(year, settings.months) for year in years}
    asked |= {text: parse_days(text) for text in settings.days}
    if empty := [what for what, days in (asked or {"any season": []}).items() if held.isdisjoint(days)]:
        months = "" if settings.days else f" (months {listed(settings.months, 12)})"
        raise FotiaError(f"{cube.label} has no day of {listed(empty)}{months}. It holds {describe_days(held)}.")
    wanted = parse_days(day for days in asked.values() for day in days)
    if unscored := set(parse_days(settings.show_days)) - (held & set(wanted)):
        raise FotiaError(f"Cannot show {describe_days(unscored)}: only scored days can be shown.")
    return wanted


def days_in(year: int, months: Sequence[int]) -> list[date]:
    return [day for day in days_between(date(year, 1, 1), date(year, 12, 31)) if day.month in months]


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
    work = over_days(Scorer(cube, forecasts, cache, regions, bool(settings.report and settings.out)), held, scheduler)
    days = sorted(progress(work, "Scoring", len(held)), key=lambda scored: scored.day)
    if not days:
        raise FotiaError(f"{cube.label} does not know the fires of {describe_days(held)}.")
    season = Season(cube, settings, forecasts, wanted, days)
    for forecast in forecasts:
        needed = not forecast.is_baseline or forecast.name == settings.reference or not season.forecasts
        if needed and not season.days_of(forecast.name):
            raise FotiaError(f"{forecast.name} has no map for {describe_days(held)}. {days[-1].missing[forecast.name]}")
    return season


def _check_names(names: list[str], reference: str | None) -> None:
    if not names:
        raise FotiaError("There is nothing to score: give --model or --maps. The cube holds no index of its profile.")
    if repeated := sorted({name for name in names if names.count(name) > 1}):
        raise FotiaError(f"Two forecasts are both called {listed(repeated)}. Rename one of their files or folders.")
    if reference and reference not in names:
        raise FotiaError(f"The reference {reference} is not one of the forecasts: {listed(names, 30)}.")
