"""Settings for scoring a season, studying an ensemble and calibrating a model."""

import re
import zlib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypedDict

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from fotia.base.days import Days, Years
from fotia.base.number_lists import parse_months, parse_numbers
from fotia.base.settings import ConfigPath, DayRanges, OneOrMany, Settings, YearList


def _in_tens(given: Any) -> list[float]:
    return parse_numbers(given, step=10)


def _in_ones(given: Any) -> list[float]:
    return parse_numbers(given, step=1)


def _largest_first(given: Any) -> Any:
    return _in_ones(given)[::-1] if isinstance(given, str) else given


def _not_fractions(percentiles: list[float]) -> list[float]:
    if 0 < max(percentiles) < 1:
        raise ValueError("they run from 0 to 100, so write 40 for 0.4")
    return percentiles


Area = Annotated[float, Field(gt=0, le=100)]
Percentiles = Annotated[
    list[Annotated[float, Field(le=100)]],
    Field(min_length=1),
    BeforeValidator(_in_tens),
    AfterValidator(_not_fractions),
]
Months = Annotated[list[Annotated[int, Field(ge=1, le=12)]], Field(min_length=1), BeforeValidator(parse_months)]
Names = Annotated[list[str], OneOrMany]
Unit = Literal["probability", "percent", "index"]
FigureFormat = Literal["png", "pdf", "svg"]


# A number, several, or a text such as `40..90`.
Numbers = float | str | Iterable[float | str]

_LONGEST_FOLDER_NAME = 60


class CachedSettings(Settings):
    out: ConfigPath | None = Field(None, description="The folder to write to.")
    cache: ConfigPath | None = Field(
        None, description="Where day statistics and models' maps are kept; by default .fotia-days beside the results."
    )
    cache_gigabytes: float = Field(5, ge=0, description="Past this size, the cache's longest unused files are removed.")


class CachedOptions(TypedDict, total=False):
    out: str | Path
    cache: str | Path
    cache_gigabytes: float


class ScoringSettings(CachedSettings):
    """What `evaluate` and `ensemble` share."""

    season: YearList = Field([], description="The year in which a season to score starts; may be repeated.")
    months: Months | None = Field(
        None,
        description="The months of a season, such as 5..10 or 11..3; by default 7..9, or 12..2 south of the equator.",
    )
    days: DayRanges = Field([], description="DAY or FROM..TO, in place of a season; may be repeated.")
    percentiles: Percentiles = Field(
        [40, 50, 60, 70, 80, 90], description="Of daily recall, such as 40..90, 40..90:5 or 50,75."
    )
    areas: Annotated[list[Area], BeforeValidator(_in_ones)] = Field(
        [1, 5, 10, 20], max_length=20, description="Percent of the land flagged when forecasts are compared."
    )
    verdict_area: Area = Field(10, description="Percent of the land flagged for the verdict.")
    reference: str | None = Field(None, description="The forecast in use today; by default the cube's first index.")
    baselines: bool = Field(True, description="Score the cube's indices and a fire climatology too.")
    climatology_years: YearList | None = Field(
        None, description="Its years; by default the training years, or else all before the scored ones."
    )
    climatology_smoothing: float | None = Field(
        None,
        ge=0,
        le=1000,
        description="In cells, the Gaussian's width that spreads past fires; by default its years choose.",
    )
    regions: ConfigPath | None = Field(None, description="A polygon file to break the results down by.")
    region_field: str = Field("name", description="Its attribute with the regions' names.")
    show_days: DayRanges = Field([], description="A day for the figures to show; may be repeated.")
    resamples: int = Field(1000, ge=100, le=20_000, description="Of the bootstrap.")
    block_days: int = Field(5, ge=1, description="The fewest days in a block of the bootstrap.")
    seed: int = Field(0, ge=0, description="Seeds the bootstrap.")
    report: bool = Field(True, description="Write report.html and the figures.")
    figure_formats: Annotated[list[FigureFormat], OneOrMany] = Field(
        ["png"], min_length=1, description="Of the files in figures/: png, pdf or svg; may be repeated."
    )
    places: ConfigPath | None = Field(
        None, description="A gazetteer, as a table or a file of points, whose names the report's map shows."
    )
    track: bool | None = Field(None, description="Log to MLflow; by default if a model is scored.")

    def updated(self, **options: Any) -> Self:
        """`season` or `days`, once given, replaces both."""
        given = {name: value for name, value in options.items() if value is not None}
        cleared: dict[str, Any] = {"season": [], "days": []} if given.keys() & {"season", "days"} else {}
        return super().updated(**(cleared | given))

    def folder(self, prefix: str, forecasts: Sequence[Path]) -> Path:
        """`out`, or else a folder such as `evaluation-model_2021` that a run on other forecasts or days leaves be."""
        parts = [path.resolve().stem for path in forecasts] + [str(year) for year in self.season] + self.days
        uses_months = self.season or not self.days
        if uses_months and self.months:
            parts.append("-".join(["months", *map(str, self.months)]))
        name = re.sub(r"[^\w-]+", "_", "_".join(parts)) or "baselines"
        if len(name) > _LONGEST_FOLDER_NAME:
            name = f"{name[:50]}_{zlib.crc32(name.encode()):08x}"
        return self.out or Path(f"{prefix}-{name}")

    @property
    def all_areas(self) -> list[float]:
        return sorted({*self.areas, self.verdict_area})


class ScoringOptions(CachedOptions, total=False):
    season: Years
    months: Numbers
    days: Days
    percentiles: Numbers
    areas: Numbers
    verdict_area: float
    reference: str
    baselines: bool
    climatology_years: Years
    climatology_smoothing: float
    regions: str | Path
    region_field: str
    show_days: Days
    resamples: int
    block_days: int
    seed: int
    report: bool
    figure_formats: FigureFormat | Sequence[FigureFormat]
    places: str | Path
    track: bool


class EvaluateSettings(ScoringSettings):
    """A project's `evaluate` section.

    Example:
        settings = fotia.EvaluateSettings(season=2021, months="6..9", areas=[5, 10])
    """

    models: Annotated[list[ConfigPath], OneOrMany] = Field(
        [], description="A model made by `fotia train`; may be repeated."
    )
    maps: Annotated[list[ConfigPath], OneOrMany] = Field(
        [], description="Stored maps: netCDF, Zarr or a folder; may be repeated."
    )
    variables: Names = Field([], description="A variable of the cube to score; may be repeated.")
    thresholds: dict[str, float] = Field(
        {}, description="By forecast, as in fwi=38: it flags the cells whose stored value is above this."
    )
    units: dict[str, Unit] = Field({}, description="By stored maps: whether they hold a probability, percent or index.")
    regrid: bool = Field(
        False,
        description="Bring maps onto the cube's grid: a finer one is averaged, a coarser one read at each centre.",
    )
    map_folder: ConfigPath | None = Field(
        None, description="A model's map in this folder is reused if it has the same inputs. The command takes map.out."
    )

    def updated(self, **options: Any) -> Self:
        """Thresholds and units join those that are there."""
        for name in ("thresholds", "units"):
            if isinstance(options.get(name), Mapping):
                options[name] = getattr(self, name) | dict(options[name])
        return super().updated(**options)


class EnsembleSettings(ScoringSettings):
    """A project's `ensemble` section.

    Example:
        settings = fotia.EnsembleSettings(season=2021, rules=["vote-2"])
    """

    rules: Names = Field([], description="Also score min, quantile-0.75, vote-3 and the like; may be repeated.")


class CalibrateSettings(CachedSettings):
    """A project's `calibrate` section.

    Example:
        settings = fotia.CalibrateSettings(months="5..10", class_areas=(40, 20, 10, 2))
    """

    days: DayRanges = Field([], description="FROM..TO within the validation years; by default all their days.")
    months: Months = Field(list(range(1, 13)), description="The months to use, such as 5..10.")
    class_areas: Annotated[tuple[Area, Area, Area, Area], BeforeValidator(_largest_first)] = Field(
        (50, 20, 5, 1), description="Percent of those days' land in class 2 and up, 3 and up, 4 and up, and 5."
    )

    @model_validator(mode="after")
    def _falling(self) -> Self:
        if sorted(set(self.class_areas), reverse=True) != list(self.class_areas):
            raise ValueError("each of class_areas must be smaller than the one before")
        return self
