"""Synthetic rasters onto a 1 km grid, against rasterio: a daily satellite product, 10 m land cover and counts."""

import shutil
from pathlib import Path

import numpy as np
import rasterio
from affine import Affine
from pyproj import CRS, Transformer
from rasterio.warp import Resampling, reproject

from benchmarks.measure import WORK, Result, best_time
from fotia.datacube.build.layers.land_cover import cover_layers
from fotia.datacube.build.layers.legends import WORLDCOVER
from fotia.datacube.build.layers.rasters import static_layer
from fotia.datacube.build.layers.settings import LandCoverMap, Raster
from fotia.datacube.grid import Grid, cell_km2
from fotia.datacube.profile import Feature

FOLDER = WORK / "rasters"
SINUSOIDAL = "+proj=sinu +R=6371007.181"


def run(quick: bool) -> list[Result]:
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir(parents=True)
    # One of WorldCover's tiles of three degrees, or a ninth of one.
    degrees = 1 if quick else 3
    side = 85 * degrees
    grid = Grid(4_205_500 + 1000.0 * np.arange(side)[::-1], 501_500 + 1000.0 * np.arange(side), CRS(32634))
    return [_satellite(grid if quick else _greece()), _land_cover(grid, degrees), _counts(grid, degrees)]


def _greece() -> Grid:
    return Grid(4_650_500 - 1000.0 * np.arange(800), 100_500 + 1000.0 * np.arange(800), CRS(2100))


def _satellite(grid: Grid) -> Result:
    west, south, east, north = Transformer.from_crs(grid.crs, SINUSOIDAL, always_xy=True).transform_bounds(*grid.bounds)
    pixel = 926.625
    shape = int((north - south) / pixel) + 1, int((east - west) / pixel) + 1
    stored = np.random.default_rng(0).integers(14000, 16000, shape, np.uint16)
    path = _write("lst.tif", stored, SINUSOIDAL, Affine(pixel, 0, west, 0, -pixel, north))
    settings = Raster(files=[path], scale=0.02)

    def ours() -> np.ndarray:
        return static_layer(settings, Feature(), grid)

    def exact() -> np.ndarray:
        with rasterio.open(path) as file:
            kelvin = file.read(1, masked=True).astype(np.float32).filled(np.nan) * np.float32(0.02)
            total, pixels = _warp(np.array([kelvin, kelvin * 0 + 1]), file, grid, Resampling.sum)
        return total / pixels

    def rough() -> np.ndarray:
        with rasterio.open(path) as file:
            kelvin = file.read(1, masked=True).astype(np.float32).filled(np.nan) * np.float32(0.02)
            return _warp(kelvin[None], file, grid, Resampling.average)[0]

    errors = [np.nanmean(np.abs(layer() - exact())) for layer in (ours, rough)]
    note = (
        f"a day after the first; mean difference {errors[0]:.1f} K; "
        f"its `average` takes {best_time(rough):.2g} s, and differs by {errors[1]:.1f} K"
    )
    return Result(_job("a day of MODIS temperature", grid), best_time(ours), "rasterio, sum", best_time(exact), 2, note)


def _land_cover(grid: Grid, degrees: int) -> Result:
    patches = np.random.default_rng(0).choice(np.uint8(WORLDCOVER.codes), (400 * degrees,) * 2)
    codes = patches.repeat(30, axis=0).repeat(30, axis=1)
    path = _write("cover.tif", codes, "EPSG:4326", Affine(1 / 12000, 0, 21, 0, -1 / 12000, 37.9 + degrees))
    del codes
    with rasterio.open(path, "r+") as file:
        file.build_overviews([2, 4, 8], Resampling.nearest)

    def ours() -> np.ndarray:
        return cover_layers(LandCoverMap(files=[path]), grid)[1:]

    def theirs(**level: int) -> np.ndarray:
        with rasterio.open(path, **level) as file:
            codes = file.read(1)
            shares = (_warp(np.uint8(codes == code)[None], file, grid, Resampling.average) for code in WORLDCOVER.codes)
            return np.concatenate(list(shares))

    note = (
        f"both read every pixel, and differ by {np.nanmean(np.abs(ours() - theirs())):.3f} on average; "
        f"from the 40 m overview it takes {best_time(lambda: theirs(overview_level=1)):.2g} s"
    )
    return Result(_job("WorldCover's shares", grid), best_time(ours), "rasterio, average", best_time(theirs), 2, note)


def _counts(grid: Grid, degrees: int) -> Result:
    people = np.random.default_rng(0).gamma(0.3, 3, (1200 * degrees,) * 2).astype(np.float32)
    path = _write("people.tif", people, "EPSG:4326", Affine(1 / 1200, 0, 21, 0, -1 / 1200, 37.9 + degrees))

    def ours() -> np.ndarray:
        return static_layer(Raster(files=[path], counts=True), Feature(unit="1/km2"), grid)

    def theirs() -> np.ndarray:
        with rasterio.open(path) as file:
            return _warp(file.read(), file, grid, Resampling.sum)[0] / cell_km2(grid)

    note = f"totals differ by {abs(np.nansum(ours()) / np.nansum(theirs()) - 1):.1g}"
    return Result(_job("100 m counts", grid), best_time(ours), "rasterio, sum", best_time(theirs), 2, note)


def _job(what: str, grid: Grid) -> str:
    return f"{what} on {grid.shape[0]} x {grid.shape[1]} cells"


def _warp(bands: np.ndarray, file: rasterio.DatasetReader, grid: Grid, resampling: Resampling) -> np.ndarray:
    out = np.full((len(bands), *grid.shape), np.nan, np.float32)
    source = {"src_transform": file.transform, "src_crs": file.crs}
    target = {"dst_transform": grid.transform, "dst_crs": grid.crs, "dst_nodata": np.nan}
    return reproject(bands, out, resampling=resampling, warp_mem_limit=512, **source, **target)[0]


def _write(name: str, values: np.ndarray, crs: str, transform: Affine) -> Path:
    layout = {"tiled": True, "blockxsize": 1024, "blockysize": 1024, "compress": "deflate", "zlevel": 1}
    with rasterio.open(
        FOLDER / name, "w", "GTiff", *values.shape[::-1], 1, crs, transform, values.dtype, 0, **layout
    ) as file:
        file.write(values, 1)
    return FOLDER / name
