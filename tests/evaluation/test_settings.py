import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fotia import FotiaError
from fotia.evaluation.settings import EvaluateSettings


def percentiles(given):
    return EvaluateSettings.of({"percentiles": given}).percentiles


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("40..90", [40, 50, 60, 70, 80, 90]),
        (" P40 .. p60 ", [40, 50, 60]),
        ("40-55", [40, 50, 55]),
        ("40..41:0.25", [40, 40.25, 40.5, 40.75, 41]),
        ("90, 50%;50 97.5", [50, 90, 97.5]),
        ([0, "80..100"], [0, 80, 90, 100]),
        (50, [50]),
    ],
)
def test_percentiles_as_typed(given, expected):
    assert percentiles(given) == expected


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("90..40", "ends before"),
        ("40..110", "100"),
        ("40..90:0", "zero"),
        ("0.4,0.9", "write 40 for 0.4"),
        ("0..100:0.0001", "Too many"),
        ("", "at least 1"),
        *((text, "not a number") for text in ("40...90", "40..", "-5", "nan", "1e400", "٤٠")),
    ],
)
def test_bad_percentiles_name_the_cause(given, cause):
    with pytest.raises(FotiaError, match=cause):
        percentiles(given)


@settings(max_examples=400)
@given(st.text(max_size=12) | st.lists(st.sampled_from([*"0159.,:-% p", "..", "40", "100"]), max_size=8).map("".join))
def test_any_text_gives_sorted_percentiles_or_a_message(text):
    try:
        found = percentiles(text)
    except FotiaError:
        return
    assert found == sorted(set(found)) and 0 <= found[0] <= found[-1] <= 100
    assert percentiles(found) == found
