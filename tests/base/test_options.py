import inspect
from pathlib import Path

import pytest

import fotia
from fotia.base.options import with_options
from fotia.evaluation.settings import CalibrateSettings, EvaluateSettings
from fotia.forecast.settings import EngineSettings, TrainSettings


def test_each_option_goes_to_the_section_that_knows_it():
    options = {"engine": "patchwise", "epochs": 2, "devices": "2", "train_years": "2001..2003"}
    section = TrainSettings.of({"years": {"validation": 2005}, "hardware": {"accelerator": "cpu"}})
    recipe, engine = with_options(options, section, EngineSettings())
    assert (engine.method, recipe.epochs) == ("patchwise", 2)
    assert (recipe.years.train, recipe.years.validation) == ([2001, 2002, 2003], [2005])
    assert (recipe.hardware.accelerator, recipe.hardware.devices) == ("cpu", "2")


def test_an_unknown_option_is_named_beside_the_known_ones():
    with pytest.raises(fotia.FotiaError, match="no option tolerence. The options are .*tolerance"):
        fotia.predict("cube.nc", "model", tolerence=0)


def test_help_shows_the_fields_default_bounds_and_description(run):
    expected = "Largest error in probability; 0 is exact. At least 0; at most 0.1; default 0.001."
    assert inspect.signature(fotia.evaluate).parameters["tolerance"].default == 0.001
    assert f"tolerance: {expected}" in fotia.evaluate.__doc__
    assert expected in " ".join(run("map", "--help").replace("│", " ").split())


def test_the_engine_and_the_command_bound_the_tolerance_alike():
    from fotia.forecast.engine import predict

    with pytest.raises(fotia.FotiaError, match="0.1"):
        predict([], None, None, None, tolerance=0.2)
    with pytest.raises(fotia.FotiaError, match="0.1"):
        EngineSettings().updated(tolerance=0.2)


def test_runs_on_other_months_get_other_folders():
    def folder(**options):
        return str(EvaluateSettings().updated(**options).folder("evaluation", [Path("model")]))

    assert folder(season=2021) == "evaluation-model_2021"
    assert folder(season=2021, months=6) == "evaluation-model_2021_months-6"
    assert folder(season=2021, months=7) == "evaluation-model_2021_months-7"
    assert folder(months="6..7") == "evaluation-model_months-6-7"


def test_days_replace_the_projects_season_and_thresholds_join_its_own():
    section = EvaluateSettings.of({"season": 2020, "thresholds": {"fwi": 38}})
    settings = section.updated(days="2021-07-01", thresholds={"model": 0.7})
    assert (settings.season, settings.days) == ([], ["2021-07-01"])
    assert settings.thresholds == {"fwi": 38, "model": 0.7}


def test_class_areas_as_typed_on_a_command_line():
    assert CalibrateSettings().updated(class_areas="40,20,10,2").class_areas == (40, 20, 10, 2)
