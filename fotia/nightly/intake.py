"""Bringing the cube up to date at night. A broken or missing source holds back no other."""

from contextlib import closing
from datetime import date, timedelta
from pathlib import Path

from fotia.base.ownership import require_own
from fotia.base.progress import log
from fotia.datacube.build.cubes import append_cube, build_cube
from fotia.datacube.build.settings import BuildSettings
from fotia.datacube.build.weather.settings import FwiSettings
from fotia.datacube.stack import Stack
from fotia.feeds.settings import FetchSettings
from fotia.feeds.spans import reanalysis_days
from fotia.nightly.status import Failures

# A region's first day may need the UTC day before it, and its rain the hour before that.
_SLACK = timedelta(3)
# With this much behind it the FWI is right, and more history can wait until all has arrived.
_SPUN_UP = timedelta(180)
_MASK_KEYS = ("land_cover", "mask", "region")


def take_in(cube: Path, sources: BuildSettings, fwi: FwiSettings | None, failures: Failures) -> None:
    """Build the cube if there is none. Where that or the append fails, the weather alone is still taken in."""
    if not cube.exists():
        _build(cube, sources, fwi, failures)
        return
    _append_inputs(cube, sources, fwi, failures)
    if sources.fires or sources.classes:
        with failures.noted():
            log.info("%s", append_cube(sources, cube, fwi, only="outcomes"))


def _build(cube: Path, sources: BuildSettings, fwi: FwiSettings | None, failures: Failures) -> None:
    with failures.noted():
        log.info("%s", build_cube(sources, cube, fwi))
        return
    with failures.noted():
        log.info("%s", build_cube(_weather_and_mask(sources), cube, fwi))


def _append_inputs(cube: Path, sources: BuildSettings, fwi: FwiSettings | None, failures: Failures) -> None:
    with failures.noted():
        log.info("%s", append_cube(sources, cube, fwi, only="inputs"))
        return
    with failures.noted():
        log.info("%s", append_cube(_weather_and_mask(sources), cube, fwi, only="inputs"))


def _weather_and_mask(sources: BuildSettings) -> BuildSettings:
    """All that the FWI's map needs."""
    profile = {key: value for key, value in sources.profile.items() if key in _MASK_KEYS}
    needed = str(profile) + (sources.weather.elevation if sources.weather and _follows_height(sources) else "")
    static = {name: layer for name, layer in sources.static.items() if name in needed}
    points = {name: layer for name, layer in sources.points.items() if name in needed}
    unneeded: dict[str, dict[str, object]] = {name: {} for name in ("daily", "slopes", "distances", "fires", "classes")}
    return sources.updated(static=static, points=points, profile=profile, **unneeded)


def _follows_height(sources: BuildSettings) -> bool:
    return any(source.kind != "steps" for source in sources.weather.sources) if sources.weather else False


def has_all_history(cube: Path, feeds: FetchSettings, today: date) -> bool:
    return _first_day(cube) <= feeds.first_day(today) + _SLACK


def take_in_history(
    cube: Path, sources: BuildSettings, fwi: FwiSettings | None, feeds: FetchSettings, today: date, failures: Failures
) -> None:
    """Days cannot be added before a cube's first, so earlier weather means a new cube. The old one is kept."""
    earliest = min(reanalysis_days(feeds.folder), default=None)
    if earliest is None or sources.days or not cube.exists():
        return
    first = _first_day(cube)
    is_young = today - first < _SPUN_UP
    is_worth_it = earliest <= feeds.first_day(today) or is_young
    if first <= earliest + _SLACK or not is_worth_it:
        return
    aside = cube.with_stem(f"{cube.stem}-from-{first}")
    require_own(aside)
    log.info(
        "The weather now starts on %s, so the cube is built anew. The old one, %s, may be removed.", earliest, aside
    )
    cube.rename(aside)
    try:
        # A young cube's FWI needs the earlier weather, even while another feed is missing.
        if is_young:
            _build(cube, sources, fwi, failures)
        else:
            log.info("%s", build_cube(sources, cube, fwi))
    finally:
        if not cube.exists():
            aside.rename(cube)


def _first_day(cube: Path) -> date:
    with closing(Stack(cube)) as stack:
        return stack.days[0]
