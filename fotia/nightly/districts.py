"""A map summed up by district."""

from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import xarray as xr

from fotia.base.spreadsheet import write_csv
from fotia.datacube.grid import WGS84
from fotia.datacube.readers.districts import Districts

OUTLINES_FILE = "districts.geojson"

# One extreme cell does not set a district's class, and a calm majority does not hide a dangerous corner.
_DECIDING_SHARE = 0.1
_HIGH = 3


def district_table(product: xr.Dataset, districts: Districts) -> pd.DataFrame:
    """Ranked by mean calibrated probability. A district without mapped land comes last, with no values."""
    classes = product["danger_class"].values[0]
    mapped = classes > 0
    which = districts.cells[mapped]
    count = len(districts.names) + 1

    def total(weights: np.ndarray) -> np.ndarray:
        return np.bincount(which, weights, count)[1:]

    def mean(values: np.ndarray) -> pd.Series:
        return pd.Series(total(np.nan_to_num(values))) / total(~np.isnan(values))

    chance = product["calibrated_probability"].values[0][mapped]
    at_least = pd.DataFrame({level: mean(classes[mapped] >= level) for level in range(1, 6)})
    table = pd.DataFrame(
        {
            "district": [str(name) for name in districts.names],
            "danger_class": (at_least >= _DECIDING_SHARE).sum(axis=1).astype("Int64").replace(0, pd.NA),
            "mean_probability": mean(chance),
            "expected_fire_pixels": pd.Series(total(chance)).where(at_least[1] > 0),
            "share_high_or_worse": at_least[_HIGH],
            **({"mean_fwi": mean(product["fwi"].values[0][mapped])} if "fwi" in product else {}),
            "cells": np.bincount(which, minlength=count)[1:],
        }
    ).sort_values("mean_probability", ascending=False, kind="stable")
    table.insert(0, "rank", table["mean_probability"].rank(method="min", ascending=False).astype("Int64"))
    return table.assign(**{name: product.attrs[name] for name in ("valid_day", "issue_time", "notes")})


def write_districts(folder: Path, product: xr.Dataset, districts: Districts) -> None:
    table = district_table(product, districts)
    write_csv(folder / "districts.csv", table)
    # GeoJSON is in degrees, with outer rings anticlockwise.
    outlines = districts.shapes.to_crs(WGS84).orient_polygons()
    features = gpd.GeoDataFrame(table, geometry=outlines.loc[table.index])
    (folder / OUTLINES_FILE).write_text(features.to_json(drop_id=True, ensure_ascii=False), encoding="utf-8")
