"""Hours as ids, written back in another zone or with none."""

import pandas as pd
import pytest

from scoring.faults import Refusal
from tests.scoring.matching.test_predictions import file_of, read

# The first has the hour from 2 o'clock twice, and the second crosses a year's end in UTC.
AUTUMN = pd.date_range("2023-10-28 12:00", periods=30, freq="h", tz="Europe/Berlin")
WINTER = pd.date_range("2023-12-31 12:00", periods=30, freq="h", tz="America/St_Johns")
BARE = "%Y-%m-%d %H:%M:%S"


def read_hours(hours, typed):
    rows = list(range(len(typed)))[::-1]
    return read(file_of(*rows, ids=list(typed)[::-1]), ids=list(hours.astype(str))).values.tolist()


@pytest.mark.parametrize("hours", [AUTUMN, WINTER, AUTUMN.tz_convert("UTC")])
@pytest.mark.parametrize(
    ("zone", "layout"),
    [
        ("UTC", "%Y-%m-%dT%H:%M:%SZ"),
        ("UTC", f"{BARE} UTC"),
        ("UTC", BARE),
        ("UTC", "%d%b%Y %H:%M:%S"),
        ("Asia/Kolkata", "%Y-%m-%dT%H:%M:%S.%f%z"),
        ("America/New_York", f"{BARE} %z"),
        ("Europe/Berlin", "%Y-%m-%dT%H:%M%z[Europe/Berlin]"),
    ],
)
def test_the_same_moments_match_in_any_zone(hours, zone, layout):
    assert read_hours(hours, hours.tz_convert(zone).strftime(layout)) == list(range(30))


@pytest.mark.parametrize("layout", [BARE, f"{BARE} %Z", "%m/%d/%Y %I:%M %p"])
def test_local_times_match_where_each_occurs_once(layout):
    assert read_hours(WINTER, WINTER.strftime(layout)) == list(range(30))


@pytest.mark.parametrize(
    ("hours", "typed"),
    [
        (AUTUMN, AUTUMN.strftime(BARE)),
        (WINTER, WINTER.tz_convert("Asia/Tokyo").strftime(BARE)),
        (AUTUMN, (AUTUMN + pd.Timedelta("1h")).astype(str)),
    ],
)
def test_other_hours_are_refused_with_the_cause(hours, typed):
    with pytest.raises(Refusal, match="time zone"):
        read_hours(hours, typed)
