"""Settings of the learners that see a cell's own features and no patch."""

from typing import Annotated

from pydantic import Field

from fotia.base.settings import OneOrMany, Settings

# Features by name, by a pattern such as `CLC_*`, or by their group.
FeatureList = Annotated[list[str], OneOrMany]


class TreeSettings(Settings):
    """Many small trees, which suit few fires."""

    rounds: int = Field(300, ge=1, le=100_000, description="Trees in a member.")
    leaves: int = Field(12, ge=2, le=1024, description="The most leaves of a tree.")
    min_leaf: int = Field(200, ge=1, description="The fewest samples in a leaf.")
    rate: float = Field(0.04, gt=0, le=1, description="Scales each tree.")
    feature_share: float = Field(0.7, gt=0, le=1, description="Of the features, drawn anew for each tree.")
    sample_share: float = Field(0.8, gt=0, le=1, description="Of the samples, drawn anew for each tree.")
    l2: float = Field(1, ge=0, description="Shrinks the leaves' values.")
    rising: FeatureList = Field([], description="Features with which the score may only rise.")
    falling: FeatureList = Field([], description="Features with which the score may only fall.")
    lightgbm: dict[str, bool | int | float | str | list[int | float | list[int]]] = Field(
        {}, description="Any other of LightGBM's parameters, by its main name."
    )


class LogisticSettings(Settings):
    c: float = Field(1, gt=0, description="The inverse of the penalty on standardised features, as in scikit-learn.")
