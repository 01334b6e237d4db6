"""Time and peak memory of each command, on a tenth of FireCube's grid and on all of it, under a 6 GB cap.

    python -m benchmarks.full_size [--seasons 5]

A full-size season of synthetic days takes 7 GB of disk while it runs. `--tenfold` instead maps one day with seven
ConvLSTMs on a grid ten times FireCube's.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.inputs import FULL_DAY, sevenfold
from benchmarks.measure import WORK
from benchmarks.processes import Cost, run_command

CAP_GIGABYTES = 6
PROJECT = """
cube: cube.nc
model: model
train: {network: basic-cnn, members: 2, epochs: 2, learning_rate: 0.001, sampling: {max_positives: 1000}}
"""


def commands(size: str, seasons: int) -> list[str]:
    days = " ".join(f"--days {year}-06-01..{year}-09-30" for year in range(2022 - seasons, 2022))
    return [
        f"cube synth --out cube.nc --size {size} {days}",
        "cube check",
        "train",
        "map --date 2021-08-01..2021-08-15 --out maps",
        "evaluate --season 2021",
        "ensemble --days 2021-08-01..2021-08-31",
        "calibrate --days 2019-07-01..2019-07-31",
        "nightly --now 2021-08-15T19:00",
        "cube fwi --extremes --out fwi.zarr",
        "cube rechunk cube.nc --out cube.zarr",
    ]


def costs(lines: list[str], project: str) -> list[Cost]:
    with TemporaryDirectory(dir=WORK) as temporary:
        folder = Path(temporary)
        (folder / "fotia.yaml").write_text(project)
        return [run_command(*line.split(), folder=folder, cap_gigabytes=CAP_GIGABYTES) for line in lines]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.full_size", description=__doc__.splitlines()[0])
    parser.add_argument("--seasons", type=int, default=5, choices=range(4, 14))
    parser.add_argument("--tenfold", action="store_true")
    arguments = parser.parse_args()
    WORK.mkdir(exist_ok=True)
    if arguments.tenfold:
        lines = [f"cube synth --out cube.nc --size 3109x3962 --days 2021-07-25..{FULL_DAY}", "map"]
        project = f"cube: cube.nc\nmodel: {sevenfold('convlstm', seamless=True)}"
        for line, cost in zip(lines, costs(lines, project), strict=True):
            print(f"{line}: {cost.seconds:.0f} s, {cost.gigabytes:.2f} GB")
        return
    tenth, whole = (commands(size, arguments.seasons) for size in ("311x396", "983x1253"))
    print("| command | a tenth: s | GB | whole: s | GB |\n|---|---|---|---|---|")
    for line, *pair in zip(whole, costs(tenth, PROJECT), costs(whole, PROJECT), strict=True):
        figures = " | ".join(f"{cost.seconds:.1f} | {cost.gigabytes:.2f}" for cost in pair)
        print(f"| `{line.split(' --out')[0]}` | {figures} |")


if __name__ == "__main__":
    main()
