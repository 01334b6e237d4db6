"""Fires from incident tables, FIRMS detections and burnt-area polygons, joined with those that the cube holds."""

from datetime import date

import numpy as np
import pandas as pd

from fotia.base.days import describe_days, parse_days
from fotia.base.errors import FotiaError
from fotia.base.progress import log
from fotia.datacube.build.fires import tally
from fotia.datacube.build.fires.identity import standing
from fotia.datacube.build.fires.ledger import Ledger, date_of
from fotia.datacube.build.fires.periods import day_numbers, up_to_dead_stop, within
from fotia.datacube.build.fires.records import INHERITED, OCCASIONAL_SENSOR, Listed, Listing, read_listing
from fotia.datacube.build.fires.settings import BurntAreas, Firms, Incidents
from fotia.datacube.build.source import Offer, ReadLayer, stamp
from fotia.datacube.day_clock import DayClock
from fotia.datacube.grid import Grid
from fotia.datacube.readers.catalogue import find_files
from fotia.datacube.readers.rows import summarise
from fotia.datacube.writer import Stored

_Fires = dict[int, tuple[np.ndarray, np.ndarray]]


class ListedFires:
    """0 where the files list no fire on a day that they cover. Other days stay unknown."""

    def __init__(self, name: str, settings: Listed, grid: Grid, clock: DayClock, ledger: Ledger) -> None:
        self.name = name
        self.variables = {name: Stored(attrs=_attributes(settings))}
        self._settings = settings
        self._grid = grid
        self._ledger = ledger
        files = find_files(settings.files)
        listings = [read_listing(path, ledger.name_of(path), settings, grid, clock) for path in files]
        _refuse_if_none_is_kept(listings, is_new=not ledger.stamps)
        self._stated = np.unique(np.concatenate([ledger.stated, *(listing.stated for listing in listings)]))
        spoken_for = _covered(listings, within(self._stated, settings.timezone, clock), settings, ledger)

        replaced = day_numbers(parse_days(settings.replace))
        stored_fires = tally.by_day(ledger.records)
        unexplained = np.setdiff1d(_not_adding_up(stored_fires, ledger.stamps), replaced)
        stored = ledger.records[~ledger.records["day"].isin([*unexplained, *replaced])]
        self._records = self._joined(stored[stored["stage"] != INHERITED], listings)
        self._fires = tally.by_day(self._records)
        lost = _not_adding_up(self._fires, {day: ledger.stamps[day] for day in unexplained.tolist()})
        self._inherit([stored[stored["stage"] == INHERITED], *map(ledger.inherit, lost)], spoken_for)

        known = [
            day for day, held in ledger.stamps.items() if not _is_partly_known(day, held, stored_fires, self._fires)
        ]
        known_before = np.setdiff1d([*ledger.covered, *np.setdiff1d(known, ledger.partly_known)], replaced)
        self._covered = set(np.union1d(spoken_for, known_before).astype(int).tolist())
        is_glimpse = (self._records["sensor"] == OCCASIONAL_SENSOR) & (self._records["amount"] > 0)
        days = {*self._covered, *ledger.stamps, *self._records["day"][is_glimpse].tolist()}
        self.offers = {date_of(day): Offer(_stamp(self._fires, day, day in self._covered), rank=1) for day in days}
        self.unused = [listing.rows.unused() for listing in listings]

    def layers(self, day: date, read: ReadLayer) -> dict[str, np.ndarray]:
        number = int(day_numbers([day])[0])
        layer = np.full(self._grid.shape, 0 if number in self._covered else np.nan, np.float32)
        if number in self._fires:
            cells, amounts = self._fires[number]
            distinct, which = np.unique(cells, return_inverse=True)
            layer.flat[distinct] = 1 if isinstance(self._settings, BurntAreas) else np.bincount(which, amounts)
        return {self.name: layer}

    def save(self) -> None:
        """Call it once the cube is written."""
        self._ledger.save(self._records, self._covered, self._stated)

    def _inherit(self, cells: list[pd.DataFrame], spoken_for: np.ndarray) -> None:
        """Keep what the cube holds of fires whose records are not known."""
        inherited = pd.concat(cells, ignore_index=True)
        if len(inherited):
            # Detections add up over downloads, whereas an incident's row is the last word on it.
            revised = spoken_for[:0] if isinstance(self._settings, Firms) else spoken_for
            inherited = tally.still_inherited(inherited, self._records, revised, self._grid)
            self._records = pd.concat([self._records, inherited], ignore_index=True)
            self._fires = tally.by_day(self._records)

    def _joined(self, stored: pd.DataFrame, listings: list[Listing]) -> pd.DataFrame:
        # A file that is still there is read afresh, so that a corrected setting takes effect.
        stored = stored.assign(is_reread=stored["content"].isin([listing.content for listing in listings]))
        known = set(stored["content"].unique())
        is_joined = stored.groupby(["day", "cell"])["content"].transform("nunique") > 1
        stored = stored[is_joined | ~stored["is_reread"]]
        stored = stored.assign(row=-1, open_ended=False, was_covered=False, listing=-1)
        for listing in listings:
            if (is_earlier := stored["file"] == listing.name).any():
                _place_before(stored, is_earlier, listing)
                if listing.content not in known and not isinstance(self._settings, Firms):
                    stored.loc[is_earlier, "was_covered"] = stored.loc[is_earlier, "day"].isin(listing.period)
        fresh = {"was_covered": False, "is_reread": False}
        read = [listing.records.assign(**fresh, listing=number) for number, listing in enumerate(listings)]
        records = pd.concat([part for part in [stored, *read] if len(part)] or [stored], ignore_index=True)
        fires = standing(records, bool(self._settings.id), in_parts=isinstance(self._settings, BurntAreas))
        _list_revised(records, fires, listings)
        for file, kept in fires[fires["was_covered"] & (fires["amount"] > 0)].groupby("file"):
            days = describe_days({date_of(day) for day in kept["day"]})
            log.warning(
                "%s no longer lists %d fires of %s. They stay, unless `replace` names those days.",
                file,
                len(kept),
                days,
            )
        return fires


def _place_before(stored: pd.DataFrame, is_earlier: pd.Series, listing: Listing) -> None:
    """What a file held before it was overwritten is older than what it holds now, whatever their dates."""
    for column, latest in zip(("reach", "saved"), listing.edition, strict=True):
        stored.loc[is_earlier, column] = stored.loc[is_earlier, column].clip(upper=latest)


def _list_revised(records: pd.DataFrame, fires: pd.DataFrame, listings: list[Listing]) -> None:
    """Give a reason to each row that another has replaced. A mere copy needs none."""
    dropped = records.drop(fires.index)
    dropped = dropped[(dropped["row"] >= 0) & (dropped["amount"] > 0)]
    if len(dropped):
        facts = ["day", "lon", "lat", "hectares", "amount"]
        is_copy = pd.concat([fires[facts], dropped[facts]]).duplicated()[dropped.index]
        for number, rows in dropped[~is_copy].groupby("listing")["row"]:
            table = listings[number].rows
            table.reject(np.isin(np.arange(len(table.cells)), rows), "replaced by another version")


def _refuse_if_none_is_kept(listings: list[Listing], is_new: bool) -> None:
    """A mistyped value in `keep` would make every day fire-free. So would a file that is cut within a letter."""
    tables = [listing.rows for listing in listings if listing.rows.readable.any()]
    for rows in tables:
        if rows.keeps_none and rows.is_cut:
            raise FotiaError(f"{rows.path} breaks off in its last row, and `keep` matches none. Fetch it again.")
    if is_new and tables and all(rows.keeps_none for rows in tables):
        raise FotiaError(f"`keep` matches no row of {tables[0].path}. Check its values, and the file's `encoding`.")


def _covered(listings: list[Listing], named: np.ndarray, settings: Listed, ledger: Ledger) -> np.ndarray:
    """The days on which no row means no fire."""
    periods = np.unique(np.concatenate([named, *(listing.period for listing in listings)]))
    missing = [listing for listing in listings if listing.misses_grid and not len(listing.stated)]
    missing = [listing for listing in missing if listing.is_far or not settings.covers]
    if missing and len(missing) == len(listings) and not ledger.stamps:
        rows = missing[0].rows
        if missing[0].is_far:
            rows.refuse_if_none_left()
        raise FotiaError(
            f"Nearly all fires of {rows.path} miss the grid: {summarise(rows.unused())}. Check its coordinates. "
            "If they are right and lie near the grid, state the table's period with `covers`."
        )
    for listing in missing:
        log.warning("Nearly all fires of %s miss the grid, so it makes no day fire-free.", listing.rows.path)
    cut = [listing.rows.path for listing in listings if listing.rows.is_cut]
    for path in cut:
        log.warning("%s breaks off in its last row, so days that it may lack are not fire-free. Fetch it again.", path)
    if not (settings.covers and listings):
        return periods
    stated = day_numbers(parse_days(settings.covers))
    if cut or missing:
        return np.intersect1d(stated, periods)
    shown = np.union1d(periods, ledger.covered)
    for listing in listings:
        stated = up_to_dead_stop(listing.rows.path, listing.days, stated, shown)
    return stated


def _stamp(fires: _Fires, day: int, is_covered: bool) -> float:
    return stamp(*fires.get(day, ()), *([] if is_covered else ["unknown elsewhere"]))


def _not_adding_up(fires: _Fires, stamps: dict[int, float]) -> list[int]:
    """The days that the cube did not make from just these fires."""
    differing = (day for day, held in stamps.items() if held != _stamp(fires, day, is_covered=True))
    return [day for day in differing if not _is_partly_known(day, stamps[day], fires)]


def _is_partly_known(day: int, held: float, *candidates: _Fires) -> bool:
    return any(held == _stamp(fires, day, is_covered=False) for fires in candidates)


def _attributes(settings: Listed) -> dict[str, str]:
    if isinstance(settings, Incidents):
        fires = f"fires of at least {settings.at_least:g} ha" if settings.at_least else "fires"
        if settings.area and not settings.count:
            return {"units": "ha", "long_name": f"final area of the {fires} that began in the cell"}
        return {"units": "1", "long_name": f"number of {fires} that began in the cell"}
    if isinstance(settings, Firms):
        return {"units": "1", "long_name": "number of active-fire detections"}
    return {"units": "1", "long_name": "1 in the burnt area of a fire that began on the day"}
