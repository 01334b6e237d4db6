"""Cutting scenes into overlapping patches around their fires, and dealing the patches into folds."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import product
from pathlib import Path
from typing import Unpack

import numpy as np
import pandas as pd
import shapely
from rasterio.transform import xy
from rasterio.warp import transform as reproject_points

from fotia.base import limits
from fotia.base.digest import digest
from fotia.base.errors import FotiaError
from fotia.base.files import atomic_write, exclusive, write_json
from fotia.base.options import lists_options, with_options
from fotia.base.ownership import require_own
from fotia.base.progress import log, progress
from fotia.base.spreadsheet import write_csv
from fotia.detection.dataset.folds import DESCRIPTION_FILE, FORMAT_VERSION
from fotia.detection.dataset.histogram import draw_fire_pixels
from fotia.detection.dataset.label_files import MaskFolder
from fotia.detection.dataset.label_marks import Marks
from fotia.detection.landsat.rasters import DEGREES, Frame, geotiff, tile_starts
from fotia.detection.landsat.scene import SUN_TAG, LandsatScene, open_scene
from fotia.detection.landsat.search import Scenes, find_scenes
from fotia.detection.masks.clusters import components
from fotia.detection.masks.mask import FIRE, NO_DATA
from fotia.detection.masks.mask import FORMAT_VERSION as MASK_FORMAT
from fotia.detection.scan import rule_bits, rule_mask
from fotia.detection.settings import TEN_BANDS, PatchOptions, PatchSettings

# Four times Land8Fire.
MOST_PATCHES = 100_000

_LABEL_TAGS = {"FOTIA_MASK_FORMAT": str(MASK_FORMAT), "METHOD": "label"}


@lists_options(PatchSettings)
def cut_patches(
    scenes: Scenes,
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
            table = _cut_scenes(find_scenes(scenes), draft, settings)
            table["group"] = _linked_groups(table)
            table["fold"] = _deal(
                table["group"].to_numpy(), table["fire_pixels"].to_numpy(), settings.folds, settings.seed
            )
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


def fire_free_corners(
    label: np.ndarray, suspected: np.ndarray, taken: list[tuple[int, int]], settings: PatchSettings, name: str
) -> list[tuple[int, int]]:
    """Patches without fire: those with most `suspected` pixels, which are false alarms, and then any.

    None touches another or a `taken` one, which would chain separate fires into one group.
    """
    size = settings.size
    candidates = []
    for top, left in product(*(tile_starts(length, size, size // 2) for length in label.shape)):
        box = slice(top, top + size), slice(left, left + size)
        if np.count_nonzero(label[box] == 0) >= size**2 / 2 and not (label[box] == FIRE).any():
            candidates.append((np.count_nonzero(suspected[box]), top, left))
    np.random.default_rng([settings.seed, int(digest(name)[:8], 16)]).shuffle(candidates)
    corners = np.array(taken, int).reshape(-1, 2)
    for _, top, left in sorted(candidates, key=lambda candidate: -candidate[0]):
        if len(corners) == len(taken) + settings.fire_free:
            break
        if (np.abs(corners - (top, left)).max(axis=1) > size).all():
            corners = np.vstack([corners, (top, left)])
    return [(top, left) for top, left in corners[len(taken) :].tolist()]


def _labeller(settings: PatchSettings) -> Callable[[LandsatScene], np.ndarray]:
    if isinstance(settings.labels, str):
        return partial(rule_mask, method=settings.labels)
    if not settings.labels.is_dir():
        raise FotiaError(f"The labels, {settings.labels}, are neither a threshold rule nor a folder.")
    return MaskFolder(settings.labels, "label", Marks(settings.fire)).read


def _suspected(scene: LandsatScene) -> np.ndarray:
    """What any rule takes for fire."""
    if scene.sun_elevation is None:
        return rule_mask(scene, "schroeder") == FIRE
    bits = rule_bits(scene)
    return (bits != 0) & (bits != NO_DATA)


def _cut_scenes(scenes: Sequence[Path], folder: Path, settings: PatchSettings) -> pd.DataFrame:
    records: list[dict[str, object]] = []
    names = set()
    label_of = _labeller(settings)
    for path in scenes:
        with open_scene(path) as opened:
            if opened.name in names:
                raise FotiaError(f"The scene {opened.name} is given twice.")
            names.add(opened.name)
            scene = opened.with_sun_assumed(settings.sun_elevation)
            if scene.sun_elevation != opened.sun_elevation:
                log.info("%s states no sun elevation; taking %.1f°", scene.name, scene.sun_elevation)
            records += _cut_scene(scene, label_of(scene), folder, len(records), settings)
    if not any(record["fire_pixels"] for record in records):
        raise FotiaError("The labels of these scenes mark no fire, so there is no patch to cut.")
    return pd.DataFrame(records)


def _cut_scene(
    scene: LandsatScene, label: np.ndarray, folder: Path, first: int, settings: PatchSettings
) -> list[dict[str, object]]:
    """Write the patches under their numbers, since their folds are known only when all scenes are cut."""
    scene.require(TEN_BANDS)
    size = settings.size
    if min(scene.frame.shape) < size:
        raise FotiaError(f"{scene.name} has the shape {scene.frame.shape}, too small for a patch of {size}.")
    corners = list(patch_corners(label == FIRE, size, settings.shared_pixels))
    if settings.fire_free:
        corners += fire_free_corners(label, _suspected(scene), corners, settings, scene.name)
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
        (folder / f"{number}.masks").write_bytes(geotiff(mask[None], frame, _LABEL_TAGS, NO_DATA))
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
    return shapely.Polygon(np.transpose(reproject_points(frame.crs, DEGREES, *corners)))


def _deal(groups: np.ndarray, fire_pixels: np.ndarray, folds: int, seed: int) -> np.ndarray:
    """Each patch's fold. Groups go, largest first and equals in random order, to the fold with fewest patches.

    Those with fire go first, so that every fold has some.
    """
    sizes = np.bincount(groups)
    is_fire_free = np.bincount(groups, fire_pixels) == 0
    if (burning := np.count_nonzero(~is_fire_free)) < folds:
        raise FotiaError(
            f"The fires form {burning} separate group(s) of patches, too few for {folds} folds. "
            "Give more scenes, or fewer --folds."
        )
    shuffled = np.random.default_rng(seed).permutation(len(sizes))
    filled = np.zeros(folds, int)
    fold_of = np.empty(len(sizes), int)
    for group in shuffled[np.lexsort((-sizes[shuffled], is_fire_free[shuffled]))]:
        fold_of[group] = filled.argmin()
        filled[fold_of[group]] += sizes[group]
    return fold_of[groups] + 1


def _file_by_fold(table: pd.DataFrame, folder: Path) -> None:
    for number, (name, fold) in enumerate(zip(table["name"], table["fold"], strict=True)):
        for kind in ("images", "masks"):
            (folder / f"kfold{fold}" / kind).mkdir(parents=True, exist_ok=True)
            (folder / f"{number}.{kind}").rename(folder / f"kfold{fold}" / kind / f"{name}.tif")
