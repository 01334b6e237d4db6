"""The usual scores of a classifier, over all cells of all days."""

from fotia.evaluation.report.blocks import Section
from fotia.evaluation.report.tabulation import measure_table
from fotia.evaluation.season.results import Evaluation


def section(evaluation: Evaluation) -> Section:
    about = (
        "Each forecast on all that it covers, at its own threshold. Precision, AUROC and AUPRC count fire "
        "pixels. Precision is tiny for any forecast, because very few cells burn."
    )
    table = measure_table(evaluation, "whole_maps", "All cells of all days", about)
    return Section("scores", "More scores", "More scores", [table])
