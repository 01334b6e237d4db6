"""Writing commands that are killed, run out of disk, or run twice at once, in real processes."""

import multiprocessing
import os
import random
import resource
import shutil
import subprocess
import sys
import time
import traceback

import pytest
import xarray as xr

DAYS = "2021-07-20..2021-07-25"
# Each command line, and the results that it must end with.
COMMANDS = {
    "synth": (f"cube synth --out new.nc --size 40x50 --days {DAYS}", "new.nc"),
    "rechunk": ("cube rechunk cube.nc --out new.nc --no-compress", "new.nc"),
    "train": ("train --out new", "new/member-0.safetensors"),
    "map": (f"map --date {DAYS} --out new", "new/*.nc"),
    "evaluate": (f"evaluate --days {DAYS} --out new --no-report --no-track", "new/[ds]*.*"),
    "ensemble": (f"ensemble --days {DAYS} --out new --no-report --no-track", "new/[ds]*.*"),
    "calibrate": ("calibrate --days 2019-07-10..2019-07-31", "model/calibration.json"),
}
PROJECT = "cube: cube.nc\nmodel: model\ntrain: {network: basic-cnn, epochs: 4, sampling: {max_positives: 30}}"

# Children fork from a server that has done the slow imports, so a kill lands in the work itself.
processes = multiprocessing.get_context("forkserver")
processes.set_forkserver_preload(
    [
        "fotia.workflows.demo",
        "fotia.nightly.night",
        "fotia.cli.app",
        "fotia.forecast.learners.network",
        "fotia.forecast.kinds.network",
        "fotia.forecast.engine.native",
        "captum.attr",
        "torch._dynamo",
        "mlflow",
    ]
)


def command_line(folder, words, largest_file):
    from fotia.cli.app import main

    os.chdir(folder)
    if largest_file:
        resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))
    sys.argv = ["fotia", *words.split()]
    # Tells a traceback from an error message, which ends with 1.
    try:
        main()
    except Exception:
        traceback.print_exc()
        sys.exit(70)


def start(folder, words, largest_file=None):
    process = processes.Process(target=command_line, args=(folder, words, largest_file))
    process.start()
    return process


def status(process):
    process.join(120)
    return process.exitcode


def results(folder, pattern):
    found = {path.name: path for path in folder.glob(pattern)}
    return {name: xr.load_dataset(path) if name.endswith(".nc") else path.read_bytes() for name, path in found.items()}


def assert_whole(found, expected):
    for name, content in found.items():
        assert content.identical(expected[name]) if name.endswith(".nc") else content == expected[name], name


@pytest.mark.parametrize("command", COMMANDS)
def test_faults_leave_whole_results_or_none(command, synthetic_cube, trained_model, tmp_path):
    words, pattern = COMMANDS[command]

    def project(name):
        shutil.copytree(trained_model, tmp_path / name / "model")
        (tmp_path / name / "cube.nc").symlink_to(synthetic_cube)
        (tmp_path / name / "fotia.yaml").write_text(PROJECT)
        return tmp_path / name

    unbroken = start(project("calm"), words)
    began = time.monotonic()
    assert status(unbroken) == 0
    seconds, expected = time.monotonic() - began, results(tmp_path / "calm", pattern)
    assert expected

    folder = project("stormy")
    assert status(start(folder, words, largest_file=150)) == 1
    assert not results(folder, pattern)
    for moment in random.Random(command).sample([0.2, 0.35, 0.5, 0.65, 0.8], 2):
        process = start(folder, words)
        process.join(moment * seconds)
        process.kill()
        process.join()
        assert_whole(results(folder, pattern), expected)
    twins = [start(folder, words) for _ in range(2)]
    assert {status(twin) for twin in twins} <= {0, 1}
    assert results(folder, pattern).keys() == expected.keys()
    assert_whole(results(folder, pattern), expected)
    # A kill just before or after a write may leave an empty folder, but no unfinished file stays.
    assert not list(folder.rglob("*.draft/new/*"))


def test_training_and_scoring_open_no_connection(synthetic_cube, tmp_path):
    """The hook stops any attempt before it is made. MLflow keeps quiet by itself where it sees CI or pytest."""
    script = f"""
import sys
def refuse(event, details):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.sendto"):
        print("ATTEMPT", event, details)
        raise OSError("no network")
sys.addaudithook(refuse)
import fotia
model = fotia.train({str(synthetic_cube)!r}, "model", network="basic-cnn", epochs=1, sampling=dict(max_positives=9))
fotia.evaluate({str(synthetic_cube)!r}, model, days="{DAYS}", out="out", report=False)
"""
    plain = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "OMP_NUM_THREADS": "1"}
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=plain, text=True)
    assert "ATTEMPT" not in printed
    assert (tmp_path / "mlflow.db").exists()
