"""How long a report or a nightly page takes to draw its map in Chromium, from a file and with nothing cached.

    python benchmarks/viewer.py products/index.html evaluation/report.html

A nightly page is timed again as if it had 400 more past days.
"""

import json
import re
import shutil
import statistics
import sys
from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import Browser, sync_playwright

RUNS = 5
PAST_DAYS = 400


def drawing_seconds(browser: Browser, path: Path) -> tuple[float, float]:
    """From the start of navigation until the map is on the screen: on the clock, and of the page's own thread."""
    with browser.new_context(viewport={"width": 1366, "height": 860}, offline=True) as context:
        page = context.new_page()
        session = context.new_cdp_session(page)
        session.send("Performance.enable", {"timeDomain": "threadTicks"})
        page.goto(path.resolve().as_uri())
        page.wait_for_function("performance.getEntriesByName('map-drawn').length", polling=50)
        metrics = {metric["name"]: metric["value"] for metric in session.send("Performance.getMetrics")["metrics"]}
        return page.evaluate("performance.getEntriesByName('map-drawn')[0].startTime") / 1000, metrics["TaskDuration"]


def with_past_days(path: Path, folder: Path) -> Path:
    before, written, after = re.split(r'(?<=id="content">)(.*?)(?=</script>)', path.read_text("utf-8"), maxsplit=1)
    content = json.loads(written)
    first = content["days"][0]
    days = [date.fromisoformat(first["day"]) - timedelta(back) for back in range(PAST_DAYS, 0, -1)]
    content["days"][:0] = [first | {"day": str(day)} for day in days]
    (folder / "page").symlink_to(path.resolve().with_name("page"))
    (folder / "index.html").write_text(before + json.dumps(content).replace("<", r"\u003c") + after, "utf-8")
    return folder / "index.html"


def report(browser: Browser, label: str, path: Path) -> None:
    runs = [drawing_seconds(browser, path) for _ in range(RUNS)]
    clock, thread = (statistics.median(seconds) for seconds in zip(*runs, strict=True))
    print(f"| {label} | {path.stat().st_size / 1e6:.1f} | {clock:.2f} | {thread:.2f} |")


def main(paths: list[Path]) -> None:
    print("| page | MB | seconds | of its thread |\n|---|---|---|---|")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for path in paths:
            report(browser, str(path), path)
            if path.with_name("page").is_dir():
                with TemporaryDirectory() as folder:
                    report(browser, f"with {PAST_DAYS} more past days", with_past_days(path, Path(folder)))


if __name__ == "__main__":
    main([Path(argument) for argument in sys.argv[1:]])
