"""What the report's words mean."""

from fotia.evaluation.report.blocks import Definitions, Section
from fotia.evaluation.season.results import Evaluation


def section(evaluation: Evaluation) -> Section:
    settings = evaluation.season.settings
    fires = evaluation.season.cube.fire_profile
    dates = ", ".join(evaluation.summary["dates"]).replace("..", " to ")
    least = f"at least {fires.at_least:g}" if fires.at_least else "above 0"
    meanings = {
        "Days scored": f"{dates}. A day's map is scored against the fires that began that day, on land that can burn.",
        "Fire pixel": f"A cell whose {fires.variable} is {least}.",
        "Caught and missed": f"A fire is caught when at least half of its scored pixels lie in the top "
        f"{settings.verdict_area:g}% of its day's map, and else missed. Its pixels touch at a side or a corner. "
        "In a share of the fires, one that lies partly inside counts in proportion.",
        "No-fire day": "It has no fire pixel anywhere, and no cell whose fires are unknown.",
        "Flagged": f"Strictly above the forecast's threshold: {_thresholds(evaluation)}. "
        "A model's score is not the real chance of a fire, which is far smaller.",
        "Rank": "The share of the day's land that is rated higher. Where cells tie, as in a class map, each counts in "
        "proportion, also at the edge of a top share.",
        "Resampling": f"Intervals come from {settings.resamples} resamples of the days, in blocks of up to "
        f"{settings.block_days}. They need five days with something to count.",
        "Skewness": "Fisher and Pearson's, uncorrected, of the whole map. "
        "Tables give its median over the no-fire days. A constant map has none.",
        "Undecided": "The land between 0.4 and 0.6, after dividing an index by its scale.",
        "Approximations": "Figures over all the cells and days together come from each day's quantiles. Here AUROC is "
        f"off by at most {_bound(evaluation, 'auroc')}, AUPRC by {_bound(evaluation, 'auprc')}, and a share caught "
        f"in the season's top land by {_bound(evaluation, 'season_area')}. All other figures are exact.",
        "Maps": "Those of a large grid are thinned to fit this file. The scores use every cell.",
    }
    return Section("conventions", "Conventions", "Conventions", [Definitions(meanings)])


def _thresholds(evaluation: Evaluation) -> str:
    parts = []
    for forecast in evaluation.season.forecasts.values():
        threshold = forecast.meaning.threshold
        if not forecast.is_repeat:
            parts.append(f"{forecast.title} has none" if threshold is None else f"{forecast.title} {threshold:.3g}")
    return "; ".join(parts)


def _bound(evaluation: Evaluation, measure: str) -> str:
    largest = max(own[f"{measure}_error_bound"] or 0 for own in evaluation.summary["forecasts"].values())
    return f"{largest:.1g}"
