"""Every day's maps, with its fires."""

from fotia.evaluation.report.blocks import DayMaps, Section
from fotia.evaluation.season.results import Evaluation


def section(evaluation: Evaluation) -> Section:
    return Section("days", "Day by day", "Day by day", [DayMaps()])
