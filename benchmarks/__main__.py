import argparse
import importlib
import os
import platform

from benchmarks.measure import WORK

NAMES = [
    "engine",
    "map_command",
    "tree_map",
    "chunking",
    "training",
    "scoring",
    "fwi",
    "build",
    "grib",
    "rasters",
    "tables",
    "detection",
    "commands",
]

parser = argparse.ArgumentParser(prog="python -m benchmarks", description="Time fotia beside the best alternatives.")
parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(NAMES)}; by default all")
parser.add_argument("--quick", action="store_true", help="small inputs, to see that a benchmark runs")
arguments = parser.parse_args()

WORK.mkdir(exist_ok=True)
print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}\n")
print("| job | fotia, s | baseline | baseline, s | ratio | target | note |\n|---|---|---|---|---|---|---|")
for name in arguments.names or NAMES:
    for result in importlib.import_module(f"benchmarks.{name}").run(arguments.quick):
        target = f"{result.target:.3g}, {'met' if result.ratio >= result.target else 'missed'}" if result.target else ""
        times = f"{result.seconds:.4g} | {result.baseline} | {result.baseline_seconds:.4g}"
        print(f"| {result.job} | {times} | {result.ratio:.3g} | {target} | {result.note} |", flush=True)
