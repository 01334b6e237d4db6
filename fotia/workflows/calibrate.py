"""Fits a model's real probabilities and danger classes on whole maps of its validation days."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Unpack

import pandas as pd

from fotia.base.days import Days, describe_days, parse_days
from fotia.base.errors import FotiaError, listed
from fotia.base.files import write_json
from fotia.base.options import lists_options, with_options
from fotia.base.spreadsheet import write_csv
from fotia.datacube.cube import Cube
from fotia.datacube.profile import ProfileLike
from fotia.datacube.stack import Source
from fotia.evaluation.calibration import CLASS_NAMES, Calibration, save_calibration
from fotia.evaluation.report.output import replacing_results, write_report_figures
from fotia.evaluation.season.calibration_fit import fit_calibration
from fotia.evaluation.season.results import Evaluation, summarise
from fotia.evaluation.season.scored import score_season
from fotia.evaluation.settings import CachedOptions, CalibrateSettings, Numbers, ScoringSettings
from fotia.forecast.mapping import open_for
from fotia.forecast.model import Model, load_model
from fotia.forecast.settings import EngineOptions, EngineSettings
from fotia.workflows.model_forecast import Inference, ModelMaps, model_forecast
from fotia.workflows.scoring_run import climatologies, workplace


@dataclass(frozen=True, repr=False)
class Calibrated:
    """The calibration, and how it does on the days that it was fitted on. Skill is None without its reference.

    Example:
        print(fotia.calibrate("cube.nc", "model", days="2019-07-15..2019-07-31").classes)
    """

    calibration: Calibration
    classes: pd.DataFrame
    reliability: pd.DataFrame
    brier_skill: float | None
    brier_skill_over_constant: float | None

    def __repr__(self) -> str:
        return f"<Calibrated on {self.calibration.days} days of {listed(self.calibration.years)}>"

    def __str__(self) -> str:
        fit = self.calibration
        skills = {"climatology": self.brier_skill, "one rate for all cells": self.brier_skill_over_constant}
        lines = [
            f"Fitted on {fit.days} days of {listed(fit.years)}, with {fit.fire_pixels:,} fire pixels: "
            f"one in {1 / fit.base_rate:,.0f} cells a day.",
            f"chance = sigmoid({fit.slope:.3f} * logit(score) {fit.intercept:+.3f})",
            *(f"Brier skill over {name} on those days: {s:+.3g}" for name, s in skills.items() if s is not None),
            *([] if fit.slope else ["Higher scores were no likelier to burn, so every cell gets the same chance."]),
        ]
        return "\n".join([*lines, "", self.classes.to_string(float_format="{:.3g}".format, na_rep="-")])


class CalibrateOptions(CachedOptions, EngineOptions, total=False):
    days: Days
    months: Numbers
    class_areas: Numbers


@lists_options(CalibrateSettings, EngineSettings)
def calibrate(
    cube: Cube | Source,
    model: Model | str | Path,
    settings: CalibrateSettings | None = None,
    *,
    profile: ProfileLike | None = None,
    **options: Unpack[CalibrateOptions],
) -> Calibrated:
    """Write the calibration into the model's folder, in place of any earlier one.

    With `out`, the reliability diagram goes there. `settings` is a project's `calibrate` section.

    Example:
        print(fotia.calibrate("cube.nc", "model", days="2019-07-15..2019-07-31"))
    """
    settings, engine = with_options(options, settings or CalibrateSettings(), EngineSettings())
    model = load_model(model)
    cube = open_for(model, cube, profile)
    days = _validation_days(cube, model, settings)
    scoring = ScoringSettings(report=False)
    with workplace(settings, "calibrate") as cache:
        maps = ModelMaps(Inference(engine, cache), cube, model)
        raw = score_season(cube, [model_forecast(maps, "model", None)], days, scoring, cache, engine.scheduler)
        calibration = fit_calibration(raw, "model", model.hash, settings.class_areas)
        forecasts = [model_forecast(maps, "model", calibration)]
        forecasts += climatologies(cube, forecasts, days, scoring, cache)
        evaluation = summarise(score_season(cube, forecasts, days, scoring, cache, engine.scheduler))
        save_calibration(model.path, calibration)
        if settings.out:
            _write(evaluation, settings.out)
    own = evaluation.summary["forecasts"]["model"]
    classes = evaluation.tables["classes"].drop(columns="forecast").set_index("class").assign(name=CLASS_NAMES)
    skills = own.get("brier_skill"), own["brier_skill_over_constant"]
    return Calibrated(calibration, classes, evaluation.tables["reliability"], *skills)


def _validation_days(cube: Cube, model: Model, settings: CalibrateSettings) -> list[date]:
    years = model.training.years.validation
    if not years:
        raise FotiaError(f"{model.path} was trained without validation years, which calibration is fitted on.")
    asked = parse_days(settings.days)
    if outside := [day for day in asked if day.year not in years]:
        raise FotiaError(
            f"Calibration may only see the validation years ({listed(years)}), not {describe_days(outside)}."
        )
    held = set(cube.days)
    days = [day for day in asked or cube.days if day in held and day.year in years and day.month in settings.months]
    if not days:
        raise FotiaError(f"{cube.label} has no day to calibrate on in {listed(years)}. It holds {describe_days(held)}.")
    return days


def _write(evaluation: Evaluation, out: Path) -> None:
    with replacing_results(out, "calibrate") as draft:
        write_json(draft / "summary.json", evaluation.summary)
        for name in ("reliability", "classes"):
            write_csv(draft / "tables" / f"{name}.csv", evaluation.tables[name])
        write_report_figures(draft, evaluation, only=["reliability"])
