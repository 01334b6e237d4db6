"""What a release stored must open in every later one. Never remake these files."""

import json
from datetime import date

import pandas as pd

import fotia
from fotia.evaluation.calibration import Calibration, save_calibration
from fotia.nightly.archive import Archive, Issue
from fotia.nightly.page.status import show_status
from fotia.nightly.scores import update_scores
from tests.nightly.nights import EVE, night, skip_slow_products, status_of
from tests.places import FORMATS


def test_a_night_goes_on_in_the_first_releases_folder(stored_format, snapshot, tmp_path, monkeypatch):
    skip_slow_products(monkeypatch)
    out = stored_format("products-1", tmp_path).rename(tmp_path / "products-rehearsal")
    project = stored_format("forecast-1", tmp_path)
    model = fotia.load_model(project / "model")
    fitted = {"years": [2019], "days": 1, "fire_pixels": 5, "base_rate": 1e-4, "class_limits": [0.2, 0.4, 0.5, 0.6]}
    save_calibration(model.path, Calibration(model_hash=model.hash, slope=1, intercept=-9, **fitted))
    before = snapshot(out / "issues")
    fotia.run_nightly(project / "cube.nc", model, out=tmp_path / "products", timezone="UTC", now="2020-07-14T06:00")
    assert snapshot(out / "issues").items() > before.items()
    assert sorted(path.stem for path in out.glob("maps/*.nc")) == ["2020-07-13", "2020-07-14"]
    assert pd.read_csv(out / "lead_scores.csv")[["lead_days", "days"]].values.tolist() == [[1, 1]]
    assert '"district":"West"' in (out / "page/days/2020-07-13.js").read_text()


def test_an_issue_of_format_1_gets_its_lead_time(tmp_path):
    issue = Issue.load(FORMATS / "issue-1.json")
    assert (issue.day, issue.number, issue.late, issue.kind) == (date(2025, 7, 16), 1, False, "model")
    record = json.loads((FORMATS / "issue-1.json").read_text())
    leads = []
    for issued in "2025-07-14T19:00+03:00", "2025-07-15T19:00+03:00", "2025-07-16T02:00+03:00":
        (tmp_path / "issue.json").write_text(json.dumps(record | {"issued": issued}))
        leads.append(Issue.load(tmp_path / "issue.json").lead_days)
    assert leads == [2, 1, 1]


def test_an_issue_of_format_2_opens():
    issue = Issue.load(FORMATS / "issue-2.json")
    assert (issue.day, issue.kind, issue.lead_days) == (date(2026, 8, 10), "fwi", 2)


def test_scores_of_format_1_open(stored_format, project):
    stored_format("nightly-scores-1.json", project).replace(project / "products" / ".scores.json")
    night(project, EVE)
    assert pd.read_csv(project / "products" / "scores.csv")["fire_pixels"].tolist() == [4, 6, 5]


def test_scores_of_format_2_open(stored_format, synthetic_cube, tmp_path):
    stored_format("nightly-scores-2.json", tmp_path).rename(tmp_path / ".scores.json")
    scores = update_scores(Archive(tmp_path), fotia.open_cube(synthetic_cube), EVE)
    assert scores.days.fire_pixels.tolist() == [4, 6]
    assert scores.leads[["lead_days", "days", "fire_pixels"]].values.tolist() == [[1, 2, 10], [2, 1, 6]]


def test_a_status_of_format_1_is_still_what_a_night_writes_and_the_page_shows(issued, tmp_path):
    stored = json.loads((FORMATS / "status-1.json").read_text())
    written = status_of(issued)
    assert stored.keys() <= written.keys() and stored["feeds"]["forecast"].keys() <= written["feeds"]["forecast"].keys()
    show_status(tmp_path, stored, fotia.NightlySettings())
    assert "gives no fire and no-fire samples" in (tmp_path / "index.html").read_text()
