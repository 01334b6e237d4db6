"""Scoring stored full-size maps, beside the same measures written with xarray, `scores` and scikit-learn."""

import tempfile
from datetime import date, timedelta
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from scipy import ndimage, special, stats

from benchmarks.inputs import real_coast
from benchmarks.measure import WORK, Result, best_time
from benchmarks.processes import run_command
from fotia.datacube.grid import Grid
from fotia.datacube.netcdf import write_netcdf
from fotia.datacube.writer import Stored, new_cube
from fotia.forecast.map_file import map_dataset, map_path
from fotia.forecast.mapper import DayMap
from fotia.workflows.evaluate import evaluate

FIRST_DAY = date(2021, 5, 1)
AREAS = 1, 5, 10, 20


def stored_season(shape: tuple[int, int], count: int) -> tuple[Path, Path]:
    """A synthetic cube of fires and land cover, and a folder of maps as `fotia map` writes them."""
    folder = WORK / f"scoring-{shape[0]}x{shape[1]}-{count}"
    if (folder / "cube.nc").exists():
        return folder / "cube.nc", folder / "maps"
    random = np.random.default_rng(0)
    fields = ndimage.gaussian_filter(random.normal(size=(3, *shape)), (0, 12, 12), mode="wrap")
    fields /= fields.std()
    coast = real_coast()
    land = coast if coast is not None and coast.shape == shape else fields[2] > 0.2
    grid = Grid(42.3 - 0.008 * np.arange(shape[0]), 18.7 + 0.008 * np.arange(shape[1]))
    days = [FIRST_DAY + timedelta(offset) for offset in range(count)]
    variables = {"burned_areas": Stored("daily"), "CLC_2018": Stored("static")}
    with new_cube(folder / "cube.nc", grid, pd.DatetimeIndex(days), variables, compress=True) as cube:
        cube.write("CLC_2018", np.where(land, np.where(fields[1] > 0, 28, 24), 44))
        for number, day in enumerate(days):
            danger = fields[0] + np.roll(fields[1], 17 * number, 1) + random.normal(0, 0.3, shape)
            scores = special.expit(danger[land] - 1.5).astype(np.float32)
            write_netcdf(map_path(folder / "maps", day), map_dataset(DayMap(day, grid, land, scores[None], {})))
            starts = land & (random.random(shape) < 5 / land.sum() * (number % 3) * np.exp(danger))
            cube.write("burned_areas", ndimage.binary_dilation(starts, iterations=2) & land, day)
    return folder / "cube.nc", folder / "maps"


def caught(values: np.ndarray, weights: np.ndarray) -> dict[int, np.ndarray]:
    """By area: the (pixel, fire) weights in that top percent of the values, ties shared."""
    sums = {}
    for area, edge in zip(AREAS, np.percentile(values, 100 - np.array(AREAS), method="lower"), strict=True):
        above = values > edge
        tied = values == edge
        share = np.clip((area / 100 * values.size - above.sum()) / tied.sum(), 0, 1)
        sums[area] = weights[above].sum(axis=0, dtype=float) + share * weights[tied].sum(axis=0, dtype=float)
    return sums


def one_day(values: np.ndarray, layer: np.ndarray, mask: np.ndarray) -> tuple[dict[str, Any], np.ndarray]:
    """The day's measures, and (cell, [1 for a fire pixel, one over the size of its fire])."""
    from scores.categorical import BinaryContingencyManager
    from sklearn.metrics import roc_auc_score

    burned = layer[mask]
    table = BinaryContingencyManager(xr.DataArray(values > 0.5), xr.DataArray(burned))
    row = {"recall": float(table.probability_of_detection()), "flagged": float(table.forecast_rate())}
    row |= {"precision": float(table.success_ratio()), "skewness": stats.skew(values), "pixels": burned.sum()}
    row |= {"noise": ((values >= 0.4) & (values <= 0.6)).mean(), "bins": np.histogram(values, 50, (0, 1))[0]}
    row |= {"mean": values.mean(dtype=float), "fires": 0}
    weights = np.zeros((values.size, 2), np.float32)
    if burned.any():
        fire = ndimage.label(layer, np.ones((3, 3)))[0][mask][burned]
        weights[burned] = np.column_stack([np.ones(fire.size), 1 / np.bincount(fire)[fire]])
        row["auroc"] = roc_auc_score(burned, values)
        row["fires"] = np.unique(fire).size
        row["fires_hit"] = np.unique(fire[values[burned] > 0.5]).size
        for area, (pixels, fires) in caught(values, weights).items():
            row |= {f"pixels_{area}": pixels, f"fires_{area}": fires}
    return row, weights


def with_libraries(cube_path: Path, maps: Path, days: list[date]) -> dict[str, float]:
    """The measures without fotia's intervals, curves, breakdowns and list of fires."""
    from sklearn.metrics import average_precision_score, roc_auc_score

    rows = []
    day_values = []
    day_weights = []
    with xr.open_dataset(cube_path) as cube:
        mask = cube.CLC_2018.isin(range(12, 33)).values
        for day in days:
            with xr.open_dataset(map_path(maps, day)) as stored:
                day_values.append(stored.fire_probability.values[0][mask])
            row, weights = one_day(day_values[-1], cube.burned_areas.sel(time=str(day)).values > 0, mask)
            rows.append(row)
            day_weights.append(weights)
    table = pd.DataFrame(rows)
    values = np.concatenate(day_values)
    weights = np.concatenate(day_weights)
    burned = weights[:, 0] > 0
    totals = np.array([table.pixels.sum(), table.fires.sum()])
    season = caught(values, weights)[10] / totals
    control = np.zeros(2)
    for count in 2 ** np.arange(len(days).bit_length()):
        mean = np.mean(day_values[:count], axis=0, dtype=float)
        control += caught(mean, sum(day_weights[count - 1 : 2 * count - 1]))[10] / totals
    return {
        "P60": table.recall.quantile(0.6),
        "pixels, top 10%": table.pixels_10.sum() / table.pixels.sum(),
        "fires, top 10%": table.fires_10.sum() / table.fires.sum(),
        "pixels, season's top 10%": season[0],
        "fires, season's top 10%": season[1],
        "fires, mean map": control[1],
        "day ranking": (stats.somersd(table.fires, table["mean"]).statistic + 1) / 2,
        "fires hit": table.fires_hit.sum(),
        "skewness": table.skewness[table.pixels == 0].median(),
        "AUROC": roc_auc_score(burned, values),
        "AUPRC": average_precision_score(burned, values),
    }


def with_fotia(cube: Path, maps: Path, days: list[date], cache: Path | None = None) -> dict[str, float]:
    own = evaluate(cube, maps=maps, days=days, report=False, cache=cache).summary["forecasts"]["maps"]
    return {
        "P60": own["recall_percentiles"]["60"],
        "pixels, top 10%": own["recall_at_area"]["10"],
        "fires, top 10%": own["recall_per_fire_at_area"]["10"],
        "pixels, season's top 10%": own["recall_at_season_area"]["10"],
        "fires, season's top 10%": own["recall_per_fire_at_season_area"]["10"],
        "fires, mean map": own["mean_map"]["recall_per_fire_at_season_area"]["10"],
        "day ranking": own["day_ranking"],
        "fires hit": own["fires_hit"],
        "skewness": own["no_fire"]["skewness"],
        "AUROC": own["auroc"],
        "AUPRC": own["auprc"],
    }


def peak_memory(cube: Path, maps: Path, count: int) -> str:
    """Of the command that scores so many days and writes the report."""
    days = f"{FIRST_DAY}..{FIRST_DAY + timedelta(count - 1)}"
    with tempfile.TemporaryDirectory() as out:
        cost = run_command("evaluate", "--cube", cube, "--maps", maps, "--days", days, "--out", "out", folder=Path(out))
    return f"{count} days {cost.gigabytes:.2f} GB"


def run(quick: bool) -> list[Result]:
    shape, count, timed = ((200, 250), 30, 9) if quick else ((983, 1253), 150, 40)
    cube, maps = stored_season(shape, count)
    days = [FIRST_DAY + timedelta(offset) for offset in range(timed)]
    for warm_up in (with_fotia, with_libraries):
        warm_up(cube, maps, days[:3])
    ours = {}
    theirs = {}
    seconds = best_time(lambda: ours.update(with_fotia(cube, maps, days)), 2)
    baseline = best_time(lambda: theirs.update(with_libraries(cube, maps, days)), 2)
    np.testing.assert_allclose(list(ours.values()), list(theirs.values()), rtol=2e-3)
    with tempfile.TemporaryDirectory() as cache:
        cached = best_time(lambda: with_fotia(cube, maps, days, Path(cache)), 2)
    memory = f"peak memory: {peak_memory(cube, maps, count // 10)}, {peak_memory(cube, maps, count)}"
    job = f"score {timed} stored {shape[0]} x {shape[1]} maps"
    return [
        Result(job, seconds, "xarray, scores, scikit-learn", baseline, 10, memory),
        Result(f"{job} again, from the cache", cached, "fotia's first run", seconds),
    ]
