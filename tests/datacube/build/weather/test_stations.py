from datetime import date

import numpy as np
import pandas as pd
import pytest
import rasterio
from pyproj import Geod

from fotia.base.errors import FotiaError
from fotia.datacube.build.cubes import append_cube
from fotia.datacube.build.weather.daily.spreading import StationWeights
from fotia.datacube.cube import PROFILE_ATTRIBUTE
from fotia.datacube.fwi import Codes, fwi_step
from fotia.datacube.grid import Grid
from fotia.datacube.profile import Profile
from tests.datacube.build.weather.samples import by_day, save, steps

FIRST = date(2024, 5, 1)
PLACES = pd.DataFrame(
    {"station": ["007", "012", "2A", "far"], "lon": [22.85, 23.3, 23.0, 30], "lat": [38.3, 38.2, 37.7, 38]}
).assign(metres=[0, 400, 1000, 5])
VARIABLES = {
    "max_t2m": {"column": "max_c", "unit": "degC"},
    "noon_t2m": {"column": "noon_c", "unit": "degC"},
    "noon_rh": {"column": "rh", "unit": "%"},
    "noon_wind_speed": {"column": "wind", "unit": "km/h"},
    "noon_tp": {"column": "rain", "unit": "mm"},
}


def reports(days=4, seed=0):
    random = np.random.default_rng(seed)
    table = PLACES.merge(pd.DataFrame({"date": pd.date_range(FIRST, periods=days)}), how="cross")
    ranges = {"max_c": (25, 35), "noon_c": (15, 25), "rh": (20, 70), "wind": (0, 40), "rain": (0, 4)}
    return table.assign(**{name: random.uniform(*span, len(table)).round(1) for name, span in ranges.items()})


@pytest.fixture
def cube_from(build, tmp_path):
    def built(table, others=(), build_keys=None, **keys):
        table.to_csv(tmp_path / "reports.csv", index=False)
        source = {"kind": "stations", "files": "reports*.csv", "variables": VARIABLES} | keys
        return build("cube.nc", weather={"sources": [source, *others]}, **build_keys or {})

    return built


def plain(table, column, day, grid):
    """Tapered inverse squared distance, along the ellipsoid."""
    lon, lat = grid.lonlat(*np.indices(grid.shape))
    total = weights = 0
    for row in table[table.date == pd.Timestamp(day)].dropna(subset=column).itertuples():
        km = Geod(ellps="WGS84").inv(lon, lat, np.full_like(lon, row.lon), np.full_like(lon, row.lat))[2] / 1000
        weight = (np.maximum(250 - km, 0) / np.maximum(km, 0.1)) ** 2
        total += weight * getattr(row, column)
        weights += weight
    return total / weights


def test_each_variable_comes_from_the_stations_that_report_it_and_the_fwi_from_noon(cube_from, tmp_path):
    table = reports().drop(index=[0, 7])
    table.loc[5, "noon_c"] = np.nan
    # A spreadsheet has dropped the zeros.
    PLACES.assign(station=[7, 12, "2a", "far"]).to_csv(tmp_path / "stations.csv", index=False, sep=";")
    cube = cube_from(table.drop(columns=["lon", "lat"]), stations={"file": "stations.csv"})
    codes = Codes()
    for day in cube.days:
        noon = [plain(table, column, day, cube.grid) for column in ("noon_c", "rh", "wind", "rain")]
        np.testing.assert_allclose(cube.read("noon_t2m", day) - 273.15, noon[0], atol=0.03)
        today = fwi_step(*noon, codes, 5)
        codes = today.codes
        np.testing.assert_allclose(cube.read("fwi", day), today.fwi, rtol=0.02, atol=0.05)
    assert len(cube.days) == 4
    assert list(Profile.model_validate_json(cube.attrs[PROFILE_ATTRIBUTE]).daily) == ["max_t2m"]


def test_temperature_follows_the_height_of_each_cell(cube_from, tmp_path):
    heights = np.linspace(0, 2000, 30, dtype=np.float32).reshape(5, 6)
    transform = rasterio.Affine(0.1, 0, 22.8, 0, -0.1, 38.35)
    with rasterio.open(tmp_path / "dem.tif", "w", "GTiff", 6, 5, 1, "EPSG:4326", transform, "float32") as file:
        file.write(heights, 1)
    table = reports(1).assign(max_c=lambda table: 30 - 0.0065 * table.metres)
    with pytest.raises(FotiaError, match="the cube has no DEM"):
        cube_from(table, stations={"height": "metres"})
    cube = cube_from(table, stations={"height": "metres"}, build_keys={"static": {"DEM": {"files": "dem.tif"}}})
    np.testing.assert_allclose(cube.read("max_t2m", FIRST), 303.15 - 0.0065 * heights, atol=1e-3)


def test_a_day_without_reports_takes_the_last_ones_without_their_rain(cube_from, tmp_path, caplog):
    table = reports().query("date.dt.day not in [2, 3]")
    with pytest.raises(FotiaError, match="no station reports max_t2m.* on 2024-05-03.*max_gap"):
        cube_from(table, max_gap=1)
    cube_from(table)
    assert len(set(by_day(tmp_path / "cube.nc", "max_t2m")[:3])) == 1
    assert by_day(tmp_path / "cube.nc", "noon_tp")[1:3].tolist() == [0, 0]
    assert "2024-05-02..2024-05-03" in caplog.text


def test_a_forecast_carries_on_from_the_stations(cube_from, tmp_path):
    save(steps("2024-05-02", 72), tmp_path / "forecast.nc")
    cube = cube_from(reports(2), others=[{"files": "forecast.nc"}])
    assert cube.variable("weather_rank").values.tolist() == [1, 1, 2, 2]
    assert (np.diff(by_day(tmp_path / "cube.nc", "dc")[1:]) > 0).all()


def test_a_forecast_of_a_day_beats_the_reports_of_another(cube_from, settings_of, tmp_path):
    stations = {"kind": "stations", "files": "reports.csv", "variables": VARIABLES}
    settings = settings_of(weather={"sources": [stations, {"files": "forecast*.nc"}]})
    cube_from(reports().query("date.dt.day != 2")).close()
    forecast = tmp_path / "forecast.nc"
    save(steps("2024-05-01", 96), forecast, at="2024-05-01")
    assert append_cube(settings, tmp_path / "cube.nc").replaced["weather"] == [date(2024, 5, 2)]
    forecast.unlink()
    assert not append_cube(settings, tmp_path / "cube.nc").replaced
    reports().to_csv(tmp_path / "reports.csv", index=False)
    assert append_cube(settings, tmp_path / "cube.nc").replaced["weather"] == [date(2024, 5, 2)]


def test_a_late_report_does_not_replace_a_day_whose_other_reports_are_deleted(cube_from, settings_of, tmp_path):
    settings = settings_of(weather={"sources": [{"kind": "stations", "files": "reports.csv", "variables": VARIABLES}]})
    table = reports(3)
    cube_from(table.query("date.dt.day < 3")).close()
    table.query("date.dt.day == 3 or station == '2A'").to_csv(tmp_path / "reports.csv", index=False)
    changes = append_cube(settings, tmp_path / "cube.nc")
    assert (changes.added, changes.replaced) == ([date(2024, 5, 3)], {})
    table.query("station != '2A'").to_csv(tmp_path / "reports.csv", index=False)
    assert len(append_cube(settings, tmp_path / "cube.nc").replaced["weather"]) == 3


def test_a_trace_of_rain_is_none(cube_from):
    assert not cube_from(reports(1).assign(rain=-0.1)).read("noon_tp", FIRST).any()


def test_directions_are_averaged_as_vectors_and_humidity_follows_from_the_dew_point(cube_from, tmp_path):
    table = reports(1).assign(noon_c=20, dew=9.3, angle=[350, 10, 0, 180])
    variables = {name: column for name, column in VARIABLES.items() if name != "noon_rh"}
    variables["noon_d2m"] = {"column": "dew", "unit": "degC"}
    variables["noon_wind_direction"] = {"column": "angle", "unit": "degrees"}
    cube = cube_from(table, variables=variables)
    assert (np.abs(cube.read("noon_wind_direction", FIRST) - 180) > 169.9).all()
    np.testing.assert_allclose(cube.read("noon_rh", FIRST), 0.5, atol=0.005)


def test_a_code_for_no_value_is_a_gap(cube_from):
    table = reports(1)
    cube = cube_from(table.assign(max_c=[-999, 99.9, 30, 30]), missing=-999)
    np.testing.assert_allclose(cube.read("max_t2m", FIRST), 303.15, atol=1e-3)


FAULTS = {
    "Check its `unit`": lambda table: table.assign(max_c=table.max_c + 273),
    "seems to hold fractions": lambda table: table.assign(rh=table.rh / 100),
    "different rows for station 7 on 2024-05-01": lambda table: pd.concat([table, table[:1].assign(rain=9)]),
    "not numbers, as about 5 in row 2": lambda table: table.assign(wind="about 5"),
    "within 250 km": lambda table: table.rename(columns={"lon": "lat", "lat": "lon"}),
    "no place in degrees": lambda table: table.assign(lon=table.lon * 1e4),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_faults_are_named(cube_from, cause):
    with pytest.raises(FotiaError, match=cause):
        cube_from(FAULTS[cause](reports()))


def test_a_large_grid_is_filled_in_from_a_lattice():
    grid = Grid(np.linspace(38.5, 37.5, 200), np.linspace(22.5, 23.5, 220))
    table = reports(1)
    weights = StationWeights(table.lon.to_numpy(), table.lat.to_numpy(), grid, 250)
    spread = weights.among(np.arange(3))(table.max_c.to_numpy()[weights.in_reach])
    np.testing.assert_allclose(spread, plain(table, "max_c", FIRST, grid), atol=0.03)
