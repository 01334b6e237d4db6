import base64
import io
import json
import shutil
import zlib
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from matplotlib.lines import Line2D
from matplotlib.text import Text

from fotia import FotiaError, open_cube
from fotia.evaluation.daily.cache import Cache
from fotia.evaluation.daily.thumbnails import Levels
from fotia.evaluation.report import day_maps, figure_files
from fotia.evaluation.report.contents import sections_of
from fotia.evaluation.report.figure_files import draw_figures
from fotia.evaluation.report.tabulation import shown
from fotia.evaluation.season.results import summarise
from fotia.evaluation.season.scored import score_season
from fotia.workflows.evaluate import evaluate
from fotia.workflows.model_forecast import as_seeds
from tests.evaluation.cases import PROFILE, cube_of, daily, dataset_of, season
from tests.viewer.browsing import PHONE, barriers, chromium, details, opened

ODD_NAME = "=$x_{$ </script><img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    out = tmp_path_factory.mktemp("report")
    fires, cover, scores = season()
    # One large fire makes this the day with most fire, though others have more fires.
    fires[5] = False
    fires[5, 3:10, 8:14] = True
    danger = np.random.default_rng(0).integers(1, 6, scores.shape).astype(float)
    danger[1] = np.nan
    halves = {ODD_NAME: (21.9, 22.145), "Ανατολή": (22.145, 22.4)}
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
    cube = cube_of(fires, cover, danger=danger)
    regions = out / "halves.geojson"
    with pytest.raises(FotiaError, match="--region-field name.* It has code, NAME_1"):
        evaluate(cube, maps=maps, regions=regions)
    result = evaluate(cube, maps=maps, regions=regions, region_field="name_1", out=out / "out")
    return result, out / "out", fires, scores


def test_the_report_alone_in_a_browser(written, tmp_path):
    result, out, _, scores = written
    alone = shutil.copy(out / "report.html", tmp_path / "report.html").as_uri()
    own = result.tables["fires"][result.tables["fires"].forecast == ODD_NAME]
    missed = own[own.outcome == "missed"]
    with chromium() as browser:
        with opened(browser, alone) as page:
            assert page.inner_text("h1") == result.verdict.headline and ODD_NAME in result.verdict.headline
            widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
            assert len(widths) == len(list((out / "figures").iterdir())) == 9 and min(widths) > 1000
            assert page.input_value("#day") == "2021-07-06"
            on_maps = "data.days.flatMap(day => scene(day.date).fires)"
            on_maps += ".filter(fire => fire.colour(data.forecasts[0].name) == OUTCOME_COLOURS.missed)"
            assert page.evaluate(f"{on_maps}.length") == len(missed) > 15
            assert f"15 of {len(missed)} rows" in page.inner_text("#fire-days")

            page.click("#table-missed_fires a")
            page.wait_for_selector("#table-missed_fires .selected")
            largest = missed.sort_values("recorded", ascending=False, kind="stable").iloc[0]
            fire = details(page)[f"Fire {largest.fire}"]
            assert fire["Fire pixels"] == str(largest.pixels) and fire[ODD_NAME].startswith("missed")
            assert {"b", "danger"} < fire.keys() and page.input_value("#day") == largest.date
            assert f"{largest.lat:.3f}°N {largest.lon:.3f}°E" in page.inner_text(".viewer-details")
            assert 0 <= page.locator("#viewer").bounding_box()["y"] < 200

            page.goto(f"{alone}#day-2021-07-01?cell=17,6")
            page.wait_for_selector(".viewer-details >> text=This cell")
            cell = details(page)["This cell"]
            assert (float(cell[ODD_NAME]), float(cell["b"])) == pytest.approx(scores[0, 6, 17] ** [1, 2], abs=0.005)

            page.select_option("#day", "2021-07-02")
            page.check("[value=danger]")
            page.wait_for_selector(".viewer-message >> text=No map")
            with page.expect_download() as saved:
                page.click("[data-save=by_region]")
            assert saved.value.suggested_filename == "by_region.csv"
            assert saved.value.path().read_bytes() == (out / "tables" / "by_region.csv").read_bytes()
            assert not barriers(page)
        with opened(browser, alone, **PHONE) as page:
            assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_regions_are_counted_and_their_names_stay_text(written):
    _, out, fires, scores = written
    table = pd.read_csv(out / "tables" / "by_region.csv").query("forecast != 'b' and forecast != 'danger'")
    assert table.region.tolist() == [f"'{ODD_NAME}", "Ανατολή"]
    assert table.fire_pixels.tolist() == [fires[:, :, 4:15].sum(), fires[:, :, 15:].sum()]
    assert table.flagged_share.iloc[1] == pytest.approx((scores[:, :, 15:] > 0.5).mean())
    marked = [file.name for file in out.rglob("*.csv") if file.read_bytes().startswith(b"\xef\xbb\xbf")]
    assert sorted(marked) == ["by_region.csv", "fires.csv", "missed_fires.csv"]


def test_pictures_show_the_map_and_shrink_to_their_budget(written):
    result, _, _, scores = written
    steps = 1 + np.digitize(scores[0], np.float32(np.arange(1, 10) / 10))
    steps[:, :4] = 0

    def pictures(most_bytes):
        made = day_maps.day_pictures(result.season, most_bytes)
        packed = [base64.b64decode(codes) for codes in made["codes"]]
        first = np.frombuffer(zlib.decompress(packed[0]), np.uint8).reshape(made["rows"], made["columns"])
        return first, sum(map(len, made["codes"]))

    _, with_values = pictures(10**6)
    first, with_steps = pictures(with_values - 200)
    np.testing.assert_array_equal(first, steps)
    first, thinned = pictures(with_steps // 2)
    np.testing.assert_array_equal(first, steps[::2, ::2])
    assert thinned <= with_steps // 2


@pytest.mark.parametrize(
    ("limits", "unit"),
    [
        (np.arange(1, 10) / 10, 0.01),
        ([11.2, 21.3, 22.5, 70], 1),
        ([2, 3, 4, 5], 0.05),
        ([-3, 0, 2], 0.05),
        ([9e-5], 1e-6),
    ],
)
def test_a_level_keeps_its_cells_colour_and_about_its_value(limits, unit):
    limits = list(map(float, limits))
    reach = max(map(abs, limits))
    values = np.float32([*limits, *np.linspace(-3 * reach, 3 * reach, 1999), np.inf, np.nan])
    levels = Levels(limits)
    *codes, no_value = levels.of(values)
    steps, texts = levels.described()
    assert no_value == 0
    assert [steps[code - 1] for code in codes] == np.digitize(values[:-1], np.float32(limits)).tolist()
    for value, code in zip(values, codes, strict=False):
        if min(unit, limits[0]) <= value <= 1.1 * reach:
            assert float(texts[code - 1]) == pytest.approx(value, abs=0.501 * unit)


def test_figures_from_python_carry_what_a_paper_needs():
    from scipy.stats import skew

    fires, cover, scores = season(6)
    cube = cube_of(fires, cover)
    result = evaluate(cube, maps={"z": daily(scores), "other": daily(scores[::-1])}, show_days="2021-07-05")
    figures = draw_figures(result, ["no_fire_maps", "no_fire_distributions", "recall_curve"])
    skewness = f"{skew(scores[4, :, 4:], axis=None):.2f}"
    texts = {name: [text.get_text() for text in figure.findobj(Text)] for name, figure in figures.items()}
    assert {f"skewness {skewness}", "38.9°N", "22.2°E", "5 km", "Score", "water"} <= set(texts["no_fire_maps"])
    assert skewness in texts["no_fire_distributions"]
    assert {"Fires caught", "Fire pixels caught"} <= set(texts["recall_curve"])

    pdf = io.BytesIO()
    figures["recall_curve"].savefig(pdf, format="pdf")
    assert b"/Type3" not in pdf.getvalue() and figures["recall_curve"]._repr_png_().startswith(b"\x89PNG")

    alone = draw_figures(evaluate(cube, maps={"z": daily(scores)}), "recall_curve")["recall_curve"]
    lines = [
        line for figure in (alone, *figures.values()) for line in figure.findobj(Line2D) if line.get_label() == "z"
    ]
    assert len(lines) > 4 and len({line.get_color() for line in lines}) == 1
    with pytest.raises(FotiaError, match="no figure spread. It has verdict"):
        draw_figures(result, "spread")


def test_the_verdict_figure_has_the_best_baseline_and_the_finding():
    fires, cover, scores = season()
    noise = np.random.default_rng(1).random((2, *scores.shape))
    maps = {"ours": daily((scores + noise[0]) / 2), "theirs": daily(noise[1])}
    result = evaluate(cube_of(fires, cover, danger=np.ceil(5 * scores)), maps=maps, reference="theirs")
    caught = result.measures["danger"]["recall_per_fire_at_season_area/10"].value
    bars = draw_figures(result, "verdict")["verdict"].axes[2]
    assert f"danger: {caught:.0%}" in [text.get_text() for text in bars.texts]
    assert bars.get_xlabel().endswith(f"Against theirs: {result.verdict.by_season.finding}")


def test_real_chances_are_not_all_drawn_in_the_palest_colour():
    fires, cover, scores = season(3)
    result = evaluate(cube_of(fires, cover), maps={"chance": daily(scores / 1000)})
    picture = draw_figures(result, "fire_day_maps")["fire_day_maps"].axes[0].images[0].get_array()
    assert len(np.unique(picture[:, 4:].reshape(-1, 3), axis=0)) == 10


def test_long_names_stay_on_the_paper():
    fires, cover, scores = season(6)
    result = evaluate(cube_of(fires, cover), maps={"Mean of two deeper CNNs, trained on 2009-2018": daily(scores)})
    for figure in draw_figures(result, ["percentiles", "recall_curve"]).values():
        assert figure.axes[-1].get_legend().get_window_extent().x1 <= figure.bbox.x1


def test_seeds_and_years_are_shown_one_by_one():
    fires, cover, scores = season(12)
    noise = np.random.default_rng(1).random(scores.shape)
    time = [*pd.date_range("2020-07-01", periods=6), *pd.date_range("2021-07-01", periods=6)]
    cube = open_cube(dataset_of(fires, cover).assign_coords(time=time), PROFILE)
    maps = {f"{share}": daily((1 - share) * scores + share * noise).assign_coords(time=time) for share in (0, 0.5, 0.9)}
    alone = evaluate(cube, maps=maps, season=[2020, 2021], baselines=False)
    seeds = as_seeds([replace(run, name="recipe", kind="model") for run in alone.season.asked])
    result = summarise(score_season(cube, seeds, alone.season.wanted, alone.season.settings, Cache(None)))

    figures = draw_figures(result, ["seeds", "seasons"])
    caught = [own["recall_per_fire_at_area/10"].value for own in alone.measures.values()]
    assert figures["seeds"].axes[0].lines[0].get_xdata() == pytest.approx(caught)
    second_year = evaluate(cube, maps=maps, season=2021, baselines=False).measures["0"]["recall_per_fire_at_area/10"]
    assert figures["seasons"].axes[0].lines[0].get_ydata()[1] == pytest.approx(second_year.value)
    (repeats,) = (section for section in sections_of(result) if section.anchor == "repeats")
    row = shown(repeats.blocks[1], result).rows[0]
    assert [cell.text for cell in row.cells[:3]] == ["recipe (average of 3 seeds)", "Fires in the day's top 10%", "3"]
    assert row.cells[3].value == pytest.approx(np.mean(caught))

    first, *others = alone.season.asked
    ensemble = [first, *(replace(run, kind="member", recipe="one-member") for run in others)]
    result = summarise(score_season(cube, ensemble, alone.season.wanted, alone.season.settings, Cache(None)))
    figures = draw_figures(result, ["no_fire_distributions", "recall_curve"])
    assert figures["recall_curve"].axes[0].lines[1].get_label().startswith("one-member")
    assert len(figures["no_fire_distributions"].axes[0].lines) == 3


@pytest.mark.parametrize(("burning", "formats"), [(False, ["pdf", "svg"]), (True, ["png"])])
def test_a_season_without_fire_or_without_a_quiet_day(tmp_path, burning, formats):
    _, cover, scores = season(2)
    cube = cube_of((scores > 0.7) & burning, cover)
    result = evaluate(cube, maps={"a": daily(scores)}, out=tmp_path / "out", figure_formats=formats)
    own = json.loads((tmp_path / "out" / "summary.json").read_text())["forecasts"]["a"]
    assert (own["recall_percentiles"]["40"] is None, own["no_fire"]["skewness"] is None) == (not burning, burning)
    page = (tmp_path / "out" / "report.html").read_text()
    assert ("No scored day was known to be free" if burning else "No fire to judge by") in page
    assert "nan" not in str(result) and ">nan" not in page
    figures = tmp_path / "out" / "figures"
    assert {file.suffix[1:] for file in figures.iterdir()} == set(formats)
    if not burning:
        assert ">water</text>" in (figures / "no_fire_maps.svg").read_text()
        assert b"/Type3" not in (figures / "no_fire_maps.pdf").read_bytes()


def test_results_are_replaced_whole_and_only_their_own(written, tmp_path, monkeypatch):
    fires, cover, scores = season(4)
    out = shutil.copytree(written[1], tmp_path / "out")
    (out / "notes.txt").write_text("mine")

    def files():
        return {file.relative_to(out).as_posix(): file.read_bytes() for file in out.rglob("*") if file.is_file()}

    def full_disk(*_):
        raise OSError("No space left on device")

    before = files()
    monkeypatch.setattr(figure_files, "rendered", full_disk)
    with pytest.raises(FotiaError, match="No space"):
        evaluate(cube_of(fires, cover), maps=daily(scores), out=out)
    assert files() == before
    evaluate(cube_of(fires, cover), maps=daily(scores), out=out, report=False)
    assert "notes.txt" in files() and not {"report.html", "figures/verdict.png", "tables/by_region.csv"} & set(files())
    (tmp_path / "days.csv").write_text("mine")
    with pytest.raises(FotiaError, match="days.csv from other work"):
        evaluate(cube_of(fires, cover), maps=daily(scores), out=tmp_path)
