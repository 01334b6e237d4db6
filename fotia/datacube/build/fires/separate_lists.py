"""Telling files that list different fires, such as one for each cause or size, from editions of one list.

Where fires are placed at a commune's centre, two such files share a place and a day now and then, by chance.
"""

import numpy as np
import pandas as pd

_LEAST_DAYS_SIDE_BY_SIDE = 10
_MOST_PLACES_BY_CHANCE = 0.25


def of_separate_lists(records: pd.DataFrame, is_standing: np.ndarray) -> np.ndarray:
    """Which rows gave way only to rows of other lists, and so are fires of their own. A mere copy is none."""
    facts = records[["on_day", "hectares", "copy_on_day"]]
    is_copy = pd.concat([facts[is_standing], facts[~is_standing]]).duplicated()[records.index]
    is_displaced = ~is_standing & ~is_copy.to_numpy()
    if not is_displaced.any():
        return is_displaced
    editions = records["version"].where(records["version"].isin(_editions(records)), -1)
    is_displaced &= (records["version"] >= editions.groupby(records["on_day"]).transform("max")).to_numpy()
    places = records[["on_day", "version"]]
    displaced = places.assign(position=np.arange(len(places)))[is_displaced]
    rivals = displaced.merge(places.drop_duplicates(), on="on_day", suffixes=("", "_rival"))
    rivals = rivals[rivals["version_rival"] > rivals["version"]]
    files = records[["day", "on_day"]].groupby(records["version"])
    is_separate = np.zeros(len(records), bool)
    is_separate[rivals["position"]] = True
    for versions, rows in rivals.groupby(["version", "version_rival"]):
        if not _are_separate(*map(files.get_group, versions)):
            is_separate[rows["position"]] = False
    return is_separate


def _editions(records: pd.DataFrame) -> pd.Index:
    """The versions that repeat what other files had before them, as new downloads and lists of corrections do."""
    is_read = records["row"] >= 0
    records = records[is_read | ~records["file"].isin(records["file"][is_read].unique())]
    versions = records["version"]
    is_known_day = versions > versions.groupby(records["day"]).transform("min")
    is_known_place = versions > versions.groupby(records["on_day"]).transform("min")
    repeated = is_known_place[is_known_day].groupby(versions).mean()
    return repeated.index[repeated >= _MOST_PLACES_BY_CHANCE]


def _are_separate(first: pd.DataFrame, second: pd.DataFrame) -> bool:
    days = np.intersect1d(first["day"], second["day"])
    if len(days) < _LEAST_DAYS_SIDE_BY_SIDE:
        return False
    places = [set(file["on_day"][file["day"].isin(days)]) for file in (first, second)]
    return len(places[0] & places[1]) < _MOST_PLACES_BY_CHANCE * min(map(len, places))
