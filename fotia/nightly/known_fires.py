"""Which days' fires the cube knows, and whether they have changed."""

from collections.abc import Iterable
from datetime import date, timedelta

from fotia.base.digest import digest
from fotia.datacube.build.provenance import stored_offers
from fotia.datacube.cube import Cube


def fire_versions(cube: Cube, days: Iterable[date]) -> dict[date, str]:
    """For each of these days whose fires the cube holds: a hash that changes when they are revised."""
    fires = cube.profile.fires
    if fires is None:
        return {}
    # A built cube stamps each layer, so that none need be read.
    stamps = stored_offers(cube.stack, fires.variable)
    versions = {}
    for day in days:
        held_on = day + timedelta(fires.shift)
        if cube.stack.has(fires.variable, held_on):
            versions[day] = digest(fires, stamps.get(held_on) if stamps else cube.stack.read(fires.variable, held_on))
    return versions
