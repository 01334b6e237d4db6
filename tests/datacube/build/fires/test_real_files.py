import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from fotia.datacube.build.cubes import build_cube
from fotia.datacube.build.fires.ledger import Ledger, date_of
from fotia.datacube.build.fires.settings import BurntAreas, Firms, Incidents
from fotia.datacube.build.fires.source import ListedFires
from fotia.datacube.build.settings import BuildSettings, GridSettings
from fotia.datacube.build.target_grid import target_grid
from fotia.datacube.day_clock import DayClock
from fotia.datacube.stack import Stack
from tests.places import CONFIGS

GREECE = CONFIGS / "greece" / "fotia.yaml"
FIRECUBE = target_grid(GridSettings(like="firecube"))


def test_the_greek_cube_cell_for_cell(shared_data, tmp_path):
    (tmp_path / "data").symlink_to(shared_data / "greece")
    settings = BuildSettings.of(yaml.safe_load(GREECE.read_bytes())["build"], tmp_path / "fotia.yaml")
    days = ["2023-08-18..2023-08-24", "2024-07-31..2024-08-02", "2024-08-11", "2025-08-08..2025-08-13"]
    build_cube(settings.updated(days=days), tmp_path / "cube.zarr")
    ours, theirs = Stack(tmp_path / "cube.zarr"), Stack(shared_data / "greece" / "cube_2023_2025.nc")
    assert ours.grid.matches(theirs.grid) and len(ours.days) == 17
    for name in "burned_ha", "official_class":
        assert all(np.array_equal(ours.read(name, day), theirs.read(name, day), equal_nan=True) for day in ours.days)


def listed_fires(settings):
    return ListedFires("a", settings, FIRECUBE, DayClock(), Ledger(Path("cube.nc"), "a", FIRECUBE, None))


def total(source):
    return sum(amounts.sum() for _, amounts in source._fires.values())


@pytest.mark.parametrize("year", range(2020, 2026))
def test_the_agencys_own_workbooks(shared_data, year):
    """With the settings that the config offers in a comment, against pandas reading by position."""
    commented = re.search(r"    # burned_ha:\n(    #.*\n)+", GREECE.read_text(encoding="utf-8"))[0]
    path = shared_data / "greece" / "raw_samples" / f"Dasikes_Pyrkagies_{year}_sample.xlsx"
    settings = Incidents.of(yaml.safe_load(commented.replace("    # ", ""))["burned_ha"] | {"files": path})
    source = listed_fires(settings)
    table = pd.read_excel(path, header=3 if year == 2025 else 1, engine="openpyxl")
    lon, lat = (pd.to_numeric(table.iloc[:, place], errors="coerce") for place in (2, 3))
    located = lon.between(18.7, 28.9) & lat.between(34.3, 42.3)
    first = 15 if year == 2025 else 14
    assert len(source.unused[0]) == 300 - located.sum() and located.sum() > 200
    assert total(source) == pytest.approx(table[located].iloc[:, first : first + 8].sum().sum() / 10)
    burning = table[located & (table.iloc[:, first : first + 8].sum(axis=1) > 0)]
    assert set(map(date_of, source._fires)) == set(pd.to_datetime(burning.iloc[:, 6], dayfirst=True).dt.date)


def test_firms_keeps_near_real_time_rows_and_drops_static_sources(shared_data):
    path = shared_data / "greece" / "raw_samples" / "fire_archive_M-C61_sample.csv"
    table = pd.read_csv(path).query("longitude < 28.9")
    fires = table[table["type"].isna() | (table["type"] == 0)]
    assert 0 < fires["type"].isna().sum() < len(fires) < len(table)
    assert total(listed_fires(Firms(kind="firms", files=path))) == len(fires)
    sure = listed_fires(Firms(kind="firms", files=path, min_confidence=80))
    assert total(sure) == (fires["confidence"] >= 80).sum()


def test_effis_polygons_keep_their_area(shared_data):
    path = shared_data / "greece" / "effis_burnt_areas_2026.geojson"
    source = listed_fires(BurntAreas(kind="polygons", files=path))
    # A cell is 65 ha at 38°N.
    assert source.unused[0].empty and 65 * total(source) == pytest.approx(31_232, rel=0.1)


@pytest.mark.parametrize("named", [None, ["year", "fire_id"]])
def test_frances_yearly_ids_lose_no_fire(shared_data, named):
    path = shared_data / "france" / "fires_1996_2018.csv.gz"
    grid = target_grid(GridSettings(crs="EPSG:4326", resolution=0.1, bounds=(1.6, 41.3, 9.6, 45.4)))
    settings = Incidents(kind="incidents", files=path, area="area_ha", id=named)
    source = ListedFires("a", settings, grid, DayClock(), Ledger(Path("cube.nc"), "a", grid, None))
    table = pd.read_csv(path, usecols=["date", "lon", "area_ha"], parse_dates=["date"])
    assert total(source) == pytest.approx(table.dropna()["area_ha"].sum(), rel=1e-12)
    assert len(source.offers) == (table["date"].max() - table["date"].min()).days + 1
