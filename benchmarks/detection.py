"""The threshold rules on full synthetic scenes, beside NumPy and beside just reading; and `fotia detect`'s memory."""

import os
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import rasterio
from scipy.ndimage import binary_dilation, binary_erosion

from benchmarks.measure import WORK, Result, best_time
from benchmarks.processes import run_command
from benchmarks.synthetic_landsat import CRS, PRODUCT, TRANSFORM, ignite, landscape, mtl_text, write_raster
from fotia.base.files import atomic_write
from fotia.detection.landsat.scene import open_scene
from fotia.detection.scan import rule_bits
from fotia.detection.settings import Design

FIRES = {"few": 20, "many": 5000}
LAYERS = [*(f"B{band}" for band in range(1, 8)), "QA_PIXEL", "QA_RADSAT"]
SUN_ELEVATION = 60.0

# As in Collection 2: cloud-optimised GeoTIFFs with tiles of 256 pixels, deflate and overviews.
_USGS = {"driver": "COG", "blocksize": 256, "compress": "deflate", "predictor": "yes", "resampling": "nearest"}


def run(quick: bool) -> list[Result]:
    side = 1024 if quick else 7800
    rules = [result for name in FIRES for result in _compare(_products(side) / name, f"{side} × {side}, {name} fires")]
    return [*rules, *_networks(side, "tiny" if quick else "full")]


def _networks(side: int, size: str) -> list[Result]:
    """For their memory, which needs no trained weights. Only a few tiles have data, or a CPU would take hours."""
    from fotia.detection.segmentation.model import KIND
    from fotia.detection.segmentation.networks import build_network
    from fotia.learning.bundle import weight_files, write_bundle

    results = []
    with TemporaryDirectory() as name:
        folder = Path(name)
        grid = {"height": side, "width": side, "crs": CRS, "transform": TRANSFORM}
        layout = {"tiled": True, "compress": "deflate", "interleave": "band", "sparse_ok": True}
        with rasterio.open(folder / "scene.tif", "w", count=10, dtype="uint16", **grid, **layout) as scene:
            scene.write(np.stack(list(landscape((100, 300)))), window=((side - 200, side - 100), (70, 370)))
        rule = run_command("detect", "scene.tif", "--out", "rule.tif", folder=folder)
        for network in ("unet", "upernet"):
            design = Design.of({"network": network, "size": size})
            weights = weight_files([build_network(design).state_dict()])
            write_bundle(folder / network, KIND, weights, design.model_dump(mode="json", exclude_none=True), {})
            options = "--method", network, "--device", "cpu", "--out", f"{network}.tif"
            command = run_command("detect", "scene.tif", *options, folder=folder)
            job = f"`fotia detect` with a {size} {network}, {side} × {side}, data in a few tiles"
            note = f"synthetic, untrained; peak {command.gigabytes:.2f} GB"
            results.append(Result(job, command.seconds, "with Schroeder's rule", rule.seconds, note=note))
    return results


def _compare(product: Path, scene: str) -> list[Result]:
    found = _all_rules(product)
    seconds = best_time(lambda: _all_rules(product), 2)
    reading = best_time(lambda: _read_layers(product), 2)
    start = time.perf_counter()
    expected = _whole_array_rules(*_read_layers(product))
    numpy_seconds = time.perf_counter() - start
    if not np.array_equal(found, expected):
        raise AssertionError(f"fotia and NumPy differ in {np.count_nonzero(found != expected)} pixels")
    note = f"synthetic; the same {np.count_nonzero((found != 0) & (found != 255)):,} fire pixels"
    with TemporaryDirectory() as folder:
        command = run_command("detect", product, "--method", "vote", "--out", "mask.tif", folder=Path(folder))
    return [
        Result(f"three rules, {scene}", seconds, "whole-array NumPy", numpy_seconds, 5, note),
        Result(f"three rules, {scene}", seconds, "reading the bands", reading, 1 / 1.5, "either target suffices"),
        Result(
            f"`fotia detect --method vote`, {scene}",
            command.seconds,
            "whole-array NumPy",
            numpy_seconds,
            note=f"with start-up and all its files; peak {command.gigabytes:.2f} GB",
        ),
    ]


def _all_rules(product: Path) -> np.ndarray:
    with open_scene(product) as scene:
        return rule_bits(scene)


def _read_layers(product: Path) -> list[np.ndarray]:
    layers = []
    for layer in LAYERS:
        with rasterio.open(product / f"{PRODUCT}_{layer}.TIF", num_threads="ALL_CPUS") as raster:
            layers.append(raster.read(1))
    return layers


def _whole_array_rules(*layers: np.ndarray) -> np.ndarray:
    """A bit for each rule, as fotia gives them: array expressions, then a loop over candidates."""
    *numbers, quality, saturation = layers
    seen = (quality & 1) == 0
    reflectance = [2e-5 * band - 0.1 for band in numbers]
    with np.errstate(divide="ignore", invalid="ignore"):
        bits = _schroeder(seen, *reflectance).astype(np.uint8)
        for band in reflectance[1:]:
            band /= np.sin(np.radians(SUN_ELEVATION))
        bits[_murphy(seen, (saturation & 0b110_0000) != 0, *reflectance[4:])] += 2
        bits[_kumar_roy(seen, *reflectance[1:])] += 4
    bits[~seen] = 255
    return bits


def _schroeder(seen, r1, r2, r3, r4, r5, r6, r7):
    ratio = r7 / r5
    excess = r7 - r5
    sure = ((ratio > 2.5) & (excess > 0.3) & (r7 > 0.5)) | ((r6 > 0.8) & (r1 < 0.2) & ((r5 > 0.4) | (r7 < 0.1)))
    water = (r4 > r5) & (r5 > r6) & (r6 > r7) & (r1 - r7 < 0.2) & ((r3 > r2) | ((r1 > r2) & (r2 > r3) & (r3 > r4)))
    land = seen & ~water
    candidate = land & ~sure & (ratio > 1.8) & (excess > 0.17) & (r7 / r6 > 1.6)
    return (land & sure) | _context(candidate, land & ~sure & (r7 > 0) & (r5 >= 1e-9), ratio, r7, [30], 0)


def _murphy(seen, saturated, p5, p6, p7):
    sure = seen & (p7 / p6 >= 1.4) & (p7 / p5 >= 1.4) & (p7 >= 0.15)
    hot = seen & (saturated | ((p6 / p5 >= 2) & (p6 >= 0.5)))
    return binary_dilation(sure, np.ones((3, 3)), mask=hot)


def _kumar_roy(seen, p2, p3, p4, p5, p6, p7):
    usable = seen & binary_erosion(p7 > 0, np.ones((3, 3)), border_value=1)
    core = usable & (p4 <= 0.53 * p7 - 0.214)
    sure = binary_dilation(core, np.ones((3, 3)), mask=usable & (p4 <= 0.35 * p6 - 0.044))
    candidate = (p4 <= 0.53 * p7 - 0.125) | (p6 <= 1.08 * p7 - 0.048)
    water = (p2 > p3) & (p3 > p4) & (p4 > p5)
    rest = usable & ~sure & ~water
    return (sure & ~water) | _context(
        rest & candidate, rest & ~candidate & (p5 >= 1e-9), p7 / p5, p7, range(2, 31), 0.25
    )


def _context(candidate, background, ratio, swir, reaches, least_share):
    fire = np.zeros_like(candidate)
    for y, x in zip(*np.nonzero(candidate), strict=True):
        for reach in reaches:
            window = np.s_[max(y - reach, 0) : y + reach + 1, max(x - reach, 0) : x + reach + 1]
            counted = background[window]
            if np.count_nonzero(counted) >= max(1, least_share * counted.size):
                fire[y, x] = all(
                    values[y, x] > (around := values[window][counted]).mean() + max(3 * around.std(), least)
                    for values, least in ((ratio, 0.8), (swir, 0.08))
                )
                break
    return fire


def _products(side: int) -> Path:
    """Two products of one landscape, in a tilted swath with fill around it. They share the bands without fire."""
    folder = WORK / f"landsat-{side}"
    if folder.exists():
        return folder
    rows, columns = (axis.astype(np.float32) / side - 0.5 for axis in np.ogrid[:side, :side])
    seen = (np.abs(rows - 0.2 * columns) < 0.41) & (np.abs(columns + 0.2 * rows) < 0.41)
    with atomic_write(folder) as draft:
        few = draft / "few"
        many = draft / "many"
        for product in (few, many):
            product.mkdir(parents=True)
            (product / f"{PRODUCT}_MTL.txt").write_text(mtl_text(sun_elevation=SUN_ELEVATION))
        bands = iter(landscape((side, side), range(1, 8)))
        for layer in (*LAYERS[:5], "QA_PIXEL"):
            values = np.where(seen, np.uint16(21824), np.uint16(1)) if layer == "QA_PIXEL" else next(bands) * seen
            path = write_raster(few / f"{PRODUCT}_{layer}.TIF", values, **_USGS)
            os.link(path, many / path.name)
        unburnt = list(bands)
        for name, count in FIRES.items():
            b6, b7 = (band.copy() for band in unburnt)
            ignite(b6, b7, np.random.default_rng(0).integers(side, size=(max(2, count * side**2 // 7800**2), 2)))
            for layer, values in (
                ("B6", b6),
                ("B7", b7),
                ("QA_RADSAT", np.where(b7 == 65535, np.uint16(64), np.uint16(0))),
            ):
                write_raster(draft / name / f"{PRODUCT}_{layer}.TIF", values * seen, **_USGS)
    return folder
