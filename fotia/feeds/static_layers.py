"""Land cover, elevation and population. They are fetched once."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import rasterio
import requests
from affine import Affine
from rasterio.enums import Resampling
from rasterio.errors import RasterioError
from rasterio.windows import Window, from_bounds

from fotia.base.errors import FotiaError, explaining
from fotia.base.files import atomic_write, write_text
from fotia.base.progress import log, progress
from fotia.feeds.area import Area
from fotia.feeds.job import Job
from fotia.feeds.settings import Elevation, WorldCover, WorldPop
from fotia.feeds.transfer import BrokenTransfer, is_absent

WORLDCOVER = "worldcover"
ELEVATION = "elevation"
WORLDPOP = "worldpop"

# Enough for a cell's shares of land cover. The files hold coarser copies, so the rest need not be downloaded.
PIXELS_ALONG_A_CELL = 16

_METRES_A_DEGREE = 111_000
# Holds the names that the provider has no file for, as over the open sea.
_ABSENT_FILE = ".absent"
_GDAL_OPTIONS = {
    "GDAL_DISABLE_READDIR_ON_OPEN": "EMPTY_DIR",
    "GDAL_HTTP_CONNECTTIMEOUT": "60",
    "GDAL_HTTP_LOW_SPEED_TIME": "60",
    "GDAL_HTTP_LOW_SPEED_LIMIT": "1",
    # A failure would be remembered through the next try.
    "CPL_VSIL_CURL_NON_CACHED": "/vsicurl/",
}

Download = Callable[[Path], None]


def fetch_worldcover(job: Job, feed: WorldCover) -> str:
    downloads = {}
    for latitude, longitude, side in _tiles(job.area, 3):
        name = f"ESA_WorldCover_10m_2021_v200_{latitude}{longitude}_Map.tif"
        downloads[name] = partial(_fetch_tile, job, f"{feed.url}/v200/2021/map/{name}", side, Resampling.nearest)
    return _fetch_all(job, WORLDCOVER, downloads)


def fetch_elevation(job: Job, feed: Elevation) -> str:
    downloads = {}
    for latitude, longitude, side in _tiles(job.area, 1):
        stem = f"Copernicus_DSM_COG_30_{latitude}_00_{longitude}_00_DEM"
        downloads[f"{stem}.tif"] = partial(_fetch_tile, job, f"{feed.url}/{stem}/{stem}.tif", side, Resampling.average)
    return _fetch_all(job, ELEVATION, downloads)


def fetch_worldpop(job: Job, feed: WorldPop) -> str:
    downloads = {}
    for country in feed.countries:
        name = f"{country.lower()}_ppp_2020_1km_Aggregated_UNadj.tif"
        url = f"{feed.url}/GIS/Population/Global_2000_2020_1km_UNadj/2020/{country}/{name}"
        downloads[name] = partial(_fetch_country, job, url)
    _fetch_all(job, WORLDPOP, downloads)
    lacking = [name[:3].upper() for name in downloads if not (job.folder(WORLDPOP) / name).exists()]
    return f"WorldPop has no file for {', '.join(lacking)}" if lacking else ""


def _fetch_all(job: Job, feed: str, downloads: dict[str, Download] | dict[str, partial[None]]) -> str:
    """The folder appears whole: a cube made from half of the tiles would keep their gaps for good."""
    folder = job.folder(feed)
    draft = folder if folder.exists() else job.partial(feed) / "files"
    record = draft / _ABSENT_FILE
    absent = set(record.read_text().split()) if record.exists() else set()
    lacking = [name for name in downloads if name not in absent and not (draft / name).exists()]
    for name in progress(lacking, feed):
        try:
            downloads[name](draft / name)
        except requests.HTTPError as error:
            if not is_absent(error):
                raise
            absent.add(name)
    if absent >= downloads.keys():
        raise FotiaError("The server has no file for this region. Is it all sea, or has the `url` changed?")
    if lacking:
        write_text(record, "\n".join(sorted(absent)))
        log.info("%s: %d files", feed, len(downloads.keys() - absent))
    if draft != folder:
        draft.rename(folder)
    return ""


def _tiles(area: Area, degrees: int) -> Iterator[tuple[str, str, Area]]:
    """The south-west corners, as in N36 and E021, of the tiles that touch each side of the area."""
    for side in area.sides():
        for south in range(math.floor(side.south / degrees) * degrees, math.ceil(side.north), degrees):
            for west in range(math.floor(side.west / degrees) * degrees, math.ceil(side.east), degrees):
                latitude = f"S{-south:02}" if south < 0 else f"N{south:02}"
                longitude = f"W{-west:03}" if west < 0 else f"E{west:03}"
                yield latitude, longitude, side


def _fetch_tile(job: Job, url: str, area: Area, resampling: Resampling, path: Path) -> None:
    # GDAL does not tell an absent file from a busy server.
    job.session.patiently(lambda: job.session.head(url, allow_redirects=True).raise_for_status())
    job.session.patiently(lambda: _copy_part(url, area, job.cell_metres, resampling, path))


def _copy_part(url: str, area: Area, cell_metres: float, resampling: Resampling, path: Path) -> None:
    try:
        with rasterio.Env(**_GDAL_OPTIONS), rasterio.open(f"/vsicurl/{url}", driver="GTiff") as tile:
            pixel_metres = tile.res[1] * _METRES_A_DEGREE
            factor = 2 ** max(0, math.floor(math.log2(cell_metres / PIXELS_ALONG_A_CELL / pixel_metres)))
            window = _whole_pixels(from_bounds(*area, tile.transform)).intersection(Window(0, 0, *tile.shape[::-1]))
            shape = math.ceil(window.height / factor), math.ceil(window.width / factor)
            values = tile.read(1, window=window, out_shape=shape, resampling=resampling)
            transform = tile.window_transform(window) @ Affine.scale(window.width / shape[1], window.height / shape[0])
            layout = {"crs": tile.crs, "nodata": tile.nodata, "transform": transform, "dtype": values.dtype}
    except RasterioError as error:
        raise BrokenTransfer(f"Cannot read {url}: {error}") from error
    # GDAL may meet a full disk without a word.
    with rasterio.MemoryFile() as memory:
        with memory.open("GTiff", shape[1], shape[0], 1, compress="deflate", tiled=True, **layout) as part:
            part.write(values, 1)
        with atomic_write(path) as draft:
            draft.write_bytes(memory.read())


def _whole_pixels(window: Window) -> Window:
    (top, bottom), (left, right) = window.toranges()
    return Window(
        math.floor(left), math.floor(top), math.ceil(right) - math.floor(left), math.ceil(bottom) - math.floor(top)
    )


def _fetch_country(job: Job, url: str, path: Path) -> None:
    part = job.session.download(url, path, job.partial(WORLDPOP))
    try:
        with explaining(f"{url} is not a whole GeoTIFF", RasterioError), rasterio.open(part, driver="GTiff") as file:
            for _, window in file.block_windows(1):
                file.read(1, window=window)
    except FotiaError:
        part.unlink()
        raise
    part.replace(path)
