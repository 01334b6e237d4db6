"""The report's sections in their order, and the figures in them."""

from collections.abc import Collection

from fotia.evaluation.report.blocks import Chart, Section
from fotia.evaluation.report.sections import (
    breakdowns,
    conventions,
    day_by_day,
    ensemble,
    false_alarms,
    fire_days,
    left_out,
    probabilities,
    repeats,
    samples,
    verdict,
    when,
    where,
    whole_maps,
)
from fotia.evaluation.season.results import Evaluation

_SECTIONS = (
    verdict,
    day_by_day,
    where,
    when,
    repeats,
    fire_days,
    false_alarms,
    ensemble,
    breakdowns,
    whole_maps,
    samples,
    probabilities,
    left_out,
    conventions,
)


def sections_of(evaluation: Evaluation) -> list[Section]:
    """Those that have something to show. The verdict comes first."""
    sections = (module.section(evaluation) for module in _SECTIONS)
    return [section for section in sections if section.blocks]


def charts_of(sections: Collection[Section]) -> dict[str, Chart]:
    return {block.name: block for section in sections for block in section.blocks if isinstance(block, Chart)}
