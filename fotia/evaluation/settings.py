"""Settings for scoring a season, studying an ensemble and calibrating a model."""

import re
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from fotia.base.days import parse_years
from fotia.base.settings import ConfigPath, OneOrMany, Settings
from fotia.evaluation.number_lists import parse_numbers


def _in_tens(given: Any) -> list[float]:
    return parse_numbers(given, step=10)


def _in_ones(given: Any) -> list[float]:
    return parse_numbers(given, step=1)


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
YearList = Annotated[list[Annotated[int, Field(ge=1)]], BeforeValidator(parse_years)]
Months = Annotated[list[Annotated[int, Field(ge=1, le=12)]], Field(min_length=1), BeforeValidator(_in_ones)]
DayRanges = Annotated[list[Annotated[str, BeforeValidator(str)]], OneOrMany]
Names = Annotated[list[str], OneOrMany]
Unit = Literal["probability", "percent", "index"]


class CachedSettings(Settings):
    # Where day statistics and models' maps are kept; by default `.fotia-days` beside `out`.
    cache: ConfigPath | None = None
    # Past this size a run removes the files of earlier runs, the longest unused first.
    cache_gigabytes: Annotated[float, Field(ge=0)] = 5
    out: ConfigPath | None = None


class ScoringSettings(CachedSettings):
    """What `evaluate` and `ensemble` share."""

    # The scored days are those of `days`, and the `months` of each year in `season`.
    season: YearList = []
    months: Months = [7, 8, 9]
    days: DayRanges = []
    percentiles: Percentiles = [40, 50, 60, 70, 80, 90]
    # Percent of the land flagged when forecasts are compared at equal area, and the one that the verdict uses.
    areas: Annotated[list[Area], Field(max_length=20), BeforeValidator(_in_ones)] = [1, 5, 10, 20]
    verdict_area: Area = 10
    # The forecast in use today, which the verdict is about; by default the cube's first index.
    reference: str | None = None
    # Whether to score the profile's indices and a fire climatology too.
    baselines: bool = True
    # By default the models' training years.
    climatology_years: YearList | None = None
    # In cells: the standard deviation of the Gaussian that spreads past fires.
    climatology_smoothing: Annotated[PositiveFloat, Field(le=1000)] = 8
    # Any polygon file, and its attribute that names the regions.
    regions: ConfigPath | None = None
    region_field: str = "name"
    # Days that the figures show, in place of representative ones.
    show_days: DayRanges = []
    resamples: Annotated[int, Field(ge=100, le=20_000)] = 1000
    block_days: PositiveInt = 5
    seed: NonNegativeInt = 0
    report: bool = True
    # Whether to log to MLflow; by default only when a model is scored.
    track: bool | None = None

    def with_days(self, season: list[str] | None, days: list[str] | None) -> Self:
        """Either of them, once given, replaces both."""
        return self.updated(season=season or [], days=days or []) if season or days else self

    def folder(self, prefix: str, forecasts: Sequence[Path]) -> Path:
        """`out`, or else a folder such as `evaluation-model_2021` that a run on other forecasts or days leaves be."""
        parts = [*(path.resolve().stem for path in forecasts), *map(str, self.season), *self.days] or ["baselines"]
        name = re.sub(r"[^\w-]+", "_", "_".join(parts))
        name = name if len(name) <= 60 else f"{name[:50]}_{zlib.crc32(name.encode()):08x}"
        return self.out or Path(f"{prefix}-{name}")

    @property
    def all_areas(self) -> list[float]:
        return sorted({*self.areas, self.verdict_area})


class EvaluateSettings(ScoringSettings):
    models: Annotated[list[ConfigPath], OneOrMany] = []
    maps: Annotated[list[ConfigPath], OneOrMany] = []
    # Variables of the cube to score, besides the profile's indices.
    variables: Names = []
    # By forecast: a cell is flagged when its value, as stored, is strictly above this.
    thresholds: dict[str, float] = {}
    # By stored maps: what their values are, where the values and their labels leave that open.
    units: dict[str, Unit] = {}
    # Bring maps on another grid onto the cube's, each cell taking the value at its centre.
    regrid: bool = False
    # A model's map in this folder is reused if it has the same inputs. The command takes `map.out`.
    map_folder: ConfigPath | None = None


class EnsembleSettings(ScoringSettings):
    # Besides mean, median and max: `min`, `quantile-0.75`, `vote-3`.
    rules: Names = []


class CalibrateSettings(CachedSettings):
    # By default every day of the model's validation years.
    days: DayRanges = []
    months: Months = list(range(1, 13))
    # Percent of the validation days' land that lies in class 2 and up, 3 and up, 4 and up, and 5.
    class_areas: tuple[Area, Area, Area, Area] = (50, 20, 5, 1)

    @model_validator(mode="after")
    def _falling(self) -> Self:
        if sorted(set(self.class_areas), reverse=True) != list(self.class_areas):
            raise ValueError("each of class_areas must be smaller than the one before")
        return self
