"""The days that some pieces make whole, and what each is made from."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import date, timedelta

import numpy as np

from fotia.base import limits
from fotia.base.errors import listed
from fotia.datacube.build.source import Offer, stamp
from fotia.datacube.build.weather.origin import moment_of
from fotia.datacube.build.weather.steps.pieces import LONGEST_STEP, Piece
from fotia.datacube.build.weather.steps.timelines import NONE, Instants, Totals

# Relative humidity stands in for the dew point.
TIMELINE_OF = {name: name for name in ("t2m", "d2m", "sp", "u10", "v10", "tp")} | {"rh": "d2m"}

_EPOCH = date(1970, 1, 1)


class Plan:
    def __init__(self, pieces: Sequence[Piece], utc_offset: int) -> None:
        # Among equals the one that starts last wins, then the one saved last.
        self.pieces = sorted(pieces, key=lambda piece: (piece.standing, piece.hours[0], piece.saved, piece.content))
        self._offset = utc_offset
        first = (min(int(piece.hours[0]) for piece in pieces) - LONGEST_STEP + utc_offset) // 24
        last = (max(int(piece.hours[-1]) for piece in pieces) + utc_offset) // 24
        limits.refuse_above(limits.DAYS, last - first, f"days from the first to the last of {listed(pieces, 2)}")
        self._first_day = _EPOCH + timedelta(first)
        span = range(24 * first - utc_offset, 24 * (last + 1) - utc_offset)
        numbered: dict[str, dict[int, Piece]] = {name: {} for name in TIMELINE_OF.values()}
        for number, piece in enumerate(self.pieces):
            numbered[TIMELINE_OF[piece.quantity]][number] = piece
        self.timelines: dict[str, Instants | Totals] = {
            name: Totals(own, span) if name == "tp" else Instants(own, span) for name, own in numbered.items()
        }
        # By quantity: (step before or after, day, hour).
        self._owners = {name: timeline.pieces.reshape(2, -1, 24) for name, timeline in self.timelines.items()}
        self._whole = {name: (self._required(name) != NONE).all(axis=1) for name in self.timelines}

    def hours_of(self, day: date) -> np.ndarray:
        return 24 * (day - _EPOCH).days - self._offset + np.arange(24)

    def has(self, quantity: str, day: date) -> bool:
        return bool(self._whole[quantity][(day - self._first_day).days])

    def used(self, day: date) -> list[Piece]:
        row = (day - self._first_day).days
        numbers = {n for owners in self._owners.values() for n in owners[:, row].ravel().tolist()}
        return [self.pieces[number] for number in sorted(numbers - {NONE})]

    def offers(self, needed: Collection[str], wanted: Collection[str], method: str) -> Iterator[tuple[date, Offer]]:
        """A day stands as the worst of the pieces that it needs."""
        whole = np.flatnonzero(np.all([self._whole[name] for name in needed], axis=0))
        worst = np.min([self._required(name)[whole].min(axis=1) for name in needed], axis=0)
        files, file_numbers = self._files()
        used = [np.where(self._whole[name][whole, None], self._owners[name][:, whole], NONE) for name in wanted]
        used_files = file_numbers[np.concatenate([side for both in used for side in both], axis=1)]
        stamps: dict[bytes, float] = {}
        for row, number, own_files in zip(whole.tolist(), worst, used_files, strict=True):
            piece = self.pieces[number]
            if (key := own_files.tobytes()) not in stamps:
                own = [files[file] for file in np.unique(own_files) if file != NONE]
                convention = next((file.convention for file in own if file.convention), None)
                stamps[key] = stamp(method, convention, [file.content for file in own])
            standing = piece.standing
            made = None if standing.is_analysis else moment_of(standing.run_hour)
            yield self._first_day + timedelta(row), Offer(stamps[key], -standing.trust, made, not standing.is_final)

    def partial_days(self, needed: Collection[str]) -> dict[date, int]:
        """The days that it has more than one hour of, but not all, and the number of hours that each lacks."""
        held = np.array([(self._required(name) != NONE).sum(axis=1) for name in needed])
        is_whole = np.all([self._whole[name] for name in needed], axis=0)
        rows = np.flatnonzero((held > 1).any(axis=0) & ~is_whole).tolist()
        return {self._first_day + timedelta(row): int((24 - held[:, row]).sum()) for row in rows}

    def lacks(self, day: date, needed: Collection[str]) -> str:
        gaps = defaultdict(list)
        for name in needed:
            absent = self._required(name)[(day - self._first_day).days] == NONE
            # An hour's rain is stamped with its end.
            hours = self.hours_of(day)[self._required_hours(name)][absent] + (1 if name == "tp" else 0)
            when = "" if len(hours) >= 22 else f" at {listed((f'{hour % 24:02}' for hour in hours), 4)} UTC"
            if len(hours):
                gaps[when].append(name)
        lacking = "; ".join(listed(names) + when for when, names in gaps.items())
        return f"{listed(dict.fromkeys(map(str, self.used(day))), 2)} lacks {lacking}"

    def _required(self, quantity: str) -> np.ndarray:
        """(day, hour) for the hours that a day cannot do without."""
        return self._owners[quantity][0][:, self._required_hours(quantity)]

    def _required_hours(self, quantity: str) -> np.ndarray:
        """A download of whole days, UTC's or the region's, ends at 23:00. That hour's rain comes with the next."""
        return np.delete(np.arange(24), [23, (23 + self._offset) % 24] if quantity == "tp" else [])

    def _files(self) -> tuple[list[Piece], np.ndarray]:
        """A piece for each file, its rain if it has any, in the order of time; and each piece's file, then NONE."""
        by_file = {}
        for piece in sorted(self.pieces, key=lambda piece: (piece.hours[0], piece.content)):
            if (piece.path, piece.member) not in by_file or piece.quantity == "tp":
                by_file[piece.path, piece.member] = piece
        numbers = {file: number for number, file in enumerate(by_file)}
        of_pieces = [numbers[piece.path, piece.member] for piece in self.pieces]
        return list(by_file.values()), np.array([*of_pieces, NONE], np.int32)
