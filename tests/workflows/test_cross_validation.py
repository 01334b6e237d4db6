import json
from datetime import date
from pathlib import Path

import numpy as np
import pytest
import yaml
from pytest import approx

import fotia
from fotia.forecast.samples.settings import Years
from fotia.workflows.cross_validation import cross_validate
from fotia.workflows.folds import folds_of
from fotia.workflows.study_settings import CrossValidationSettings
from tests.evaluation.cases import season_recall_slowly

TREES = {"trees": {"rounds": 5, "min_leaf": 5}}
QUICK = {"resamples": 100, "report": False, "track": False}


def folds(split=(), held=range(2009, 2022), months=(7,), **options):
    days = [date(year, month, 1) for year in held for month in months]
    made = folds_of(days, months, Years.of(dict(split)), CrossValidationSettings.of(options))
    return [(fold.train[0], fold.train[-1], fold.validation, fold.seasons) for fold in made]


def test_folds_see_only_earlier_years_and_spare_the_test_years():
    assert folds() == [(2009, year - 2, [year - 1], [year]) for year in range(2015, 2020)]
    assert folds(years="2012..2014", retrain_every=2, validation_span=0) == [
        (2009, 2011, [], [2012, 2013]),
        (2009, 2013, [], [2014]),
    ]
    assert folds({"train": "2012..2013", "validation": [], "test": []}) == [(2012, 2012, [], [2013])]
    with pytest.raises(fotia.FotiaError, match="2010 cannot be scored"):
        folds(years=2010)
    with pytest.raises(fotia.FotiaError, match="Give --years"):
        folds(held=[2019, 2020])


def test_a_season_that_ends_in_a_test_year_is_spared_too():
    assert folds(months=(12, 1, 2))[-1] == (2009, 2016, [2017], [2018])


def test_seasons_are_scored_by_their_own_models_pooled_and_resumed(synthetic_cube, tmp_path, monkeypatch):
    recipes = {"small": {"learner": "trees", "trees": {"leaves": 4}, "seeds": 2}}
    options = {"learners": "logistic", "recipes": recipes, "years": "2019,2021", "validation_span": 0, "months": 7}
    result = cross_validate(synthetic_cube, train=TREES, evaluate=QUICK, out=tmp_path, **options)
    assert list(result.summary["forecasts"]) == ["logistic", "small", "small/seed-1", "fwi", "climatology"]
    assert result.tables["folds"].train_years.tolist() == ["2018", "2018..2019"]
    assert not any(own["trained_on_days"] for own in result.summary["forecasts"].values())
    assert set(result.tables["by_season"].season) == {"2019", "2021"}

    cube, maps = fotia.open_cube(synthetic_cube), []
    for year in (2019, 2021):
        model = fotia.load_model(tmp_path / "models" / f"small-{year}-seed-1")
        assert max(model.training.years.train) < year and model.training.settings["seed"] == 1
        assert [model.training.settings["trees"][key] for key in ("rounds", "leaves")] == [5, 4]
        maps.append(fotia.predict(cube, model, f"{year}-07-01..{year}-07-31").fire_probability.values)
    scores = np.concatenate(maps)
    fires = np.array([cube.fires(day).burned for day in cube.days if day.month == 7 and day.year > 2018])
    own = result.summary["forecasts"]["small/seed-1"]
    expected = season_recall_slowly(scores, fires, ~np.isnan(scores), 10)
    assert own["recall_at_season_area"]["10"] == approx(expected, abs=own["season_area_error_bound"] + 1e-9)

    monkeypatch.delattr("fotia.forecast.training.train")
    monkeypatch.delattr("fotia.forecast.mapper.Mapper.map")
    assert (
        cross_validate(synthetic_cube, train=TREES, evaluate=QUICK, out=tmp_path, **options).summary == result.summary
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"recipes": {"a": {"learner": "trees", "leafs": 3}}}, "In the recipe a.*leafs"),
        ({"recipes": {"../a": {}}}, "recipes"),
        ({"recipes": {"a": {"learner": "trees", "train_years": 2018}}}, "years of its own"),
        ({"recipes": {"a": {"profile": {"extends": "firecube", "fires": {"at_least": 9}}}}}, "differ in fires"),
        ({"recipes": {"fwi": {"learner": "trees"}}}, "both called fwi"),
        ({"learners": "trees", "reference": "tree"}, "not one of the forecasts"),
        ({"learners": "trees", "season": 2019}, "as `years`"),
        ({"learners": "trees", "years": 2020}, "no day of the season of 2020"),
    ],
)
def test_mistakes_are_named_before_any_training(synthetic_cube, tmp_path, options, cause):
    with pytest.raises(fotia.FotiaError, match=cause):
        cross_validate(synthetic_cube, out=tmp_path, **({"years": 2021} | options))
    assert not (tmp_path / "models").exists()


def test_the_command_judges_the_projects_own_recipe(run, synthetic_cube):
    project = {"cube": str(synthetic_cube), "train": {"learner": "logistic"}, "evaluate": QUICK}
    Path("fotia.yaml").write_text(yaml.safe_dump(project))
    assert "forecast by models of earlier years only" in run("cross-validate", "--years", 2021, "--months", 7)
    summary = json.loads(Path("cross-validation/evaluation/summary.json").read_text())
    assert summary["folds"] == [{"season": 2021, "train_years": "2018", "validation_years": "2019"}]
    assert summary["verdict"]["leader"] == "logistic" and "The test years 2021" in summary["notes"][-1]


def test_a_blend_is_a_recipe_like_another(synthetic_cube, tmp_path, monkeypatch):
    recipes = {"mix": {"blend": ["trees", "logistic"]}}
    options = {"recipes": recipes, "seeds": 2, "train": TREES, "out": tmp_path}
    folded = cross_validate(synthetic_cube, evaluate=QUICK, years=2021, months=6, **options)
    assert folded.summary["recipes"]["mix"]["seeds"] == ["mix", "mix/seed-1"]
    seeds = [fotia.load_model(tmp_path / "models" / name) for name in ("mix-2021", "mix-2021-seed-1")]
    assert [[part["seed"] for part in model.training.settings["blend"]] for model in seeds] == [[0, 0], [1, 1]]

    options |= {"networks": [], "members": 1, "evaluate": QUICK | {"months": 6}}
    with pytest.raises(fotia.FotiaError, match="from `fotia cross-validate`"):
        fotia.study(synthetic_cube, **options)
    assert not (tmp_path / "models" / "mix").exists()
    options["out"] = tmp_path / "study"
    studied = fotia.study(synthetic_cube, **options)["evaluation"]
    assert studied.summary["recipes"]["mix"]["recall_at_area"] == folded.summary["recipes"]["mix"]["recall_at_area"]
    monkeypatch.delattr("fotia.forecast.training.train")
    assert fotia.study(synthetic_cube, **options)["evaluation"].summary == studied.summary
