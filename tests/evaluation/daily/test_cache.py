import os

import numpy as np

from fotia.evaluation.daily import scoring
from fotia.evaluation.daily.cache import FORMAT_VERSION, Cache
from fotia.workflows import scoring_run
from fotia.workflows.evaluate import evaluate
from tests.evaluation.cases import cube_of, daily, season


def test_statistics_are_reused_and_never_stale(tmp_path, monkeypatch):
    fires, cover, scores = season(8)
    made, reduce = [], scoring.day_statistics
    monkeypatch.setattr(scoring, "day_statistics", lambda *given: made.append(1) or reduce(*given))

    def days_reduced(fires, cover, maps=tmp_path / "a.nc", **options):
        fresh = evaluate(cube_of(fires, cover), maps=maps, report=False, **options)
        made.clear()
        cached = evaluate(cube_of(fires, cover), maps=maps, report=False, cache=tmp_path / "cache", **options)
        assert cached.summary == fresh.summary and cached.days.equals(fresh.days)
        return len(made)

    daily(scores).to_netcdf(tmp_path / "a.nc")
    daily(scores**2).to_netcdf(tmp_path / "b.nc")
    assert days_reduced(fires, cover) == 8
    assert days_reduced(fires, cover, percentiles="5,95", areas=3) == 0
    assert days_reduced(fires, cover, [tmp_path / "a.nc", tmp_path / "b.nc"]) == 8
    assert days_reduced(fires, cover, thresholds={"a": 0.3}) == 8
    fires[3, 9, 9] ^= True
    assert days_reduced(fires, cover) == 1
    cover[9, 9] = 0
    assert days_reduced(fires, cover) == 8
    daily(1 - scores).to_netcdf(tmp_path / "a.nc")
    assert days_reduced(fires, cover) == 8
    for file in (tmp_path / "cache").glob("*/2021-07-02/*"):
        file.write_bytes(file.read_bytes()[:-9])
    assert days_reduced(fires, cover) == 1


def test_the_cache_drops_its_longest_unused_files_and_no_others(tmp_path):
    fires, cover, scores = season(4)

    def files_added(fires, **options):
        before = {file: file.stat().st_mtime - 100 for file in tmp_path.glob("*/*/*.safetensors")}
        for file, time in before.items():
            os.utime(file, (time, time))
        evaluate(cube_of(fires, cover), maps={"a": daily(scores)}, cache=tmp_path, **options)
        return set(tmp_path.glob("*/*/*.safetensors")) - before.keys()

    first, second = files_added(fires), files_added(~fires)
    assert len(first) == len(second) == 8 and not files_added(fires)
    (foreign := tmp_path / f"v{FORMAT_VERSION}" / "2021-07-01" / "weights.safetensors").write_bytes(b"kept")
    third = files_added(fires[:, ::-1] | (cover == 0))
    room = sum(file.stat().st_size for file in first | third) + 1
    files_added(fires[:, ::-1] | (cover == 0), cache_gigabytes=room / 1e9)
    assert set(tmp_path.glob("*/*/*.safetensors")) == first | third | {foreign}
    files_added(fires, cache_gigabytes=0)
    assert set(tmp_path.glob("*/*/*.safetensors")) == first | {foreign}


def test_asking_for_a_report_recomputes_no_statistics(tmp_path, monkeypatch):
    fires, cover, scores = season(4)
    monkeypatch.setattr(scoring_run, "write_evaluation", lambda *given: None)

    def pictures(report):
        result = evaluate(cube_of(fires, cover), maps={"a": daily(scores)}, out=tmp_path / "out", report=report)
        return [day.own["a"].picture for day in result.season.days]

    assert not any(pictures(report=False))
    monkeypatch.delattr(scoring, "day_statistics")
    painted = pictures(report=True)
    monkeypatch.delattr(scoring.Painter, "paint")
    pictures(report=False)
    assert all(painted) and pictures(report=True) == painted


def test_a_file_with_changed_bytes_is_made_again(tmp_path):
    cache = Cache(tmp_path)
    cache.array("maps", "key", lambda: np.ones(100))
    (file,) = tmp_path.glob("*/maps/*")
    file.write_bytes(file.read_bytes().replace(np.ones(5).tobytes(), bytes(40), 1))
    assert (cache.array("maps", "key", lambda: np.full(100, 2.0)) == 2).all()
