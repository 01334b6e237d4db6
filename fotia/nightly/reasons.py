"""Why a day's map is high or low, cell by cell: each group of inputs' push on the score."""

import numpy as np
import pandas as pd
import xarray as xr

from fotia.datacube.readers.districts import Districts
from fotia.forecast.map_file import map_variable

# In log-odds. A group that changes the odds by less than a tenth is no reason.
LEAST_PUSH = 0.1

_MOST_REASONS = 3
_STEP = 0.02


def cells_to_explain(scores: np.ndarray, districts: Districts | None, most: int | None) -> np.ndarray:
    """All the mapped cells; or, for a model that can explain only so many, each district's highest."""
    mapped = ~np.isnan(scores)
    if most is None or most >= mapped.sum():
        return mapped
    district = districts.cells[mapped] if districts else np.ones(mapped.sum(), int)
    place = pd.Series(scores[mapped]).groupby(district).rank(method="first", ascending=False).to_numpy()
    share = max(1, most // np.unique(district).size)
    chosen = np.zeros(scores.shape, bool)
    chosen[mapped] = place <= share
    return chosen


def with_pushes(product: xr.Dataset, groups: list[str], pushes: np.ndarray, cells: np.ndarray) -> xr.Dataset:
    """`pushes` is (group, cell), for the cells that the (y, x) `cells` marks."""
    gridded = np.full((len(groups), 1, *cells.shape), np.nan, np.float32)
    gridded[:, 0, cells] = pushes
    about = "what a group of inputs adds to the log-odds of the score, against an ordinary cell and day"
    push = map_variable(("group", "time", "y", "x"), gridded, about)
    push.encoding |= {"dtype": "int16", "scale_factor": np.float32(_STEP), "_FillValue": np.int16(-32768)}
    names = xr.Variable("group", np.array(groups, str), {"long_name": "group of inputs"})
    return product.assign(push=push).assign_coords(group_name=names)


def main_reasons(pushes: pd.DataFrame) -> pd.DataFrame:
    """From a column of mean pushes for each group: `raised_by` and `lowered_by`, the strongest first."""

    def strongest(row: pd.Series) -> str:
        return "; ".join(row[row >= LEAST_PUSH].nlargest(_MOST_REASONS).index)

    return pd.DataFrame(
        {"raised_by": pushes.apply(strongest, axis=1), "lowered_by": (-pushes).apply(strongest, axis=1)}
    )
