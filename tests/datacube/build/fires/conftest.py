from contextlib import closing

import numpy as np
import pytest

from fotia.datacube.build.cubes import append_cube, build_cube
from fotia.datacube.stack import Stack


@pytest.fixture
def update(tmp_path, settings_of):
    """Write or delete files, then build the cube or append to it. Gives the total of each day, None if unknown."""

    def updated(written, cube="cube.nc", days="2024-07-01..2024-07-04", kind="incidents", **more):
        for name, text in written.items():
            if text is None:
                (tmp_path / name).unlink()
            else:
                (tmp_path / name).write_text(text)
        region = {"grid": more.pop("grid")} if "grid" in more else {}
        fires = {"kind": kind, "files": "*.csv"} | ({"area": "ha"} if kind == "incidents" else {}) | more
        settings = settings_of(days=days, fires={"burned": fires}, **region)
        path = tmp_path / cube
        updated.changes = append_cube(settings, path, days=days) if path.exists() else build_cube(settings, path)
        with closing(Stack(path)) as stack:
            layers = [stack.read("burned", day) for day in stack.days]
        return [None if np.isnan(layer).all() else float(layer.sum()) for layer in layers]

    return updated
