"""Chromium, for the tests of both pages."""

import io
import shutil
from contextlib import contextmanager

import pytest
from PIL import Image

DESKTOP = {"viewport": {"width": 1280, "height": 800}}
PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "is_mobile": True}


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    path = shutil.which("chromium") or pytest.skip("needs Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@contextmanager
def opened(browser, address, now=None, **device):
    """Fails on a script error, a dialog, or a request for anything outside the page's own folder."""
    trouble = []
    own = address.rpartition("/")[0], "data:", "blob:"
    with browser.new_context(offline=address.startswith("file:"), **(DESKTOP | device)) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("dialog", lambda dialog: trouble.append(dialog.message))
        page.on("request", lambda request: request.url.startswith(own) or trouble.append(request.url))
        if now:
            page.clock.install(time=now)
        page.goto(address)
        page.wait_for_selector("[data-drawn]")
        yield page
    assert not trouble


def barriers(page):
    """What the accessibility checker finds."""
    from axe_playwright_python.sync_playwright import Axe

    violations = Axe().run(page).response["violations"]
    return {violation["id"]: [node["target"] for node in violation["nodes"][:3]] for violation in violations}


def details(page):
    """The facts beside the map, by the first line of their heading."""
    return page.evaluate(
        """Object.fromEntries([...document.querySelectorAll(".viewer-details h3")].map((heading) => [
            heading.firstChild.textContent,
            Object.fromEntries([...(heading.nextSibling?.querySelectorAll("div") ?? [])].map(
                (fact) => [fact.firstChild.textContent, fact.lastChild.textContent])),
        ]))"""
    )


def middle_of_map(page):
    page.locator(".viewer-map").scroll_into_view_if_needed()
    box = page.locator(".viewer-map").bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def colour_at(page, x, y):
    shot = page.screenshot(clip={"x": x, "y": y, "width": 1, "height": 1})
    return "#" + Image.open(io.BytesIO(shot)).convert("RGB").tobytes()[:3].hex()
