"""A few hand-written days, on which the measures' examples run."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from fotia.datacube.cube import open_cube
from fotia.evaluation.daily.cache import Cache
from fotia.evaluation.forecast import Forecast, ValueMeaning
from fotia.evaluation.season.scored import score_season
from fotia.evaluation.season.view import View
from fotia.evaluation.settings import ScoringSettings
from fotia.evaluation.sources.stored_maps import CubeVariable

Rows = Sequence[Sequence[float]]


def view_of(chances: Rows, fires: Rows, climatology: Rows | None = None) -> View:
    """A forecast on one line of cells, at an area of 50%. A row is a day, and 1 marks a fire pixel."""
    layers = {"maps": chances, "fires": fires} | ({"climatology": climatology} if climatology else {})
    days, cells = np.shape(fires)
    # A grid needs two rows, so a second one lies off the mask.
    padding = (0, 0), (0, 1), (0, 0)
    variables: dict[str, Any] = {
        name: (("time", "y", "x"), np.pad(np.array(rows, float)[:, None], padding)) for name, rows in layers.items()
    }
    variables["land"] = ("y", "x"), [[1] * cells, [0] * cells]
    axes = {"time": pd.date_range("2021-07-01", periods=days), "y": [38.01, 38], "x": 23 + np.arange(cells) / 100}
    profile = {"land_cover": {"variable": "land", "susceptible": 1}, "fires": {"variable": "fires"}}
    cube = open_cube(xr.Dataset(variables, axes), profile)
    meaning = ValueMeaning(is_chance=True)
    forecasts = [Forecast("maps", "maps", CubeVariable(cube, "maps"), meaning)]
    if climatology:
        forecasts.append(Forecast("climatology", "climatology", CubeVariable(cube, "climatology"), meaning))
    return score_season(cube, forecasts, cube.days, ScoringSettings(areas=[50]), Cache(None)).view("maps")
