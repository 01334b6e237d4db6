"""Fires in one scene, by a threshold rule or a trained network."""

from pathlib import Path

import geopandas as gpd
import xarray as xr

from fotia.base.errors import FotiaError, listed
from fotia.detection.clusters import clusters_geojson, fire_clusters
from fotia.detection.masks import labelled_mask, mask_geotiff
from fotia.detection.outputs import claimed
from fotia.detection.pictures import overview_png
from fotia.detection.scene import WINDOW, Scene, open_scene
from fotia.detection.settings import RULES, plain_name


def detect(
    scene: Path | str,
    method: Path | str = "schroeder",
    *,
    sun_elevation: float | None = None,
    window: int = WINDOW,
    device: str = "auto",
) -> xr.DataArray:
    """The fire mask of a Level-1 product or a ten-band patch: 1 fire, 0 none, 255 no data.

    `method` is schroeder, murphy, kumar-roy, vote, intersection, or the folder of a trained model.
    `window` is how many rows the rules read at a time; it changes memory use, and never the mask.
    """
    with open_scene(scene, sun_elevation) as opened:
        return scene_mask(opened, method, window, device)


def write_detection(
    scene: Path | str,
    out: Path | str,
    method: Path | str = "schroeder",
    *,
    sun_elevation: float | None = None,
    window: int = WINDOW,
    device: str = "auto",
    overwrite: bool = False,
) -> gpd.GeoDataFrame:
    """Write the mask to `out`, with a .geojson of fire clusters and a .png beside it. Gives the clusters."""
    out = Path(out)
    if out.suffix.lower() not in (".tif", ".tiff"):
        raise FotiaError(f"The mask is a GeoTIFF, so its name must end in .tif, and {out} does not.")
    with open_scene(scene, sun_elevation) as opened:
        if out.resolve() in {Path(raster.name).resolve() for raster, _ in opened.bands.values()}:
            raise FotiaError(f"{out} is the scene itself. Choose another name for the mask.")
        with claimed([out, out.with_suffix(".geojson"), out.with_suffix(".png")], overwrite) as write:
            mask = scene_mask(opened, method, window, device)
            clusters = fire_clusters(mask)
            write(mask_geotiff(mask), clusters_geojson(clusters), overview_png(opened, mask.values))
    return clusters


def scene_mask(scene: Scene, method: Path | str, window: int = WINDOW, device: str = "auto") -> xr.DataArray:
    # Numba and torch are each slow and large to import, and no method needs both.
    if (rule := plain_name(method)) in RULES:
        from fotia.detection.scan import rule_mask

        return labelled_mask(rule_mask(scene, rule, window), scene, rule)
    if not Path(method).is_dir():
        raise FotiaError(f"{method} is neither a rule ({listed(RULES)}) nor the folder of a model.")
    from fotia.detection.model import load_segmenter

    model = load_segmenter(Path(method), device)
    return labelled_mask(model.mask(scene), scene, f"{model.design.network} {model.hash[:12]}")
