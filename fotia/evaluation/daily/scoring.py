"""Goes through the days once, reducing every forecast's map to its statistics."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import cast

import numpy as np

from fotia.base.digest import digest
from fotia.datacube.cube import Cube
from fotia.evaluation.daily.cache import Cache
from fotia.evaluation.daily.day_statistics import DayStatistics, FireRanks, SortedMap, day_statistics
from fotia.evaluation.daily.mean_map import MeanMap
from fotia.evaluation.daily.observed import FirePixels, fire_pixels
from fotia.evaluation.daily.regions import Regions
from fotia.evaluation.daily.thumbnails import Painter
from fotia.evaluation.daily.zones import ZonedMask
from fotia.evaluation.forecast import Forecast, NoMap


@dataclass(frozen=True, eq=False)
class ScoredDay:
    fires: FirePixels
    # The land cover and the region of each fire pixel, and of each zone.
    fire_places: tuple[list[str], list[str]]
    zone_places: tuple[list[str], list[str]]
    # A hash of the mask, its zones and what burned.
    truth: str
    # Each forecast on all the cells that it covers, or why it has no map.
    own: dict[str, DayStatistics] = field(default_factory=dict)
    missing: dict[str, str] = field(default_factory=dict)
    # The models whose inputs were carried forward or missing, and which those were.
    input_gaps: dict[str, list[str]] = field(default_factory=dict)
    # A forecast ranked again, on fewer cells: those common to a set of coverages.
    narrowed: dict[tuple[str, frozenset[str]], FireRanks] = field(default_factory=dict)
    # The fires on each forecast's mean map of the season so far, among the cells of `own`.
    mean_map: dict[str, FireRanks] = field(default_factory=dict)
    # Hashes of all that each forecast's map and its meaning depend on.
    versions: dict[str, str] = field(default_factory=dict)

    @property
    def day(self) -> date:
        return self.fires.day

    def coverages(self, names: Collection[str]) -> frozenset[str]:
        return frozenset(self.own[name].coverage for name in names) - {"all"}

    def on_cells_of(self, name: str, names: Collection[str]) -> FireRanks:
        """One forecast on the cells that all these cover: itself, a pair with it, or every forecast."""
        return self.narrowed.get((name, self.coverages(names)), self.own[name])


@dataclass(frozen=True)
class Scorer:
    """The work for `over_days`. It yields nothing for a day whose fires are not known."""

    cube: Cube
    forecasts: list[Forecast]
    cache: Cache
    regions: Regions | None
    pictures: bool
    # By forecast: what is offered the maps that are read.
    mean_maps: dict[str, MeanMap] = field(default_factory=dict)

    def __call__(self, days: Sequence[date]) -> Iterator[ScoredDay]:
        land = painter = None
        for day in days:
            if (observed := self.cube.fires(day)) is None:
                continue
            if land is None or land.mask is not self.cube.mask(day):
                land = ZonedMask(self.cube, day, self.regions)
                painter = Painter(land.mask) if self.pictures else None
            yield _DayWork(self, land, painter, *fire_pixels(day, observed, land.cells)).run()


def add_mean_maps(day: ScoredDay, mean_maps: Mapping[str, MeanMap]) -> None:
    """Rank the fires of a season's next day on each forecast's mean map."""
    for name, mean_map in mean_maps.items():
        if name in day.own:
            day.mean_map[name] = mean_map.rank(day.fires, day.own[name], digest(day.truth, day.versions[name]))


class _DayWork:
    """A map is read only if a record that needs it is not in the cache."""

    def __init__(
        self, scorer: Scorer, land: ZonedMask, painter: Painter | None, fires: FirePixels, unknown: np.ndarray
    ) -> None:
        self.cache = scorer.cache
        self.forecasts = {forecast.name: forecast for forecast in scorer.forecasts}
        self.land = land
        self.painter = painter
        self.fires = fires
        self.unknown = unknown
        places = land.names_at(fires.rows, fires.columns), (land.zone_covers, land.zone_regions)
        self.scored = ScoredDay(fires, *places, digest(land.digest, fires.rows, fires.columns, unknown))
        self.earlier = self.cache.records(fires.day, self.scored.truth)
        self.used: dict[str, FireRanks] = {}
        self.mean_maps = scorer.mean_maps
        self.maps: dict[str, np.ndarray] = {}

    def run(self) -> ScoredDay:
        for forecast in self.forecasts.values():
            self._score(forecast)
        names = [name for name in self.scored.own if self.forecasts[name].kind != "subset"]
        one_of_each = {self.scored.own[name].coverage: name for name in names}.values()
        for name in names:
            for others in [*([other] for other in one_of_each), one_of_each]:
                self._narrow(name, others)
        if any(record is not self.earlier.get(key) for key, record in self.used.items()):
            self.cache.keep(self.fires.day, self.scored.truth, self.used, self.earlier)
        return self.scored

    def _score(self, forecast: Forecast) -> None:
        name = forecast.name
        meaning = forecast.meaning
        try:
            version = forecast.source.version(self.fires.day)
        except NoMap as cause:
            self.scored.missing[name] = str(cause)
            return
        if forecast.input_gaps and (gaps := forecast.input_gaps(self.fires.day)):
            self.scored.input_gaps[name] = gaps
        self.scored.versions[name] = digest(version or self._map(name), meaning)

        def reduce() -> DayStatistics:
            values = self._map(name)
            zones = self.land.zone_cells(values, meaning.threshold)
            return day_statistics(values, self.fires, meaning, zones)

        statistics = cast(DayStatistics, self._record(self.scored.versions[name], reduce))
        if self.painter and forecast.kind != "subset" and not statistics.picture:
            statistics = replace(statistics, picture=self.painter.paint(self._map(name), meaning.colour_limits))
            self.used[self.scored.versions[name]] = statistics
        if statistics.cells:
            self.scored.own[name] = statistics
        else:
            self.scored.missing[name] = "Its map is empty."

    def _narrow(self, name: str, others: Collection[str]) -> None:
        coverages = self.scored.coverages([name, *others])
        if coverages == self.scored.coverages([name]):
            return

        def rank() -> FireRanks:
            values = self._map(name).copy()
            for other in others:
                values[np.isnan(self._map(other))] = np.nan
            return SortedMap(values, self.forecasts[name].meaning).rank(self.fires)

        self.scored.narrowed[name, coverages] = self._record(
            digest(self.scored.versions[name], sorted(coverages)), rank
        )

    def _record(self, key: str, make: Callable[[], FireRanks]) -> FireRanks:
        if key not in self.used:
            self.used[key] = self.earlier.get(key) or make()
        return self.used[key]

    def _map(self, name: str) -> np.ndarray:
        if name not in self.maps:
            values = self.forecasts[name].source.values(self.fires.day)
            if name in self.mean_maps:
                self.mean_maps[name].offer(self.fires.day, values)
            if self.unknown.size:
                values = values.copy()
                values[self.unknown] = np.nan
            self.maps[name] = values
        return self.maps[name]
