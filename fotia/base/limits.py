"""Sizes past which input is refused at once. Each is set well above what users bring."""

from fotia.base.errors import FotiaError

GRID_CELLS = 100_000_000
DAYS = 40_000
MEMBERS = 100
# Of a map's error in probability.
TOLERANCE = 0.1
CONFIG_BYTES = 1_000_000
CONFIG_DEPTH = 20
CONFIG_VALUES = 100_000


def refuse_above(limit: int, count: int, what: str) -> None:
    if count > limit:
        raise FotiaError(f"Too many {what}: {count:,}, and the limit is {limit:,}.")
