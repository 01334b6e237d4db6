"""An issue's notes, taken apart so that the page can say them in plain words and in any language."""

import re
from collections.abc import Iterable
from typing import Any

_DAY = r"\d{4}-\d\d-\d\d"
# By its key under `notes` in the files of words: how the products word it.
_KINDS = {
    "rehearsal": r"A rehearsal, not a real issue: its time was set by hand\.",
    "late": r"Made after the day had begun, to make up for a missed night\.",
    "old_forecast": rf"The weather is from an old forecast, of (?P<day>{_DAY}): none of {_DAY} had arrived[^.]*\.",
    "carried_forward": rf"(?P<input>\w+) for {_DAY} is carried forward from (?P<day>{_DAY})\.",
    "missing": rf"(?P<input>\w+) is missing for (?P<day>{_DAY}), and counts as a gap\.",
    "holes": rf"(?P<input>\w+)(?: on {_DAY})? has no value on (?P<percent>\d+)% of the mapped cells\.",
    "unusual": rf"(?P<input>\w+)(?: on {_DAY})? reaches \S+, far outside the .* that the model was trained on; .*",
    "short_history": r"Some derived inputs \((?P<group>.+)\) count as gaps, for lack of known days\.",
    "fwi_only": r"These classes come from the Fire Weather Index alone\.",
    "fwi_too_low": r"The FWI is likely too low: .*",
    "no_fwi": r"(?P<cells>[\d,]+) mapped cells have no FWI, and may have no weather either\.",
}


def parts_of(notes: Iterable[str]) -> list[dict[str, Any]]:
    """Each sentence as its `kind` and its values. One of no known kind keeps its `text`."""
    sentences = (sentence for note in notes for sentence in re.split(r"(?<=\.) ", note))
    return [_part(sentence) for sentence in sentences]


def _part(sentence: str) -> dict[str, Any]:
    for kind, pattern in _KINDS.items():
        if match := re.fullmatch(pattern, sentence):
            return {"kind": kind} | match.groupdict()
    return {"text": sentence}
