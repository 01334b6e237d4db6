from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from fotia.base.errors import FotiaError
from fotia.cli.options import Config, options_of
from fotia.detection.settings import DetectSettings
from fotia.project import load_project

ScenePath = Annotated[
    Path, Argument(help="A Landsat 8 or 9 Level-1 product (folder, tar, tar.gz or MTL), or a ten-band GeoTIFF.")
]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace the files of an earlier run.")]


ScenePaths = Annotated[
    list[Path],
    Argument(
        help="Landsat 8 or 9 Level-1 products (folder, tar, tar.gz or MTL), ten-band GeoTIFFs, or folders of them."
    ),
]
_OUT = "For one scene, its mask, a .tif; the other files go beside it. For any number, a folder that later runs add to."


@options_of(DetectSettings)
def detect(
    scenes: ScenePaths,
    out: Annotated[Path, Option(help=_OUT)],
    overwrite: Overwrite = False,
    config: Config = None,
    **options: Any,
) -> None:
    """Find active fires in Landsat scenes."""
    settings = load_project(config).detection.detect.updated(**options)

    from fotia.detection.landsat.search import find_scenes
    from fotia.detection.writing import POINTS_FILE, detect_scenes, write_detection

    if out.is_dir() or out.suffix.lower() not in (".tif", ".tiff", ".png", ".csv", ".geojson"):
        points = detect_scenes(scenes, out, settings=settings, overwrite=overwrite)
        fires = (points["type"] == 0).sum()
        print(f"{fires} fire pixels, and {len(points) - fires} of persistent heat: {out / POINTS_FILE}")
        return
    if len(found := find_scenes(scenes)) > 1:
        raise FotiaError(f"There are {len(found)} scenes, so --out must name a folder, not {out}.")
    clusters = write_detection(found[0], out, settings=settings, overwrite=overwrite)
    pixels = clusters["pixels"].sum()
    print(f"{pixels} fire pixels in {len(clusters)} clusters, {clusters['area_ha'].sum():.2f} ha: {out}")
