"""The whole `fotia map` command beside the engine alone: seven seamless ConvLSTMs, one day.

The seamless network is the hard case, since a slower engine hides more of the rest.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.inputs import FULL_DAY, full_cube, sevenfold, training_cube
from benchmarks.measure import WORK, Result, best_time
from benchmarks.processes import run_command
from fotia import load_model, open_cube
from fotia.base.days import parse_day
from fotia.datacube.inputs import InputReader
from fotia.forecast.engine import predict


def run(quick: bool) -> list[Result]:
    cube = open_cube(training_cube() if quick else full_cube())
    day = parse_day(FULL_DAY)
    model = load_model(sevenfold("convlstm", seamless=True))
    shape = cube.grid.shape
    inputs = model.features.read(InputReader(cube), day)
    daily, static = model.features.window(inputs, slice(0, shape[0]), shape, model.networks[0].patch // 2)
    engine = best_time(lambda: predict(model.networks, daily, static, cube.mask(day)), repeats=1)
    with TemporaryDirectory(dir=WORK) as folder:
        options = "--cube", cube.stack.source, "--model", model.path, "--date", day
        cost = run_command("map", *options, folder=Path(folder))
    note = f"{cost.seconds / engine:.2f} times the engine; peak memory {cost.gigabytes:.2f} GB"
    return [Result("fotia map, seven members, one day", cost.seconds, "its engine alone", engine, 1 / 1.5, note)]
