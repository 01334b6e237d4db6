"""The page, from an archive that is written by hand so that every value on it is known."""

import json
import re
import shutil
import threading
from datetime import date, datetime, timedelta
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs
from zoneinfo import ZoneInfo

import numpy as np
import pytest
import shapely
import xarray as xr

from fotia import open_cube
from fotia.nightly.archive import Archive, Issue
from fotia.nightly.clock import Clock
from fotia.nightly.districts import write_districts
from fotia.nightly.page.index import write_page
from fotia.nightly.page.status import show_status
from fotia.nightly.reasons import with_pushes
from fotia.nightly.region import Region
from fotia.nightly.scores import update_scores
from fotia.nightly.settings import NightlySettings
from tests.evaluation.cases import PROFILE, dataset_of
from tests.viewer.browsing import PHONE, barriers, chromium, colour_at, details, middle_of_map, opened

ATHENS = ZoneInfo("Europe/Athens")
EVENING = datetime(2021, 7, 3, 19, tzinfo=ATHENS)
HOSTILE = "=1+1</script><img src=x onerror=alert(1)>"
# 13 by 5 districts of 4 by 8 cells. The first four lie at sea.
NAMES = [f"ΔΑΣΑΡΧΕΙΟ ΑΝΑΤΟΛΙΚΗΣ ΑΙΤΩΛΟΑΚΑΡΝΑΝΙΑΣ {number}" for number in range(64)] + [HOSTILE]
SHAPE = 40, 52
ROWS, COLUMNS = np.indices(SHAPE)
IS_LAND = (ROWS >= 8) | (COLUMNS >= 16)


def write_region(folder):
    def feature(number, name):
        west = 21.995 + 0.04 * (number % 13)
        north = 39.005 - 0.08 * (number // 13)
        outline = shapely.box(west, north - 0.08, west + 0.04, north).__geo_interface__
        return {"type": "Feature", "properties": {"name": name}, "geometry": outline}

    features = [feature(*named) for named in enumerate(NAMES)]
    (folder / "districts.json").write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    (folder / "places.csv").write_text("name,lon,lat\nΆγιος Νικόλαος,22.45,38.80\n", "utf-8")
    return {"districts": {"file": folder / "districts.json", "field": "name"}, "places": folder / "places.csv"}


def product_of(day, grid):
    """Danger rises eastwards, by a class in 11 columns, and the chance southwards too."""
    layers = {
        "fire_probability": COLUMNS / 52,
        "danger_class": 1 + COLUMNS // 11,
        "calibrated_probability": (1 + COLUMNS + ROWS / 4) / 51_000,
        "fwi": ROWS + 20,
        "change": np.sign(COLUMNS - 30),
        "spread": np.full(SHAPE, 0.12),
    }
    is_fwi_only = day.day == 5
    if is_fwi_only:
        layers = {name: layers[name] for name in ("danger_class", "fwi")} | {"wind": COLUMNS, "fwi_percentile": ROWS}
    variables = {name: (("time", "y", "x"), [np.where(IS_LAND, layer, np.nan)]) for name, layer in layers.items()}
    about = {"valid_day": str(day), "issue_time": "", "notes": ""}
    product = xr.Dataset(variables, grid.coordinates() | {"time": [np.datetime64(day, "ns")]}, about)
    pushes = np.broadcast_to([[0.3], [0.9], [-0.5], [0.01]], (4, IS_LAND.sum()))
    return product if is_fwi_only else with_pushes(product, ["dryness", "wind", "people", "heat"], pushes, IS_LAND)


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    """Maps of 1 to 5 July 2021 but the 2nd, as they stand on the evening of the 3rd. The 5th has no model."""
    folder = tmp_path_factory.mktemp("page")
    options = {"timezone": "Europe/Athens", "language": ["en", "el", "fr"]}
    settings = NightlySettings.of(write_region(folder) | options)
    fires = np.zeros((5, *SHAPE))
    fires[0, 30, 25:27] = 7, 5
    dataset = dataset_of(fires, IS_LAND)
    dataset["fire"].attrs["units"] = "ha"
    cube = open_cube(dataset, PROFILE | {"fires": {"variable": "fire", "at_least": 5}})
    region = Region.of(settings, cube.grid)
    archive = Archive(folder / "products")
    for day in (date(2021, 7, number) for number in (1, 3, 4, 5)):
        issue = Issue(
            day=day,
            number=1,
            issued=min(EVENING, datetime.combine(day - timedelta(1), EVENING.timetz())),
            late=False,
            model_hash="",
            inputs_hash="",
            notes=["lst_day for 2021-07-03 is carried forward from 2021-07-01."] if day.day == 4 else [],
            class_shares=[0.2] * 5,
        )
        product = product_of(day, cube.grid)
        issue.save(archive.folder / issue.folder)
        product.to_netcdf(archive.folder / issue.folder / "map.nc")
        write_districts(archive.folder / issue.folder, product, region.districts)
        archive.add(issue)
    scores = update_scores(archive, cube, EVENING.date()).days
    write_page(archive, cube, region, scores, Clock(EVENING, date(2021, 7, 4), rehearsal=False), settings)
    return archive.folder, settings


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def visit(browser, published):
    def open_page(address="", now=EVENING, **device):
        return opened(browser, (published[0] / "index.html").as_uri() + address, now, **device)

    return open_page


def view_in_address(page):
    page.clock.run_for(200)
    return [float(number) for number in parse_qs(page.url.partition("?")[2])["view"][0].split(",")]


def test_finding_a_place_and_reading_the_map(visit):
    with visit() as page:
        assert page.inner_text("#about-day h2").replace(",", "") == "Sunday 4 July 2021" and "#" not in page.url
        assert "Ground temperature by day, from satellites: no new data" in page.inner_text(".note")
        page.fill(".viewer-search input", "αγιος νικ")
        page.keyboard.press("Enter")
        page.wait_for_function("location.hash.includes('cell=45,20')")
        cell = {"Danger": "Extreme", "Fire weather (FWI)": "40", "Change": "up 1", "Doubt": "12 out of 100"}
        cell |= {"Chance of fire": "1 in 1,000", "Raised by": "wind, dryness", "Lowered by": "people and roads"}
        assert details(page)["This map square"] == cell
        assert details(page)[NAMES[37]]["Raised by"] == "wind, dryness"
        assert "38.800°N 22.450°E" in page.inner_text(".viewer-details")
        assert NAMES[37] in page.inner_text("#districts .selected")
        x, y = middle_of_map(page)
        assert colour_at(page, x - 12, y + 12) == "#800026"
        page.check("[value=change]")
        page.wait_for_function("location.hash.includes('layer=change')")
        page.clock.run_for(100)
        assert colour_at(page, x - 12, y + 12) == "#f4a582"
        assert not barriers(page)
        link, shown = page.url.partition("index.html")[2], details(page)
    with visit(link) as page:
        assert details(page) == shown and page.is_checked("[value=change]")
        page.click("#next")
        page.wait_for_selector(".note >> text=Fire Weather Index alone")
        cell = {"Danger": "Extreme", "Fire weather (FWI)": "40", "Strongest wind": "45 km/h"}
        assert details(page)["This map square"] == cell | {"FWI for the season": "higher than on 20% of days"}
        assert "highest Fire Weather Index" in page.inner_text("#districts") and page.is_checked("[value=danger]")
        page.go_back()
        page.wait_for_selector("[value=change]:checked")


def test_moving_by_keyboard_mouse_and_table(visit):
    with visit() as page:
        page.focus(".viewer-map")
        page.keyboard.press("+")
        page.keyboard.press("ArrowRight")
        east, middle, zoom = view_in_address(page)
        assert east > 26 and (middle, zoom) == (20, 2)
        x, y = middle_of_map(page)
        page.mouse.move(x, y)
        assert details(page)["This map square"]["Fire weather (FWI)"] in ("39", "40")
        page.mouse.down()
        page.mouse.move(x + 60, y, steps=3)
        page.mouse.up()
        assert view_in_address(page)[0] == pytest.approx(26, abs=0.1)
        page.mouse.wheel(0, -250)
        page.wait_for_function("location.hash.endsWith(',4')")

        def names():
            return page.locator("#districts tbody tr:visible td:first-child").all_inner_texts()

        assert names()[:3] == [HOSTILE, NAMES[51], NAMES[38]] and "15 of 65 rows" in page.inner_text("#districts")
        page.click("#districts th >> text=District")
        page.fill("#districts input", "αιτωλοακαρνανιας 6")
        assert names() == [NAMES[number] for number in (6, 60, 61, 62, 63)]
        page.click(f"#districts >> text={NAMES[62]}")
        page.wait_for_function("location.hash.includes('district=')")
        assert view_in_address(page)[:2] == [42, 36] and list(details(page)) == [NAMES[62]]


def test_a_phone_with_long_greek_names(visit):
    with visit("?language=el", **PHONE) as page:
        assert page.inner_text("h1") == "Κίνδυνος δασικής πυρκαγιάς" and page.is_visible("#score table")
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        assert page.text_content("#any-day :checked") == "4 Ιουλ 2021"
        assert page.locator(".viewer-map").bounding_box()["width"] > 360
        assert page.evaluate("[...document.querySelectorAll('.table')].every(t => t.scrollWidth <= t.clientWidth)")
        x, y = middle_of_map(page)
        touch = page.context.new_cdp_session(page)
        for kind, reach in (("touchStart", 30), ("touchMove", 60), ("touchMove", 90), ("touchEnd", None)):
            fingers = [{"x": x + side * reach, "y": y, "id": side + 1} for side in (-1, 1)] if reach else []
            touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
        page.wait_for_function("location.hash.endsWith(',3')")
        page.touchscreen.tap(x + 4, y + 4)
        page.wait_for_function("location.hash.includes('cell=')")
        assert details(page)["Αυτό το τετράγωνο"]["Κίνδυνος"] == "Υψηλός"
        assert not barriers(page)
        page.select_option("#language", "fr")
        page.wait_for_selector("text=Ce carreau")
        assert "4 juillet 2021" in page.inner_text("#about-day h2")


def test_old_danger_never_looks_current(visit):
    # Where this reader is, it is still noon.
    with visit(now=datetime(2021, 7, 4, 20, 59, tzinfo=ATHENS), timezone_id="America/Los_Angeles") as page:
        assert page.is_hidden("#stale")
        page.clock.fast_forward("01:01:00")
        page.evaluate("scrollTo(0, 1500)")
        assert "out of date" in page.inner_text("#stale") and page.locator("#stale").bounding_box()["y"] == 0
        assert "has passed" not in page.inner_text("#stale")
        page.clock.fast_forward("02:01:00")
        assert "has passed" in page.inner_text("#stale")


def test_a_link_opens_its_own_day_with_its_fires_and_files(visit, published):
    with visit("#day-2021-07-01") as page:
        assert "has passed" in page.inner_text("#stale") and "1 July 2021" in page.inner_text("#about-day h2")
        page.click("#fires td button")
        page.wait_for_selector("#fires .selected")
        assert details(page)["Fire 1"] == {"Size": "12 ha", "Map squares": "2", "Danger forecast there": "High"}
        with page.expect_download() as saved:
            page.click("text=for a spreadsheet")
        assert saved.value.suggested_filename == "2021-07-01_districts.csv"
        content = saved.value.path().read_bytes()
        assert content.startswith(b"\xef\xbb\xbfrank,") and NAMES[9] in content.decode()
        page.goto(page.url.partition("#")[0] + "#day-2021-07-02")
        page.wait_for_selector("#stale >> text=There is no map for Friday")
        assert page.is_visible(".viewer-message") and page.is_hidden("#districts")
        page.click("text=Show the current map")
        page.wait_for_selector("#stale", state="hidden")
        assert "4 July 2021" in page.inner_text("#about-day h2")
        page.select_option("#any-day", label="5 Jul 2021")
        page.wait_for_selector("#about-day >> text=5 July 2021")


def test_the_briefing_is_one_page_with_every_district(visit):
    with visit() as page:
        for paper in ("A4", "Letter"):
            assert len(re.findall(rb"/Type /Page\b", page.pdf(format=paper))) == 1
        page.emulate_media(media="print")
        lines = page.locator("#briefing .by-class p").all_inner_texts()
        assert sorted(name for line in lines for name in line.partition(") ")[2].split(" · ")) == sorted(NAMES)
        assert lines[-1].startswith("No mapped land (4)") and page.is_hidden("main")


def test_a_served_page_hears_of_a_failure_and_of_newer_maps(browser, published, tmp_path):
    folder = shutil.copytree(published[0], tmp_path / "served")
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder))
    threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
    feeds = {"forecast": {"newest": "2021-07-02"}}
    status = {"time": "2021-07-03T19:30:00+03:00", "outcome": "failed", "causes": [HOSTILE], "feeds": feeds}
    with server, opened(browser, f"http://127.0.0.1:{server.server_port}/index.html", EVENING) as page:
        loaded = [request.url for request in page.requests()]
        assert re.findall(r"days/([\d-]+)", " ".join(loaded)) == ["2021-07-04"]
        show_status(folder, status, published[1])
        (folder / "page" / "latest.js").write_text('Page.latest({version: "new", nextRunDue: "2021-07-05T21:00Z"})')
        page.clock.fast_forward("05:00")
        page.wait_for_selector("#stale >> text=19:30 failed")
        page.wait_for_selector("#stale >> text=Newer maps")
        assert page.text_content("#stale details span") == HOSTILE
        assert "Weather forecast: made on Friday" in page.inner_text("#feeds")
        server.shutdown()
    show_status(tmp_path / "empty", status, published[1])
    assert "There is no map yet" in (tmp_path / "empty" / "index.html").read_text()


def test_the_next_run_is_due_on_the_eve_or_on_the_morning():
    clock = Clock(EVENING, date(2021, 7, 4), rehearsal=False)
    due = [clock.next_run_due(NightlySettings(timezone=ATHENS, due_hour=hour)) for hour in (21, 7)]
    assert [str(time) for time in due] == ["2021-07-04 21:00:00+03:00", "2021-07-05 07:00:00+03:00"]
