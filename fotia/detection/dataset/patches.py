"""Cutting scenes into overlapping patches around their fires, and dealing the patches into folds."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Unpack

import numpy as np
import pandas as pd
import shapely
from rasterio.transform import xy
from rasterio.warp import transform as reproject_points

from fotia.base import limits
from fotia.base.errors import FotiaError
from fotia.base.files import atomic_write, exclusive, write_json
from fotia.base.options import lists_options, with_options
from fotia.base.ownership import require_own
from fotia.base.progress import log, progress
from fotia.base.spreadsheet import write_csv
from fotia.detection.dataset.folds import DESCRIPTION_FILE, FORMAT_VERSION
from fotia.detection.dataset.histogram import draw_fire_pixels
from fotia.detection.dataset.labels import find_label, read_label
from fotia.detection.landsat.rasters import Frame, geotiff, tile_starts
from fotia.detection.landsat.scene import SUN_TAG, LandsatScene, open_scene
from fotia.detection.masks.clusters import components
from fotia.detection.masks.mask import FIRE, NO_DATA
from fotia.detection.scan import rule_mask
from fotia.detection.settings import TEN_BANDS, PatchOptions, PatchSettings

# Four times Land8Fire.
MOST_PATCHES = 100_000


@lists_options(PatchSettings)
def cut_patches(
    scenes: Sequence[Path | str],
    out: Path | str,
    settings: PatchSettings | None = None,
    **options: Unpack[PatchOptions],
) -> pd.DataFrame:
    """Write `out`/kfoldN/{images,masks}, a table of the patches and a plot of their fire pixels. Gives the table.

    Example:
        table = fotia.cut_patches(["first.tar", "second.tar"], "patches", labels="labels", size=128)
    """
    (settings,) = with_options(options, settings or PatchSettings())
    out = Path(out).resolve()
    with exclusive(out):
        require_own(out)
        with atomic_write(out) as draft:
            draft.mkdir()
            table = _cut_scenes(scenes, draft, settings)
            table["group"] = _linked_groups(table)
            table["fold"] = _deal(table["group"].to_numpy(), settings.folds, settings.seed)
            table["name"] = table["scene"] + "_" + table["group"].astype(str) + "_" + table.index.astype(str)
            _file_by_fold(table, draft)
            table = table[["name", "fold", "group", "scene", "row", "column", "fire_pixels"]]
            write_csv(draft / "patches.csv", table)
            draw_fire_pixels(table, draft / "fire-pixels.png")
            source = f"the {settings.labels} rule" if isinstance(settings.labels, str) else "label files"
            write_json(draft / DESCRIPTION_FILE, {"format_version": FORMAT_VERSION, "labels": source})
    return table


def patch_corners(fire: np.ndarray, size: int, overlap: int) -> Iterator[tuple[int, int]]:
    """The patches, of a lattice over the scene, that have fire in their middle. The middles leave no gaps."""
    inset = min(size // 4, overlap // 2)

    def middles(length: int) -> Iterator[tuple[int, slice]]:
        for start in tile_starts(length, size, size - overlap):
            first = start + inset if start > 0 else 0
            stop = start + size - inset if start + size < length else length
            yield start, slice(first, stop)

    for top, rows in middles(fire.shape[0]):
        burning = fire[rows].max(axis=0)
        yield from ((top, left) for left, columns in middles(fire.shape[1]) if burning[columns].any())


def _cut_scenes(scenes: Sequence[Path | str], folder: Path, settings: PatchSettings) -> pd.DataFrame:
    records: list[dict[str, object]] = []
    names = set()
    for path in scenes:
        with open_scene(path) as opened:
            if opened.name in names:
                raise FotiaError(f"The scene {opened.name} is given twice.")
            names.add(opened.name)
            scene = opened.with_sun_assumed(settings.sun_elevation)
            if scene.sun_elevation != opened.sun_elevation:
                log.info("%s states no sun elevation; taking %.1f°", scene.name, scene.sun_elevation)
            records += _cut_scene(scene, folder, len(records), settings)
    if not records:
        raise FotiaError("The labels of these scenes mark no fire, so there is no patch to cut.")
    return pd.DataFrame(records)


def _cut_scene(scene: LandsatScene, folder: Path, first: int, settings: PatchSettings) -> list[dict[str, object]]:
    """Write the patches under their numbers, since their folds are known only when all scenes are cut."""
    scene.require(TEN_BANDS)
    size = settings.size
    labels = settings.labels
    if min(scene.frame.shape) < size:
        raise FotiaError(f"{scene.name} has the shape {scene.frame.shape}, too small for a patch of {size}.")
    label = rule_mask(scene, labels) if isinstance(labels, str) else read_label(find_label(labels, scene), scene.frame)
    corners = list(patch_corners(label == FIRE, size, settings.overlap))
    limits.refuse_above(MOST_PATCHES, first + len(corners), "patches")
    log.info("%s: %d patches", scene.name, len(corners))
    tags = {} if scene.sun_elevation is None else {SUN_TAG: str(scene.sun_elevation)}
    records: list[dict[str, object]] = []
    for number, (top, left) in enumerate(progress(corners, "Cutting patches"), first):
        box = slice(top, top + size), slice(left, left + size)
        frame = scene.frame.part(box)
        unseen = scene.no_data(box)
        mask = np.where(unseen, NO_DATA, label[box])
        (folder / f"{number}.images").write_bytes(geotiff(scene.read(TEN_BANDS, box) * ~unseen, frame, tags))
        (folder / f"{number}.masks").write_bytes(geotiff(mask[None], frame, {}, NO_DATA))
        place = {"scene": scene.name, "row": top, "column": left, "frame": frame}
        records.append(place | {"fire_pixels": np.count_nonzero(mask == FIRE)})
    return records


def _linked_groups(table: pd.DataFrame) -> np.ndarray:
    """Patches that overlap or touch are one group: in one scene, or on the ground in any two."""
    first = []
    second = []
    for _, patches in table.groupby("scene"):
        size = patches["frame"].iloc[0].shape[0]
        boxes = shapely.box(patches["column"], patches["row"], patches["column"] + size, patches["row"] + size)
        pairs = patches.index.to_numpy()[shapely.STRtree(boxes).query(boxes)]
        first.append(pairs[0])
        second.append(pairs[1])
    ground = np.array([_ground(frame) for frame in table["frame"]])
    pairs = shapely.STRtree(ground).query(ground, "intersects")
    return components(len(table), np.concatenate([*first, pairs[0]]), np.concatenate([*second, pairs[1]]))


def _ground(frame: Frame) -> shapely.Polygon | None:
    if not frame.crs:
        return None
    height, width = frame.shape
    corners = xy(frame.transform, [0, 0, height, height], [0, width, width, 0], offset="ul")
    # A patch across the antimeridian comes out too wide, which can only join more groups.
    return shapely.Polygon(np.transpose(reproject_points(frame.crs, "EPSG:4326", *corners)))


def _deal(groups: np.ndarray, folds: int, seed: int) -> np.ndarray:
    """Each patch's fold. Groups go, largest first and equals in random order, to the fold with fewest patches."""
    sizes = np.bincount(groups)
    if len(sizes) < folds:
        raise FotiaError(
            f"The fires form {len(sizes)} separate group(s) of patches, too few for {folds} folds. "
            "Give more scenes, or fewer --folds."
        )
    shuffled = np.random.default_rng(seed).permutation(len(sizes))
    filled = np.zeros(folds, int)
    fold_of = np.empty(len(sizes), int)
    for group in shuffled[np.argsort(-sizes[shuffled], kind="stable")]:
        fold_of[group] = filled.argmin()
        filled[fold_of[group]] += sizes[group]
    return fold_of[groups] + 1


def _file_by_fold(table: pd.DataFrame, folder: Path) -> None:
    for number, (name, fold) in enumerate(zip(table["name"], table["fold"], strict=True)):
        for kind in ("images", "masks"):
            (folder / f"kfold{fold}" / kind).mkdir(parents=True, exist_ok=True)
            (folder / f"{number}.{kind}").rename(folder / f"kfold{fold}" / kind / f"{name}.tif")
