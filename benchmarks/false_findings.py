"""On synthetic seasons: how often equal forecasts are called different, at a stated 5%, and a better one is found.

python -m benchmarks.false_findings [--trials 1000]
"""

import argparse
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.signal import lfilter
from scipy.special import ndtri

from fotia.evaluation.season.bootstrap import Bootstrap
from fotia.evaluation.season.comparison import finding
from fotia.evaluation.season.joint_intervals import Averaged, simultaneous


@dataclass(frozen=True)
class Case:
    """The first forecast is the reference. Each catches 30% of the fires in the long run."""

    forecasts: int = 3
    days: int = 92
    fires_a_day: float = 2.5
    # Of each forecast's own good and bad spells, from one day to the next.
    persistence: float = 0.5
    seeds: int = 1
    # The standard deviation between seeds, of the share that is caught.
    seed_spread: float = 0
    # The last forecast truly catches this much more.
    lead: float = 0

    def __str__(self) -> str:
        changes = [f"{key} {value}" for key, value in vars(self).items() if value != getattr(Case, key)]
        return ", ".join(changes) or "default"


@dataclass(frozen=True)
class Rates:
    # The best forecast is called better than the reference, by an interval of its own and by a simultaneous one.
    best_alone: float
    best: float
    # Any pair is called different.
    any_pair: float
    # The last forecast is called better than the reference.
    last: float


EQUAL = [
    Case(),
    Case(forecasts=2),
    Case(forecasts=11),
    Case(days=30),
    Case(days=30, persistence=0.8),
    Case(days=460),
    Case(fires_a_day=0.3),
    Case(persistence=0),
    Case(persistence=0.8),
    Case(persistence=0.8, forecasts=2),
    Case(persistence=0.8, forecasts=11),
    Case(persistence=0.8, days=460),
    Case(persistence=0.9),
    Case(seeds=2, seed_spread=0.05),
    Case(seeds=3, seed_spread=0.05),
    Case(seeds=3, seed_spread=0.05, days=460),
]
UNEQUAL = [
    Case(lead=0.1),
    Case(lead=0.2),
    Case(lead=0.3),
    Case(lead=0.05, days=460),
    Case(lead=0.1, days=460),
    Case(lead=0.1, days=460, forecasts=11),
]


def false_findings(case: Case, trials: int, resamples: int = 1000) -> Rates:
    random = np.random.default_rng(0)
    bootstrap = Bootstrap(resamples, block_days=5, seed=0)
    pairs = list(combinations(range(case.forecasts), 2))
    outcomes = []
    for _ in range(trials):
        caught, fires = _season(case, random)
        recalls = [Averaged.of([bootstrap.ratio(run, fires) for run in runs]) for runs in caught]
        leads = [recalls[second].minus(recalls[first]) for first, second in pairs]
        findings = [finding(estimate) for estimate in simultaneous(leads)]
        best = int(np.argmax([lead.figure.value for lead in leads[: case.forecasts - 1]]))
        # As if the days were all that could have been otherwise.
        alone = finding(leads[best].figure.estimate())
        any_pair = bool({"better", "worse"} & set(findings))
        last = findings[case.forecasts - 2]
        outcomes.append((alone == "better", findings[best] == "better", any_pair, last == "better"))
    return Rates(*np.mean(outcomes, axis=0).tolist())


def _season(case: Case, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """(forecast, seed, day) the fires that are caught, and each day's fires, which come in spells."""

    def spells(*shape: int) -> np.ndarray:
        gain = np.sqrt(1 - case.persistence**2)
        return lfilter([gain], [1, -case.persistence], random.normal(size=(*shape, case.days)))

    fires = random.poisson(case.fires_a_day * np.exp(0.8 * spells() - 0.32))
    day = np.repeat(np.arange(case.days), fires)
    runs = case.forecasts, case.seeds
    # Unit variance in all: how hard the fire is for everyone, the forecast's spell, and its own luck.
    rating = 0.7 * random.normal(size=day.size) + 0.4 * spells(case.forecasts, 1)[..., day]
    rating = rating + np.sqrt(0.35) * random.normal(size=(*runs, day.size))
    skill = 0.3 + case.seed_spread * random.normal(size=(*runs, 1))
    skill[-1] += case.lead
    is_caught = rating < ndtri(skill.clip(0, 1))
    return is_caught.astype(float) @ (day[:, None] == np.arange(case.days)), fires


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.false_findings", description=__doc__.splitlines()[0])
    parser.add_argument("--trials", type=int, default=1000)
    trials = parser.parse_args().trials
    print("| case | best beats the reference, by the days alone | by fotia's intervals | any pair differs |")
    print("|---|---|---|---|")
    for case in EQUAL:
        rates = false_findings(case, trials)
        print(f"| {case} | {rates.best_alone:.1%} | {rates.best:.1%} | {rates.any_pair:.1%} |", flush=True)
    print("\n| case | the better forecast is found |\n|---|---|")
    for case in UNEQUAL:
        print(f"| {case} | {false_findings(case, trials).last:.0%} |", flush=True)


if __name__ == "__main__":
    main()
