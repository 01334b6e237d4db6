"""Each command on the demo's small cube, beside its Python call in a warm process: the difference is start-up."""

import logging
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import fotia
from benchmarks.inputs import training_cube
from benchmarks.measure import WORK, Result, best_time
from benchmarks.processes import run_command

WEEK = "2021-08-01..2021-08-07"
SEASON = "2021-07-01..2021-08-29"
VALIDATION = "2019-07-01..2019-07-31"


def run(quick: bool) -> list[Result]:
    logging.getLogger("fotia").setLevel(logging.ERROR)
    cube = training_cube()
    recipe = {"network": "basic-cnn", "members": 2, "epochs": 1}
    with TemporaryDirectory(dir=WORK) as temporary:
        # Each side has its own folder, so that neither finds the other's caches.
        shell, python, warm = (Path(temporary) / name for name in ("shell", "python", "warm"))
        model = fotia.train(cube, warm / "model", sampling={"max_positives": 50}, **recipe)
        fotia.evaluate(cube, model, days=WEEK, out=warm / "out")
        shell.mkdir()
        (shell / "fotia.yaml").write_text(f"cube: {cube}\nmodel: model\ntrain: {recipe}")
        new = python / "new.nc"
        own = python / "model"
        maps = python / "maps"
        evaluate, ensemble, calibrate = (
            partial(job, cube, out=python / job.__name__) for job in (fotia.evaluate, fotia.ensemble, fotia.calibrate)
        )
        jobs = {
            f"cube synth --out new.nc --days {SEASON}": lambda: fotia.synthesize(new, days=SEASON).close(),
            "cube check": lambda: fotia.check_cube(cube),
            "cube rechunk new.nc --out new.zarr": lambda: fotia.rechunk_cube(new, python / "new.zarr"),
            "train": lambda: fotia.train(cube, own, **recipe),
            f"map --date {WEEK}": lambda: fotia.write_maps(cube, own, WEEK, maps),
            f"evaluate --maps maps --days {WEEK}": lambda: evaluate(maps=maps, days=WEEK),
            f"evaluate --days {SEASON}": lambda: evaluate(own, days=SEASON),
            f"ensemble --days {WEEK}": lambda: ensemble(own, days=WEEK),
            f"calibrate --days {VALIDATION}": lambda: calibrate(own, days=VALIDATION),
        }
        results = [Result("fotia --help", run_command("--help", folder=shell).seconds, "its limit", 0.5, 1)]
        for words, call in list(jobs.items())[: 2 if quick else None]:
            seconds = run_command(*words.split(), folder=shell).seconds
            results.append(Result(f"fotia {words}", seconds, "its Python call", best_time(call, repeats=1)))
    return results
