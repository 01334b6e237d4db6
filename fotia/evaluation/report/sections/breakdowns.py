"""The results by month, land cover and region."""

from fotia.evaluation.number_lists import number_key
from fotia.evaluation.report.blocks import Column, Section, Table, Text
from fotia.evaluation.report.tabulation import FIRE_PIXELS
from fotia.evaluation.season.results import Evaluation

_GROUPS = {"month": "Month", "land_cover": "Land cover", "region": "Region"}


def section(evaluation: Evaluation) -> Section:
    area = evaluation.season.settings.verdict_area
    about = Text(
        f"The share of each group's fire pixels inside the top {area:g}% of that day's whole map. "
        "A group with few fire pixels says little."
    )
    tables = [_breakdown(evaluation, by) for by in _GROUPS if f"by_{by}" in evaluation.tables]
    return Section("breakdowns", "Breakdowns", "By month, land cover and region", [about, *tables])


def _breakdown(evaluation: Evaluation, by: str) -> Table:
    """A column for each forecast; but for months, the groups with most fire come first."""
    season = evaluation.season
    table = evaluation.tables[f"by_{by}"]
    recall = table.pivot(index=by, columns="forecast", values=f"recall_top_{number_key(season.settings.verdict_area)}")
    rows = recall.add_prefix("of ").assign(fire_pixels=table.groupby(by).fire_pixels.max()).reset_index()
    if by != "month":
        rows = rows[rows.fire_pixels > 0].sort_values("fire_pixels", ascending=False)
    forecasts = {f"of {name}": Column(f.title, ".0%") for name, f in season.forecasts.items() if f.kind != "member"}
    return Table(f"by_{by}", f"By {_GROUPS[by].lower()}", "", rows, {by: Column(_GROUPS[by])} | FIRE_PIXELS | forecasts)
