"""Synthetic weather, land and fires for any place, in the formats of the providers."""

import math
from datetime import datetime, timedelta
from functools import cache

import eccodes
import numpy as np
from rasterio.io import MemoryFile
from rasterio.transform import from_origin

PARAMETERS = {"2t": 167, "2d": 168, "10u": 165, "10v": 166, "tp": 228, "sp": 134, "msl": 151}
RAIN_AN_HOUR = 2e-6
FIRMS_HEADER = (
    "latitude,longitude,bright_ti4,scan,track,acq_date,acq_time,satellite,instrument,confidence,version,bright_ti5,"
    "frp,daynight"
)


def temperature(time, latitudes):
    """Warmer by a kelvin each day of a ten-day cycle, and a little toward the equator. It has no daily course."""
    return 295 + time.toordinal() % 10 - np.abs(latitudes) / 10


def _values(name, time, latitudes, hours_of_rain):
    if name == "2t":
        return temperature(time, latitudes)
    steady = {"2d": 280, "10u": 3, "10v": 4, "tp": hours_of_rain * RAIN_AN_HOUR, "sp": 1e5, "msl": 1e5}
    return np.full(latitudes.shape, float(steady[name]))


@cache
def _blank(edition, name, north, west, south, east, spacing):
    message = eccodes.codes_grib_new_from_samples(f"regular_ll_sfc_grib{edition}")
    rows, columns = round((north - south) / spacing) + 1, round((east - west) / spacing) + 1
    keys = {
        "Ni": columns,
        "Nj": rows,
        "latitudeOfFirstGridPointInDegrees": north,
        "longitudeOfFirstGridPointInDegrees": west,
        "latitudeOfLastGridPointInDegrees": south,
        "longitudeOfLastGridPointInDegrees": east,
        "iDirectionIncrementInDegrees": spacing,
        "jDirectionIncrementInDegrees": spacing,
    }
    if name == "tp":
        keys |= {"stepType": "accum"}
    for key, value in (keys | {"paramId": PARAMETERS[name], "bitsPerValue": 16}).items():
        eccodes.codes_set(message, key, value)
    return message, np.repeat(np.linspace(north, south, rows), columns)


def _message(edition, name, start, step, grid, **keys):
    message, latitudes = _blank(edition, name, *grid)
    keys |= {"dataDate": int(f"{start:%Y%m%d}"), "dataTime": 100 * start.hour}
    keys["stepRange"] = f"0-{step}" if name == "tp" and step else str(step)
    for key, value in keys.items():
        eccodes.codes_set(message, key, value)
    eccodes.codes_set_values(message, _values(name, start + timedelta(hours=step), latitudes, step))
    return eccodes.codes_get_message(message)


def era5_land(names, times, area, preliminary):
    """Each hour is a step of the run from the midnight before it, so 00:00 holds the day before's rain."""
    keys = {"marsClass": "l5", "marsType": "fc", "expver": "0005" if preliminary else "0001"}
    starts = [datetime.combine((time - timedelta(hours=1)).date(), datetime.min.time()) for time in times]
    return b"".join(
        _message(1, name, start, time.hour or 24, (*area, 0.1), **keys)
        for time, start in zip(times, starts, strict=True)
        for name in names
    )


def forecast_step(start, step):
    """Global, from the date line, and far coarser than ECMWF's. By parameter, with one that nobody asks for."""
    keys = {"typeOfProcessedData": 1, "typeOfGeneratingProcess": 2}
    return {name: _message(2, name, start, step, (90.0, -180.0, -90.0, 177.0, 3.0), **keys) for name in PARAMETERS}


def geotiff(values, west, north, pixel, nodata=None, driver="COG"):
    layout = {"crs": "EPSG:4326", "transform": from_origin(west, north, pixel, pixel), "nodata": nodata}
    options = {"blocksize": 128, "resampling": "nearest"} if driver == "COG" else {}
    with MemoryFile() as memory:
        with memory.open(driver, *values.shape[::-1], 1, dtype=values.dtype, **layout, **options) as file:
            file.write(values, 1)
        return memory.read()


def height(longitudes):
    return 500 + 400 * np.sin(np.radians(longitudes) * 90)


@cache
def elevation_tile(south, west):
    heights = height(west + (np.arange(240) + 0.5) / 240)
    return geotiff(np.tile(heights, (240, 1)).astype("float32"), west, south + 1, 1 / 240)


@cache
def worldcover_tile(south, west):
    """Stripes of trees, shrubs and crops, a tenth of a degree wide."""
    codes = np.array([10, 20, 40], "uint8")[np.arange(1200) // 40 % 3]
    return geotiff(np.tile(codes, (1200, 1)), west, south + 3, 3 / 1200, nodata=0)


def population(west, south, east, north):
    shape = math.ceil((north - south) * 120), math.ceil((east - west) * 120)
    return geotiff(np.full(shape, 20, "float32"), west, north, 1 / 120, nodata=-99999, driver="GTiff")


def detections(day, west, south, east, north):
    """Rows without the header: none on the three coolest days of the cycle, and then more with the heat."""
    random = np.random.default_rng(day.toordinal())
    for _ in range(3 * max(0, day.toordinal() % 10 - 2)):
        latitude, longitude = random.uniform((south, west), (north, east))
        yield f"{latitude:.5f},{longitude:.5f},340.1,0.4,0.4,{day},1130,N20,VIIRS,n,2.0NRT,295.2,4.5,D"
