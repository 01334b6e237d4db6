"""Telling a file's format by its first bytes, so that one which fotia does not read is named."""

import re
from pathlib import Path

from fotia.base.errors import FotiaError, explaining

GEOTIFF = "GeoTIFF"
CLASSIC_NETCDF = "netCDF-3"
NETCDF = "netCDF-4"
ZIP = "zip"

_READ = {
    rb"II[*+]\x00|MM\x00[*+]": GEOTIFF,
    rb"CDF[\x01\x02\x05]": CLASSIC_NETCDF,
    rb"\x89HDF\r\n": NETCDF,
    rb"PK\x03\x04": ZIP,
}
_CONVERT = "Convert it to GeoTIFF, as with gdal_translate."
_UNPACK = "Unpack it first."
_POINTS_ELSEWHERE = "It only points to other files: name those."
# Each with what it is, and what to do.
_UNREAD = {
    rb"\x0e\x03\x13\x01": ("HDF4", "Order it as netCDF or GeoTIFF from AppEEARS, or convert it with gdal_translate."),
    rb"GRIB": ("GRIB", "Only `build.weather` takes that."),
    rb".*<(VRTDataset|GDAL_WMS|GDALTileIndexDataset|netcdf)": ("a virtual raster (VRT or NcML)", _POINTS_ELSEWHERE),
    rb'\s*\{.*"(refs|\.zgroup)"': ("a file of Zarr references", _POINTS_ELSEWHERE),
    rb"\s*<(?i:!doctype html|html)": ("a web page", "The download may have met a login; fetch it again."),
    rb"\x1f\x8b": ("a gzip archive", _UNPACK),
    rb"BZh": ("a bzip2 archive", _UNPACK),
    rb"7z\xbc\xaf": ("a 7z archive", _UNPACK),
    rb".{257}ustar": ("a tar archive", _UNPACK),
    rb"\x00\x00\x00\x0cjP": ("JPEG 2000", _CONVERT),
    rb"\x89PNG": ("a PNG picture", _CONVERT),
    rb"EHFA_HEADER": ("an ERDAS image", _CONVERT),
    rb"SQLite format": ("a GeoPackage", _CONVERT),
    rb"\s*(?i:ncols)\s": ("an ASCII grid", _CONVERT),
    rb"\Z": ("empty", "Fetch it again."),
}


def format_of(path: Path, label: str | None = None) -> str | None:
    """One of the formats above, or None if it is unknown. One that is known and not read is refused."""
    with explaining(f"Cannot read {label or path}", OSError), path.open("rb") as file:
        start = file.read(512)
    for signature, name in _READ.items():
        if re.match(signature, start):
            return name
    for signature, (name, advice) in _UNREAD.items():
        if re.match(signature, start, re.DOTALL):
            raise FotiaError(f"{label or path} is {name}, which fotia does not read as a raster. {advice}")
    return None


def is_geotiff(path: Path, label: str | None = None) -> bool:
    """By its content; by its name only if that is damaged."""
    if not path.is_file():
        return False
    found = format_of(path, label)
    return found == GEOTIFF if found else path.suffix.lower() in (".tif", ".tiff")


def side_car_names(name: str) -> list[str]:
    """Of the files beside a GeoTIFF that may hold its place, no-data code and mask."""
    stem = Path(name).stem
    return [f"{name}.aux.xml", f"{name}.msk", *(stem + suffix for suffix in (".tfw", ".TFW", ".tifw", ".wld"))]
