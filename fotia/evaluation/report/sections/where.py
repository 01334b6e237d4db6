"""The forecasts side by side, each watching the same amount of land on every day."""

from fotia.evaluation.report.blocks import Column, Section, Table, Text
from fotia.evaluation.report.equal_area import equal_area_blocks
from fotia.evaluation.report.tabulation import FIRE_PIXELS, FORECAST
from fotia.evaluation.season.results import Evaluation


def section(evaluation: Evaluation) -> Section:
    about = (
        "Each forecast picks the same share of the land on every day, calm or dangerous. "
        "So this asks only whether it knows where fires start."
    )
    if not evaluation.summary["common"]["fires"]:
        about = "No fire began on the days and cells that every forecast covers."
    blocks = [Text(about), *equal_area_blocks(evaluation, "day"), _class_table(evaluation)]
    return Section("where", "Where", "Where: which forecast picks the right land?", blocks)


def _class_table(evaluation: Evaluation) -> Table:
    columns = {
        "class": Column("Class", "d"),
        "from": Column("From", ".3g"),
        "land_share": Column("Share of land", ".1%"),
        "fire_share": Column("Share of fire pixels", ".1%"),
        "times_average": Column("Times the average rate", ".1f"),
    }
    about = "A useful class holds a larger share of the fire pixels than of the land."
    return Table("classes", "Danger classes", about, evaluation.tables["classes"], FORECAST | columns | FIRE_PIXELS)
