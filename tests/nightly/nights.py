import json
from datetime import date, datetime
from unittest.mock import patch

from PIL import Image

from fotia.nightly.night import run_nightly
from fotia.project import load_project

EVE = date(2025, 7, 15)
HOSTILE = "=1+1<script>document.title='run'</script>"


def night(folder, evening, **settings):
    """A real run, with the machine's clock at 19:00 on that evening."""
    project = load_project(folder / "fotia.yaml")
    with patch("fotia.nightly.clock.datetime", wraps=datetime) as clock:
        clock.now.return_value = datetime(evening.year, evening.month, evening.day, 19, tzinfo=project.nightly.timezone)
        return run_nightly(project.cube, project.model, project.nightly.updated(**settings), sources=project.build)


def skip_slow_products(monkeypatch):
    monkeypatch.setattr("fotia.nightly.products._briefing", lambda *_: Image.new("RGB", (1, 1)))
    monkeypatch.setattr("fotia.nightly.danger.ModelDanger._explained", lambda self, product, *_: product)


def status_of(folder):
    return json.loads((folder / "products" / "status.json").read_text())
