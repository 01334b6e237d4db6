"""A ten-day global run in GRIB, read for Greece, against cfgrib with xarray. The run is synthetic, in IFS's layout."""

import resource
import subprocess
import sys
import tempfile
from datetime import datetime
from pathlib import Path

import numpy as np
import xarray as xr

from benchmarks.build import daily_layers
from benchmarks.measure import WORK, Result, best_time
from benchmarks.synthetic_grib import message
from fotia.base.files import atomic_write
from fotia.datacube.build.cubes import build_cube

RUN = datetime(2025, 7, 15)
STEPS = [*range(0, 144, 3), *range(144, 241, 6)]
# West, south, east, north. Both sides stop at the run's own cells, so that only the reading is compared.
GREECE = (18.625, 34.125, 29.125, 42.375)


def run(quick: bool) -> list[Result]:
    steps = STEPS[:9] if quick else STEPS
    folder = WORK / f"ifs-{len(steps)}"
    _write_run(folder, steps)
    seconds, peak, total = _in_own_process("fotia", folder)
    baseline, baseline_peak, expected = _in_own_process("cfgrib", folder)
    assert np.isclose(total, expected, rtol=1e-4), (total, expected)
    note = f"peak memory {peak:.0f} MB and {baseline_peak:.0f} MB"
    return [Result(f"Read a global run of {steps[-1]} hours for Greece", seconds, "cfgrib, xarray", baseline, 2, note)]


def _in_own_process(reader: str, folder: Path) -> list[float]:
    """Seconds, peak memory in MB, and a sum over the results."""
    command = [sys.executable, "-m", "benchmarks.grib", reader, str(folder)]
    return [float(word) for word in subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.split()]


def _with_fotia(folder: Path, out: Path) -> None:
    grid = {"crs": "EPSG:4326", "resolution": 0.25, "bounds": GREECE}
    build_cube({"grid": grid, "weather": {"sources": [{"files": folder / "*.grib2"}]}, "fwi": False}, out)


def _with_cfgrib(folder: Path, out: Path) -> None:
    """The same eleven layers. Each file is indexed once and each field decoded once; nothing is checked."""
    west, south, east, north = GREECE
    steps = []
    for path in sorted(folder.glob("*.grib2")):
        # Without their levels, the fields at 2 m, at 10 m and on the ground open as one dataset.
        levelless = {
            "indexpath": "",
            "encode_cf": ("parameter", "time", "geography"),
            "coords_as_attributes": ["level"],
        }
        with xr.open_dataset(path, engine="cfgrib", decode_timedelta=True, **levelless) as step:
            steps.append(step.sel(latitude=slice(north, south), longitude=slice(west, east)).load().copy(deep=True))
    stepped = xr.concat(steps, "valid_time", coords="minimal", compat="override").drop_vars(["time", "step"])
    hourly = stepped.resample(valid_time="1h").interpolate()
    hourly = hourly.assign(tp=hourly.tp.diff("valid_time", label="lower") / 1000).isel(valid_time=slice(-1))
    daily_layers(hourly.rename(valid_time="time")).to_netcdf(out)


def _write_run(folder: Path, steps: list[int]) -> None:
    """Smooth fields with some noise, which CCSDS packs about as well as it does real ones."""
    lat = np.linspace(90, -90, 721)
    lon = np.arange(-180, 180, 0.25)
    noise = np.random.default_rng(0).normal(0, 0.01, (lat.size, lon.size))
    ranges = {"2t": (295, 15), "2d": (270, 10), "sp": (95_000, 5000), "10u": (0, 12), "10v": (0, 12)}
    for step in steps:
        if (path := folder / f"{step:03}.grib2").exists():
            continue
        waves = np.cos(np.radians(7 * lat))[:, None] * np.sin(np.radians(9 * lon + 15 * step)) + noise
        fields = {(name, step): mean + size * waves for name, (mean, size) in ranges.items()}
        fields["tp", f"0-{step}"] = step * (0.1 + 2 * noise)
        packing = {"packingType": "grid_ccsds", "bitsPerValue": 12}
        messages = [message(name, values, lat, lon, RUN, when, **packing) for (name, when), values in fields.items()]
        with atomic_write(path) as draft:
            draft.write_bytes(b"".join(messages))


if __name__ == "__main__":
    import cfgrib  # noqa: F401  Neither side's time includes its imports.

    read = {"fotia": _with_fotia, "cfgrib": _with_cfgrib}[sys.argv[1]]
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch) / "daily.nc"
        seconds = best_time(lambda: read(Path(sys.argv[2]), out), 1)
        daily = xr.load_dataset(out)
        total = (
            sum(float(daily[name].mean()) for name in ("max_t2m", "noon_t2m", "max_d2m")) + 1e4 * daily.max_tp.mean()
        )
        print(seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000, float(total))
