"""`init`, `fetch` and `nightly` against stand-ins for the providers."""

from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
import yaml

import fotia
from fotia.datacube.stack import Stack
from fotia.nightly.archive import Archive
from tests.feeds import synthetic_earth
from tests.feeds.servers import CDS_KEY, FIRMS_KEY, Fault
from tests.nightly.nights import skip_slow_products, status_of


@pytest.fixture
def start(run, servers, monkeypatch):
    """Runs `init`, and points the project and every clock at the servers."""

    class Now(datetime):
        @classmethod
        def now(cls, zone=None):
            return servers.now

    for module in "nightly.clock", "feeds.download":
        monkeypatch.setattr(f"fotia.{module}.datetime", Now)

    def started(bounds, fetch, **sections):
        servers.land = bounds
        run("init", "--bounds", ",".join(map(str, bounds)), "--resolution", 3)
        project = yaml.safe_load(Path("fotia.yaml").read_text())
        project["fetch"] = servers.redirected(project["fetch"] | fetch)
        for name, changes in sections.items():
            project[name] |= changes
        Path("fotia.yaml").write_text(yaml.safe_dump(project))

    return started


def test_ten_days_for_greece(start, run, tmp_path, monkeypatch):
    skip_slow_products(monkeypatch)
    start((22.8, 37.8, 23.2, 38.1), {"since": "2026-07-30"}, nightly={"learn": False})
    assert "era5-land: 2 new files" in run("fetch")
    printed = run("nightly")
    assert printed.count("issued") == 10 and "Fire Weather Index alone" in printed
    # A cube that starts in a dry August cannot know how dry the ground is.
    assert "The FWI is likely too low" in printed
    product = xr.load_dataset("products/issues/2026-08-18/1/map.nc")
    assert set(np.unique(product.wind)) == {18}
    status = status_of(tmp_path)
    assert status["outcome"] == "ok"
    assert {name: feed["age_days"] for name, feed in status["feeds"].items()} == {
        "forecast": 0,
        "weather": 6,
        "detections": 1,
    }
    assert "ok" in run("cube", "check")


def test_thirty_nights_with_faults_in_chile(start, run, servers, tmp_path, monkeypatch, snapshot):
    skip_slow_products(monkeypatch)
    servers.now = datetime(2027, 1, 12, 23, tzinfo=UTC)
    feeds = {"since": "2026-12-20", "minutes": 0, "tries": 2, "forecast": {"model": "aifs-single", "days": 2}}
    train = {"years": {"train": 2026, "validation": 2027, "test": []}, "trees": {"rounds": 5, "min_leaf": 10}}
    start((-72.7, -37.6, -72.3, -37.3), feeds, train=train, nightly={"days_ahead": 2})

    def break_down(pattern, **how):
        return lambda: servers.faults.append(Fault(pattern, **{"times": 10**6} | how))

    def setting(**values):
        return lambda: vars(servers).update(values)

    # By night: what goes wrong, and how the night ends.
    faults = {
        0: (setting(queue_polls=10**6), "degraded"),
        1: (break_down("/firms/"), "degraded"),
        5: (break_down("grib2 bytes", times=3, cut=True), "ok"),
        7: (setting(job_failure="MARS is down"), "degraded"),
        9: (setting(forecast_delay=timedelta(hours=14)), "ok"),
        12: (break_down("/ecmwf/"), "ok"),
        15: (break_down("/(ecmwf|aws)/"), "degraded"),
        16: (break_down("/(ecmwf|aws)/"), "failed"),
        20: (break_down("cds/files", status=200, body=b"<html>"), "degraded"),
        24: (break_down("/firms/api/area", status=400, body=b"Invalid MAP_KEY."), "degraded"),
    }
    missed = {3, 4, 6, 10, 11, 13, 18, 19, 21, 22, 23, 25, 26, 27, 28}
    kept = {}
    for night in range(30):
        spoil, outcome = faults.get(night, (lambda: None, "ok"))
        spoil()
        monkeypatch.setenv("FIRMS_MAP_KEY", FIRMS_KEY if night else "")
        if night == 0:
            assert "no key for FIRMS" in run("fetch", fails=True)
        if night not in missed:
            run("nightly", fails=outcome != "ok")
            assert status_of(tmp_path)["outcome"] == outcome, night
            kept = snapshot(tmp_path / "products" / "issues") | kept
        if night == 1:
            assert Stack("cube.zarr").days[0] == date(2026, 12, 20)
        vars(servers).update(faults=[], queue_polls=0, job_failure=None, forecast_delay=timedelta(hours=8))
        servers.now += timedelta(1)

    issues = Archive(tmp_path / "products").issues
    assert sorted(issues) == [date(2027, 1, 13) + timedelta(later) for later in range(31)]
    assert snapshot(tmp_path / "products" / "issues") == kept
    assert [issues[date(2027, 1, day)][-1].kind for day in (13, 14, 15)] == ["fwi", "fwi", "model"]
    assert "old forecast" in " ".join(issues[date(2027, 1, 28)][-1].notes)
    assert len(list(tmp_path.glob("downloads/forecast/*"))) <= 10
    published = b"".join(path.read_bytes() for path in (tmp_path / "products").rglob("*") if path.is_file())
    assert FIRMS_KEY.encode() not in published and CDS_KEY.encode() not in published

    # The region's day runs from 04 to 04 UTC, so its highest temperature is the higher of two UTC days'.
    cube = Stack("cube.zarr")
    for day in cube.days:
        highest = max(synthetic_earth.temperature(day + timedelta(later), 37.45) for later in (0, 1))
        assert cube.read("max_t2m", day).mean() == pytest.approx(highest, abs=0.02), day
        assert cube.read("max_tp", day).mean() == pytest.approx(24 * synthetic_earth.RAIN_AN_HOUR, rel=0.05), day
    day = date(2027, 2, 5)
    assert np.nansum(cube.read("detections", day)) == len(list(synthetic_earth.detections(day, *servers.land)))

    leads = pd.read_csv("products/lead_scores.csv").set_index("lead_days")
    second_day = {
        day: issue for day in issues for issue in issues[day] if (issue.kind, issue.lead_days) == ("model", 2)
    }
    maps = {day: xr.load_dataset(Path("products", issue.folder, "map.nc")) for day, issue in second_day.items()}
    known = [product.fire_probability for day, product in maps.items() if day < date(2027, 2, 9)]
    scored = fotia.evaluate(
        "cube.zarr",
        maps={"second": xr.concat(known, "time", coords="minimal", compat="override")},
        season=2026,
        baselines=False,
    )
    assert leads.index.tolist() == [1, 2] and leads.days[2] == len(known)
    assert leads.recall_top_10[2] == pytest.approx(scored.summary["forecasts"]["second"]["recall_at_area"]["10"])
