"""However the same facts are split into files, ordered, repeated or appended, the cube is the same."""

from contextlib import closing

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

from fotia.datacube.build.cubes import append_cube, build_cube
from fotia.datacube.stack import Stack

DAYS = pd.date_range("2024-07-01", periods=6).strftime("%Y-%m-%d").to_numpy()
PERIOD = f"{DAYS[0]}..{DAYS[-1]}"


def scattered(table, random):
    """Four overlapping pieces in any order, one of them twice. Fires that nothing tells apart share a piece."""
    facts = [name for name in table if name != "ha"]
    home = random.integers(4, size=len(table))[table.groupby(facts).ngroup()]
    pieces = [table[(home == piece) | (random.random(len(table)) < 0.2)] for piece in range(4)]
    return [pieces[piece].sample(frac=1, random_state=random) for piece in random.permutation([0, 1, 2, 3, 0])]


@pytest.fixture
def cubes(tmp_path, settings_of):
    def layers(path):
        with closing(Stack(path)) as cube:
            return np.array([cube.read("facts", day) for day in cube.days])

    def built_and_appended(pieces, random, section, source):
        """The first has all files at once. The second gets them one by one, and loses or overwrites earlier ones."""
        for folder in "all", "rolling":
            (tmp_path / folder).mkdir()
        for piece in pieces:
            piece.to_csv(tmp_path / "all" / f"{random.integers(10**6)}.csv", index=False)
        build_cube(settings_of(days=PERIOD, **{section: {"facts": source | {"files": "all/*"}}}), tmp_path / "all.nc")
        rolling = settings_of(days=DAYS[0], **{section: {"facts": source | {"files": "rolling/*"}}})
        for number, piece in enumerate(pieces):
            if random.random() < 0.5:
                for old in (tmp_path / "rolling").iterdir():
                    old.unlink()
            piece.to_csv(tmp_path / "rolling" / f"{random.integers(3)}.csv", index=False)
            if number == 0:
                build_cube(rolling.updated(days=PERIOD if section == "classes" else None), tmp_path / "rolling.nc")
            else:
                append_cube(rolling, tmp_path / "rolling.nc", days=f"{DAYS[0]}..{DAYS[number + 1]}")
        return layers(tmp_path / "all.nc"), layers(tmp_path / "rolling.nc")

    return built_and_appended


@pytest.mark.parametrize(("seed", "identity"), list(enumerate(["time", "id", "detection", "place", "id", "place"])))
def test_fires(cubes, identity, seed):
    random = np.random.default_rng(seed)
    count = 60
    day, row, column = random.integers([6, 2, 3], size=(count, 3)).T
    hectares = np.ones(count) if identity == "detection" else random.choice([0.5, 2, 30], count)
    table = pd.DataFrame(
        {"date": DAYS[day], "longitude": 22.85 + column / 10, "latitude": 38.3 - row / 10, "ha": hectares}
    )
    clock = pd.date_range("2024-01-01", periods=count, freq="17min").strftime("%H:%M")
    table = table.assign(**{"id": {"id": np.arange(count) + 1}, "place": {}}.get(identity, {"time": clock}))
    source = {"kind": "firms", "date": "date"} if identity == "detection" else {"kind": "incidents", "area": "ha"}
    expected = np.zeros((6, 5, 6))
    np.add.at(expected, (day, row, column), hectares)
    for cube in cubes(scattered(table, random), random, "fires", source | {"covers": PERIOD}):
        np.testing.assert_array_equal(cube, expected)


@pytest.mark.parametrize("seed", range(2))
def test_classes(cubes, tmp_path, seed):
    random = np.random.default_rng(seed)
    strips = [shapely.box(22.8 + column / 10, 37, 22.9 + column / 10, 39) for column in range(6)]
    gpd.GeoDataFrame({"name": list("abcdef")}, geometry=strips, crs=4326).to_file(tmp_path / "districts.geojson")
    classes = random.integers(1, 6, (6, 6))
    table = pd.DataFrame({"date": DAYS.repeat(6), "district": list("abcdef") * 6, "class": classes.ravel()})
    source = {"districts": {"file": "districts.geojson", "field": "name"}}
    for cube in cubes(scattered(table, random), random, "classes", source):
        np.testing.assert_array_equal(cube, classes[:, None].repeat(5, axis=1))
