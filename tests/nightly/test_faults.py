"""Building, appending and a night in real processes that are killed, run out of disk, or run twice at once."""

import random
import shutil
import time
from datetime import timedelta
from pathlib import Path

import pytest
import xarray as xr
from PIL import Image

from fotia.datacube.build.cubes import build_cube
from fotia.datacube.netcdf import open_store
from fotia.project import load_project
from tests.nightly.nights import EVE
from tests.test_faults import start, status

# Each command line, the cube that it writes, and the largest files that a filling disk takes.
COMMANDS = {
    "build": ("cube build --out new.zarr --days 2025-07-14..2025-07-16", "new.zarr", [5000]),
    "append": ("cube append --cube new.nc", "new.nc", [200_000]),
    "nightly": ("nightly --now 2025-07-16T19:00 --days-ahead 1", "cube.zarr", [5000, 40_000]),
}


def content(path):
    """Without the fires, which a night takes in by a second append."""
    if not path.exists():
        return xr.Dataset()
    with open_store(path) as cube:
        return cube.drop_vars(["burned_ha", "burned_ha_stamp", "burned_ha_rank"], errors="ignore").load()


def products(folder):
    """Each day's latest issue from tonight's forecast. One from last night's is what a failed append leaves."""
    found = {}
    for issue in sorted(folder.glob("products-rehearsal/issues/*/[0-9]*")):
        product = xr.load_dataset(issue / "map.nc")
        assert len(list(issue.iterdir())) == 7 and Image.open(issue / "map.png").load()
        if "old forecast" not in product.notes:
            found[issue.parent.name] = product.fire_probability.values.tobytes()
    return found


@pytest.mark.parametrize("command", COMMANDS)
def test_faults_leave_the_old_state_or_the_new(command, issued, providers, tmp_path):
    words, cube, limits = COMMANDS[command]
    folder = shutil.copytree(issued, tmp_path / "project")
    if command == "append":
        build_cube(load_project(folder / "fotia.yaml").build.updated(days="2025-07-15"), folder / cube)
    providers.write_evening(folder / "downloads", EVE + timedelta(1))
    before, old = shutil.copytree(folder, tmp_path / "before"), content(folder / cube)
    unbroken = start(folder, words)
    began = time.monotonic()
    assert status(unbroken) == 0
    seconds, new, expected = time.monotonic() - began, content(folder / cube), products(folder)
    assert not new.identical(old) and bool(expected) == (command == "nightly")
    # Only the catalogue stays, or a filling disk would stop every run there.
    for made in filter(Path.exists, [folder / cube, folder / "products-rehearsal"]):
        made.rename(tmp_path / made.name)
    if (before / cube).exists():
        (before / cube).rename(folder / cube)

    def assert_whole():
        assert (found := content(folder / cube)).identical(old) or found.identical(new)
        assert all(files == expected[issue] for issue, files in products(folder).items())

    for largest_file in limits:
        assert status(start(folder, words, largest_file)) == 1
        assert_whole()
    draw = random.Random(command)
    for moment in sorted(draw.uniform(0.3, 0.95) for _ in range(2)):
        process = start(folder, words)
        process.join(moment * seconds)
        process.kill()
        process.join()
        assert_whole()
    assert {status(twin) for twin in [start(folder, words) for _ in range(2)]} <= {0, 1}
    assert content(folder / cube).identical(new) and products(folder) == expected
    assert not list(folder.rglob("*.draft/new/*"))
