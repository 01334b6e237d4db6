import shutil
from unittest.mock import Mock

import numpy as np
import pytest
import xarray as xr
from compliance_checker.runner import CheckSuite, ComplianceChecker
from sklearn.metrics import roc_auc_score

import fotia
from fotia import FotiaError
from fotia.forecast.samples.patches import load_samples
from fotia.forecast.samples.settings import Sampling, Years

DAY = "2021-07-20"


@pytest.fixture(scope="module")
def dataset(synthetic_cube):
    return xr.load_dataset(synthetic_cube).sel(time="2021")


@pytest.fixture(scope="module")
def reference(synthetic_cube, trained_model):
    return fotia.predict(synthetic_cube, trained_model, DAY, engine="patchwise")


def test_the_map_file(run, synthetic_cube, trained_model, reference, dataset, tmp_path):
    run("map", "--cube", synthetic_cube, "--model", trained_model, "--date", DAY, "--out", "maps", "--tolerance", 0)
    path = tmp_path / "maps" / f"{DAY}.nc"
    stored = xr.load_dataset(path)
    probability = stored.fire_probability
    assert (probability.dims, probability.dtype) == (("time", "y", "x"), "float32")
    np.testing.assert_array_equal(stored.y, dataset.y)
    np.testing.assert_array_equal(probability[0].notnull(), (dataset.CLC_2018 >= 12) & (dataset.CLC_2018 <= 32))
    np.testing.assert_allclose(probability, stored.member_probability.mean("member"), atol=1e-6)
    np.testing.assert_allclose(stored.member_probability, reference.member_probability, atol=1e-5)
    assert stored.model_hash == fotia.load_model(trained_model).hash
    assert (stored.training_years, stored.validation_years) == ("2018", "2019")
    CheckSuite.load_all_available_checkers()
    report = tmp_path / "cf.txt"
    assert ComplianceChecker.run_checker(str(path), ["cf:1.8"], 0, "normal", output_filename=str(report))[0], (
        report.read_text()
    )


def test_maps_score_the_test_samples_as_training_did(synthetic_cube, trained_model):
    cube, model = fotia.open_cube(synthetic_cube), fotia.load_model(trained_model)
    cache = trained_model.with_name(".fotia-samples")
    test = load_samples(cube, Years(), Sampling(max_positives=150), 1, 25, cache).table.query("split == 'test'")
    maps = fotia.predict(cube, model, test.day).fire_probability
    scores = maps.values[maps.indexes["time"].get_indexer(test.day), test.row, test.column]
    assert roc_auc_score(test.fire, scores) == pytest.approx(model.training.scores["test"]["auroc"], abs=2e-3)


def test_bands_and_layout_change_nothing(dataset, trained_model, reference, monkeypatch):
    monkeypatch.setattr("fotia.forecast.kinds.network._CELLS_PER_BAND", 1)
    turned = dataset.isel(y=slice(None, None, -1)).rename(y="lat", x="lon").transpose("lon", "lat", "time")
    found = fotia.predict(turned, trained_model, DAY, tolerance=0)
    np.testing.assert_allclose(found.fire_probability, reference.fire_probability, atol=1e-5)


def test_a_map_sees_no_fire_no_later_day_and_no_observation_of_its_own_day(dataset, trained_model):
    def mapped(cube):
        return fotia.predict(cube, trained_model, DAY).fire_probability

    changed = dataset.drop_vars(["burned_areas", "number_of_fires"]).sel(time=slice(DAY)).copy(deep=True)
    for name in ("lst_day", "lst_night", "ndvi", "sminx"):
        changed[name][-1] = np.nan
    xr.testing.assert_equal(mapped(changed), mapped(dataset))
    changed.max_t2m[-1] += 5
    assert not mapped(changed).equals(mapped(dataset))


def test_a_rerun_makes_only_what_is_missing_or_stale(dataset, trained_model, tmp_path):
    def written(cube, **options):
        return list(fotia.write_maps(cube, trained_model, "2021-07-28..latest", tmp_path, **options).written)

    assert written(dataset) == [True] * 4
    assert written(dataset) == [False] * 4
    (tmp_path / "2021-07-28.nc").unlink()
    (tmp_path / "2021-07-29.nc").write_bytes((tmp_path / "2021-07-29.nc").read_bytes()[:999])
    corrected = dataset.copy(deep=True)
    corrected.max_t2m[-1] += 1
    assert written(corrected) == [True, True, False, True]
    assert written(corrected, tolerance=0) == [True] * 4


def test_an_existing_map_is_opened_once(dataset, trained_model, tmp_path, monkeypatch):
    fotia.write_maps(dataset, trained_model, DAY, tmp_path)
    opened = Mock(wraps=xr.open_dataset)
    monkeypatch.setattr(xr, "open_dataset", opened)
    assert not fotia.write_maps(dataset, trained_model, DAY, tmp_path).written.any()
    assert opened.call_count == 1


def test_another_files_map_is_not_overwritten_unasked(synthetic_cube, trained_model, tmp_path):
    shutil.copy(synthetic_cube, tmp_path / f"{DAY}.nc")
    with pytest.raises(FotiaError, match="not made by this model"):
        fotia.write_maps(synthetic_cube, trained_model, DAY, tmp_path)
    assert fotia.write_maps(synthetic_cube, trained_model, DAY, tmp_path, overwrite=True).written.all()
    with xr.open_dataset(synthetic_cube) as cube, pytest.raises(FotiaError, match="on this grid"):
        fotia.write_maps(cube.assign_coords(x=cube.x + 5), trained_model, DAY, tmp_path)


def test_a_corner_of_the_training_region_and_a_cube_joined_by_xarray_map(dataset, trained_model, reference):
    for rows, columns in ((slice(16), slice(16)), (slice(24, 40), slice(30, 52)), (slice(12, 28), slice(16, 32))):
        corner = dataset.isel(y=rows, x=columns)
        if corner.DEM.notnull().any():
            assert fotia.predict(corner, trained_model, DAY).fire_probability.notnull().any()
    joined = xr.concat([dataset.isel(time=slice(9)), dataset.isel(time=slice(9, None))], "time", data_vars="all")
    np.testing.assert_allclose(
        fotia.predict(joined, trained_model, DAY).fire_probability, reference.fire_probability, atol=1e-3
    )


def test_a_mostly_empty_weather_layer_gives_no_map(dataset, trained_model):
    with pytest.raises(FotiaError, match="no value of max_t2m for 2021-07-20 on 50%"):
        fotia.predict(dataset.assign(max_t2m=dataset.max_t2m.where(dataset.y > dataset.y[4])), trained_model, DAY)


def test_days_without_inputs_fail_after_the_others_are_written(run, synthetic_cube, trained_model, tmp_path):
    error = run(
        "map", "--cube", synthetic_cube, "--model", trained_model, "--date", "2021-07-31..2021-08-02", fails=True
    )
    assert "No map for 2021-08-01..2021-08-02" in error
    assert [path.name for path in (tmp_path / "maps").glob("*.nc")] == ["2021-07-31.nc"]


@pytest.mark.parametrize(
    ("name", "factor"), [("ndvi", 1e-8), ("min_rh", 100), ("max_sp", 0.01), ("ROAD_DISTANCE", 1000)]
)
def test_other_units_give_no_map(dataset, trained_model, name, factor):
    with pytest.raises(FotiaError, match=f"{name} .*other units"):
        fotia.predict(dataset.assign({name: dataset[name] * factor}), trained_model, DAY)


def test_evaluation_reuses_maps_of_the_same_inputs_and_no_others(dataset, trained_model, tmp_path, monkeypatch):
    def mean_of(cube, **options):
        return fotia.evaluate(cube, trained_model, days=DAY, baselines=False, **options).days["mean"].item()

    fotia.write_maps(dataset, trained_model, DAY, tmp_path)
    expected = mean_of(dataset)
    assert mean_of(dataset.assign(max_t2m=dataset.max_t2m + 3), map_folder=tmp_path) != expected
    monkeypatch.setattr("fotia.forecast.mapper.Mapper.map", None)
    assert mean_of(dataset, map_folder=tmp_path) == expected
