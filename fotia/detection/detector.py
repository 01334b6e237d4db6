"""Fires in one scene, by a threshold rule or a trained network."""

from pathlib import Path
from typing import TYPE_CHECKING, Unpack

import numpy as np

from fotia.base.errors import FotiaError, listed
from fotia.base.options import lists_options, with_options
from fotia.detection.landsat.scene import LandsatScene, open_scene
from fotia.detection.masks.composites import overview_png
from fotia.detection.masks.mask import labelled_mask, mask_geotiff, observed_pixels
from fotia.detection.masks.outputs import claimed
from fotia.detection.settings import RULES, DetectSettings, MethodOptions

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr


@lists_options(DetectSettings)
def detect(
    scene: Path | str,
    method: Path | str | None = None,
    settings: DetectSettings | None = None,
    **options: Unpack[MethodOptions],
) -> "xr.DataArray":
    """The fire mask of a Level-1 product or a ten-band patch: 1 fire, 0 none, 255 no data.

    `method` is schroeder (the default), murphy, kumar-roy, vote, intersection, or the folder of a trained model.

    Example:
        mask = fotia.detect("scene.tar", "vote")
    """
    (settings,) = with_options({"method": method, **options}, settings or DetectSettings())
    with open_scene(scene, settings.sun_elevation) as opened:
        mask, name = _scene_mask(opened, settings)
        return labelled_mask(mask, opened, name)


@lists_options(DetectSettings)
def write_detection(
    scene: Path | str,
    out: Path | str,
    method: Path | str | None = None,
    settings: DetectSettings | None = None,
    *,
    overwrite: bool = False,
    **options: Unpack[MethodOptions],
) -> "pd.DataFrame":
    """Write the mask to `out`, with a .geojson of fire clusters and a .png beside it. Gives their table.

    Example:
        clusters = fotia.write_detection("scene.tar", "fires.tif", "vote")
    """
    (settings,) = with_options({"method": method, **options}, settings or DetectSettings())
    out = Path(out)
    if out.suffix.lower() not in (".tif", ".tiff"):
        raise FotiaError(f"The mask is a GeoTIFF, so its name must end in .tif, and {out} does not.")
    with open_scene(scene, settings.sun_elevation) as opened:
        if out.resolve() in {Path(raster.name).resolve() for raster in opened.rasters}:
            raise FotiaError(f"{out} is the scene itself. Choose another name for the mask.")
        with claimed([out, out.with_suffix(".geojson"), out.with_suffix(".png")], overwrite) as write:
            mask, name = _scene_mask(opened, settings)
            # Imported only now, so that its libraries and a network are not in memory together.
            from fotia.detection.masks.clusters import find_clusters

            tiff = mask_geotiff(mask, opened, name, observed_pixels(mask, opened))
            picture = overview_png(opened, mask)
            clusters = find_clusters(mask, opened.frame, opened.day)
            write(tiff, clusters.geojson(), picture)
    return clusters.table


def _scene_mask(scene: LandsatScene, settings: DetectSettings) -> tuple[np.ndarray, str]:
    """The mask, and the method's name."""
    # Numba and torch are each slow and large to import, and no method needs both.
    method = settings.method
    if isinstance(method, str):
        from fotia.detection.scan import rule_mask

        return rule_mask(scene, method, settings.window), method
    if not method.is_dir():
        raise FotiaError(f"{method} is neither a rule ({listed(RULES)}) nor the folder of a model.")
    from fotia.detection.segmentation.model import load_segmenter

    model = load_segmenter(method, settings.device)
    return model.mask(scene), f"{model.design.network} {model.hash[:12]}"
