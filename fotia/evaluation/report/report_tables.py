"""The report's tables as rows of text. The CSV files hold every row and digit."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from fotia.evaluation.number_lists import number_key
from fotia.evaluation.season.bootstrap import Estimate
from fotia.evaluation.season.results import Evaluation
from fotia.evaluation.season.tables import Measures

_MOST_ROWS = 200
# A column is its heading and a format; one without a format is text.
Columns = Mapping[str, tuple[str, str]]

_FORECAST = {"forecast": ("Forecast", "")}
_PLACE = {
    "date": ("Date", ""),
    "lat": ("Latitude", ".3f"),
    "lon": ("Longitude", ".3f"),
    "region": ("Region", ""),
    "land_cover": ("Land cover", ""),
    "pixels": ("Pixels", ",d"),
}


@dataclass(frozen=True)
class Table:
    headings: list[str]
    is_text: list[bool]
    # Each cell is its text, and its interval if it has one.
    rows: list[list[tuple[str, str]]]
    rows_left_out: int


def report_tables(evaluation: Evaluation) -> dict[str, Table]:
    """By the name of the CSV file that holds the same. Tables with nothing in them are left out."""
    titles = {forecast.name: forecast.title for forecast in evaluation.season.asked} | {"": "All"}
    made = {}
    for name, (frame, columns) in (_measure_tables(evaluation) | _other_tables(evaluation)).items():
        named = frame.assign(**{key: frame[key].map(titles) for key in ("forecast", "against") if key in frame})
        if len(named):
            made[name] = _table(named, columns)
    return made


def _measure_tables(evaluation: Evaluation) -> dict[str, tuple[pd.DataFrame, Columns]]:
    settings, own = evaluation.season.settings, evaluation.measures
    area, counts = number_key(settings.verdict_area), evaluation.summary["forecasts"]
    areas = {f"recall_at_area/{key}": (f"Top {key}%", ".0%") for key in map(number_key, settings.all_areas)}
    areas[f"recall_per_fire_at_area/{area}"] = f"Top {area}%, each fire counted once", ".0%"
    percentiles = {
        f"recall_percentiles/{key}": (f"P{key}", ".2f") for key in map(number_key, settings.percentiles[:21])
    }
    percentiles |= {"flagged_share_on_fire_days": ("Land flagged", ".1%"), "fire_days": ("Fire days", ",d")}
    whole = {"recall": ("Recall", ".0%"), "flagged_share": ("Land flagged", ".1%"), "precision": ("Precision", ".3%")}
    whole |= {"hit_rate": ("Fires hit", ".0%"), "auroc": ("AUROC", ".3f"), "auprc": ("AUPRC", ".2g")}
    whole |= {"fires": ("Fires", ",d"), "fire_pixels": ("Fire pixels", ",d")}
    quiet = {"no_fire/skewness": ("Skewness", ".2f"), "no_fire/flagged_share": ("Land flagged", ".1%")}
    quiet |= {"no_fire/noise": ("Undecided", ".1%"), "no_fire_days": ("No-fire days", ",d")}
    brier = {"brier": ("Brier score", ".3g"), "brier_skill": ("Skill over climatology", "+.2g")}
    brier["brier_skill_over_constant"] = "Skill over one rate for all cells", "+.2g"

    def table(measures: Measures, columns: Columns, shown: bool = True) -> tuple[pd.DataFrame, Columns]:
        rows = [{"forecast": name} | counts[name] | dict(values) for name, values in measures.items() if shown]
        return pd.DataFrame(rows), _FORECAST | dict(columns)

    calibrated = any(forecast.reading.calibration for forecast in evaluation.season.forecasts.values())
    return {
        "equal_area": table(evaluation.common, areas, evaluation.summary["common"]["fire_pixels"]),
        "percentiles": table(own, percentiles, evaluation.summary["fire_days"]),
        "whole_maps": table(own, whole),
        "no_fire": table(own, quiet, evaluation.summary["no_fire_days"]),
        "brier": table({name: values for name, values in own.items() if "brier" in values}, brier, calibrated),
    }


def _other_tables(evaluation: Evaluation) -> dict[str, tuple[pd.DataFrame, Columns]]:
    tables, area = evaluation.tables, evaluation.season.settings.verdict_area
    top, missed = f"Top {number_key(area)}%", tables["missed_fires"]
    differences = tables["differences"].query("area == @area and counting == 'pixels'")
    points = [Estimate(*100 * row) for row in differences[["difference", "low", "high"]].to_numpy()]
    ranked = {"test_f1": "Test F1", "test_recall": "Test recall", "daily_recall": "Mean of the percentiles"}
    ranked |= {"recall_at_area": top, "no_fire_skewness": "No-fire skewness"}
    rankings = tables["rankings"].assign(**{key: _with_places(tables["rankings"], key) for key in ranked})
    scores = {"recall": "Recall", "precision": "Precision", "f1": "F1", "auroc": "AUROC", "auprc": "AUPRC"}
    pixels, fires = {"fire_pixels": ("Fire pixels", ",d")}, evaluation.season.cube.fire_profile
    # A layer with a least value holds the fires' sizes; any other marks the burned cells.
    place = _PLACE | ({"recorded": (fires.variable, ",.1f")} if fires.at_least else {"area_km2": ("km²", ",.1f")})
    made: dict[str, tuple[pd.DataFrame, Columns]] = {
        "differences": (
            differences.assign(points=pd.Series(points, differences.index, object)),
            _FORECAST
            | {"against": ("Against", ""), "points": ("Points more", "+.1f"), "finding": ("Finding", "")}
            | {"days": ("Days", ",d")}
            | pixels,
        ),
        "test_set": (tables["test_set"], _FORECAST | {key: (title, ".3f") for key, title in scores.items()}),
        "rankings": (
            rankings[: len(rankings) * (len(rankings) > 1)],
            _FORECAST | {k: (t, "s") for k, t in ranked.items()},
        ),
        "classes": (
            tables["classes"],
            _FORECAST
            | {"class": ("Class", "d"), "from": ("From", ".3g"), "land_share": ("Share of land", ".1%")}
            | {"fire_share": ("Share of fire pixels", ".1%"), "times_average": ("Times the average rate", ".1f")}
            | pixels,
        ),
        "missed_fires": (
            missed[missed.forecast == evaluation.verdict.leader],
            place | {"top_percent": ("Rank, top %", ".1f"), "outcome": ("Outcome", "")},
        ),
        "left_out": (tables["left_out"], _FORECAST | {"dates": ("Dates", ""), "cause": ("Cause", "")}),
        "input_gaps": (tables["input_gaps"], _FORECAST | {"date": ("Date", ""), "input": ("Input", "")}),
    }
    for by, title in {"month": "Month", "land_cover": "Land cover", "region": "Region"}.items():
        if f"by_{by}" in tables:
            made[f"by_{by}"] = _breakdown(evaluation, by, title)
    if "agreement" in tables:
        agreement = tables["agreement"]
        recalls = {str(key): (key.rpartition("/")[2].replace("member-", "#"), ".2f") for key in agreement if "/" in key}
        made["agreement"] = (
            agreement,
            {"date": ("Date", "")} | pixels | recalls | {"members_agreeing": ("Agreeing", "d")},
        )
        made["outvoted_fires"] = tables["outvoted_fires"], place | {"members_hitting": ("Members hitting", "d")}
    return made


def _breakdown(evaluation: Evaluation, by: str, title: str) -> tuple[pd.DataFrame, Columns]:
    """A column for each forecast; but for months, the groups with most fire come first."""
    season, table = evaluation.season, evaluation.tables[f"by_{by}"]
    recall = table.pivot(index=by, columns="forecast", values=f"recall_top_{number_key(season.settings.verdict_area)}")
    wide = recall.add_prefix("of ").assign(fire_pixels=table.groupby(by).fire_pixels.max()).reset_index()
    if by != "month":
        wide = wide[wide.fire_pixels > 0].sort_values("fire_pixels", ascending=False)
    forecasts = {f"of {name}": (f.title, ".0%") for name, f in season.forecasts.items() if f.kind != "member"}
    return wide, {by: (title, ""), "fire_pixels": ("Fire pixels", ",d")} | forecasts


def _with_places(rankings: pd.DataFrame, key: str) -> list[str]:
    pairs = zip(rankings[key], rankings[f"{key}_rank"], strict=True)
    return ["–" if pd.isna(value) else f"{value:.3f} (no. {place})" for value, place in pairs]


def _table(frame: pd.DataFrame, columns: Columns) -> Table:
    shown = {key: column for key, column in columns.items() if key in frame and any(v != "" for v in frame[key])}
    records: Iterable[Mapping[Any, Any]] = frame.head(_MOST_ROWS).to_dict("records")
    rows = [[_cell(record[key], style) for key, (_, style) in shown.items()] for record in records]
    headings, is_text = [heading for heading, _ in shown.values()], [not style for _, style in shown.values()]
    return Table(headings, is_text, rows, len(frame) - len(rows))


def _cell(value: Any, style: str) -> tuple[str, str]:
    if isinstance(value, Estimate):
        middle, low, high = (_cell(number, style)[0] for number in value)
        return middle, "" if low == high else f"{low} to {high}"
    return "–" if pd.isna(value) else format(value, style), ""
