"""The results by season, month, land cover and region."""

from fotia.evaluation.number_lists import number_key
from fotia.evaluation.report.blocks import Column, Section, Table, Text
from fotia.evaluation.report.tabulation import FIRES
from fotia.evaluation.season.results import Evaluation

_GROUPS = {"season": "Season", "month": "Month", "land_cover": "Land cover", "region": "Region"}
_IN_ORDER_OF_TIME = ("season", "month")


def section(evaluation: Evaluation) -> Section:
    area = evaluation.season.settings.verdict_area
    about = Text(
        f"The share of each group's fires inside the top {area:g}% of that day's whole map. Each fire counts once; "
        "the CSV files count fire pixels too. A group with few fires says little."
    )
    tables = [_breakdown(evaluation, by) for by in _GROUPS if f"by_{by}" in evaluation.tables]
    return Section("breakdowns", "Breakdowns", "Group by group", [about, *tables])


def _breakdown(evaluation: Evaluation, by: str) -> Table:
    """A column for each forecast."""
    season = evaluation.season
    table = evaluation.tables[f"by_{by}"]
    measure = f"recall_per_fire_top_{number_key(season.settings.verdict_area)}"
    caught = table.pivot(index=by, columns="forecast", values=measure).add_prefix("of ")
    rows = caught.assign(fires=table.groupby(by).fires.max()).reset_index()
    if by not in _IN_ORDER_OF_TIME:
        rows = rows[rows.fires > 0].sort_values("fires", ascending=False)
    forecasts = {f"of {name}": Column(f.title, ".0%") for name, f in season.forecasts.items() if not f.is_repeat}
    return Table(f"by_{by}", f"By {_GROUPS[by].lower()}", "", rows, {by: Column(_GROUPS[by])} | FIRES | forecasts)
