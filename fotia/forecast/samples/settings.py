"""Which samples a model learns from."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, PositiveInt, model_validator

from fotia.base.number_lists import parse_months
from fotia.base.settings import Settings, YearList

NegativeSource = Literal["auto", "anywhere", "quiet-days", "same-day"]

PAPERS_NEGATIVES = 2
_CHEAP_NEGATIVES = 30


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
    negatives_from: NegativeSource = Field(
        "auto", description="The days of the no-fire samples; auto is anywhere, but the paper's way for a network."
    )
    negatives_per_positive: Annotated[int, Field(ge=1, le=1000)] | None = Field(
        None, description="By default 2, but 30 where trees or logistic regression draw them from anywhere."
    )
    fire_distance: PositiveInt = Field(12, description="Cells between a same-day negative and that day's fires.")
    match_land_cover: bool = Field(True, description="A quiet-day or same-day negative has its positive's class.")
    max_positives: PositiveInt | None = Field(None, description="For each split; a seeded choice if there are more.")
    months: Annotated[list[Annotated[int, Field(ge=1, le=12)]], BeforeValidator(parse_months)] = Field(
        list(range(1, 13)), min_length=1, description="The months that give samples."
    )
    fires_at_least: float | None = Field(
        None, description="Learn from smaller fires than the profile's, which stay the ones that maps are scored on."
    )
    size_weights: dict[float, Annotated[float, Field(gt=0, le=1e6)]] = Field(
        {}, description="A fire of at least this size counts this many times."
    )
    seed: int = Field(0, ge=0, description="Apart from the training seed, so that models compare on the same samples.")

    def filled_in(self, sees_patches: bool) -> Self:
        """With the defaults that depend on the learner. Without patches, many negatives cost little."""
        source = "anywhere" if self.negatives_from == "auto" and not sees_patches else self.negatives_from
        count = _CHEAP_NEGATIVES if source == "anywhere" and not sees_patches else PAPERS_NEGATIVES
        return self.updated(negatives_from=source, negatives_per_positive=self.negatives_per_positive or count)
