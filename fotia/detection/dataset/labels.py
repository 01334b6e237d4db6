"""The labelling loop: out to a GIS with Schroeder's mask as the draft, and back as a label."""

import json
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
from rasterio.enums import ColorInterp
from rasterio.features import rasterize
from rasterio.io import DatasetReader
from rasterio.warp import reproject
from shapely.errors import ShapelyError
from shapely.geometry import shape

from fotia.base.errors import FotiaError, explaining, listed
from fotia.detection.landsat.rasters import Frame, geotiff, open_raster, read
from fotia.detection.landsat.scene import LandsatScene, open_scene
from fotia.detection.masks.clusters import find_clusters
from fotia.detection.masks.composites import COMPOSITE_BANDS, false_colour
from fotia.detection.masks.mask import FIRE, NO_DATA, mask_geotiff
from fotia.detection.masks.outputs import claimed
from fotia.detection.scan import rule_mask

RASTER_ENDINGS = (".tif", ".tiff", ".png")
_SIGNATURES = {".gpkg": b"SQLite format 3\0", ".shp": b"\0\0\x27\x0a"}


def export_for_labelling(scene: Path | str, out: Path | str, *, overwrite: bool = False) -> list[Path]:
    """Write a scene's B7/B6/B2 composite, and its Schroeder mask as a raster and as polygons. Gives the paths."""
    with open_scene(scene) as opened:
        endings = ("schroeder.tif", "schroeder.geojson", "composite.tif")
        paths = [Path(out) / f"{opened.name}_{ending}" for ending in endings]
        with claimed(paths, overwrite) as write:
            mask = rule_mask(opened, "schroeder")
            composite = np.concatenate(
                [false_colour(opened.read([band], opened.frame.everything)) for band in COMPOSITE_BANDS]
            )
            composite *= mask != NO_DATA
            outlines = find_clusters(mask, opened.frame, opened.day).geojson()
            write(mask_geotiff(mask, opened, "schroeder"), outlines, geotiff(composite, opened.frame, {}, 0))
    return paths


def import_label(scene: Path | str, corrected: Path | str, out: Path | str, *, overwrite: bool = False) -> pd.Series:
    """Store a corrected raster, or polygons of fire, as `out`/<scene>_label.tif. Gives what was corrected."""
    with open_scene(scene) as opened:
        path = Path(out) / f"{opened.name}_label.tif"
        with claimed([path], overwrite) as write:
            label = read_label(Path(corrected), opened.frame)
            draft = rule_mask(opened, "schroeder")
            label[draft == NO_DATA] = NO_DATA
            write(mask_geotiff(label, opened, "label"))
    changes = {
        "fire_pixels": label == FIRE,
        "added": (label == FIRE) & (draft == 0),
        "removed": (label == 0) & (draft == FIRE),
    }
    return pd.Series({name: np.count_nonzero(pixels) for name, pixels in changes.items()}, name=str(path))


def find_label(folder: Path, scene: LandsatScene) -> Path:
    """A draft that nobody corrected is never taken for a label, since its name ends in _schroeder."""
    if not folder.is_dir():
        raise FotiaError(f"The labels, {folder}, are neither a threshold rule nor a folder.")
    files = {path.name.lower(): path for path in folder.iterdir()}
    for ending in (kind + suffix for kind in ("_label", "_mask", "") for suffix in RASTER_ENDINGS):
        if path := files.get(scene.name.lower() + ending):
            return path
    raise FotiaError(f"{folder} holds no {scene.name}_label.tif. Make it with `fotia detection label`.")


def read_label(path: Path, frame: Frame) -> np.ndarray:
    """A label on the grid of `frame`. What a raster does not cover is NO_DATA."""
    if not path.is_file():
        raise FotiaError(f"The label {path} does not exist.")
    if path.suffix.lower() in (".geojson", *_SIGNATURES):
        return _rasterised(path, frame)
    with open_raster(str(path.absolute())) as raster:
        label = label_values(raster)
        own = Frame.of(raster)
    if own.crs and frame.crs and own != frame:
        return _regridded(label, own, frame, path)
    if own.shape != frame.shape:
        raise FotiaError(f"The label {path} has the shape {own.shape}, and its scene {frame.shape}.")
    return label


def label_values(raster: DatasetReader) -> np.ndarray:
    """FIRE, 0 and NO_DATA from a mask that marks fire with 1, with 255 or with one colour."""
    indexes = [index for index, kind in enumerate(raster.colorinterp, 1) if kind != ColorInterp.alpha]
    if len(indexes) not in (1, 3):
        raise FotiaError(f"The label {raster.name} has {len(indexes)} bands, so it is not a mask.")
    values = read(raster, indexes).max(axis=0)
    # A GIS that burns polygons into a raster often declares the background, 0, to be no data.
    unknown = np.isnan(values) | (values == (raster.nodata or np.nan))
    marks = np.unique(values[(values != 0) & ~unknown]).tolist()
    if marks == [FIRE, NO_DATA]:
        unknown |= values == NO_DATA
    elif len(marks) > 1 or (marks and marks[0] < 0):
        raise FotiaError(f"The label {raster.name} must hold 0 and one value for fire, but holds {listed(marks)}.")
    label = (values != 0).astype(np.uint8)
    label[unknown] = NO_DATA
    return label


def _regridded(label: np.ndarray, own: Frame, frame: Frame, path: Path) -> np.ndarray:
    moved = np.full(frame.shape, NO_DATA, np.uint8)
    grids = {"src_transform": own.transform, "src_crs": own.crs, "dst_transform": frame.transform, "dst_crs": frame.crs}
    reproject(label, moved, src_nodata=NO_DATA, dst_nodata=NO_DATA, **grids)
    if (moved == NO_DATA).all():
        raise FotiaError(f"The label {path} lies outside its scene.")
    return moved


def _rasterised(path: Path, frame: Frame) -> np.ndarray:
    with explaining(
        f"Cannot read {path}", RuntimeError, ValueError, LookupError, TypeError, AttributeError, ShapelyError
    ):
        shapes = _polygons(path)
    if not (frame.crs and shapes.crs):
        raise FotiaError(f"Polygons need a coordinate system, and {path} or its scene has none.")
    shapes = shapes[~(shapes.isna() | shapes.is_empty)].to_crs(frame.crs.to_wkt())
    if shapes.empty:
        return np.zeros(frame.shape, np.uint8)
    label = rasterize(shapes, frame.shape, transform=frame.transform, dtype="uint8")
    if not label.any():
        raise FotiaError(f"No polygon of {path} covers the centre of a pixel of its scene.")
    return label


def _polygons(path: Path) -> gpd.GeoSeries:
    """Each format is read as what its ending says. Left to itself, GDAL follows links in a file to other servers."""
    if path.suffix.lower() == ".geojson":
        content = json.loads(path.read_bytes())
        crs = content["crs"]["properties"]["name"] if content.get("crs") else "EPSG:4326"
        return gpd.GeoSeries(
            [shape(feature["geometry"]) for feature in content["features"] if feature["geometry"]], crs=crs
        )
    with path.open("rb") as file:
        if not file.read(16).startswith(_SIGNATURES[path.suffix.lower()]):
            raise ValueError(f"it is not a {path.suffix} file")
    if len(layers := gpd.list_layers(path.absolute()).dropna()["name"]) != 1:
        raise ValueError(f"it must have one layer of shapes, and has {listed(layers) or 'none'}")
    return gpd.read_file(path.absolute(), layer=layers.iloc[0]).geometry
