import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
import yaml
from pytest import approx

import fotia
from fotia.datacube.profile import firecube
from fotia.evaluation.calibration import load_calibration
from fotia.forecast.mapper import Mapper
from fotia.workflows.evaluate import evaluate

DAYS = "2021-07-20..2021-07-31"
QUICK = "--no-report", "--no-track"


@pytest.fixture
def project(run, synthetic_cube, trained_model):
    shutil.copytree(trained_model, "model")
    Path("fotia.yaml").write_text(yaml.safe_dump({"cube": str(synthetic_cube), "model": "model"}))
    return run


@pytest.fixture
def inferences(monkeypatch):
    days, make = [], Mapper.map
    monkeypatch.setattr(Mapper, "map", lambda self, model, day: days.append(day) or make(self, model, day))
    return days


def summary_of(folder):
    return json.loads(Path(folder, "summary.json").read_text())


def test_evaluate_as_typed_in_a_project(project, inferences):
    from mlflow import MlflowClient

    printed = project("evaluate", "--season", 2021, "--percentiles", "40..90")
    summary, days = summary_of("evaluation-model_2021"), pd.read_csv("evaluation-model_2021/days.csv")
    assert list(summary["forecasts"]) == ["model", "fwi", "climatology"]
    assert list(days)[:6] == ["forecast", "date", "fire_pixels", "recall", "flagged_share", "skewness"]
    own = summary["forecasts"]["model"]
    assert own["recall_percentiles"]["60"] == approx(days.query("forecast == 'model'").recall.quantile(0.6))
    assert f"{own['recall_percentiles']['60']:.3f}" in printed and "does not hold 61 days" in printed
    assert Path("evaluation-model_2021/report.html").exists()
    assert [caution[:21] for caution in summary["verdict"]["cautions"]] == ["The data is synthetic"]

    client, training = MlflowClient(), fotia.load_model("model").training.mlflow_run
    experiment = client.get_run(training).info.experiment_id
    logged = client.search_runs([experiment], f"tags.`mlflow.parentRunId` = '{training}'")[0]
    assert logged.data.metrics["model/recall_at_area/10"] == own["recall_at_area"]["10"]

    assert len(inferences) == own["days"]
    project("evaluate", "--percentiles", "5,97.5", "--variable", "max_t2m", "--out", "again", *QUICK)
    assert len(inferences) == own["days"]
    assert list(summary_of("again")["forecasts"]["model"]["recall_percentiles"]) == ["5", "97.5"]


def test_a_model_and_its_stored_maps_score_alike_and_maps_need_little(project, synthetic_cube):
    project("map", "--date", DAYS, "--out", "maps")
    project("evaluate", "--model", "model", "--maps", "maps", "--days", DAYS, "--out", "evaluation", *QUICK)
    days = pd.read_csv("evaluation/days.csv", index_col="forecast")
    assert days.loc["model"].reset_index(drop=True).equals(days.loc["maps"].reset_index(drop=True))

    with xr.open_dataset(synthetic_cube) as cube:
        cube[["burned_areas", "CLC_2018"]].sel(time="2021").to_netcdf("bare.nc")
    shutil.rmtree("model")
    script = "import sys, fotia.cli.app as a\ntry: a.evaluate_main()\nfinally: assert 'torch' not in sys.modules"
    words = ["--cube", "bare.nc", "--maps", "maps", "--days", DAYS, "--out", "bare", "--no-report"]
    subprocess.run([sys.executable, "-c", script, *words], check=True, capture_output=True)
    assert pd.read_csv("bare/days.csv", index_col="forecast").equals(days.loc[["maps"]])


def test_without_a_model_the_baselines_are_scored(run, synthetic_cube):
    run("evaluate", "--cube", synthetic_cube, "--no-report")
    assert list(summary_of("evaluation-baselines")["forecasts"]) == ["fwi", "climatology"]


def test_training_days_are_said_plainly_and_days_without_inputs_are_listed(project):
    printed = project("evaluate", "--days", "2018-06-22..2018-07-20", *QUICK)
    own = summary_of("evaluation-model_2018-06-22_2018-07-20")["forecasts"]["model"]
    assert f"model was trained on {own['days']} of the scored days (2018)" in printed
    assert own["days"] + own["days_without_map"] == 29


def test_changed_inputs_are_mapped_again(synthetic_cube, trained_model, tmp_path, inferences):
    cube, options = xr.load_dataset(synthetic_cube), {"days": DAYS, "cache": tmp_path, "report": False}
    before = evaluate(cube, trained_model, **options).days
    cube.max_t2m[-1] += 3
    after = evaluate(cube, trained_model, **options).days
    assert len(inferences) == 13 and (before["mean"] != after["mean"]).sum() == 1


def test_days_on_which_inputs_were_carried_forward_are_named(synthetic_cube, trained_model):
    cube = xr.load_dataset(synthetic_cube)
    assert evaluate(cube, trained_model, days="2021-07-31").tables["input_gaps"].empty
    cube.lst_day[-2] = np.nan
    result = evaluate(cube, trained_model, days="2021-07-29..2021-07-31")
    gap = "lst_day for 2021-07-30 is carried forward from 2021-07-29."
    assert result.tables["input_gaps"].to_numpy().tolist() == [["model", "2021-07-31", gap]]
    assert f"carried-forward inputs on 1 day (2021-07-31). The first: {gap}" in str(result)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["evaluate", "--season", 2021, "--season", 2005], "no day of the season of 2005"),
        (["evaluate", "--percentiles", "90..40"], "ends before it starts"),
        (["evaluate", "--variable", "wind"], "lacks wind"),
        (["evaluate", "--reference", "fw"], "not one of the forecasts"),
        (["evaluate", "--threshold", "fwi=high"], "thresholds.fwi"),
        (["evaluate", "--threshold", "0.3"], "NAME=VALUE"),
        (["evaluate", "--unit", "model=percent"], "no stored maps of that name"),
        (["evaluate", "--maps", "theirs.nc", "--unit", "theirs=permille"], "units.theirs"),
        (["evaluate", "--model", "model", "--model", "model"], "both called"),
        (["evaluate", "--regions", "fotia.yaml"], "fotia.yaml"),
        (["evaluate", "--out", "fotia.yaml"], "is a file"),
        (["evaluate", "--show-day", "2020-01-01"], "Cannot show 2020-01-01"),
        (["evaluate", "--profile", "other.yaml"], "trained on other features"),
        (["ensemble", "--rule", "vote-4"], "K from 1 to 3"),
        (["study", "--network", "basic-cnn", "--network", "lstm"], "no network lstm"),
        (["calibrate", "--days", DAYS], "only see the validation years"),
    ],
)
def test_mistakes_are_named_before_any_inference(project, inferences, words, cause):
    Path("other.yaml").write_text("extends: firecube\ndaily: {ndvi: null}")
    assert cause in project(*words, fails=True) and not inferences


def test_ensemble_scores_members_and_rules_from_one_pass(project, synthetic_cube, inferences):
    project(
        "ensemble",
        "--days",
        "2021-07-20..2021-07-25",
        "--days",
        "2021-07-26..2021-07-31",
        "--rule",
        "vote-2",
        "--out",
        "ensemble",
        *QUICK,
    )
    assert len(inferences) == 12
    days = pd.read_csv("ensemble/days.csv", index_col="forecast")
    members = fotia.predict(synthetic_cube, "model", DAYS).member_probability.values
    maps = {f"member-{number}": members[number] for number in range(3)}
    maps |= {"mean": members.mean(0), "max": members.max(0), "vote-2": np.median(members, 0)}
    for name, values in maps.items():
        assert days.loc[f"model/{name}", "mean"].tolist() == approx(np.nanmean(values, (1, 2)), rel=1e-4)
    assert "`fotia ensemble`" in project("evaluate", "--out", "ensemble", fails=True)


def test_calibration_makes_the_expected_fires_the_real_ones(project, synthetic_cube, inferences):
    assert "Brier skill over climatology" in project("calibrate")
    assert repr(fotia.calibrate(synthetic_cube, shutil.copytree("model", "copy"), cache=".fotia-days")).count(" ") < 9
    model = fotia.load_model("model")
    calibration = load_calibration(model.path, model.hash)
    assert calibration.years == [2019] and len(inferences) == calibration.days
    bins = pd.read_csv("model-calibration/tables/reliability.csv").query("forecast == 'model'")
    assert (bins.cells * bins.forecast_chance).sum() == approx(calibration.fire_pixels, rel=0.01)
    assert Path("model-calibration/figures/reliability.png").exists()
    assert evaluate(synthetic_cube, model, days=DAYS, report=False).summary["forecasts"]["model"]["brier_skill"] < 1


def test_the_papers_study_runs_and_resumes(run, pytestconfig, inferences):
    fotia.synthesize("cube.nc", "26x28", [f"{year}-07-14..{year}-08-08" for year in (2018, 2019, 2020, 2021)]).close()
    config = yaml.safe_load((pytestconfig.rootpath / "configs" / "paper.yaml").read_text())
    config["train"] |= {"sampling": {"max_positives": 8}, "seamless": True}
    config["study"]["recipes"] = {"convlstm-ensemble": {"members": 2}, "line": {"learner": "logistic", "seeds": 2}}
    config["evaluate"]["days"] = config["ensemble"]["days"] = "2021-08-03..2021-08-08"
    del config["evaluate"]["season"]
    Path("paper.yaml").write_text(yaml.safe_dump(config))
    words = (
        "study",
        "--config",
        "paper.yaml",
        "--cube",
        "cube.nc",
        "--out",
        "study",
        "--members",
        2,
        "--seeds",
        1,
        "--epochs",
    )
    run(*words, 1)
    rankings = pd.read_csv("study/evaluation/tables/rankings.csv")
    assert rankings.forecast.tolist() == [*config["study"]["networks"], "convlstm-ensemble", "line"]
    assert rankings.daily_recall_rank.min() == 1 and rankings.seeds.tolist() == [1, 1, 1, 1, 1, 2]
    assert len([folder for folder in Path("study/models").iterdir() if not folder.name.startswith(".")]) == 7
    assert "Trained from one seed: basic-cnn" in summary_of("study/evaluation")["verdict"]["cautions"][-1]
    assert summary_of("study/ensemble")["ensemble"]["members"] == 2
    assert {"spread.png", "ensemble_size.png"} <= {file.name for file in Path("study/ensemble/figures").iterdir()}

    config["evaluate"]["report"] = config["ensemble"]["report"] = False
    Path("paper.yaml").write_text(yaml.safe_dump(config))
    inferences.clear()
    cube = xr.load_dataset("cube.nc")
    later = cube.isel(time=[-1]).assign_coords(time=cube.time[-1:] + np.timedelta64(1, "D"))
    xr.concat([cube, later], "time", data_vars="minimal").to_netcdf("moved.nc")
    run(*words, 1, "--cube", "moved.nc")
    assert not inferences
    assert "other settings (epochs)" in run(*words, 2, fails=True)
    cube.assign(max_t2m=cube.max_t2m + 1).to_netcdf("warmer.nc")
    assert "on another cube" in run(*words, 1, "--cube", "warmer.nc", fails=True)
    Path("other.yaml").write_text("extends: firecube\ndaily: {lst_day: {lag: 2}}")
    assert "another profile, which differs in daily" in run(*words, 1, "--profile", "other.yaml", fails=True)


def test_python_scores_the_same_baselines_as_the_command(synthetic_cube):
    assert list(evaluate(synthetic_cube).summary["forecasts"]) == ["fwi", "climatology"]


def test_the_engine_is_chosen_by_name(synthetic_cube, trained_model, monkeypatch):
    engines, make = [], Mapper.map
    monkeypatch.setattr(Mapper, "map", lambda self, *given: engines.append(self.engine.method) or make(self, *given))
    cube = xr.load_dataset(synthetic_cube).isel(y=slice(14, 26), x=slice(20, 32))
    cube.burned_areas[-1, 5, 5] = 1
    options = {"days": "2021-07-31", "baselines": False, "tolerance": 0}
    slow, fast = (evaluate(cube, trained_model, engine=name, **options) for name in ("patchwise", "shared"))
    assert engines == ["patchwise", "shared"] and slow.days["mean"][0] == approx(fast.days["mean"][0], abs=1e-5)


def test_models_with_different_features_are_scored_alike_in_any_order(synthetic_cube, trained_model, tmp_path):
    def copy_with(name, **changes):
        model = fotia.load_model(shutil.copytree(trained_model, tmp_path / name))
        training = model.training.updated(profile={"extends": "firecube"} | changes)
        return replace(model, training=training)

    # This one knows its first input under a name that the other's profile lacks.
    renamed = copy_with(
        "renamed", daily={"ndvi": None, "green": firecube().daily["ndvi"].model_dump() | {"variable": "ndvi"}}
    )
    daily = [channel.updated(name="green") if channel.name == "ndvi" else channel for channel in renamed.features.daily]
    models = [trained_model, replace(renamed, features=renamed.features.updated(daily=daily))]
    forward, backward = (evaluate(synthetic_cube, order, days="2021-07-31") for order in (models, models[::-1]))
    assert forward.summary["forecasts"] == backward.summary["forecasts"]
    assert forward.summary["forecasts"]["model"] == forward.summary["forecasts"]["renamed"]

    models = [trained_model, copy_with("large", fires={"at_least": 2})]
    for order in (models, models[::-1]):
        with pytest.raises(fotia.FotiaError, match="large, model differ in fires"):
            evaluate(synthetic_cube, order, days="2021-07-31")


def test_models_under_one_name_are_a_recipes_seeds(synthetic_cube, trained_model):
    result = evaluate(synthetic_cube, {"net": [trained_model] * 2}, days="2021-07-31", baselines=False)
    assert result.summary["recipes"]["net"]["seeds"] == ["net", "net/seed-1"] == list(result.summary["forecasts"])
    assert "net (average of 2 seeds)" in str(result) and "seed-1" not in str(result)
