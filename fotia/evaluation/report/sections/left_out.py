"""What the figures do not cover."""

from fotia.evaluation.report.blocks import Block, Bullets, Column, Section, Table
from fotia.evaluation.report.tabulation import DATE, FORECAST
from fotia.evaluation.season.results import Evaluation


def section(evaluation: Evaluation) -> Section:
    tables = evaluation.tables
    day_columns = FORECAST | {"dates": Column("Dates"), "cause": Column("Cause")}
    gap_columns = FORECAST | DATE | {"input": Column("Input")}
    blocks: list[Block] = [
        Bullets(evaluation.summary["notes"] or ["Nothing: every day asked for and every fire pixel was scored."]),
        Table("left_out", "Days not scored", "", tables["left_out"], day_columns),
        Table("input_gaps", "Inputs that were missing or carried forward", "", tables["input_gaps"], gap_columns),
    ]
    return Section("left-out", "Left out", "What was left out or assumed", blocks)
