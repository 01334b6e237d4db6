"""Finding a scene's label among files, and reading it onto the scene's grid."""

import re
from collections import defaultdict
from pathlib import Path
from typing import Literal

import numpy as np
from rasterio.features import rasterize
from rasterio.warp import reproject
from scipy import ndimage

from fotia.base.errors import FotiaError, listed
from fotia.base.progress import log
from fotia.detection.dataset.label_marks import UNDECIDED, Marks, marked_pixels
from fotia.detection.landsat.names import split_kind
from fotia.detection.landsat.polygons import POLYGON_ENDINGS, read_polygons
from fotia.detection.landsat.rasters import Frame, open_raster
from fotia.detection.landsat.scene import LandsatScene
from fotia.detection.masks.mask import FIRE, NO_DATA

RASTER_ENDINGS = (".tif", ".tiff", ".png")

# A correction is on its way to becoming a label; a finding is some method's mask, which nobody painted on.
Role = Literal["correction", "label", "finding"]

_BEST_KINDS = ("label", "mask", "", "v")
# Of a scene's ground. Nobody paints more fire than this.
_MOST_PAINTED = 0.1
_SIDES = (np.s_[0], np.s_[-1], np.s_[:, 0], np.s_[:, -1])


class MaskFolder:
    """Masks that are found by the names of their scenes."""

    def __init__(self, folder: Path, role: Role, marks: Marks) -> None:
        if not folder.is_dir():
            raise FotiaError(f"{folder} is not a folder of masks.")
        self._folder = folder
        self._role = role
        self._marks = marks
        self._files: dict[str, list[Path]] = defaultdict(list)
        for path in sorted(folder.iterdir()):
            if path.suffix.lower() in (*RASTER_ENDINGS, *POLYGON_ENDINGS):
                self._files[split_kind(path.stem)[0]].append(path)

    def read(self, scene: LandsatScene) -> np.ndarray:
        return read_label(self._find(scene), scene, self._marks, self._role)

    def _find(self, scene: LandsatScene) -> Path:
        own = {Path(raster.name).resolve() for raster in scene.rasters}
        files = [path for path in self._files[split_kind(scene.name)[0]] if path.resolve() not in own]
        if self._role != "finding":
            files = [path for path in files if not _is_draft(path, scene)]
        if not files and self._role == "finding":
            raise FotiaError(f"{self._folder} holds no mask named {scene.name}.")
        if not files:
            raise FotiaError(f"{self._folder} holds no {scene.name}_label.tif. Make it with `fotia detection label`.")
        best = min(map(_rank, files))
        if len(equals := [path.name for path in files if _rank(path) == best]) > 1:
            raise FotiaError(f"{self._folder} holds several masks of {scene.name}: {listed(equals)}. Keep one there.")
        return self._folder / equals[0]


def _rank(path: Path) -> tuple[int, int]:
    kind = re.sub(r"^v\d+", "v", split_kind(path.stem)[1])
    ending = (*RASTER_ENDINGS, *POLYGON_ENDINGS).index(path.suffix.lower())
    return _BEST_KINDS.index(kind) if kind in _BEST_KINDS else len(_BEST_KINDS), ending


def _is_draft(path: Path, scene: LandsatScene) -> bool:
    """What `export` wrote is never taken for a label, since nobody may have corrected it."""
    return path.stem == f"{scene.name}_schroeder"


def read_label(path: Path, scene: LandsatScene, marks: Marks | None = None, role: Role = "label") -> np.ndarray:
    """FIRE, 0 and NO_DATA on the scene's grid. What a raster does not cover, or the scene lacks, is NO_DATA."""
    if not path.is_file():
        raise FotiaError(f"The label {path} does not exist.")
    marks = marks or Marks()
    tags = {}
    if path.suffix.lower() in POLYGON_ENDINGS:
        label = _rasterised(path, scene.frame)
    else:
        with open_raster(str(path.absolute())) as raster:
            tags = raster.tags()
            # What is said of a folder's doubtful files is not meant for the labels that fotia stored among them.
            if role != "correction" and tags.get("METHOD") == "label":
                marks = Marks(option=marks.option)
            label = _on_grid(marked_pixels(raster, marks), Frame.of(raster), scene.frame, path)
    for strip in scene.frame.strips():
        label[strip][scene.no_data(strip)] = NO_DATA
    if (label == UNDECIDED).any():
        _settle(label, scene, tags, role, marks, path)
    return label


def _settle(label: np.ndarray, scene: LandsatScene, tags: dict[str, str], role: Role, marks: Marks, path: Path) -> None:
    """Decide, in place, what the 255s are that lie where the scene has data."""
    is_own = "FOTIA_MASK_FORMAT" in tags
    if scene.fill and not is_own:
        # A GIS that saves the draft anew may write the cloud in its mask band as 255.
        cloud = scene.cloudy(scene.frame.everything) & (label != NO_DATA)
        if np.count_nonzero(label[cloud] == UNDECIDED) > np.count_nonzero(cloud) / 2:
            label[cloud & (label == UNDECIDED)] = NO_DATA
    undecided = label == UNDECIDED
    if not (count := np.count_nonzero(undecided)):
        return
    meaning = _meaning_of_255(label, tags, role)
    if meaning is None:
        finding = f"has {count:,} pixels of 255 where its scene has data, which may be fire or unknown"
        raise marks.question(str(path), finding, f"1,255` or `{marks.option} 1")
    log.info("%s: %d pixels of 255 are taken as %s", path.name, count, "fire" if meaning == FIRE else "unknown")
    label[undecided] = meaning


def _meaning_of_255(label: np.ndarray, tags: dict[str, str], role: Role) -> int | None:
    """FIRE or NO_DATA, or None where it may be either."""
    if "FOTIA_MASK_FORMAT" in tags:
        if role == "finding":
            return NO_DATA
        # A label and a cropped mask have no data of their own; a draft has only the scene's.
        if tags.get("METHOD") == "label" or "AREA" in tags:
            return NO_DATA if role == "label" else None
        return FIRE
    has_ones = (label == FIRE).any()
    if role == "finding":
        return NO_DATA if has_ones else None
    # Beside 1s, data sets mostly mean "ignore" by 255. Only `label` shows its user how many pixels were added.
    if role == "label" and has_ones:
        return None
    return FIRE if _looks_painted(label == UNDECIDED, label != NO_DATA) else None


def _looks_painted(undecided: np.ndarray, ground: np.ndarray) -> bool:
    """Fire is rare, and does not fill a side of the ground from end to end, as what was clipped away does."""
    if np.count_nonzero(undecided) > _MOST_PAINTED * np.count_nonzero(ground):
        return False
    return not any(np.array_equal(undecided[side], ground[side]) and ground[side].any() for side in _SIDES)


def _on_grid(label: np.ndarray, own: Frame, frame: Frame, path: Path) -> np.ndarray:
    if not (own.crs and frame.crs) or own == frame:
        if own.shape != frame.shape:
            raise FotiaError(f"The label {path} has the shape {own.shape}, and its scene {frame.shape}.")
        return label
    # Warping or clipping leaves no data along the raster's sides.
    regions = ndimage.label(label == UNDECIDED)[0]
    outer = np.unique(np.concatenate([regions[side] for side in _SIDES]))
    label[np.isin(regions, outer[outer > 0])] = NO_DATA
    moved = np.full(frame.shape, NO_DATA, np.uint8)
    grids = {"src_transform": own.transform, "src_crs": own.crs, "dst_transform": frame.transform, "dst_crs": frame.crs}
    reproject(label, moved, src_nodata=NO_DATA, dst_nodata=NO_DATA, **grids)
    if (moved == NO_DATA).all():
        raise FotiaError(f"The label {path} lies outside its scene.")
    return moved


def _rasterised(path: Path, frame: Frame) -> np.ndarray:
    shapes = read_polygons(path)
    if not frame.crs:
        raise FotiaError(f"Polygons need a coordinate system, and the scene of {path} has none.")
    if shapes.empty:
        return np.zeros(frame.shape, np.uint8)
    label = rasterize(shapes.to_crs(frame.crs.to_wkt()), frame.shape, transform=frame.transform, dtype="uint8")
    if not label.any():
        raise FotiaError(f"No polygon of {path} covers the centre of a pixel of its scene.")
    return label
