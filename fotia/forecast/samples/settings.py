"""Which samples a model learns from."""

from typing import Annotated, Literal, Self

from pydantic import Field, PositiveInt, model_validator

from fotia.base.settings import Settings, YearList


class Years(Settings):
    train: YearList = Field(list(range(2009, 2019)), description="The years to learn from.")
    validation: YearList = Field([2019], description="The years that choose the weights, and calibrate the model.")
    test: YearList = Field([2020, 2021], description="The years that nothing fitted sees.")

    @model_validator(mode="after")
    def _apart(self) -> Self:
        given = {year for split in self.model_fields_set for year in getattr(self, split)}
        for split in type(self).model_fields.keys() - self.model_fields_set:
            # A year that the user assigns leaves the split that has it by default.
            self.__dict__[split] = [year for year in getattr(self, split) if year not in given]
        years = [*set(self.train), *set(self.validation), *set(self.test)]
        if shared := {year for year in years if years.count(year) > 1}:
            raise ValueError(f"{min(shared)} is in more than one of train, validation and test")
        return self


class Sampling(Settings):
    negatives_per_positive: Annotated[int, Field(ge=1, le=100)] = 2
    # `auto` takes days without fire, unless nearly every day has one.
    negatives_from: Literal["auto", "quiet-days", "same-day"] = "auto"
    # In cells: how far a negative of the same day stays from that day's fires.
    fire_distance: PositiveInt = 12
    match_land_cover: bool = True
    # For each of train, validation and test; a seeded choice if there are more.
    max_positives: PositiveInt | None = None
    # Learn from smaller fires than the profile's, which stay the ones that maps are scored on.
    fires_at_least: float | None = None
    # Apart from the training seed, so that models compare on the same samples.
    seed: Annotated[int, Field(ge=0)] = 0
