import pickle
import shutil
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import rasterio
import rioxarray  # noqa: F401
import xarray as xr

from fotia import FotiaError, Profile, open_cube
from fotia.evaluation.settings import EvaluateSettings
from fotia.evaluation.sources.stored_maps import stored_forecast
from fotia.workflows.evaluate import evaluate
from tests.evaluation.cases import PROFILE, cube_of, daily, dataset_of, season

FIRES, COVER, _SCORES = season(6, (10, 12))
# In 64ths, which percentages and packed integers hold exactly.
CLEAN = daily((_SCORES * 64).round() / 64).rename("p")
CLEAN[:, 0, 5], CLEAN[:, 1, 5], CLEAN[:, 2, 5] = 1, 0.5, np.nan
DAYS = [date(2021, 7, day) for day in range(1, 7)]
ON_MASK = np.isin(COVER, [1, 2])


def days_of(maps, **options):
    return evaluate(cube_of(FIRES, COVER), maps=maps, report=False, **options).days


@pytest.fixture(scope="module")
def clean():
    return days_of({"maps": CLEAN})


def by_day(folder, name, write):
    folder.mkdir()
    for layer in CLEAN:
        write(layer, folder / f"{pd.Timestamp(layer.time.values):{name}}")
    return folder


def tiff(layer, path):
    layer.fillna(-1).rio.write_nodata(-1).rio.write_crs(4326).rio.to_raster(path, driver="GTiff")


def hours(count):
    return CLEAN.assign_coords(time=CLEAN.time + np.timedelta64(count, "h"))


QUIRKS = {
    "south first": CLEAN[:, ::-1],
    "other names and order": CLEAN.rename(y="latitude", x="lon", time="valid_time").transpose("lon", ...),
    "float32 grid": CLEAN.assign_coords(y=CLEAN.y.astype("f4"), x=CLEAN.x.astype("f4")),
    "float64 values": CLEAN.astype(float),
    "stamped 10:00": hours(10),
    "unsorted days": hours(12)[[3, 1, 0, 5, 2, 4]],
    "labelled percent": (CLEAN * 100).assign_attrs(units="%"),
    "percent called a probability": (CLEAN * 100).rename("probability"),
    "-9999": CLEAN.where(COVER > 0).fillna(-9999),
    "percent and 255": (CLEAN * 100).fillna(255).rename("pct"),
    "-1": CLEAN.fillna(-1),
    "netCDF's own fill": CLEAN.fillna(9.96921e36),
    "valid range": CLEAN.fillna(7).assign_attrs(valid_range=np.float32([0, 1])),
    "a variable called a classifier": CLEAN.rename("xgb_classifier"),
    "valid_time beside the time of issue": hours(-24).assign_coords(valid_time=("time", CLEAN.time.values)),
    "a step after the time of issue": hours(-12).assign_coords(step=np.timedelta64(24, "h").astype("m8[ns]")),
    "a step beside the valid time": CLEAN.assign_coords(
        time=CLEAN.time.assign_attrs(standard_name="time"), step=np.timedelta64(24, "h").astype("m8[ns]")
    ),
    "a stray valid_time": CLEAN.assign_coords(valid_time=np.datetime64("2021-01-01", "ns")),
    "several steps": xr.concat([hours(-24) * 0, hours(-24), hours(-24) * 0], "step").assign_coords(
        step=("step", [0, 24, 48], {"units": "hours"})
    ),
    "one run": CLEAN.assign_coords(valid_time=CLEAN.time)
    .rename(time="step")
    .assign_coords(step=np.arange(6), time=np.datetime64("2021-06-30", "ns")),
    "a band axis": CLEAN.expand_dims(band=[1]),
}


@pytest.mark.parametrize("quirk", QUIRKS)
def test_a_quirky_file_scores_as_the_clean_one(tmp_path, clean, quirk):
    QUIRKS[quirk].to_netcdf(tmp_path / "maps.nc")
    pd.testing.assert_frame_equal(days_of(tmp_path / "maps.nc"), clean)


@pytest.mark.parametrize(
    "form", ["zarr", "packed", "tiffs", "compact names", "scalar time", "no time", "named for the day before"]
)
def test_every_store_scores_as_the_clean_one(tmp_path, clean, form):
    path = tmp_path / "maps"
    if form == "zarr":
        CLEAN.to_zarr(path := tmp_path / "maps.zarr", consolidated=False)
    elif form == "packed":
        CLEAN.to_netcdf(path, encoding={"p": {"dtype": "int16", "scale_factor": 1 / 64, "_FillValue": -1}})
    elif form == "scalar time":
        by_day(path, "day%j.nc", xr.DataArray.to_netcdf)
    elif form == "named for the day before":
        by_day(path, "%Y%m%d", lambda layer, file: layer.to_netcdf(file.with_name(f"{int(file.name) - 1}.nc")))
    elif form == "no time":
        by_day(path, "%Y_%m_%d.nc", lambda layer, file: layer.drop_vars("time").to_netcdf(file))
    else:
        by_day(path, "risk_%Y-%m-%d.tif" if form == "tiffs" else "v2_%Y%m%d1200.TIFF", tiff)
    pd.testing.assert_frame_equal(days_of(path), clean)


def test_maps_that_are_open_still_reach_a_clusters_workers(tmp_path):
    result = evaluate(cube_of(FIRES, COVER), maps=by_day(tmp_path / "maps", "%Y-%m-%d.tif", tiff))
    source = pickle.loads(pickle.dumps(result.season.forecasts["maps"].source))
    np.testing.assert_array_equal(source.values(result.season.days[2].day), CLEAN.values[2][np.isin(COVER, [1, 2])])


def test_another_grid_is_refused_unless_regridding_is_asked_for(clean):
    with pytest.raises(FotiaError, match="another grid.*--regrid"):
        days_of(CLEAN.assign_coords(x=CLEAN.x + 0.005))
    shifted = CLEAN.assign_coords(x=CLEAN.x + 0.004)
    pd.testing.assert_frame_equal(days_of({"maps": shifted}, regrid=True), clean)
    assert (days_of(CLEAN[:, :, :8], regrid=True).cells == 4 * 10 - 1).all()
    with pytest.raises(FotiaError, match="does not overlap"):
        days_of(CLEAN.assign_coords(x=CLEAN.x + 9), regrid=True)


def test_maps_that_name_no_projection_are_in_the_cubes(clean):
    axes = {"y": 4.3e6 - 1e3 * np.arange(10), "x": 4e5 + 1e3 * np.arange(12)}
    cube = open_cube(dataset_of(FIRES, COVER).assign_coords(axes), Profile.of(PROFILE | {"crs": "EPSG:2100"}))
    result = evaluate(cube, maps={"maps": CLEAN.assign_coords(axes)})
    pd.testing.assert_frame_equal(result.days, clean)
    assert (result.tables["fires"].area_km2 == result.tables["fires"].pixels).all()


def test_an_index_is_ranked_and_flags_only_with_a_threshold(clean):
    ranked = days_of({"maps": CLEAN * 3}, units={"maps": "index"})
    flagged = days_of({"maps": CLEAN * 70}, thresholds={"maps": 35})
    assert ranked.recall.isna().all() and ranked.recall_top_10.equals(clean.recall_top_10)
    classes = (CLEAN * 4).round() + 1
    pd.testing.assert_frame_equal(days_of({"maps": classes.fillna(255).astype("u1")}), days_of({"maps": classes}))
    assert flagged.recall.equals(clean.recall) and flagged.flagged_share.equals(clean.flagged_share)


def on_day_two(factor):
    return daily(np.array([1, factor, 1, 1, 1, 1])[:, None, None]).values


@pytest.mark.parametrize(
    ("maps", "unit", "meant"),
    [
        (CLEAN * 100, "percent", CLEAN),
        (CLEAN * 6.25, "percent", CLEAN / 16),
        ((CLEAN * 100 / 128).assign_attrs(units="%"), "percent", CLEAN / 128),
        ((CLEAN * 100 / 128).rename("risk_percent"), "percent", CLEAN / 128),
        (CLEAN.assign_attrs(units="%"), "probability", CLEAN),
        (CLEAN.rename("danger"), "probability", CLEAN),
        (CLEAN * 100 / 128 * on_day_two(128), "percent", CLEAN / 128 * on_day_two(128)),
    ],
)
def test_values_that_can_be_read_in_two_ways_need_their_unit(maps, unit, meant):
    with pytest.raises(FotiaError, match=f"--unit maps={unit}"):
        days_of({"maps": maps})
    pd.testing.assert_frame_equal(days_of({"maps": maps}, units={"maps": unit}), days_of({"maps": meant}))


def test_every_day_counts_where_three_settle_nothing():
    quiet = CLEAN / 128 * on_day_two(128)
    pd.testing.assert_frame_equal(days_of({"maps": (quiet * 100).assign_attrs(units="%")}), days_of({"maps": quiet}))
    classes = ((CLEAN * 2).round() + 1) * on_day_two(2)
    table = evaluate(cube_of(FIRES, COVER), maps={"maps": classes}).tables["classes"]
    scored = classes.values[:, np.isin(COVER, [1, 2])]
    assert table.land_share.tolist() == pytest.approx([(scored == c).sum() / (scored > 0).sum() for c in range(1, 7)])


def test_a_reading_that_no_label_backs_is_said():
    def notes(maps):
        return " ".join(evaluate(cube_of(FIRES, COVER), maps={"maps": maps}).summary["notes"])

    assert "maps is read as a probability from 0 to 1." in notes(CLEAN)
    assert "maps is read as an index from 0 to 300" in notes(CLEAN * 300)
    assert "is read as" not in notes(CLEAN.rename("probability"))


@pytest.mark.parametrize(
    ("maps", "cause"),
    [
        (CLEAN[[0, 0, 1]], "repeats 2021-07-01"),
        (hours(24 * 365), "no map for 2021-07-01..2021-09-30. It holds 2022"),
        (xr.Dataset({"p": CLEAN, "q": CLEAN}), "single .* several: p, q"),
        (CLEAN * on_day_two(100), "from 0 to 1, but holds .* on 2021-07-02"),
        (CLEAN.fillna(-9).rename("probability"), "from -9 to 1 and is labelled as probability"),
        ((CLEAN * 100 / on_day_two(100)).rename("probability"), "stays within 1 on 2021-07-02"),
        (CLEAN * np.nan, "has no map .* empty"),
        ("nowhere.nc", "does not exist"),
    ],
)
def test_unusable_maps_name_the_cause(maps, cause):
    with pytest.raises(FotiaError, match=cause):
        days_of(maps)


def test_unusable_folders_name_the_cause(tmp_path):
    with pytest.raises(FotiaError, match="no date such as"):
        days_of(by_day(tmp_path / "day-first", "%d-%m-%Y.tif", tiff))
    folder = by_day(tmp_path / "misnamed", "%Y-%m-%d.nc", lambda layer, file: layer.expand_dims("time").to_netcdf(file))
    CLEAN[2:4].to_netcdf(folder / "2021-07-03.nc")
    with pytest.raises(FotiaError, match="2021-07-03.nc holds 2021-07-03..2021-07-04"):
        days_of(folder)
    folder = by_day(tmp_path / "maps", "%Y-%m-%d.tif", tiff)
    tiff(CLEAN[1], folder / "again_20210701.tif")
    with pytest.raises(FotiaError, match="two maps for 2021-07-01"):
        days_of(folder)
    (folder / "again_20210701.tif").unlink()
    (folder / "2021-07-03.tif").write_bytes((folder / "2021-07-03.tif").read_bytes()[:-200])
    with pytest.raises(FotiaError, match="2021-07-03.tif; it is truncated"):
        days_of(folder)


def read_back(maps, **options):
    """The forecast, and its values on the mask."""
    forecast = stored_forecast("maps", maps, cube_of(FIRES, COVER), DAYS, EvaluateSettings(**options))
    return forecast, np.array([forecast.source.values(day) for day in DAYS])


def test_a_finer_map_is_averaged_without_its_codes():
    fine = np.random.default_rng(0).random((6, 30, 36))
    fine[:, ::4, ::5] = np.nan
    axes = {
        "y": CLEAN.y.values[0] - 0.01 / 3 * np.arange(-1, 29),
        "x": CLEAN.x.values[0] + 0.01 / 3 * np.arange(-1, 35),
    }

    def regridded(values):
        return read_back(xr.Dataset({"p": (CLEAN.dims, values)}, axes | {"time": CLEAN.time}), regrid=True)[1]

    means = np.nanmean(fine.reshape(6, 10, 3, 12, 3), axis=(2, 4))
    np.testing.assert_allclose(regridded(np.nan_to_num(fine, nan=255)), means[:, ON_MASK], rtol=1e-5)
    classes = np.full(fine.shape, 5.0)
    classes[:, 1::3, 1::3] = 1
    assert (regridded(classes) == 5).all()


@pytest.mark.parametrize(
    "form", ["zip", "mixed", "by month", "pattern", "issued and valid", "lead", "tagged", "bands", "overlapping runs"]
)
def test_a_container_gives_all_that_belongs(tmp_path, form):
    path = tmp_path / "maps"
    path.mkdir()
    for day, layer in zip(DAYS, CLEAN, strict=True):
        before = day - pd.Timedelta(days=1)
        names = {
            "by month": f"{day:%Y/%m/%d}/risk.tif",
            "issued and valid": f"run_{before:%Y%m%d}_valid_{day:%Y%m%d}.tif",
            "lead": f"risk_{before:%Y%m%d}12_f018.tif",
            "tagged": f"{before}.tif",
        }
        file = path / names.get(form, f"risk_{day}.tif")
        file.parent.mkdir(parents=True, exist_ok=True)
        if form == "overlapping runs":
            run = xr.concat([layer * 0, layer, layer * 0], "step").drop_vars("time")
            steps = ("step", [0, 1, 2], {"units": "days"})
            run.assign_coords(time=pd.Timestamp(before), step=steps).to_netcdf(path / f"{before}.nc")
        elif form == "mixed" and day.day % 2:
            layer.to_netcdf(file.with_suffix(".nc"))
        else:
            tiff(layer.assign_attrs(valid_time=str(day)) if form == "tagged" else layer, file)
    if form == "zip":
        shutil.copy(path / "risk_2021-07-02.tif", path / "risk_2021-07-02 (1).tif")
        (path / "._risk_2021-07-01.tif").write_text("a resource fork")
        path = Path(shutil.make_archive(path, "zip", tmp_path, "maps"))
    elif form == "mixed":
        tiff(CLEAN[0] * 0, path / "mask.tif")
    elif form == "pattern":
        tiff(CLEAN[0] * 0, path / "spread_2021-07-01.tif")
        path = path / "risk_*"
    elif form == "bands":
        tiff(CLEAN, path := tmp_path / "season.tif")
        with rasterio.open(path, "r+") as file:
            file.descriptions = [f"risk_{day:%Y%m%d}" for day in DAYS]
    forecast, values = read_back(path)
    np.testing.assert_array_equal(values, CLEAN.values[:, ON_MASK])
    assert ("mask.tif" in " ".join(forecast.notes)) == (form == "mixed")


def test_a_mask_beside_the_folder_of_maps_is_not_the_map(tmp_path):
    by_day(tmp_path / "July", "risk_%Y-%m-%d.tif", tiff)
    tiff(CLEAN[0] * 0, tmp_path / "mask.tif")
    np.testing.assert_array_equal(read_back(tmp_path)[1], CLEAN.values[:, ON_MASK])


def test_a_name_tells_the_valid_day_where_the_time_is_that_of_the_run(tmp_path):
    for layer in hours(-24):
        layer.to_netcdf(tmp_path / f"risk_{pd.Timestamp(layer.time.values):%Y%m%d}_f024.nc")
    np.testing.assert_array_equal(read_back(tmp_path)[1], CLEAN.values[:, ON_MASK])


def test_the_time_of_the_run_alone_dates_no_map():
    runs = CLEAN.time.assign_attrs(standard_name="forecast_reference_time")
    with pytest.raises(FotiaError, match="`valid_time` or `step`"):
        read_back(CLEAN.assign_coords(time=runs).to_dataset())


def test_only_a_netcdf_file_of_the_same_name_takes_a_geotiffs_place(tmp_path):
    folder = by_day(tmp_path / "maps", "risk_%Y-%m-%d.tif", tiff)
    CLEAN[0].to_netcdf(folder / "risk_2021-07-01.nc")
    np.testing.assert_array_equal(read_back(folder)[1], CLEAN.values[:, ON_MASK])
    (CLEAN / 2).rename("humidity").to_netcdf(folder / "weather.nc")
    (folder / "risk_2021-07-01.nc").unlink()
    with pytest.raises(FotiaError, match="two maps for 2021-07-01"):
        read_back(folder)


@pytest.mark.parametrize("name", ["xgb_classifier", "probe_run", "fwi", "percent"])
def test_a_forecasts_name_decides_nothing(name):
    with pytest.raises(FotiaError, match="more than one way"):
        days_of({name: (CLEAN * 60).rename(None)})
    assert days_of({name: CLEAN.rename(None)}).recall.equals(days_of({"maps": CLEAN}).recall)


def test_own_maps_keep_the_years_that_their_model_saw():
    def seen(**attributes):
        return read_back(CLEAN.to_dataset().assign_attrs(attributes))[0].seen_years

    assert seen(training_years="2020,2021", validation_years="") == {2021: "train"}
    assert seen(training_years="2020", validation_years="2021") == {2021: "validation"}
    assert seen(training_years="all summers") == seen() == {}
