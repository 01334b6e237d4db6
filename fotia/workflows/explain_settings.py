"""Settings for explaining a model."""

from typing import Literal

from pydantic import Field

from fotia.base.settings import DayRanges, YearList
from fotia.evaluation.settings import Area, CachedSettings, Months


class ExplainSettings(CachedSettings):
    season: YearList = Field([], description="The year in which a season starts; may be repeated.")
    months: Months | None = Field(None, description="The months of a season, as for `evaluate`.")
    days: DayRanges = Field([], description="DAY or FROM..TO, in place of a season; may be repeated.")
    area: Area = Field(10, description="Percent of the land flagged.")
    by: Literal["group", "feature"] = Field("group", description="Whether features count in groups or one by one.")
