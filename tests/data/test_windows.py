"""The windows that `data.test` makes of a column of times."""

import pandas as pd
import pytest

from corrpipe.data.windows import spans_of
from corrpipe.errors import InputError
from corrpipe.spec.settings import Settings
from corrpipe.tables.labels.folding import Folding, TextCounts

DAYS = pd.Series(pd.date_range("2024-01-01", "2024-04-09"), name="day")
NUMBERS = pd.Series(range(10), name="step") / 10


def spans(times, start, **more):
    data = {"path": "t.csv", "label": "y", "time": times.name, "test": {"from": start, **more}}
    test = Settings({"data": data, "noise": "ccn"}, None).config.data.test
    return [(each.start, each.end, each.rows) for each in spans_of(times, test)]


def test_months_are_counted_from_the_start_and_the_last_may_be_short():
    assert spans(DAYS, "2024-01-31", every="month", to="2024-04-02") == [
        ("2024-01-31", "2024-02-29", 29),
        ("2024-02-29", "2024-03-31", 31),
        ("2024-03-31", "2024-04-02", 2),
    ]


@pytest.mark.parametrize("to", [None, "2024-05-01", "2031-01-01"])
def test_windows_end_with_the_last_row(to):
    assert spans(DAYS, "2024-03", every="Month", to=to)[1:] == [("2024-04-01", "2024-05-01", 9)]


def test_months_follow_the_calendar_of_the_starts_time_zone():
    hours = pd.Series(pd.date_range("2024-02-01", "2024-04-30 23:00", freq="h", tz="+02:00"), name="at")
    assert [rows / 24 for *_, rows in spans(hours, "2024-03-01T00:00+02:00", every="month")] == [31, 30]


def test_a_number_is_a_length_and_among_dates_counts_days():
    assert spans(NUMBERS, 0.1, every=0.1, to=0.4) == [(0.1, 0.2, 1), (0.2, 0.3, 1), (0.3, 0.4, 1)]
    assert spans(DAYS, "2024-03-01", every=7) == spans(DAYS, "2024-03-01", every="week")


@pytest.mark.parametrize(
    ("times", "start", "more", "message"),
    [
        (DAYS, "2024-03-01", {"to": "2024-03-01"}, "not after"),
        (DAYS, "2024-03-01", {"to": "soon"}, "data.test.to is 'soon', but 'day' holds dates"),
        (DAYS, "2025-01-01", {"every": "day"}, "runs from 2024-01-01 to 2024-04-09"),
        (DAYS, "2024-03-01", {"every": 1e-12}, "over 120 windows"),
        (DAYS, "2024-03-01", {"every": "fortnight"}, "day, week, month, quarter, year or a number"),
        (DAYS, "2024-03-01", {"every": 0}, "above 0"),
        (DAYS, None, {"where": {"a": 1}, "every": 1}, "only with from"),
        (NUMBERS, 0.5, {"every": "month"}, "holds numbers"),
    ],
)
def test_refusals(times, start, more, message):
    with pytest.raises(InputError, match=message):
        spans(times, start, **more)


def test_later_spellings_join_the_earlier_ones_however_many_they_are():
    earlier = TextCounts({("site", "Clinic"): 50, ("site", "Home"): 50})
    later = TextCounts({("site", "CLINIC"): 500, ("site", "Home"): 50})
    assert Folding.of_earlier(earlier, later, None).renamed == {"site": {"CLINIC": "Clinic"}}
