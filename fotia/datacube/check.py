"""What a cube holds and lacks, from its metadata and a few of its days."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta

import numpy as np
import pandas as pd

from fotia.base.days import describe_days, runs_of
from fotia.base.errors import FotiaError, listed
from fotia.base.progress import progress
from fotia.datacube.cube import NO_CLASS, Cube, open_cube
from fotia.datacube.profile import Feature, KnownFire, ProfileLike
from fotia.datacube.stack import Source
from fotia.datacube.units import LayerSummary, checked_values, refuse_other_unit
from fotia.datacube.unsettled_fwi import unsettled_days, unsettled_warning

_DAYS_READ = 8
# Shares of the mapped cells on which a layer has values. Coasts take a few from any.
_FULL_COVERAGE = 0.9
_LEAST_COVERAGE = 0.5
_DATING_DAYS = 3
_DATING_CELLS = 5
_LONG_CHUNK_DAYS = 32

# Status (ok, note or problem), subject, and what was found.
Finding = tuple[str, str, str]


def check_cube(cube: Cube | Source, profile: ProfileLike | None = None) -> pd.DataFrame:
    """Findings as `status` (ok, note, problem), `subject` and `finding`. Values come from eight spread days.

    Example:
        findings = fotia.check_cube("cube.nc")
        print(findings[findings.status != "ok"])
    """
    cube = open_cube(cube, profile)
    if not cube.days:
        raise FotiaError(f"{cube.label} has no daily variable.")
    days = sorted({cube.days[round(step)] for step in np.linspace(0, len(cube.days) - 1, _DAYS_READ)})
    findings = [("ok", "grid", str(cube.grid)), ("ok", "profile", cube.profile.name), *_days(cube), *_chunks(cube)]
    checks = {"mask": _mask(cube), "fires": _fires(cube, days), "indices": _indices(cube), "inputs": _inputs(cube)}
    checks |= {name: _feature(cube, name, feature, days) for name, feature in cube.profile.stored_features.items()}
    for subject, found in progress(checks.items(), "Checking"):
        try:
            findings.extend(found)
        except FotiaError as error:
            findings.append(("problem", subject, str(error)))
    daily = cube.stack.daily_names
    static = cube.stack.static_names
    findings += [("ok", "daily variables", listed(daily, 100)), ("ok", "static variables", listed(static, 100))]
    return pd.DataFrame(findings, columns=["status", "subject", "finding"])


def _days(cube: Cube) -> Iterator[Finding]:
    yield "ok", "days", f"{len(cube.days)}: {describe_days(cube.days)}"
    runs = runs_of(cube.days)
    if len(runs) > 1:
        missing = (f"{a[-1] + timedelta(1)}..{b[0] - timedelta(1)}" for a, b in zip(runs, runs[1:], strict=False))
        yield "note", "days", f"missing: {listed(missing)}; a ConvLSTM has no map for the nine days after each gap"


def _chunks(cube: Cube) -> Iterator[Finding]:
    gridded = (name for name in cube.stack.daily_names if cube.stack.variable(name).ndim > 1)
    if (longest := max(map(cube.stack.days_per_chunk, gridded), default=1)) > _LONG_CHUNK_DAYS:
        yield (
            "note",
            "chunks",
            f"each spans {longest} days, so single days read slowly; `fotia cube rechunk` mends that",
        )


def _mask(cube: Cube) -> Iterator[Finding]:
    cover = cube.profile.land_cover
    if cover and cube.lacking([cover.variable]):
        raise FotiaError(
            f"the cube lacks {cover.variable}, so nothing says which cells to map. Give it land cover, "
            "or name any variable as `mask` in its profile (`build.profile` for a built cube)"
        )
    mask = cube.mask(cube.days[-1])
    yield "ok", "mask", f"{mask.sum():,} susceptible cells, {mask.mean():.0%} of the grid"
    if cover and (classed := np.mean(cube.land_cover(cube.days[-1]) != NO_CLASS)) < _LEAST_COVERAGE:
        yield "note", "land cover", f"on only {classed:.0%} of the grid; unless the rest is sea, a tile is missing"


def _inputs(cube: Cube) -> Iterator[Finding]:
    """Those that lack their variable are named one by one."""
    stored = cube.profile.stored_features
    absent = [name for name, feature in stored.items() if cube.lacking([feature.variable or name])]
    present = [name for name in cube.profile.features if name not in absent]
    cube.require_features(present)
    yield "ok", "inputs", f"{len(present)}, none of them the day's own fires"


def _feature(cube: Cube, name: str, feature: Feature, days: list[date]) -> Iterator[Finding]:
    pattern = feature.variable or name
    if cube.lacking([pattern]):
        raise FotiaError(f"the cube lacks {pattern}")
    is_daily = name in cube.profile.daily
    held = [day for day in cube.days if cube.stack.has(cube.resolve(pattern, day), day)]
    # Of a static feature, each edition is read once.
    chosen = days if is_daily else sorted({cube.resolve(pattern, day): day for day in days}.values())
    summaries = {}
    coverage = {}
    ever = np.zeros(cube.grid.shape, bool)
    for day in sorted(set(chosen).intersection(held)) or held[-1:]:
        values = _values(cube, cube.resolve(pattern, day), feature, day, is_daily)
        summaries[day] = LayerSummary.of(values)
        coverage[day] = _mapped_share(cube, ~np.isnan(values), day)
        ever |= ~np.isnan(values)
    present = [summary for summary in summaries.values() if summary.count]
    if not present:
        raise FotiaError(f"{pattern} has no value on any of the days read")
    low = min(summary.minimum for summary in present)
    high = max(summary.maximum for summary in present)
    is_plain_number = is_daily and feature.unit == "1" and not feature.transform
    if is_plain_number and feature.valid and 0 < max(high, -low) < 1e-3 * np.ptp(feature.valid):
        raise FotiaError(f"{pattern} stays within {high:.2g} of its range {feature.valid}, as if it was scaled twice")
    span = f"{low:.6g} to {high:.6g}" + ("" if feature.unit == "1" else f" {feature.unit}")
    share = _mapped_share(cube, ever, days[-1]) if is_daily else min(coverage.values())
    yield _by_coverage(name, span, share, has_clouds=is_daily and feature.lag > 0)
    empty = {day for day, summary in summaries.items() if not summary.count} | set(cube.days) - set(held)
    if empty:
        yield "note", name, f"wholly missing on {describe_days(empty)}"
    if thin := [day for day, share in coverage.items() if 0 < share < feature.least_coverage]:
        yield "note", name, f"on under {feature.least_coverage:.0%} of the mapped cells on {describe_days(thin)}"


def _values(cube: Cube, variable: str, feature: Feature, day: date, is_daily: bool) -> np.ndarray:
    refuse_other_unit(cube.stack.variable(variable, day).attrs.get("units"), feature, variable)
    return checked_values(cube.stack.read(variable, day), feature, f"{variable} on {day}" if is_daily else variable)


def _mapped_share(cube: Cube, has_value: np.ndarray, day: date) -> float:
    """Of the whole grid if the mask is at fault, which has a finding of its own."""
    with suppress(FotiaError):
        has_value = has_value[cube.mask(day)]
    return float(has_value.mean())


def _by_coverage(name: str, span: str, share: float, has_clouds: bool) -> Finding:
    """Clouds may hide much of the land on the few days that are read."""
    if share >= _FULL_COVERAGE:
        return "ok", name, f"{span}, on {share:.0%} of the mapped cells"
    status = "problem" if share < _LEAST_COVERAGE and not has_clouds else "note"
    return status, name, f"{span}, on only {share:.0%} of the mapped cells; a tile may be missing"


def _indices(cube: Cube) -> Iterator[Finding]:
    for name in cube.profile.indices:
        yield (
            ("ok", name, "is scored as a baseline") if name in cube.stack else ("note", name, "absent, so no baseline")
        )
    if unsettled := unsettled_days(cube.stack):
        yield "note", "fwi", unsettled_warning(unsettled)


def _fires(cube: Cube, days: list[date]) -> Iterator[Finding]:
    if cube.profile.fires is None or cube.lacking([cube.profile.fires.variable]):
        yield "note", "fires", "the cube has none: it can be mapped, but not trained on or scored"
        return
    records = {day: cube.fires(day) for day in days}
    pixels = sum(int(fires.burned.sum()) for fires in records.values() if fires)
    yield "ok", "fires", f"{pixels} fire pixels on the {len(days)} days read"
    if unknown := [day for day, fires in records.items() if fires is None]:
        yield "note", "fires", f"not known on {describe_days(unknown)}: no values, or none where the cube counts a fire"
    yield from (_dating(cube, fire) for fire in cube.profile.fires.known)


def _dating(cube: Cube, fire: KnownFire) -> Finding:
    """Whether a fire with a known start sits on its own day."""
    row, column = map(int, cube.grid.locate(fire.lon, fire.lat))
    subject = f"{fire.name} fire"
    if row < 0 or fire.start not in cube.days:
        return "note", subject, f"of {fire.start} is outside the cube, so it cannot test the fires' dating"
    near = tuple(slice(max(at - _DATING_CELLS, 0), at + _DATING_CELLS + 1) for at in (row, column))
    for shift in sorted(range(-_DATING_DAYS, _DATING_DAYS + 1), key=abs):
        day = fire.start + timedelta(shift)
        if (fires := cube.fires(day)) and fires.burned[near].any():
            if shift == 0:
                return "ok", subject, f"is on its own day, {day}: the fires are not shifted"
            span = "1 day" if abs(shift) == 1 else f"{abs(shift)} days"
            moved = f"{span} {'early' if shift < 0 else 'late'}"
            remedy = "`fires.shift` in the profile moves the fires, and the weather and indices with them"
            return "note", subject, f"began on {fire.start} but is on {day}: {moved}; {remedy}"
    return "note", subject, f"of {fire.start} is not found within {_DATING_DAYS} days and {_DATING_CELLS} cells"
