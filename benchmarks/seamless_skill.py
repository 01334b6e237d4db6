"""Do seamless networks forecast as well as padded ones? Trains both over several seeds and prints a table.

    python -m benchmarks.seamless_skill [--network NAME]... [--seeds 5] [--cube CUBE]

Models and day statistics stay in `work/`, so a rerun goes on where the last one stopped.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

from benchmarks.inputs import training_cube
from benchmarks.measure import WORK
from fotia import load_model, open_cube, train
from fotia.base.digest import digest
from fotia.workflows.evaluate import evaluate


def skill(cube: Path, network: str, seamless: bool, seed: int, recipe: dict, seasons: list[str]) -> dict[str, float]:
    folder = WORK / "seamless-skill"
    path = folder / f"{network}{'-seamless' * seamless}-{seed}-{digest(open_cube(cube).stack.version(), recipe)[:8]}"
    model = (
        load_model(path)
        if path.exists()
        else train(cube, path, network=network, seamless=seamless, seed=seed, **recipe)
    )
    options = {"season": seasons, "baselines": False, "report": False, "cache": folder / "days"}
    own = evaluate(cube, model, **options).summary["forecasts"][model.name]
    return {
        "test F1": own["test_set"]["f1"],
        "map AUROC": own["auroc"],
        "recall in the top 10%": own["recall_at_area"]["10"],
        "P60 of daily recall": own["recall_percentiles"]["60"],
        "land flagged": own["flagged_share"],
    }


def print_rows(network: str, padded: pd.DataFrame, seamless: pd.DataFrame) -> None:
    for measure in padded:
        first = padded[measure]
        second = seamless[measure]
        low, high = stats.ttest_ind(second, first, equal_var=False).confidence_interval()
        means = " | ".join(f"{np.mean(runs):.3f} ± {np.std(runs, ddof=1):.3f}" for runs in (first, second))
        difference = f"{second.mean() - first.mean():+.3f} ({low:+.3f} to {high:+.3f})"
        print(f"| {network} | {measure} | {means} | {difference} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.seamless_skill", description=__doc__.splitlines()[0])
    parser.add_argument("--cube", type=Path, help="by default a small synthetic one")
    parser.add_argument("--network", action="append", help="by default basic-cnn and deeper-cnn-1")
    parser.add_argument("--season", action="append", default=[], help="by default the test years")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--epochs", type=int, default=6)
    parser.add_argument("--positives", type=int, default=800, help="the most fire samples of each split")
    arguments = parser.parse_args()
    recipe = {"epochs": arguments.epochs, "batch_size": 32, "learning_rate": 1e-3, "weight_decay": 1e-4}
    recipe["sampling"] = {"max_positives": arguments.positives}
    WORK.mkdir(exist_ok=True)
    cube = arguments.cube or training_cube()

    print(f"{arguments.cube or 'Synthetic cube'}; mean ± standard deviation over {arguments.seeds} seeds\n")
    print("| network | measure | padded | seamless | difference (Welch's 95% interval) |\n|---|---|---|---|---|")
    for network in arguments.network or ["basic-cnn", "deeper-cnn-1"]:
        runs = (
            [skill(cube, network, seamless, seed, recipe, arguments.season) for seed in range(arguments.seeds)]
            for seamless in (False, True)
        )
        print_rows(network, *(pd.DataFrame(form, dtype=float) for form in runs))


if __name__ == "__main__":
    main()
