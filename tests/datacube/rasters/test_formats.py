"""No raster can lead fotia to another file, and a format that it does not read is named."""

import json
from datetime import date

import h5py
import numpy as np
import pytest
import rasterio
import xarray as xr

from fotia import FotiaError
from fotia.datacube.netcdf import open_store
from fotia.datacube.rasters.geotiff import bands_of, open_raster
from fotia.datacube.rasters.names import first_date_in
from fotia.datacube.stack import Stack
from tests.datacube.build.layers.files import write_tif

ONES = np.ones((4, 6), "uint8")
PLAIN = xr.Dataset({"v": (("y", "x"), ONES)}, {"y": -np.arange(4.0), "x": np.arange(6.0)})


def pointer_to(path):
    source = f"<SimpleSource><SourceFilename>{path}</SourceFilename><SourceBand>1</SourceBand></SimpleSource>"
    flags = '<Metadata><MDI key="INTERNAL_MASK_FLAGS_1">2</MDI></Metadata>'
    band = f'<VRTRasterBand dataType="Byte" band="1">{source}</VRTRasterBand>'
    return f'<VRTDataset rasterXSize="6" rasterYSize="4">{flags}{band}</VRTDataset>'


@pytest.mark.parametrize("opener", [open_raster, open_store])
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (pointer_to("other.tif").encode(), "virtual raster"),
        (b'{"version": 1, "refs": {}}', "Zarr references"),
        (b"\x0e\x03\x13\x01....", "HDF4"),
        (b"GRIB....", "GRIB"),
        (b"\n<!DOCTYPE html>", "web page"),
        (b"", "empty"),
        (b"who knows", "truncated"),
    ],
)
def test_other_formats_are_named_whatever_their_suffix(tmp_path, opener, content, cause):
    (tmp_path / "map.tif").write_bytes(content)
    with pytest.raises(FotiaError, match=cause):
        opener(tmp_path / "map.tif")


def test_a_side_car_leads_nowhere(tmp_path):
    path = write_tif(tmp_path / "map.tif", ONES)
    other = write_tif(tmp_path / "other.tif", ONES * 0)
    (tmp_path / "map.tif.MSK").write_text(pointer_to(other))
    with rasterio.open(path) as unguarded:
        assert not unguarded.read_masks(1).any()
    with open_raster(path) as raster:
        assert (bands_of(raster)[0].values() == 1).all()
    (tmp_path / "map.tif.aux.xml").write_text("<PAMDataset/>")
    with pytest.raises(FotiaError, match="map.tif.MSK could lead"):
        open_raster(path)
    (tmp_path / "map.tif.MSK").unlink()
    overviews = f'<Metadata domain="OVERVIEWS"><MDI key="OVERVIEW_FILE">{other}</MDI></Metadata>'
    (tmp_path / "map.tif.aux.xml").write_text(f"<PAMDataset>{overviews}</PAMDataset>")
    with pytest.raises(FotiaError, match="points to another file"):
        open_raster(path)


@pytest.mark.parametrize("kind", ["link", "virtual", "external bytes", "coordinate system"])
def test_a_netcdf_file_leads_nowhere(tmp_path, kind):
    other = tmp_path / "other.nc"
    PLAIN.to_netcdf(other)
    PLAIN.to_netcdf(tmp_path / "map.nc")
    with h5py.File(tmp_path / "map.nc", "a") as file:
        if kind == "link":
            file["w"] = h5py.ExternalLink(other, "v")
        elif kind == "virtual":
            layout = h5py.VirtualLayout(ONES.shape, ONES.dtype)
            layout[:] = h5py.VirtualSource(other, "v", ONES.shape)
            file.create_virtual_dataset("w", layout)
        elif kind == "external bytes":
            file.create_dataset("w", ONES.shape, ONES.dtype, external=[(other, 0, ONES.size)])
        else:
            file.attrs["crs"] = f"+init={other}:1"
    with pytest.raises(FotiaError, match="points to another file"):
        Stack(tmp_path / "map.nc")


def test_a_zarr_store_runs_no_pickle(tmp_path):
    PLAIN.to_zarr(tmp_path / "map.zarr", zarr_format=2, consolidated=False)
    description = tmp_path / "map.zarr" / "x" / ".zarray"
    description.write_text(json.dumps(json.loads(description.read_text()) | {"filters": [{"id": "pickle"}]}))
    with pytest.raises(FotiaError, match="pickled"):
        open_store(tmp_path / "map.zarr")


@pytest.mark.parametrize(
    "name",
    [
        "ndvi_2016-07-11.tif",
        "ndvi_2016_7_11.tif",
        "20160711.tif",
        "MOD13A1_NDVI_2016_193.tif",
        "MOD13A1.A2016193.h18v04.061.2021010120305.tif",
        "MOD13A1.061__500m_16_days_NDVI_doy2016193_aid0001.tif",
        "VJ113A1.002_500_m_16_days_NDVI_doy2016193000000_aid0001.tif",
        "MOD13A1.061__500m_16_days_NDVI_20160711T000000_aid0001.tif",
        "c_gls_NDVI_201607110000_GLOBE_PROBAV_V3.0.1.nc",
        "v2020_100m_20160711_20160726.tif",
    ],
)
def test_dates_in_names(name):
    assert first_date_in(name) == date(2016, 7, 11)
