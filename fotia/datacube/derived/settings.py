"""The profile's `derived` section. An entry with lists stands for one input for each combination of their values."""

from itertools import product
from typing import Annotated, Literal, Self

from pydantic import Field

from fotia.base.settings import OneOrMany, Settings

Kilometres = Annotated[
    tuple[Annotated[float, Field(ge=0, le=5000)], ...], OneOrMany, Field(min_length=1, max_length=10)
]

# Fires that fade more slowly than this tell where fires usually start, not what is happening now.
_LONGEST_RECENT_DAYS = 90


class _Derivation(Settings):
    group: str | None = Field(None, description="What `fotia explain` counts it under.")


class FireHistory(_Derivation):
    """Fading counts of the fire pixels around a cell."""

    kind: Literal["fire_history"]
    variable: str | None = Field(None, description="A daily map of fires, if not the profile's own.")
    at_least: Annotated[tuple[Annotated[float, Field(ge=0)], ...], OneOrMany] = Field(
        (0,), min_length=1, max_length=10, description="Count the cells with a value above 0 and at least this."
    )
    fading_days: Annotated[tuple[Annotated[int, Field(ge=1, le=10_000)], ...], OneOrMany] = Field(
        (5, 45, 1500), min_length=1, max_length=10, description="A fire this many days older counts 1/e as much."
    )
    km: Kilometres = Field((0, 10, 30), description="The standard deviation of the weights by distance.")
    season_days: int | None = Field(
        None, ge=1, le=120, description="Count only the same time of year, with this standard deviation."
    )
    lag: int = Field(2, ge=1, le=366, description="The map for day D sees the fires up to D - lag.")

    def each(self, name: str) -> dict[str, Self]:
        single = {}
        for least, days, km in product(self.at_least, self.fading_days, self.km):
            size = f"_from{least:g}" if least else ""
            values = {"at_least": (least,), "fading_days": (days,), "km": (km,)}
            single[f"{name}{size}_{days}d_{km:g}km"] = self.model_copy(update=values)
        return single

    @property
    def meaning(self) -> str:
        season = f" within {self.season_days} days of the date," if self.season_days else ""
        return (
            f"as fires from {self.at_least[0]:g},{season} fading over {self.fading_days[0]} days "
            f"and {self.km[0]:g} km, with lag {self.lag}"
        )

    @property
    def usual_group(self) -> str:
        return "recent fires" if self.fading_days[0] <= _LONGEST_RECENT_DAYS else "past fires"


class RecentDays(_Derivation):
    """A daily feature's `mean` over the days that end with the map's, or its `anomaly` against that mean."""

    kind: Literal["mean", "anomaly"]
    feature: str = Field(description="The daily feature.")
    days: Annotated[tuple[Annotated[int, Field(ge=2, le=120)], ...], OneOrMany] = Field(min_length=1, max_length=10)

    def each(self, name: str) -> dict[str, Self]:
        return {f"{name}_{days}d": self.model_copy(update={"days": (days,)}) for days in self.days}

    @property
    def meaning(self) -> str:
        return f"as the {self.days[0]}-day {self.kind} of {self.feature}"


class Nearby(_Derivation):
    """A feature's mean around a cell."""

    kind: Literal["nearby"]
    feature: str = Field(description="The daily or static feature.")
    km: Kilometres = Field(description="The standard deviation of the weights by distance.")
    transform: Literal["log1p"] | None = Field(None, description="Is applied to the mean.")

    def each(self, name: str) -> dict[str, Self]:
        return {f"{name}_{km:g}km": self.model_copy(update={"km": (km,)}) for km in self.km}

    @property
    def meaning(self) -> str:
        transform = f"{self.transform} of " if self.transform else ""
        return f"as {transform}the {self.km[0]:g} km mean of {self.feature}"


class Coordinate(_Derivation):
    """Where or when a cell is."""

    kind: Literal["day_of_year", "longitude", "latitude"]

    def each(self, name: str) -> dict[str, Self]:
        return {name: self}

    @property
    def meaning(self) -> str:
        return f"as the {self.kind}"

    @property
    def usual_group(self) -> str:
        return "season" if self.kind == "day_of_year" else "place"


Derivation = Annotated[FireHistory | RecentDays | Nearby | Coordinate, Field(discriminator="kind")]
