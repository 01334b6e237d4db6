import json
import shutil

import numpy as np
import pandas as pd
import pytest

from fotia import FotiaError
from fotia.evaluation.daily.thumbnails import rgba_of
from fotia.evaluation.report import day_picker, document
from fotia.evaluation.report.map_sheet import Backdrop
from fotia.workflows.evaluate import evaluate
from tests.evaluation.cases import cube_of, daily, season

ODD_NAME = "=$x_{$ </script><img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    out = tmp_path_factory.mktemp("report")
    fires, cover, scores = season()
    danger = np.random.default_rng(0).integers(1, 6, scores.shape).astype(float)
    danger[1] = np.nan
    halves = {ODD_NAME: (21.9, 22.145), "East": (22.145, 22.4)}
    features = [
        {
            "type": "Feature",
            "properties": {"code": 7, "NAME_1": name},
            "geometry": {"type": "Polygon", "coordinates": [[[w, 38], [e, 38], [e, 40], [w, 40], [w, 38]]]},
        }
        for name, (w, e) in halves.items()
    ]
    (out / "halves.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    maps = {ODD_NAME: daily(scores), "b": daily(scores**2)}
    cube, regions = cube_of(fires, cover, danger=danger), out / "halves.geojson"
    with pytest.raises(FotiaError, match="--region-field name.* It has code, NAME_1"):
        evaluate(cube, maps=maps, regions=regions)
    result = evaluate(cube, maps=maps, regions=regions, region_field="name_1", out=out / "out")
    return result, out / "out", fires, scores


def test_the_report_works_offline_in_a_browser(written):
    from playwright.sync_api import sync_playwright

    result, out, _, _ = written
    chromium = shutil.which("chromium") or pytest.skip("needs Chromium")
    trouble = []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(offline=True)
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("dialog", lambda dialog: trouble.append(dialog))
        page.on("request", lambda request: request.url.endswith("report.html") or trouble.append(request.url))
        page.goto((out / "report.html").as_uri())
        assert page.inner_text("h1") == f"{ODD_NAME} catches more fires than danger"
        widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
        assert len(widths) == len(list((out / "figures").iterdir())) == 7 and min(widths) > 1000

        page.select_option("#day", "2021-07-01")
        quiet = page.get_attribute("#maps .picture", "href")
        assert page.locator("#maps circle").count() == 0 and page.is_disabled("#previous")
        page.click("#next")
        fires = result.tables["fires"].query("forecast == 'b' and date == '2021-07-02'")
        assert page.get_attribute("#maps .picture", "href") != quiet
        assert page.locator("#maps circle").count() == 3 * len(fires) > 0
        assert page.locator("#maps figcaption").last.inner_text().startswith("No map")

        page.set_viewport_size({"width": 390, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert not trouble


def test_regions_are_counted_and_their_names_stay_text(written):
    _, out, fires, scores = written
    table = pd.read_csv(out / "tables" / "by_region.csv").query("forecast != 'b' and forecast != 'danger'")
    assert table.region.tolist() == [f"'{ODD_NAME}", "East"]
    assert table.fire_pixels.tolist() == [fires[:, :, 4:15].sum(), fires[:, :, 15:].sum()]
    assert table.flagged_share.iloc[1] == pytest.approx((scores[:, :, 15:] > 0.5).mean())


def test_pictures_show_the_map_and_shrink_to_their_budget(written, monkeypatch):
    result, _, _, scores = written
    picture = rgba_of(result.season.days[0].own[ODD_NAME].picture).astype(int)
    assert not picture[:, :4, 3].any() and picture[:, 4:, 3].all()
    lightness = picture[:, 4:, :3].sum(axis=-1).ravel()
    assert (np.diff(lightness[np.argsort(scores[0, :, 4:].ravel())]) <= 0).all() and len(set(lightness)) > 5

    def size():
        return sum(map(len, day_picker.picker_data(result, Backdrop.of(result.season))["pictures"]))

    budget = size() * 2 // 3
    monkeypatch.setattr(day_picker, "PICTURE_BYTES", budget * 3 // 4)
    assert size() < 1.1 * budget


@pytest.mark.parametrize("burning", [False, True])
def test_a_season_without_fire_or_without_a_quiet_day(tmp_path, burning):
    _, cover, scores = season(3)
    result = evaluate(cube_of((scores > 0.7) * burning, cover), maps={"a": daily(scores)}, out=tmp_path / "out")
    own = json.loads((tmp_path / "out" / "summary.json").read_text())["forecasts"]["a"]
    assert (own["recall_percentiles"]["40"] is None, own["no_fire"]["skewness"] is None) == (not burning, burning)
    page = (tmp_path / "out" / "report.html").read_text()
    assert ("No scored day was known to be free" if burning else "No fire to judge by") in page
    assert "nan" not in str(result) and ">nan" not in page


def test_results_are_replaced_whole_and_only_their_own(written, tmp_path, monkeypatch):
    fires, cover, scores = season(4)
    out = shutil.copytree(written[1], tmp_path / "out")
    (out / "notes.txt").write_text("mine")

    def files():
        return {file.relative_to(out).as_posix(): file.read_bytes() for file in out.rglob("*") if file.is_file()}

    def full_disk(*_):
        raise OSError("No space left on device")

    before = files()
    monkeypatch.setattr(document, "report_page", full_disk)
    with pytest.raises(FotiaError, match="No space"):
        evaluate(cube_of(fires, cover), maps=daily(scores), out=out)
    assert files() == before
    evaluate(cube_of(fires, cover), maps=daily(scores), out=out, report=False)
    assert "notes.txt" in files() and not {"report.html", "figures/verdict.png", "tables/by_region.csv"} & set(files())
    (tmp_path / "days.csv").write_text("mine")
    with pytest.raises(FotiaError, match="days.csv from other work"):
        evaluate(cube_of(fires, cover), maps=daily(scores), out=tmp_path)
