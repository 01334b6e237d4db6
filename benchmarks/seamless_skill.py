"""Do seamless networks forecast as well as padded ones? Trains both over several seeds and prints a table.

    python -m benchmarks.seamless_skill [--network NAME]... [--seeds 5] [--cube CUBE]

Models and day statistics stay in `work/`, so a rerun goes on where the last one stopped.
"""

import argparse
from pathlib import Path

import pandas as pd

import fotia
from benchmarks.inputs import training_cube
from benchmarks.measure import WORK
from fotia.base.digest import digest

MEASURES = {"recall_per_fire_at_area/10": "differences", "recall_per_fire_at_season_area/10": "season_differences"}


def print_rows(network: str, tables: dict[str, pd.DataFrame]) -> None:
    seeds = tables["seeds"].set_index(["forecast", "measure"])
    for measure, differences in MEASURES.items():
        runs = (seeds.loc[name, measure] for name in (network, f"{network}-seamless"))
        means = " | ".join(f"{own['mean']:.3f} ± {own['sd']:.3f}" for own in runs)
        lead = tables[differences].query("counting == 'fires'").iloc[0]
        interval = f"{lead['difference']:+.3f} ({lead['low']:+.3f} to {lead['high']:+.3f})"
        print(f"| {network} | {measure} | {means} | {lead['forecast']} by {interval} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.seamless_skill", description=__doc__.splitlines()[0])
    parser.add_argument("--cube", type=Path, help="by default a small synthetic one")
    parser.add_argument("--network", action="append", help="by default basic-cnn and deeper-cnn-1")
    parser.add_argument("--season", action="append", default=[], help="by default the test years")
    parser.add_argument("--seeds", type=int, default=5, help="at least 2")
    parser.add_argument("--epochs", type=int, default=6)
    parser.add_argument("--positives", type=int, default=800, help="the most fire samples of each split")
    arguments = parser.parse_args()
    recipe = {"epochs": arguments.epochs, "batch_size": 32, "learning_rate": 1e-3, "weight_decay": 1e-4}
    recipe["sampling"] = {"max_positives": arguments.positives}
    scoring = {"season": arguments.season, "areas": 10, "baselines": False, "report": False, "track": False}
    WORK.mkdir(exist_ok=True)
    cube = fotia.open_cube(arguments.cube or training_cube())
    out = WORK / f"seamless-skill-{digest(cube.stack.version(), recipe)[:8]}"

    print(f"{arguments.cube or 'Synthetic cube'}; mean ± standard deviation over {arguments.seeds} seeds\n")
    print("| network | measure | padded | seamless | lead (95% over days and seeds) |\n|---|---|---|---|---|")
    for network in arguments.network or ["basic-cnn", "deeper-cnn-1"]:
        seamless = {f"{network}-seamless": {"network": network, "seamless": True}}
        compared = {"networks": network, "recipes": seamless, "seeds": arguments.seeds, "members": 1}
        results = fotia.study(cube, train=recipe, evaluate=scoring, out=out, **compared)
        print_rows(network, results["evaluation"].tables)


if __name__ == "__main__":
    main()
