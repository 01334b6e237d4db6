"""Which piece gives each hour of a quantity. Pieces come worst first, and are known by their place in that order."""

from collections.abc import Callable, Iterator, Mapping
from itertools import groupby

import numpy as np

from fotia.base.errors import FotiaError
from fotia.datacube.build.weather.steps.pieces import LONGEST_STEP, Piece
from fotia.datacube.build.weather.steps.rain_conventions import ROUNDING

NONE = -1
# In metres. Each GRIB message is packed on its own, the more coarsely the more rain has fallen anywhere.
_GRIB_ROUNDING = 0.003

# The layers of these pieces at these hours.
ReadSteps = Callable[[np.ndarray, np.ndarray], np.ndarray]


class Timeline:
    """For each hour of a span, the two steps that it is made from, as their pieces and hours."""

    def __init__(self, span: range) -> None:
        self._first = span.start
        self.pieces = np.full((2, len(span)), NONE, np.int32)
        self._hours = np.zeros((2, len(span)), np.int32)

    def covers(self, hours: np.ndarray) -> np.ndarray:
        return self.pieces[0, hours - self._first] != NONE

    def _steps(self, hours: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.pieces[:, hours - self._first], self._hours[:, hours - self._first]


class Instants(Timeline):
    """A quantity that is interpolated between its steps: the one at or before each hour, and the one at or after."""

    def __init__(self, pieces: Mapping[int, Piece], span: range) -> None:
        super().__init__(span)
        owners = np.full(len(span), NONE, np.int32)
        for _, equals in groupby(pieces, lambda number: pieces[number].standing):
            numbers = list(equals)
            hours = np.unique(np.concatenate([pieces[number].hours for number in numbers]))
            # Between its own steps, a better run leaves no room for a worse one's.
            near = np.diff(hours) <= LONGEST_STEP
            owners[_hours_after(hours[:-1][near], hours[1:][near])[0] - span.start] = NONE
            for number in numbers:
                owners[pieces[number].hours - span.start] = number
        places = np.arange(len(span))
        before = np.maximum.accumulate(np.where(owners == NONE, -len(span), places))
        after = np.minimum.accumulate(np.where(owners == NONE, 2 * len(span), places)[::-1])[::-1]
        covered = after - before <= LONGEST_STEP
        steps = np.array([before[covered], after[covered]])
        self.pieces[:, covered] = owners[steps]
        self._hours[:, covered] = steps + span.start

    def values(self, hours: np.ndarray, read: ReadSteps) -> np.ndarray:
        pieces, (before, after) = self._steps(hours)
        if (before == after).all():
            return read(pieces[0], before)
        earlier, later = _read_once(pieces, np.array([before, after]), read)
        share = ((hours - before) / np.maximum(after - before, 1)).astype(np.float32)
        return earlier + share[:, None, None] * (later - earlier)


class Totals(Timeline):
    """Rain. The hour that begins at each moment has its share of one total, less the total before it if any."""

    def __init__(self, pieces: Mapping[int, Piece], span: range) -> None:
        super().__init__(span)
        self._all = pieces
        if not pieces:
            return
        # Two runs' totals do not subtract, so an hour is taken across them only where no one run spans it.
        self._paint(list(pieces))
        holders = np.bincount(np.concatenate([piece.hours for piece in pieces.values()]) - span.start)
        for numbers in self._series():
            if any((holders[pieces[number].hours - span.start] > 1).any() for number in numbers):
                self._paint(numbers)

    def values(self, hours: np.ndarray, read: ReadSteps) -> np.ndarray:
        """The rain in the hours that begin at these."""
        pieces, (ends, starts) = self._steps(hours)
        rain, earlier = _read_once(pieces, np.array([ends, starts]), read)
        rain -= earlier
        for step in np.flatnonzero((rain < -ROUNDING).any(axis=(1, 2))):
            later, before = pieces[:, step]
            _refuse_fall(-np.nanmin(rain[step]), self._all[later], self._all.get(before))
        return np.maximum(rain, 0) / (ends - starts).astype(np.float32)[:, None, None]

    def _series(self) -> Iterator[list[int]]:
        """The pieces of a stated run or reanalysis together, and any other alone."""

        def series(number: int) -> object:
            piece = self._all[number]
            return piece.standing if piece.run is not None or piece.convention is None else number

        return (list(numbers) for _, numbers in groupby(self._all, series))

    def _paint(self, numbers: list[int]) -> None:
        pieces = [self._all[number] for number in numbers]
        owners = np.repeat(numbers, [piece.hours.size for piece in pieces])
        ends = np.concatenate([piece.hours for piece in pieces])
        starts = np.concatenate([np.asarray(piece.starts) for piece in pieces])
        order = np.lexsort((owners, ends, starts))
        is_best = np.r_[(np.diff(starts[order]) != 0) | (np.diff(ends[order]) != 0), True]
        owners, ends, starts = (values[order[is_best]] for values in (owners, ends, starts))
        follows = np.r_[False, starts[1:] == starts[:-1]]
        begins = np.where(follows, np.roll(ends, 1), starts)
        earlier_owners = np.where(follows, np.roll(owners, 1), NONE)
        usable = np.flatnonzero(ends - begins <= LONGEST_STEP)
        usable = usable[np.argsort(owners[usable], kind="stable")]
        hours, periods = _hours_after(begins[usable] - 1, ends[usable] - 1)
        chosen = usable[periods]
        self.pieces[:, hours - self._first] = owners[chosen], earlier_owners[chosen]
        self._hours[:, hours - self._first] = ends[chosen], begins[chosen]


def _refuse_fall(metres: float, piece: Piece, earlier: Piece | None) -> None:
    """Two versions of the weather may disagree where they meet. One version may not."""
    is_one_version = earlier is None or earlier is piece or piece.hours.size == 1 and earlier.standing == piece.standing
    if is_one_version and piece.convention:
        raise FotiaError(f"tp in {piece} falls, so it is not `{piece.convention}`.")
    if is_one_version and metres > _GRIB_ROUNDING:
        raise FotiaError(f"tp in {piece} falls, so it is not the running total that the file says it is.")


def _hours_after(starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The hours after each start up to its end, and for each the number of its period."""
    lengths = np.maximum(ends - starts, 0)
    periods = np.repeat(np.arange(len(starts)), lengths)
    return ends[periods] - (np.cumsum(lengths)[periods] - 1 - np.arange(len(periods))), periods


def _read_once(pieces: np.ndarray, hours: np.ndarray, read: ReadSteps) -> np.ndarray:
    """A layer for each pair of a piece and an hour, and zeros where there is no piece."""
    held = pieces != NONE
    steps, places = np.unique([pieces[held], hours[held]], axis=1, return_inverse=True)
    layers = read(*steps)
    values = np.zeros((*pieces.shape, *layers.shape[1:]), np.float32)
    values[held] = layers[places.ravel()]
    return values
