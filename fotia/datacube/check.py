"""What a cube holds and lacks, from its metadata and a few of its days."""

from collections.abc import Iterator
from datetime import date, timedelta

import numpy as np
import pandas as pd

from fotia.base.days import describe_days, runs_of
from fotia.base.errors import FotiaError, listed
from fotia.base.progress import progress
from fotia.datacube.cube import Cube, open_cube
from fotia.datacube.profile import Feature, KnownFire, ProfileLike
from fotia.datacube.stack import Source
from fotia.datacube.units import LayerSummary, checked_values, refuse_other_unit

_DAYS_READ = 8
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
    checks = {"mask": _mask(cube), "fires": _fires(cube, days), "indices": _indices(cube)}
    checks |= {name: _feature(cube, name, feature, days) for name, feature in cube.profile.features.items()}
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
    mask = cube.mask(cube.days[-1])
    yield "ok", "mask", f"{mask.sum():,} susceptible cells, {mask.mean():.0%} of the grid"


def _feature(cube: Cube, name: str, feature: Feature, days: list[date]) -> Iterator[Finding]:
    variable = cube.resolve(feature.variable or name, days[-1])
    stack = cube.stack
    if variable not in stack:
        raise FotiaError(f"the cube lacks {variable}")
    refuse_other_unit(stack.variable(variable).attrs.get("units"), feature, variable)
    read = [day for day in days if stack.has(variable, day)] if name in cube.profile.daily else days[-1:]
    labels = {day: f"{variable} on {day}" if name in cube.profile.daily else variable for day in read}
    summaries = {day: LayerSummary.of(checked_values(stack.read(variable, day), feature, labels[day])) for day in read}
    present = [summary for summary in summaries.values() if summary.count]
    if not present:
        raise FotiaError(f"{variable} has no value on any of the days read")
    span = f"{min(s.minimum for s in present):.6g} to {max(s.maximum for s in present):.6g}"
    share = np.mean([s.count for s in present]) / np.prod(cube.grid.shape)
    yield "ok", name, f"{span}{'' if feature.unit == '1' else ' ' + feature.unit}, on {share:.0%} of the grid"
    if empty := [
        day for day in cube.days if not stack.has(variable, day) or day in summaries and not summaries[day].count
    ]:
        yield "note", name, f"wholly missing on {describe_days(empty)}"


def _indices(cube: Cube) -> Iterator[Finding]:
    for name in cube.profile.indices:
        yield (
            ("ok", name, "is scored as a baseline") if name in cube.stack else ("note", name, "absent, so no baseline")
        )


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
            return "note", subject, f"began on {fire.start} but is on {day}: {moved}; see `fires.shift` in the profile"
    return "note", subject, f"of {fire.start} is not found within {_DATING_DAYS} days and {_DATING_CELLS} cells"
