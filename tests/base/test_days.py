from contextlib import suppress
from datetime import date

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fotia import FotiaError
from fotia.base.days import describe_days, parse_days, parse_years


@pytest.mark.parametrize(
    "text", ["2021-08-03", " 2021/8/3 ", "20210803", "2021.08.03", pd.Timestamp("2021-08-03 10:00")]
)
def test_spellings_of_a_day(text):
    assert parse_days(text) == [date(2021, 8, 3)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("03/08/2021", "year first"),
        ("2021-02-30", "not a day"),
        ("2021-08-03..2021-08-01", "ends before"),
        ("2021-08-03..", "not a day"),
    ],
)
def test_what_is_not_a_day(text, cause):
    with pytest.raises(FotiaError, match=cause):
        parse_days(text)


@given(st.dates(date(2000, 1, 1), date(2030, 1, 1)), st.integers(0, 800))
def test_a_range_equals_pandas_and_survives_describing(first, length):
    expected = list(pd.date_range(first, periods=length + 1).date)
    assert parse_days(f"{first}..{expected[-1]}") == parse_days(describe_days(expected)) == expected


@settings(max_examples=400)
@given(st.text("0129.-/, ٣x") | st.from_regex(r"\d{4}-\d\d?-\d\d?(\.\.\d{4}-\d\d-\d\d)?", fullmatch=True))
def test_any_text_parses_or_is_refused(text):
    for parse, kind in ((parse_days, date), (parse_years, int)):
        with suppress(FotiaError):
            assert all(isinstance(item, kind) for item in parse(text))


def test_years():
    assert parse_years(["2009..2011, 2020", 2015]) == [2009, 2010, 2011, 2015, 2020]


@pytest.mark.parametrize(
    "days",
    [
        pd.date_range("2021-02-01", "2021-02-28"),
        pd.date_range("2021-02-01 10:00", periods=28, tz="Europe/Athens"),
        pd.date_range("2021-02-01", "2021-02-28").to_numpy(),
        pd.date_range("2021-02-01", "2021-02-28").to_series(),
        pd.date_range("2021-02-01", "2021-02-28").to_series().to_xarray(),
        pd.Period("2021-02"),
        [pd.Timestamp("2021-02-28"), "2021-02-01..2021-02-27"],
    ],
    ids=lambda days: type(days).__name__,
)
def test_days_from_pandas_numpy_and_xarray(days):
    assert parse_days(days) == [date(2021, 2, day) for day in range(1, 29)]
