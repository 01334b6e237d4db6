from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fotia.cli.options import Device

ScenePath = Annotated[
    Path, Argument(help="A Landsat 8 or 9 Level-1 product (folder, tar, tar.gz or MTL), or a ten-band GeoTIFF.")
]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace the files of an earlier run.")]


def detect(
    scene: ScenePath,
    out: Annotated[Path, Option(help="The mask, a .tif. A .geojson of fire clusters and a .png go beside it.")],
    method: Annotated[
        str, Option(help="schroeder, murphy, kumar-roy, vote, intersection, or the folder of a model.")
    ] = "schroeder",
    sun_elevation: Annotated[float | None, Option(help="In degrees, for a patch that does not state it.")] = None,
    window: Annotated[int, Option(help="Rows that the rules read at a time. The mask is the same for any.")] = 256,
    device: Device = None,
    overwrite: Overwrite = False,
) -> None:
    """Find active fires in a Landsat scene."""
    from fotia.detection.detector import write_detection

    clusters = write_detection(
        scene, out, method, sun_elevation=sun_elevation, window=window, device=device or "auto", overwrite=overwrite
    )
    pixels, area = clusters["pixels"].sum(), clusters["area_ha"].sum()
    print(f"{pixels} fire pixels in {len(clusters)} clusters, {area:.2f} ha: {out}")
