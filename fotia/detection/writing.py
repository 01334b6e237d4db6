"""What `fotia detect` writes: a scene's files, or a folder of many scenes with one table of all their points."""

from collections import Counter
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from fotia.base import limits
from fotia.base.errors import FotiaError, explaining, listed
from fotia.base.files import exclusive
from fotia.base.options import lists_options
from fotia.base.ownership import require_own
from fotia.base.progress import log
from fotia.detection.detector import Detector, detector_of
from fotia.detection.landsat.names import parse_name
from fotia.detection.landsat.rasters import open_raster
from fotia.detection.landsat.scene import LandsatScene, open_scene
from fotia.detection.landsat.search import Scenes, find_scenes, scene_stem
from fotia.detection.masks.composites import overview_png
from fotia.detection.masks.mask import mask_geotiff, probability_geotiff
from fotia.detection.masks.outputs import claimed
from fotia.detection.settings import DetectOptions, DetectSettings, ManyScenesOptions

if TYPE_CHECKING:
    import pandas as pd

# 4,500 km² in flames. Only a broken model gives more, and their table would take gigabytes.
MOST_FIRE_PIXELS = 5_000_000
SCENES_FOLDER = "scenes"
POINTS_FILE = "points.csv"

_PROBABILITY = "_probability"


@lists_options(DetectSettings)
def write_detection(
    scene: Path | str,
    out: Path | str,
    method: Path | str | None = None,
    settings: DetectSettings | None = None,
    *,
    overwrite: bool = False,
    **options: Unpack[DetectOptions],
) -> "pd.DataFrame":
    """Write the mask to `out`, with clusters, points, a picture and a model's probabilities beside it.

    Gives the table of clusters.

    Example:
        clusters = fotia.write_detection("scene.tar", "fires.tif", "vote")
    """
    out = Path(out)
    if out.suffix.lower() not in (".tif", ".tiff"):
        raise FotiaError(f"The mask is a GeoTIFF, so its name must end in .tif, and {out} does not.")
    detector = detector_of(method, settings, options)
    with open_scene(scene, detector.settings.sun_elevation) as opened:
        return _write_scene(detector, opened, out, overwrite)


def _write_scene(detector: Detector, scene: LandsatScene, out: Path, overwrite: bool) -> "pd.DataFrame":
    if out.resolve() in {Path(raster.name).resolve() for raster in scene.rasters}:
        raise FotiaError(f"{out} is the scene itself. Choose another name for the mask.")
    paths = [out, out.with_suffix(".geojson"), out.with_suffix(".png"), _points_of(out)]
    if isinstance(area := detector.settings.area, Path) and area.resolve() in {path.resolve() for path in paths}:
        raise FotiaError(f"The clusters would replace the area, {area}. Choose another name for the mask.")
    probabilities = out.with_stem(out.stem + _PROBABILITY)
    with claimed([*paths, probabilities] if detector.model else paths, overwrite) as write:
        found = detector.find(scene)
        limits.refuse_above(MOST_FIRE_PIXELS, len(found.confidence), "fire pixels")
        # Imported only now, so that their libraries and a network's work are not in memory together.
        from fotia.base.spreadsheet import write_csv
        from fotia.detection.masks.clusters import find_clusters
        from fotia.detection.masks.points import fire_points

        clusters = find_clusters(found.mask, found.scene.frame, scene.day)
        points = fire_points(found.mask, found.scene, detector.name, found.confidence)
        contents = [
            mask_geotiff(found.mask, found.scene, detector.choices),
            clusters.geojson(),
            overview_png(found.scene, found.mask),
            partial(write_csv, table=points),
        ]
        if found.percent is not None:
            contents.append(probability_geotiff(found.percent, found.scene, detector.name))
        write(*contents)
        if not detector.model and _is_stale_probability(probabilities):
            probabilities.unlink()
    return clusters.table


def _points_of(mask: Path) -> Path:
    """Not plainly fires.csv, which may well be the user's own table of fires."""
    return mask.with_name(f"{mask.stem}_points.csv")


def _is_stale_probability(path: Path) -> bool:
    """That of a model whose mask a rule has replaced."""
    try:
        return "FOTIA_PROBABILITY_FORMAT" in _tags(path)
    except FotiaError:
        return False


def _tags(path: Path) -> dict[str, str]:
    with open_raster(str(path.absolute())) as raster:
        return raster.tags()


@lists_options(DetectSettings)
def detect_scenes(
    scenes: Scenes,
    out: Path | str,
    method: Path | str | None = None,
    settings: DetectSettings | None = None,
    *,
    overwrite: bool = False,
    **options: Unpack[ManyScenesOptions],
) -> "pd.DataFrame":
    """Write each scene's files in `out`/scenes, unless they are there. Gives points.csv, the fires of all in it.

    `scenes` may name folders of scenes. One that fails does not stop the others; the error is raised at the end.

    Example:
        points = fotia.detect_scenes("downloads", "season", "vote", area="evia.geojson")
        fires = points[points["type"] == 0]
    """
    from fotia.detection.landsat.area import OutsideAreaError

    out = Path(out)
    paths = find_scenes(scenes)
    _require_distinct_names(paths)
    detector = detector_of(method, settings, options)
    failures = []
    with exclusive(out):
        require_own(out, _unless_run_folder)
        done = _masks_in(out)
        redone = {scene_stem(path) for path in paths} if overwrite else set()
        kept = [mask for name, mask in done.items() if name not in redone]
        require_own(out, partial(_unless_made_alike, detector, kept))
        for number, path in enumerate(paths, 1):
            try:
                outcome = _add_scene(detector, path, out, overwrite)
            except OutsideAreaError:
                outcome = "outside the area"
            except (FotiaError, OSError) as error:
                outcome = f"failed. {error}"
                failures.append(f"{path}: {error}")
            log.info("Scene %d of %d, %s: %s", number, len(paths), path.name, outcome)
        points = _gather_points(out, detector.settings.persistent_days) if _masks_in(out) else None
    if failures:
        raise FotiaError(f"{len(failures)} of {len(paths)} scenes failed; any others are done. {listed(failures, 3)}")
    if points is None:
        raise FotiaError("The scenes lie outside the area, which is given as west,south,east,north.")
    return points


def _require_distinct_names(paths: list[Path]) -> None:
    """A scene is known by its name. Only a product's identifier says that two files of one name are one scene."""
    names = Counter(scene_stem(path) for path in set(paths) if path.suffix.lower() in (".tif", ".tiff"))
    if shared := [name for name, count in names.items() if count > 1 and not parse_name(name)]:
        raise FotiaError(f"Several scenes are named {listed(shared)}. Give each a name of its own.")


def _masks_in(out: Path) -> dict[str, Path]:
    paths = sorted((out / SCENES_FOLDER).glob("*.tif"))
    return {path.stem: path for path in paths if not path.stem.endswith(_PROBABILITY)}


def _unless_run_folder(out: Path) -> str | None:
    if masks := _masks_in(out).values():
        is_own = all("FOTIA_MASK_FORMAT" in _tags(mask) for mask in masks)
    else:
        # All that a run leaves whose every scene failed.
        is_own = out.is_dir() and {path.name for path in out.iterdir()} == {SCENES_FOLDER}
    return None if is_own else "already exists"


def _unless_made_alike(detector: Detector, masks: list[Path], out: Path) -> str | None:
    for mask in masks:
        tags = _tags(mask)
        keys = ("method", "threshold", "area")
        if changed := [key for key in keys if tags.get(key.upper()) != detector.choices.get(key)]:
            return f"holds masks made with another {' and '.join(changed)}, such as {mask.name}"
    return None


def _add_scene(detector: Detector, path: Path, out: Path, overwrite: bool) -> str:
    """Gives what became of it, in words."""
    folder = out / SCENES_FOLDER
    if not overwrite and (folder / f"{scene_stem(path)}.tif").exists():
        return "done before"
    with open_scene(path) as scene:
        mask = folder / f"{scene.name}.tif"
        if not overwrite and mask.exists():
            return "done before"
        clusters = _write_scene(detector, scene.with_sun_assumed(detector.settings.sun_elevation), mask, overwrite)
    return f"{clusters['pixels'].sum()} fire pixels in {len(clusters)} clusters"


def _gather_points(out: Path, persistent_days: int) -> "pd.DataFrame":
    import pandas as pd

    from fotia.base.spreadsheet import write_csv
    from fotia.detection.masks.points import joined_points

    types: Any = dict.fromkeys(("acq_date", "acq_time", "satellite", "method", "scene"), str) | {"confidence": "Int64"}
    tables = []
    for mask in _masks_in(out).values():
        with explaining(f"Cannot read the points of {mask}; remove it to detect again", OSError, ValueError):
            tables.append(pd.read_csv(_points_of(mask), dtype=types))
    with explaining(f"A table of points in {out / SCENES_FOLDER} is damaged", KeyError, ValueError):
        points = joined_points(tables, persistent_days)
    write_csv(out / POINTS_FILE, points)
    return points
