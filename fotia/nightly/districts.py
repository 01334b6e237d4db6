"""A map summed up by district."""

from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import xarray as xr

from fotia.base.spreadsheet import write_csv
from fotia.datacube.grid import WGS84
from fotia.datacube.readers.districts import Districts
from fotia.nightly.reasons import main_reasons

OUTLINES_FILE = "districts.geojson"

# One extreme cell does not set a district's class, and a calm majority does not hide a dangerous corner.
_DECIDING_SHARE = 0.1
_HIGH = 3
# Each column, with its variable and how the district's cells are summed up.
_CONDITIONS = {
    "mean_fwi_percentile": ("fwi_percentile", "mean"),
    **{f"mean_{part}": (part, "mean") for part in ("ffmc", "dmc", "dc", "isi", "bui")},
    "max_wind_kmh": ("wind", "max"),
    "min_humidity_percent": ("humidity", "min"),
    "max_temperature_c": ("temperature", "max"),
    "mean_rain_mm": ("rain", "mean"),
}


def district_table(product: xr.Dataset, districts: Districts) -> pd.DataFrame:
    """Ranked by mean calibrated probability, or else by FWI. One without mapped land comes last, with no values."""
    classes = product["danger_class"].values[0]
    mapped = classes > 0
    which = districts.cells[mapped]
    count = len(districts.names) + 1

    def total(weights: np.ndarray) -> np.ndarray:
        return np.bincount(which, weights, count)[1:]

    def mean(values: np.ndarray) -> pd.Series:
        return pd.Series(total(np.nan_to_num(values))) / total(~np.isnan(values))

    def on_mapped(name: str) -> np.ndarray:
        return product[name].values[..., 0, :, :][..., mapped]

    def class_of(cells: np.ndarray) -> pd.Series:
        reached = pd.DataFrame({level: mean(cells >= level) >= _DECIDING_SHARE for level in range(1, 6)})
        return reached.sum(axis=1).astype("Int64").replace(0, pd.NA)

    has_model = "calibrated_probability" in product
    cells = np.bincount(which, minlength=count)[1:]
    table = pd.DataFrame({"district": [str(name) for name in districts.names]})
    table["danger_class"] = class_of(classes[mapped])
    if has_model:
        chance = on_mapped("calibrated_probability")
        table["mean_probability"] = mean(chance)
        table["expected_fire_pixels"] = pd.Series(total(chance)).where(cells > 0)
    table["share_high_or_worse"] = mean(classes[mapped] >= _HIGH)
    if "fwi" in product:
        table["mean_fwi"] = mean(on_mapped("fwi"))
    table["cells"] = cells
    later = pd.DataFrame(index=table.index)
    if "change" in product:
        later["change"] = table["danger_class"] - class_of(classes[mapped] - on_mapped("change"))
    for column, (name, summary) in _CONDITIONS.items():
        if name in product:
            by_district = pd.Series(on_mapped(name), dtype=float).groupby(which - 1).agg(summary)
            later[column] = by_district.round(1)
    if "push" in product:
        # Weighted by chance, so that they are the reasons of the cells that give the district its danger.
        weights = np.where(np.isnan(on_mapped("push")[0]), np.nan, chance)
        groups = zip(product["group_name"].values.tolist(), on_mapped("push"), strict=True)
        pushes = pd.DataFrame({group: mean(push * weights) / mean(weights) for group, push in groups})
        later = later.join(main_reasons(pushes))
    ranked_by = "mean_probability" if has_model else "mean_fwi"
    table = table.sort_values(ranked_by, ascending=False, kind="stable")
    table.insert(0, "rank", table[ranked_by].rank(method="min", ascending=False).astype("Int64"))
    return table.assign(**{name: product.attrs[name] for name in ("valid_day", "issue_time", "notes")}).join(later)


def write_districts(folder: Path, product: xr.Dataset, districts: Districts) -> None:
    table = district_table(product, districts)
    write_csv(folder / "districts.csv", table)
    # GeoJSON is in degrees, with outer rings anticlockwise.
    outlines = districts.shapes.to_crs(WGS84).orient_polygons()
    features = gpd.GeoDataFrame(table, geometry=outlines.loc[table.index])
    (folder / OUTLINES_FILE).write_text(features.to_json(drop_id=True, ensure_ascii=False), encoding="utf-8")
