import netCDF4
import numpy as np
import pytest
import rasterio
import xarray as xr

from fotia.datacube.rasters.geotiff import bands_of, open_raster
from fotia.datacube.rechunk import rechunk_cube
from fotia.datacube.stack import Stack
from tests.datacube.build.layers.files import write_tif

STORED = np.array([[0, 10, 100], [101, -3, 120]], "int16")
AXES = {"y": [38.1, 38.0], "x": [23.0, 23.1, 23.2]}


@pytest.mark.parametrize(
    "attributes",
    [
        {"valid_range": np.int16([0, 100]), "scale_factor": np.float32(0.1), "add_offset": np.float32(5)},
        {"valid_min": np.int16(10), "_FillValue": np.int16(120)},
        {"valid_max": np.int16(100), "missing_value": np.int16(-3), "scale_factor": -0.3},
    ],
)
def test_every_reader_decodes_as_the_netcdf_library_does(tmp_path, attributes):
    xr.Dataset({"v": (("y", "x"), STORED, attributes)}, AXES).to_netcdf(tmp_path / "v.nc")
    with netCDF4.Dataset(tmp_path / "v.nc") as file:
        expected = file["v"][:].astype(float).filled(np.nan)
    assert np.isnan(expected).any()
    stack = Stack(tmp_path / "v.nc")
    tags = {key: ", ".join(map(str, np.ravel(value))) for key, value in attributes.items()}
    with open_raster(write_tif(tmp_path / "v.tif", STORED, **tags)) as raster:
        found = [bands_of(raster)[0].values(), stack.read("v"), stack.to_xarray().v]
    found.append(Stack(rechunk_cube(tmp_path / "v.nc", tmp_path / "copy.nc")).read("v"))
    for values in found:
        np.testing.assert_allclose(values, expected, rtol=1e-6)


@pytest.mark.parametrize(
    ("values", "attributes", "gaps"),
    [
        (STORED, {"flag_values": [101, 120], "units": "K"}, 2),
        (STORED, {"flag_values": [0, 10, 100, 101, -3, 120], "flag_meanings": "a b c d e f"}, 0),
        (STORED / 10, {"valid_range": np.uint16([7500, 65535])}, 0),
        (STORED, {"valid_range": [0.0, 10.0], "scale_factor": 0.1}, 3),
        (STORED, {"flag_values": "cloud, snow"}, 0),
    ],
    ids=["flags of a quantity", "classes", "range of an earlier packing", "unpacked range", "flags in words"],
)
def test_attributes_that_can_mislead(values, attributes, gaps):
    attributes = {key: np.array(value) if isinstance(value, list) else value for key, value in attributes.items()}
    dataset = xr.decode_cf(xr.Dataset({"v": (("y", "x"), values, attributes)}, AXES))
    assert np.isnan(Stack(dataset).read("v")).sum() == gaps


@pytest.mark.parametrize("internal", [True, False])
def test_a_mask_band_and_a_no_data_code_both_count(tmp_path, internal):
    path = write_tif(tmp_path / "v.tif", STORED, nodata=-3)
    with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=internal), rasterio.open(path, "r+") as file:
        file.write_mask(STORED != 10)
    with open_raster(path) as raster:
        np.testing.assert_array_equal(bands_of(raster)[0].values(), [[0, np.nan, 100], [101, np.nan, 120]])


def test_a_side_car_may_hold_the_no_data_code(tmp_path):
    path = write_tif(tmp_path / "v.tif", STORED)
    band = '<PAMRasterBand band="1"><NoDataValue>120</NoDataValue><Scale>2</Scale></PAMRasterBand>'
    (tmp_path / "v.tif.aux.xml").write_text(f"<PAMDataset>{band}</PAMDataset>")
    with open_raster(path) as raster:
        np.testing.assert_array_equal(bands_of(raster)[0].values()[1], [202, -6, np.nan])
