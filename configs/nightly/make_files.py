"""Write SYNTHETIC files in the providers' layouts, in place of real downloads.

python make_files.py                          the static layers, and the past up to the evening of 2025-07-15
python make_files.py 2025-07-16 2025-07-17    what arrives by the evening of each of these days
"""

import sys
from datetime import date, timedelta
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import rasterio
import shapely
import xarray as xr
from pyproj import Transformer
from rasterio.transform import from_origin

WEST, EAST = 22.8, 23.5
SOUTH, NORTH = 37.8, 38.4
SINUSOIDAL = "+proj=sinu +R=6371007.181"
REANALYSIS_DELAY = 5
FORECAST_DAYS = 3


def height(lon, lat):
    """Metres, and below 0 at sea."""
    return 420 + 330 * np.sin(lon * 17) * np.cos(lat * 21) - 1700 * (lon - 23.1) + 900 * (lat - 38.1)


def heat(day):
    """From -1 to 1, in spells of a few days."""
    return 0.7 * np.sin(day.toordinal() / 2.1) + 0.3 * np.sin(day.toordinal() / 0.9)


def weather(first, hours, step):
    """Hourly fields as the Climate Data Store names them, with the rain of each hour."""
    times = pd.date_range(first, periods=hours, freq="h")
    lat = np.arange(38.5, 37.7, -step)
    lon = np.arange(22.75, 23.6, step)
    ground = height(*np.meshgrid(lon, lat)).clip(0)
    hot = np.array([heat(time) for time in times.date])[:, None, None]
    hour = times.hour.to_numpy()[:, None, None]
    t2m = 300 + 6 * hot + 6 * np.sin((hour - 6) / 24 * 2 * np.pi) - 0.0065 * ground
    fields = {
        "t2m": (t2m, "K"),
        "d2m": (np.minimum(287 - 4 * hot - 0.002 * ground, t2m), "K"),
        "sp": (101300 + 300 * hot - 11 * ground, "Pa"),
        "u10": (1 + np.sin(hour / 4) + ground / 900, "m s**-1"),
        "v10": (-3 - 2 * hot - np.cos(hour / 5) - ground / 700, "m s**-1"),
        "tp": (np.where(hot < -0.6, np.sin((hour - 11) / 2).clip(0), 0) * (4e-4 + 1e-6 * ground), "m"),
    }
    axes = ("valid_time", "latitude", "longitude")
    return xr.Dataset(
        {name: (axes, values.astype("float32"), {"units": unit}) for name, (values, unit) in fields.items()},
        {"valid_time": times, "latitude": lat, "longitude": lon, "number": 0, "expver": (axes[0], ["0001"] * hours)},
        {"title": "SYNTHETIC"},
    )


def write_era5_land(folder, first, days=1):
    """Land only, and rain summed from 00 UTC, so that the step at 00:00 holds the day before's total."""
    hourly = weather(first - timedelta(1), 24 * (days + 1), 0.1)
    summed_on = (hourly.valid_time - np.timedelta64(1, "h")).dt.floor("D").rename("day")
    hourly["tp"].values = np.concatenate([rain.values.cumsum(axis=0) for _, rain in hourly.tp.groupby(summed_on)])
    on_land = hourly.where(height(hourly.longitude, hourly.latitude) > 100)
    on_land.isel(valid_time=slice(24, None)).to_netcdf(_new(folder / "era5-land" / f"era5-land_{first}.nc"))


def write_forecast(folder, day):
    """Coarser than the reanalysis, and warmer the further it looks."""
    hourly = weather(day, 24 * FORECAST_DAYS + 1, 0.25)
    hourly["t2m"].values += np.linspace(0.3, 1.5, hourly.valid_time.size, dtype="float32")[:, None, None]
    hourly.to_netcdf(_new(folder / "forecast" / f"forecast_{day}.nc"))


def write_raster(path, crs, pixel, values_at, dtype, nodata):
    """`values_at(lon, lat)` gives NaN for no data."""
    to_crs = Transformer.from_crs(4326, crs, always_xy=True)
    west, south, east, north = to_crs.transform_bounds(WEST, SOUTH, EAST, NORTH)
    x, y = np.meshgrid(np.arange(west + pixel / 2, east, pixel), np.arange(north - pixel / 2, south, -pixel))
    values = np.nan_to_num(values_at(*to_crs.transform(x, y, direction="INVERSE")), nan=nodata).astype(dtype)
    transform = from_origin(west, north, pixel, pixel)
    with rasterio.open(_new(path), "w", "GTiff", *x.shape[::-1], 1, crs, transform, dtype, nodata) as file:
        file.write(values, 1)
        file.update_tags(TITLE="SYNTHETIC")


def write_surface_temperature(folder, day):
    for name, kelvin in ("Day", 312), ("Night", 294):

        def stored(lon, lat, kelvin=kelvin):
            clear = (height(lon, lat) > 0) & (np.sin(lon * 9 + day.toordinal()) < 0.9)
            return np.where(clear, (kelvin + 5 * heat(day) - 0.007 * height(lon, lat)) / 0.02, np.nan)

        path = folder / "modis" / f"MOD11A1.061_LST_{name}_1km_doy{day:%Y%j}_aid0001.tif"
        write_raster(path, SINUSOIDAL, 926.625, stored, "uint16", 0)


def write_composites(folder, last):
    """Those whose window ends on this day. Both are dated from their first."""
    first = last - timedelta(15)
    if first.timetuple().tm_yday % 16 == 1:

        def stored(lon, lat):
            return np.where(height(lon, lat) > 0, 3500 + 3 * height(lon, lat) - 300 * heat(first), np.nan)

        path = folder / "modis" / f"MOD13A2.061__1_km_16_days_NDVI_doy{first:%Y%j}_aid0001.tif"
        write_raster(path, SINUSOIDAL, 926.625, stored, "int16", -3000)
    if (last + timedelta(1)).day in (1, 11, 21):
        first = last.replace(day=min(last.day - 1, 20) // 10 * 10 + 1)
        lat = np.arange(NORTH, SOUTH, -0.05)
        lon = np.arange(WEST, EAST, 0.05)
        moisture = 0.3 + height(*np.meshgrid(lon, lat)).clip(0)[None] / 4000 - 0.1 * heat(first)
        soil = xr.Dataset(
            {"sminx": (("time", "lat", "lon"), moisture)}, {"time": [pd.Timestamp(first)], "lat": lat, "lon": lon}
        )
        soil.assign_attrs(title="SYNTHETIC").to_netcdf(_new(folder / "soil" / f"sminx_m_euu_{first:%Y%m%d}_t.nc"))


def write_fires(folder, last):
    """The season's table so far. Fires favour hot days and low land."""
    rows = []
    for day in pd.date_range(last.replace(month=6, day=20), last).date:
        random = np.random.default_rng(day.toordinal())
        lon, lat = random.uniform((WEST, SOUTH), (EAST, NORTH), (round(75 * max(heat(day) + 0.1, 0)), 2)).T
        burns = (height(lon, lat) > 20) & (height(lon, lat) < random.exponential(300, lon.size))
        rows += [
            (day, x, y, round(random.lognormal(2), 1), "SYNTHETIC") for x, y in zip(lon[burns], lat[burns], strict=True)
        ]
    table = pd.DataFrame(rows, columns=["date", "lon", "lat", "hectares", "origin"])
    table.round(5).to_csv(_new(folder / "fires" / f"incidents_{last.year}.csv"), index=False)


def write_static(folder):
    static = folder / "static"

    def on_land(values_at):
        return lambda lon, lat: np.where(height(lon, lat) > 0, values_at(lon, lat), np.nan)

    def town(lon, lat):
        return 4000 * np.exp(-((lon - 23.15) ** 2 + (lat - 38.12) ** 2) / 0.0006)

    def cover(lon, lat):
        codes = np.array([44, 12, 17, 28, 24, 32])[np.digitize(height(lon, lat), [0, 150, 300, 550, 1050])]
        return np.where(town(lon, lat) > 2000, 2, codes)

    write_raster(static / "elevation.tif", "EPSG:3035", 250, on_land(height), "float32", -32768)
    write_raster(static / "population_density_2020.tif", "EPSG:4326", 1 / 120, on_land(town), "float32", -99999)
    write_raster(static / "corine_2018.tif", "EPSG:3035", 100, cover, "int8", -128)
    roads = shapely.linestrings([[(22.8, 38), (23.15, 38.12), (23.2, 38.4)], [(22.9, 37.8), (23, 38.4), (23.1, 38.4)]])
    gpd.GeoDataFrame({"fclass": ["primary", "track"]}, geometry=roads, crs=4326).to_file(static / "roads.geojson")
    gpd.GeoSeries([shapely.LineString([(22.85, 38.35), (23.3, 38)])], crs=4326).to_file(static / "rivers.geojson")
    lon, lat = (axis.ravel() for axis in np.meshgrid([22.8, 23.03, 23.26], [38.1, 37.8]))
    names = [f"{row} {column}" for row in ("North", "South") for column in ("Hills", "Plain", "Coast")]
    districts = gpd.GeoDataFrame({"name": names}, geometry=shapely.box(lon, lat, lon + 0.23, lat + 0.3), crs=4326)
    districts.to_file(static / "districts.geojson")


def write_evening(folder, day):
    write_forecast(folder, day)
    write_era5_land(folder, day - timedelta(REANALYSIS_DELAY))
    write_surface_temperature(folder, day)
    write_composites(folder, day - timedelta(1))
    write_fires(folder, day - timedelta(1))


def write_season(folder, first, last, reanalysis_until):
    write_era5_land(folder, first, (reanalysis_until - first).days + 1)
    for day in pd.date_range(first - timedelta(16), last).date:
        write_composites(folder, day)
        if day >= first:
            write_surface_temperature(folder, day)
    write_fires(folder, last)


def write_past(folder):
    write_static(folder)
    for year in 2023, 2024:
        write_season(folder, date(year, 7, 1), date(year, 7, 31), date(year, 7, 31))
    write_season(folder, date(2025, 7, 1), date(2025, 7, 10), date(2025, 7, 5))
    for day in range(11, 16):
        write_evening(folder, date(2025, 7, day))


def _new(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


if __name__ == "__main__":
    downloads = Path(__file__).with_name("downloads")
    for evening in sys.argv[1:]:
        write_evening(downloads, date.fromisoformat(evening))
    if not sys.argv[1:]:
        write_past(downloads)
