"""Fire pixels as a table of points, with the columns of NASA's FIRMS."""

import numpy as np
import pandas as pd
from pyproj import Transformer

from fotia.detection.landsat.rasters import DEGREES
from fotia.detection.landsat.scene import LandsatScene
from fotia.detection.masks.clusters import pixel_m2
from fotia.detection.masks.mask import fire_places

# FIRMS's types of hot spot.
VEGETATION_FIRE = 0
STATIC_SOURCE = 2


def fire_points(mask: np.ndarray, scene: LandsatScene, method: str, confidence: np.ndarray) -> pd.DataFrame:
    """A row for each fire pixel, in reading order, as is `confidence`. What the scene does not say is left empty."""
    rows, columns = np.concatenate(list(fire_places(mask)), axis=1)
    longitude, latitude = degrees_of(scene, rows, columns)
    side_km = np.round(np.sqrt(pixel_m2(scene.frame, rows, columns)) / 1000, 3)
    points = {
        "latitude": latitude,
        "longitude": longitude,
        "scan": side_km,
        "track": side_km,
        "acq_date": scene.day.isoformat() if scene.day else "",
        "acq_time": "" if scene.utc_time is None else f"{scene.utc_time:%H%M}",
        "satellite": scene.satellite,
        "instrument": "OLI",
        "confidence": confidence,
        "daynight": "D",
        "type": VEGETATION_FIRE,
        "method": method,
        "scene": scene.name,
    }
    # As categories, the columns of one text cost a byte a row, and are checked once when they are written.
    texts = [name for name, value in points.items() if isinstance(value, str)]
    return pd.DataFrame(points).astype(dict.fromkeys(texts, "category"))


def joined_points(tables: list[pd.DataFrame], persistent_days: int) -> pd.DataFrame:
    """The points of many scenes in order of time, each pixel of a pass once, with persistent heat marked."""
    from fotia.datacube.persistent_heat import is_persistent, is_repeat

    points = pd.concat([table for table in tables if len(table)] or tables[:1], ignore_index=True)
    placed = points.dropna(subset=["longitude", "latitude", "acq_date"])
    lon, lat = placed[["longitude", "latitude"]].to_numpy(float).T
    days = placed["acq_date"].to_numpy(object).astype("datetime64[D]")
    points.loc[placed.index[is_persistent(lon, lat, days, persistent_days)], "type"] = STATIC_SOURCE
    # Neighbouring scenes of a pass overlap, and a scene may have been processed twice.
    scenes = pd.factorize(placed["scene"])[0]
    repeat = np.zeros(len(placed), bool)
    for rows in placed.groupby(["acq_date", "satellite"], dropna=False).indices.values():
        repeat[rows] = is_repeat(lon[rows], lat[rows], scenes[rows])
    return points.drop(placed.index[repeat]).sort_values(["acq_date", "acq_time"], kind="stable", ignore_index=True)


def degrees_of(scene: LandsatScene, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """The longitudes and latitudes of pixel centres, to a metre. NaN in a scene that has no place."""
    if not scene.frame.crs:
        return np.full((2, len(rows)), np.nan)
    to_degrees = Transformer.from_crs(scene.frame.crs, DEGREES, always_xy=True).transform
    return np.round(to_degrees(*scene.frame.locate(columns + 0.5, rows + 0.5)), 5)
