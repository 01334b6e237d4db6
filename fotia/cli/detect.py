from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from fotia.cli.options import Config, options_of
from fotia.detection.settings import DetectSettings
from fotia.project import load_project

ScenePath = Annotated[
    Path, Argument(help="A Landsat 8 or 9 Level-1 product (folder, tar, tar.gz or MTL), or a ten-band GeoTIFF.")
]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace the files of an earlier run.")]


@options_of(DetectSettings)
def detect(
    scene: ScenePath,
    out: Annotated[Path, Option(help="The mask, a .tif. A .geojson of fire clusters and a .png go beside it.")],
    overwrite: Overwrite = False,
    config: Config = None,
    **options: Any,
) -> None:
    """Find active fires in a Landsat scene."""
    settings = load_project(config).detection.detect.updated(**options)

    from fotia.detection.detector import write_detection

    clusters = write_detection(scene, out, settings=settings, overwrite=overwrite)
    pixels = clusters["pixels"].sum()
    print(f"{pixels} fire pixels in {len(clusters)} clusters, {clusters['area_ha'].sum():.2f} ha: {out}")
