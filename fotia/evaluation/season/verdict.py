"""The result in plain words. It counts fires, each once whatever its size, and asks both where and when."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from fotia.evaluation.number_lists import number_key
from fotia.evaluation.season.bootstrap import Estimate, Resampled
from fotia.evaluation.season.caveats import cautions_of, count_of
from fotia.evaluation.season.comparison import BUDGETS, Budget, Comparison, finding
from fotia.evaluation.season.joint_intervals import Averaged, simultaneous

_WHEN: dict[Budget, str] = {"day": "day by day", "season": "over the whole season"}
_WORST_FIRST = ["too few fire days", "worse", "no clear difference", "better"]


@dataclass(frozen=True)
class Answer:
    """The leader against the reference under one budget: shares of the fires on the days and cells that both cover."""

    finding: str
    recall: Estimate
    # Without a reference, what picking at random catches.
    reference_recall: Estimate
    difference: Estimate
    # The baseline that the leader leads least, and whether it clearly leads that one. None if there is no telling.
    best_baseline: str | None
    beats_baselines: bool | None


@dataclass(frozen=True)
class Verdict:
    leader: str
    reference: str | None
    # `better`, `worse`, `no clear difference` or `too few fire days`: that of `by_day`, unless `by_season` clearly
    # says the opposite.
    finding: str
    headline: str
    explanation: str
    # The leader against each other contender.
    comparisons: list[str]
    # Reasons to trust the figures less.
    cautions: list[str]
    # Where: each day's top share of the land. Where and when: the top share of all the cells and days together.
    by_day: Answer
    by_season: Answer


def verdict_of(comparison: Comparison, figures: Mapping[str, Mapping[str, Averaged]]) -> Verdict:
    """`figures` are each contender's, on its own days and cells."""
    season = comparison.season
    leader, reference = comparison.leader_and_reference
    area = season.settings.verdict_area
    title = season.titles[leader]
    rival = season.titles[reference] if reference else "picking land at random"
    answers = _answers(comparison, leader, reference)

    headline = _against_reference(title, rival, answers)
    sentences = _explanation(title, rival if reference else None, area, answers)
    if gain := figures[leader].get(f"gain_over_mean_map/{number_key(area)}"):
        sentences += _control(title, simultaneous([gain])[0], figures[leader]["season_area_error_bound"].figure.value)
    if unbeaten := _against_baselines(comparison, answers):
        sentences.insert(0, f"{headline}.")
        headline = unbeaten
    if np.isnan(answers["day"].recall.value):
        headline = "No fire to judge by"
        sentences = ["No fire began on the days and cells that are compared."]

    findings = {answer.finding for answer in answers.values()}
    overall = "no clear difference" if findings == {"better", "worse"} else answers["day"].finding
    others = sorted((name for name in season.contenders if name != leader), key=lambda name: name != reference)
    comparisons = [_compare(comparison, leader, other) for other in others]
    explanation = " ".join(sentences)
    return Verdict(
        leader, reference, overall, headline, explanation, comparisons, cautions_of(season), *answers.values()
    )


def _answers(comparison: Comparison, leader: str, reference: str | None) -> dict[Budget, Answer]:
    area = comparison.season.settings.verdict_area
    own = [comparison.side(leader, reference or leader).recall(budget, "fires", area) for budget in BUDGETS]
    if reference:
        theirs = [comparison.side(reference, leader).recall(budget, "fires", area) for budget in BUDGETS]
        leads = [comparison.difference(leader, reference, budget, "fires", area) for budget in BUDGETS]
    else:
        theirs = [Averaged(Resampled(area / 100)) for _ in BUDGETS]
        leads = [Estimate(*(end - area / 100 for end in recall)) for recall in simultaneous(own)]
    return {
        budget: Answer(finding(lead), recall.estimate(), other.estimate(), lead, *_best_baseline(comparison, budget))
        for budget, recall, other, lead in zip(BUDGETS, own, theirs, leads, strict=True)
    }


def _best_baseline(comparison: Comparison, budget: Budget) -> tuple[str | None, bool | None]:
    season = comparison.season
    leader, _ = comparison.leader_and_reference
    if leader in season.baselines:
        return None, None
    area = season.settings.verdict_area
    leads = {name: comparison.difference(leader, name, budget, "fires", area) for name in season.baselines}
    best = min((name for name in leads if not np.isnan(leads[name].low)), key=leads.__getitem__, default=None)
    return best, None if best is None else finding(leads[best]) == "better"


def _against_reference(title: str, rival: str, answers: Mapping[Budget, Answer]) -> str:
    """Where the two answers differ, the less flattering comes first."""
    worst, best = sorted(BUDGETS, key=lambda budget: _WORST_FIRST.index(answers[budget].finding))
    first = {
        "better": f"{title} catches more fires than {rival}",
        "worse": f"{title} catches fewer fires than {rival}",
        "no clear difference": f"No clear difference between {title} and {rival}",
        "too few fire days": f"Too few fire days to tell {title} from {rival}",
    }[answers[worst].finding]
    if answers[worst].finding == answers[best].finding:
        return first
    second = f"though {title} catches more fires" if answers[best].finding == "better" else "and no clear difference"
    return f"{first} {_WHEN[worst]}, {second} {_WHEN[best]}"


def _against_baselines(comparison: Comparison, answers: Mapping[Budget, Answer]) -> str | None:
    """The headline of a leader that fails to beat a baseline, unless that against the reference already says so."""
    leader, reference = comparison.leader_and_reference
    titles = comparison.season.titles
    unbeaten = {budget: str(a.best_baseline) for budget, a in answers.items() if a.beats_baselines is False}
    if set(unbeaten.values()) <= {reference}:
        return None
    area = comparison.season.settings.verdict_area
    leads = [comparison.difference(leader, name, budget, "fires", area).value for budget, name in unbeaten.items()]
    start = f"{titles[leader]} does not {'clearly ' if max(leads) > 0 else ''}beat the best baseline"
    if unbeaten.get("day") == unbeaten.get("season"):
        return f"{start}, {titles[unbeaten['day']]}"
    return f"{start} " + " or ".join(f"{_WHEN[budget]} ({titles[name]})" for budget, name in unbeaten.items())


def _explanation(title: str, rival: str | None, area: float, answers: Mapping[Budget, Answer]) -> list[str]:
    def caught(answer: Answer) -> str:
        beside = f", and {rival} {answer.reference_recall.value:.0%}" if rival else ""
        return f"{title} would have caught {answer.recall.value:.0%} of the fires{beside}."

    sentences = [
        f"Watching the {area:g}% of the land that it rated highest each day, {caught(answers['day'])}",
        f"Spending the same watch on the places and days that it rated highest in the whole season, "
        f"{caught(answers['season'])}",
    ]
    if answers["day"].finding != answers["season"].finding:
        sentences.append("The two answers disagree: the first asks only where fires start, and the second also when.")
    return [*sentences, f"Each fire counts once, whatever its size. Picking at random catches {area:g}%."]


def _control(title: str, gain: Estimate, error_bound: float) -> list[str]:
    """The control is counted exactly and the season's top share is not, which must not pass for a gain."""
    gain = Estimate(gain.value, gain.low - error_bound, gain.high + error_bound)
    effects = {"better": "add to the catch", "worse": "lower the catch", "no clear difference": "add nothing clear"}
    if finding(gain) not in effects:
        return []
    return [
        f"Beside its own mean map of the season so far, the daily changes of {title} "
        f"{effects[finding(gain)]} over the season: {_points(gain)}."
    ]


def _compare(comparison: Comparison, leader: str, other: str) -> str:
    season = comparison.season
    area = season.settings.verdict_area
    side = comparison.side(leader, other)
    if not side.fires:
        return f"{season.titles[leader]} and {season.titles[other]} cover no fire in common."
    words = {"better": "more fires", "worse": "fewer fires"}
    clauses = []
    by_pixel = []
    for budget in BUDGETS:
        lead = comparison.difference(leader, other, budget, "fires", area)
        clauses.append(f"{words.get(finding(lead), 'no clear difference')} {_WHEN[budget]} ({_points(lead)})")
        of_pixels = finding(comparison.difference(leader, other, budget, "pixels", area))
        if of_pixels != finding(lead):
            by_pixel.append(f"{of_pixels} {_WHEN[budget]}")
    text = f"{season.titles[leader]} against {season.titles[other]}, on {count_of(side.fires, 'fire')} in "
    text += f"{count_of(side.days, 'day')}: {', and '.join(clauses)}."
    if by_pixel:
        text += f" Counting fire pixels, so that large fires weigh more: {', and '.join(by_pixel)}."
    return text


def _points(lead: Estimate) -> str:
    value, low, high = 100 * np.array(lead)
    interval = "too few fire days for an interval" if np.isnan(low) else f"interval {low:+.1f} to {high:+.1f}"
    return f"{value:+.1f} points, {interval}"
