"""Which records are versions of one fire, and which version stands.

Records from the cube's ledger have the `row` -1, and are distinct fires among themselves. One that `was_covered` is of
a day that the new edition of its file speaks for. One that `is_reread` from its file only shows how many fires its
place has.
"""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from fotia.base.progress import log
from fotia.datacube.build.fires.records import FINAL, PROVISIONAL
from fotia.datacube.build.fires.separate_lists import of_separate_lists

_PLACE = ["lon", "lat"]
# Many agencies number their fires afresh each year.
_MOST_DAYS_MOVED = 180
# An id that the settings do not name may be a row number, so it needs the support of day or place.
_KM_ON_THE_SAME_DAY = 10
_KM_ON_ANOTHER_DAY = 1
_DAYS_AT_THE_SAME_PLACE = 62
_KM_A_DEGREE = 111
_LEAST_RETAINED = 2
_MOST_CORRECTED = 0.1


def standing(records: pd.DataFrame, trusted_ids: bool, in_parts: bool) -> pd.DataFrame:
    """The latest version of each fire. Fires that come `in_parts` may have several rows of one id in a file."""
    records = _without_superseded_detections(records)
    records = records.assign(version=_versions(records))
    is_one_file = records["version"].max() == 0 and not records["is_reread"].any()
    if is_one_file and (records["id"].is_unique or (records["id"] == "").all()):
        return records
    records = records.iloc[np.lexsort((-records["row"], -records["version"]))]
    records = _without_cut_copies(records)
    if is_one_file or records.empty:
        return _latest_by_id(records, trusted_ids, in_parts)[0]
    records = _with_places_counted(records.sort_values("is_reread", ascending=False, kind="stable"))
    records = records[~records["is_reread"]]
    before = records
    records, are_ids_unique = _latest_by_id(records, trusted_ids, in_parts)
    has_id = (records["id"] != "") & are_ids_unique
    latest = _latest_by_place(records, "at_minute", has_id)
    latest = _latest_by_place(latest, "on_day", has_id[latest.index] | (latest["minute"] >= 0))
    is_standing = records.index.isin(latest.index)
    fires = records[is_standing | of_separate_lists(records, is_standing)]
    return fires.drop(_corrected_in_place(before, fires))


def _versions(records: pd.DataFrame) -> pd.Series:
    """A number for each part of each file, which rises with the stage and the edition."""
    order = ["stage", "reach", "saved", "is_read", "file", "part", "content"]
    facts = records.assign(is_read=records["row"] >= 0)[order]
    # A file's rows lie together, so only the first of each run needs ranking.
    is_first = np.ones(len(facts), bool)
    is_first[1:] = np.any([facts[name].array[1:] != facts[name].array[:-1] for name in order], axis=0)
    ranks = facts[is_first].groupby(order).ngroup().to_numpy()
    return pd.Series(ranks[np.cumsum(is_first) - 1], records.index)


def _with_places_counted(records: pd.DataFrame) -> pd.DataFrame:
    """Number each place on a day, and at a minute. It has as many seats as any one file has rows there."""
    records = records.assign(source=records["version"].where(records["row"] >= 0, -1))
    for group, facts in ("on_day", ["day", "sensor", *_PLACE]), ("at_minute", ["on_day", "minute"]):
        records[group] = records.groupby(facts, sort=False, dropna=False).ngroup()
        counts = records.groupby([group, "source"], sort=False)["day"].transform("size")
        records[f"seats_{group}"] = counts.groupby(records[group], sort=False).transform("max")
        records[f"copy_{group}"] = records.groupby([group, "source", "hectares"], sort=False).cumcount()
    return records


def _without_superseded_detections(records: pd.DataFrame) -> pd.DataFrame:
    """FIRMS's archive moves, adds and removes detections, so it replaces a satellite's whole days."""
    is_superseded = np.zeros(len(records), bool)
    is_provisional = (records["stage"] == PROVISIONAL).to_numpy()
    if is_provisional.any():
        for sensor, written in records[records["stage"] == FINAL].groupby("sensor")["written"]:
            is_superseded |= ((records["sensor"] == sensor) & records["written"].isin(written.unique())).to_numpy()
    return records[~(is_provisional & is_superseded)]


def _without_cut_copies(records: pd.DataFrame) -> pd.DataFrame:
    """A file that ends in 12, where another version of the row has 1250, broke off there."""
    cut = []
    numbers = ["hectares", *_PLACE]
    for label, last in records[records["open_ended"]].iterrows():
        others = records[(records["day"] == last["day"]) & (records["version"] != last["version"])]
        for other in others[(others[numbers] == last[numbers]).sum(axis=1) == 2][numbers].to_numpy():
            if all(
                f"{whole:.10g}".startswith(f"{part:.10g}") for whole, part in zip(other, last[numbers], strict=True)
            ):
                cut.append(label)
    return records.drop(cut) if cut else records


def _latest_by_id(records: pd.DataFrame, trusted: bool, in_parts: bool) -> tuple[pd.DataFrame, bool]:
    """Also whether the ids tell fires apart, as row numbers do not."""
    codes, distinct = pd.factorize(records["id"])
    is_shared = (np.bincount(codes)[codes] > 1) & (distinct != "")[codes]
    shared = records[is_shared]
    if shared.empty:
        return records, True
    shared = shared.assign(id=codes[is_shared], node=np.arange(len(shared)))
    by_day = _neighbours(shared, ["day", *_PLACE])
    by_day = by_day[by_day["days"] <= _MOST_DAYS_MOVED]
    by_place = _neighbours(shared, [*_PLACE, "day"])
    by_place = by_place[by_place["km"] == 0]
    are_unique = True
    if not trusted:
        is_near = by_day["km"] <= np.where(by_day["days"] == 0, _KM_ON_THE_SAME_DAY, _KM_ON_ANOTHER_DAY)
        agrees = is_near & (by_day["days"] <= _DAYS_AT_THE_SAME_PLACE)
        # Two files that agree on half of the ids that they share number their fires alike.
        are_alike = agrees.groupby([by_day["older"], by_day["newer"]]).transform("mean") >= 0.5
        is_linked = agrees | are_alike & (by_day["older"] != by_day["newer"])
        are_unique = bool(is_linked.all())
        by_day = by_day[is_linked]
    by_place = by_place[by_place["days"] <= (_MOST_DAYS_MOVED if trusted else _DAYS_AT_THE_SAME_PLACE)]
    links = pd.concat([by_day, by_place])
    graph = coo_array((np.ones(len(links)), (links["first"], links["second"])), (len(shared), len(shared)))
    fire = pd.Series(connected_components(graph, directed=False)[1], shared.index)
    is_older = shared["version"] < shared["version"].groupby(fire).transform("max") if in_parts else fire.duplicated()
    return records.drop(shared.index[is_older]), are_unique


def _neighbours(shared: pd.DataFrame, order: list[str]) -> pd.DataFrame:
    """Each two records of one id that follow each other in this order, and how far apart they are."""
    columns = ["id", "node", "version", "day", *_PLACE]
    ordered = shared[columns].sort_values(["id", *order, "version"])
    first = ordered.iloc[:-1].reset_index(drop=True)
    second = ordered.iloc[1:].reset_index(drop=True)
    east = ((second["lon"] - first["lon"] + 180) % 360 - 180) * np.cos(np.radians(first["lat"]))
    pairs = {
        "first": first["node"],
        "second": second["node"],
        "older": np.minimum(first["version"], second["version"]),
        "newer": np.maximum(first["version"], second["version"]),
        "days": (second["day"] - first["day"]).abs(),
        "km": np.hypot(east, second["lat"] - first["lat"]) * _KM_A_DEGREE,
    }
    return pd.DataFrame(pairs)[first["id"] == second["id"]]


def _latest_by_place(records: pd.DataFrame, group: str, is_distinct: pd.Series) -> pd.DataFrame:
    """The latest rows fill a place's seats. A mere copy of a later row takes none."""
    is_shared = records.duplicated(group, keep=False)
    shared = records[is_shared].assign(is_distinct=is_distinct[is_shared])
    shared = shared.sort_values("is_distinct", ascending=False, kind="stable")
    candidates = shared[shared["is_distinct"] | ~shared.duplicated([group, "hectares", f"copy_{group}"])]
    is_seated = candidates["is_distinct"] | (candidates.groupby(group).cumcount() < candidates[f"seats_{group}"])
    return records.drop(shared.index.difference(candidates.index[is_seated]))


def _corrected_in_place(before: pd.DataFrame, after: pd.DataFrame) -> list[int]:
    """Stored fires without an id whose file has been saved anew, and now has them at another time or place."""
    corrected: list[int] = []
    gone = after[(after["row"] < 0) & (after["id"] == "") & after["was_covered"]]
    for file, lost in gone.groupby("file"):
        versions = before[before["file"] == file]
        stored = versions[(versions["row"] < 0) & versions["was_covered"]]
        read = versions[versions["row"] >= 0]
        # Otherwise this is no second edition of the same list, but a download of other hours or another area.
        is_retained = stored["at_minute"].isin(read["at_minute"])
        if is_retained.sum() < _LEAST_RETAINED or (~is_retained).sum() > max(1, _MOST_CORRECTED * len(stored)):
            continue
        new = read[~read["at_minute"].isin(before["at_minute"].drop(read.index))]
        for changed in ["day"], ["minute"], _PLACE:
            same = [fact for fact in ("day", "minute", "hectares", *_PLACE) if fact not in changed]
            pairs = _counted(lost, same).merge(_counted(new, same), on=[*same, "copy"], suffixes=("_lost", "_new"))
            corrected += pairs["label_lost"].tolist()
            if len(pairs):
                log.warning("%s has no ids. %d of its fires are taken to have a new time or place.", file, len(pairs))
            lost = lost.drop(pairs["label_lost"])
            new = new.drop(pairs["label_new"])
    return corrected


def _counted(records: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    return records[columns].assign(copy=records.groupby(columns).cumcount(), label=records.index)
