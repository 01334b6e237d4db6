"""Fires in one scene, by a threshold rule or a trained network."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from fotia.base.errors import FotiaError, listed
from fotia.detection.landsat.scene import WINDOW, Scene, open_scene
from fotia.detection.masks.composites import overview_png
from fotia.detection.masks.mask import labelled_mask, mask_geotiff, observed_pixels
from fotia.detection.masks.outputs import claimed
from fotia.detection.settings import RULES, plain_name

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr


def detect(
    scene: Path | str,
    method: Path | str = "schroeder",
    *,
    sun_elevation: float | None = None,
    window: int = WINDOW,
    device: str = "auto",
) -> "xr.DataArray":
    """The fire mask of a Level-1 product or a ten-band patch: 1 fire, 0 none, 255 no data.

    `method` is schroeder, murphy, kumar-roy, vote, intersection, or the folder of a trained model.
    `window` is how many rows the rules read at a time; it changes memory use, and never the mask.
    """
    with open_scene(scene, sun_elevation) as opened:
        mask, name = _scene_mask(opened, method, window, device)
        return labelled_mask(mask, opened, name)


def write_detection(
    scene: Path | str,
    out: Path | str,
    method: Path | str = "schroeder",
    *,
    sun_elevation: float | None = None,
    window: int = WINDOW,
    device: str = "auto",
    overwrite: bool = False,
) -> "pd.DataFrame":
    """Write the mask to `out`, with a .geojson of fire clusters and a .png beside it. Gives their table."""
    out = Path(out)
    if out.suffix.lower() not in (".tif", ".tiff"):
        raise FotiaError(f"The mask is a GeoTIFF, so its name must end in .tif, and {out} does not.")
    with open_scene(scene, sun_elevation) as opened:
        if out.resolve() in {Path(raster.name).resolve() for raster in opened.rasters}:
            raise FotiaError(f"{out} is the scene itself. Choose another name for the mask.")
        with claimed([out, out.with_suffix(".geojson"), out.with_suffix(".png")], overwrite) as write:
            mask, name = _scene_mask(opened, method, window, device)
            # Imported only now, so that its libraries and a network are not in memory together.
            from fotia.detection.masks.clusters import find_clusters

            tiff, picture = mask_geotiff(mask, opened, name, observed_pixels(mask, opened)), overview_png(opened, mask)
            clusters = find_clusters(mask, opened.frame, opened.day)
            write(tiff, clusters.geojson(), picture)
    return clusters.table


def _scene_mask(scene: Scene, method: Path | str, window: int, device: str) -> tuple[np.ndarray, str]:
    """The mask, and the method's name."""
    # Numba and torch are each slow and large to import, and no method needs both.
    if (rule := plain_name(method)) in RULES:
        from fotia.detection.scan import rule_mask

        return rule_mask(scene, rule, window), rule
    if not Path(method).is_dir():
        raise FotiaError(f"{method} is neither a rule ({listed(RULES)}) nor the folder of a model.")
    from fotia.detection.segmentation.model import load_segmenter

    model = load_segmenter(Path(method), device)
    return model.mask(scene), f"{model.design.network} {model.hash[:12]}"
