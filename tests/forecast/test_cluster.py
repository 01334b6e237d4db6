"""A real scheduler and real worker processes, on loopback."""

import os
import re
import subprocess
import sys
import threading
import time

import pandas as pd
import psutil
import pytest
import xarray as xr
from distributed import Client, LocalCluster

import fotia
from fotia import FotiaError
from tests.places import ROOT

DAYS = "2021-07-08..2021-07-31"


@pytest.fixture(scope="module")
def cluster():
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as started:
        yield started


@pytest.mark.parametrize("job", ["evaluate", "ensemble"])
def test_a_cluster_scores_as_this_process_does(job, cluster, synthetic_cube, trained_model, tmp_path):
    for name, scheduler in (("here", None), ("there", cluster.scheduler_address)):
        options = {"days": DAYS, "scheduler": scheduler, "report": False, "track": False, "resamples": 100}
        getattr(fotia, job)(synthetic_cube, trained_model, out=tmp_path / name / "out", **options)
    here, there = (pd.read_csv(tmp_path / name / "out" / "days.csv") for name in ("here", "there"))
    assert here.recall.notna().any()
    pd.testing.assert_frame_equal(here, there, atol=1e-5)


def test_a_worker_killed_mid_season_loses_nothing(cluster, synthetic_cube, trained_model, tmp_path):
    with Client(cluster) as client:
        victim = next(iter(client.run(lambda: psutil.Process().pid).values()))
    written_at_kill = []

    def kill_once_maps_appear():
        deadline = time.monotonic() + 120
        while len(written := list(tmp_path.glob("*.nc"))) < 3 and time.monotonic() < deadline:
            time.sleep(0.005)
        psutil.Process(victim).kill()
        written_at_kill.extend(written)

    killer = threading.Thread(target=kill_once_maps_appear)
    killer.start()
    maps = fotia.write_maps(synthetic_cube, trained_model, DAYS, tmp_path, scheduler=cluster.scheduler_address)
    killer.join()
    assert 3 <= len(written_at_kill) < len(maps) == 24
    spread = xr.concat([xr.load_dataset(path).member_probability for path in maps.path], "time")
    xr.testing.assert_allclose(spread, fotia.predict(synthetic_cube, trained_model, DAYS).member_probability, atol=1e-6)


def test_the_manuals_worker_has_no_memory_limit_and_all_its_threads(tmp_path):
    (command,) = re.findall(r"dask worker [^&]+", (ROOT / "docs" / "training.md").read_text())
    unset = {name: value for name, value in os.environ.items() if not name.endswith("_NUM_THREADS")}
    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0") as empty, Client(empty) as client:
        words = command.replace("127.0.0.1:8786", empty.scheduler_address).split()
        worker = subprocess.Popen([sys.executable, "-m", *words], env=unset, cwd=tmp_path)
        try:
            client.wait_for_workers(1, timeout=60)
            (limit,) = client.run(lambda dask_worker: dask_worker.memory_manager.memory_limit).values()
            (threads,) = client.run(lambda: [name for name in os.environ if name.endswith("_NUM_THREADS")]).values()
        finally:
            worker.terminate()
            worker.wait()
    assert not limit
    assert not threads


def test_an_address_that_is_none(synthetic_cube, trained_model, tmp_path):
    with pytest.raises(FotiaError, match="Cannot reach the scheduler"):
        fotia.write_maps(synthetic_cube, trained_model, DAYS, tmp_path, scheduler="nonsense://127.0.0.1:1")
