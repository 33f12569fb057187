"""`data.time`: dates, or plain numbers such as a year or a step."""

from contextlib import suppress
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from corrpipe.contracts import Mask
from corrpipe.contracts.varying import is_placeholder
from corrpipe.errors import InputError
from corrpipe.tables.values.cells import to_text
from corrpipe.tables.values.dates import DAY
from corrpipe.tables.values.parsing import Quantity, read_strictly, spelt_kind
from corrpipe.tables.values.spelling import Origin, Spelling

#: One time that a setting names: a date, in any time zone, or a number.
Moment: TypeAlias = pd.Timestamp | float


def read_times(column: pd.Series) -> Any:
    """An array of dates or of numbers, in which a blank is NaT or NaN."""
    spelling, name = Origin.of(column).spelling_of(column.name), str(column.name)
    kind = kind_of_times(column, spelling)
    values = read_strictly(column, kind, spelling, name, "data.time")
    if kind == "number":
        return values.astype(float)
    if (unreal := is_placeholder(values / DAY)).any():
        raise InputError(
            f"Column {name!r} has {str(column.iloc[unreal.argmax()])!r} in row "
            f"{column.index[unreal.argmax()]} ({unreal.sum():,} such in all), which is a placeholder or "
            "a slip, and cannot be the row's time. Correct it, or leave such rows out.",
            "data.time",
        )
    return pd.to_datetime(np.round(values * 1000), unit="ms").to_numpy("datetime64[ms]")


def from_then_on(column: pd.Series, start: Any, key: str = "data.test.from") -> Mask:
    """Which rows have `start`, which is the value of the setting `key`, or a later time."""
    times = placed_times(column)
    return is_from(times, moment_of(start, times, str(column.name), key))


def placed_times(column: pd.Series) -> Any:
    """As `read_times`, but a row with no time is refused."""
    if (blank := pd.isna(times := read_times(column))).any():
        raise InputError(
            f"Row {column.index[blank.argmax()]} has no {column.name!r} ({blank.sum():,} in all), so "
            "data.test.from cannot place it. Fill it in, or leave such rows out.",
            "data.time",
        )
    return times


def moment_of(value: Any, times: Any, name: str, key: str) -> Moment:
    """The value of the setting `key`, as a time of the same kind as the `times` of the column `name`."""
    are_dates = times.dtype.kind == "M"
    with suppress(ValueError):
        moment = pd.to_datetime(str(value), format="ISO8601") if are_dates else float(value)
        if isinstance(moment, pd.Timestamp) or (not are_dates and np.isfinite(moment)):
            return moment
    like = "dates: write one such as 2024-11-01" if are_dates else "numbers: write one"
    raise InputError(f"{key} is {value!r}, but {name!r} holds {like}.", key)


def in_utc(moment: Moment) -> Any:
    """A moment as `read_times` would give it. A date with no time zone is in UTC."""
    return moment.to_datetime64().astype("datetime64[ms]") if isinstance(moment, pd.Timestamp) else moment


def is_from(times: Any, moment: Moment) -> Mask:
    return np.asarray(times >= in_utc(moment))


def kind_of_times(column: pd.Series, spelling: Spelling) -> Quantity:
    if (declared := Origin.of(column).types.get(str(column.name))) in ("number", "date"):
        return "date" if declared == "date" else "number"
    if column.dtype.kind in "iufM":
        return "date" if column.dtype.kind == "M" else "number"
    return spelt_kind(to_text(column), spelling) or "date"
