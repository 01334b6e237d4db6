"""A full-size map by 300 trees, from the cube to the file, beside LightGBM's own prediction from ready features.

The trees see FireCube's 25 features and 24 of fire history. Both sides use every core.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import lightgbm
import numpy as np

from benchmarks.inputs import FULL_DAY, full_cube, training_cube
from benchmarks.measure import WORK, Result, best_time
from benchmarks.processes import run_command
from fotia import load_model, train, write_maps
from fotia.base.days import parse_day
from fotia.forecast.mapper import Mapper
from fotia.forecast.mapping import open_for
from fotia.forecast.reasons import reasons_for
from fotia.forecast.selection import columns_of, fill_gaps

HISTORY = {"kind": "fire_history", "at_least": [0], "fading_days": [3, 5, 15, 45, 365, 1500], "km": [1, 3, 8, 20]}
# LightGBM's contributions take so long that they are timed on this many cells, and scaled up.
EXPLAINED_CELLS = 5000


def trained_trees() -> Path:
    path = WORK / "trees"
    if not path.exists():
        train(training_cube(), path, learner="trees", profile={"extends": "firecube", "derived": {"fires": HISTORY}})
    return path


def run(quick: bool) -> list[Result]:
    source = training_cube() if quick else full_cube()
    model = load_model(trained_trees())
    day = parse_day(FULL_DAY)
    mapper = Mapper(open_for(model, source))
    mask = mapper.cube.mask(day)
    columns = fill_gaps(columns_of(mapper.inputs(model, day), np.flatnonzero(mask)), model.features)
    ready = np.ascontiguousarray(columns.T)
    booster = lightgbm.Booster(model_file=model.path / "member-0.txt")
    own_prediction = best_time(lambda: booster.predict(ready))

    def from_cube_to_file() -> None:
        with TemporaryDirectory(dir=WORK) as folder:
            write_maps(source, model.path, day, folder)

    whole = best_time(from_cube_to_file)
    trees_alone = best_time(lambda: model.predictor.members[0].log_odds(columns))
    with TemporaryDirectory(dir=WORK) as folder:
        cost = run_command("map", "--cube", source, "--model", model.path, "--date", day, folder=Path(folder))
    some = ready[:: len(ready) // EXPLAINED_CELLS + 1]
    own_reasons = best_time(lambda: booster.predict(some, pred_contrib=True), repeats=1) * len(ready) / len(some)
    reasons = best_time(lambda: reasons_for(mapper, model, day, mask), repeats=1)
    note = (
        f"{len(ready):,} cells; the trees alone take {trees_alone:.2f} s; "
        f"the command takes {cost.seconds:.1f} s and {cost.gigabytes:.2f} GB"
    )
    return [
        Result("one map by trees, cube to file", whole, "LightGBM's prediction alone", own_prediction, 1 / 1.25, note),
        Result("the reasons of all its cells", reasons, "LightGBM's contributions, scaled up", own_reasons, 2),
    ]
