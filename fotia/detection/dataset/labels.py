"""The labelling loop: out to a GIS with Schroeder's mask as the draft, and back as a label."""

from pathlib import Path
from typing import Unpack

import numpy as np
import pandas as pd

from fotia.base.options import lists_options, with_options
from fotia.detection.dataset.label_files import read_label
from fotia.detection.dataset.label_marks import Marks
from fotia.detection.landsat.rasters import geotiff
from fotia.detection.landsat.scene import open_scene
from fotia.detection.masks.clusters import find_clusters
from fotia.detection.masks.composites import INFRARED, band_reader
from fotia.detection.masks.mask import FIRE, NO_DATA, mask_geotiff
from fotia.detection.masks.outputs import claimed
from fotia.detection.scan import rule_mask
from fotia.detection.settings import LabelOptions, LabelSettings


def export_for_labelling(scene: Path | str, out: Path | str, *, overwrite: bool = False) -> list[Path]:
    """Write a scene's B7/B6/B2 composite, and its Schroeder mask as a raster and as polygons. Gives the paths.

    Example:
        draft, outlines, composite = fotia.export_for_labelling("scene.tar", "labels")
    """
    with open_scene(scene) as opened:
        endings = ("schroeder.tif", "schroeder.geojson", "composite.tif")
        paths = [Path(out) / f"{opened.name}_{ending}" for ending in endings]
        with claimed(paths, overwrite) as write:
            mask = rule_mask(opened, "schroeder")
            composite = INFRARED.channels(band_reader(opened, opened.frame.everything))
            composite *= mask != NO_DATA
            draft = mask_geotiff(mask, opened, {"method": "schroeder"})
            outlines = find_clusters(mask, opened.frame, opened.day).geojson()
            write(draft, outlines, geotiff(composite, opened.frame, {}, 0))
    return paths


@lists_options(LabelSettings)
def import_label(
    scene: Path | str,
    corrected: Path | str,
    out: Path | str,
    *,
    overwrite: bool = False,
    **options: Unpack[LabelOptions],
) -> pd.Series:
    """Store a corrected raster, or polygons of fire, as `out`/<scene>_label.tif. Gives what was corrected.

    Example:
        changes = fotia.import_label("scene.tar", "corrected.png", "labels", fire="red")
    """
    (settings,) = with_options(options, LabelSettings())
    with open_scene(scene) as opened:
        path = Path(out) / f"{opened.name}_label.tif"
        with claimed([path], overwrite) as write:
            label = read_label(Path(corrected), opened, Marks(settings.fire), "correction")
            draft = rule_mask(opened, "schroeder")
            write(mask_geotiff(label, opened, {"method": "label"}))
    changes = {
        "fire_pixels": label == FIRE,
        "added": (label == FIRE) & (draft == 0),
        "removed": (label == 0) & (draft == FIRE),
        "unknown": (label == NO_DATA) & (draft != NO_DATA),
    }
    return pd.Series({name: np.count_nonzero(pixels) for name, pixels in changes.items()}, name=str(path))
