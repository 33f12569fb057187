"""`data.test.to` and `every`: the windows of a backtest, and the table as each of them sees it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count, pairwise

import numpy as np
import pandas as pd

from corrpipe.data.sources import Source
from corrpipe.data.votes import with_votes_of
from corrpipe.errors import InputError
from corrpipe.review.sheets import Sheet
from corrpipe.spec.schema import TestRows
from corrpipe.spec.settings import Settings
from corrpipe.tables.labels.times import Moment, from_then_on, in_utc, is_from, moment_of, placed_times
from corrpipe.tables.values.dates import DAY

#: Each window trains a model. This allows ten years of months, or two of weeks; more is likelier a slip.
MOST_WINDOWS = 120
_DAYS, _MONTHS = {"day": 1, "week": 7}, {"month": 1, "quarter": 3, "year": 12}
#: A century. No window needs more, and a date cannot be moved by any number of days.
_MOST_DAYS = 36_525


@dataclass(frozen=True)
class Span:
    """The times from `start` up to, but not including, `end`, as ISO dates or numbers; and their `rows`."""

    start: str | float
    end: str | float
    rows: int

    @contextmanager
    def naming(self) -> Iterator[None]:
        """Reword an error about the labels, raised in the `with` block, as one about the earlier rows."""
        try:
            yield
        except InputError as error:
            if error.key != "data.label" or "data.test" in str(error):
                raise
            raise InputError(f"Among the rows before {self.start}: {error}", "data.test.from") from None


@dataclass(frozen=True)
class Backtest:
    """The whole table as it was read, its column of times, its windows in order, and its review sheets."""

    source: Source
    time: str
    spans: Sequence[Span]
    sheets: Sequence[Sheet] = ()

    def window(self, span: Span, settings: Settings) -> tuple[Settings, Source]:
        """The settings of a run that tests on this window alone, and the table that it would have read."""
        own, source = settings.amended({"data.test": {"from": span.start, "to": span.end}}), self.source
        if source.cast is not None:
            later = from_then_on(source.frame[self.time], span.end, "data.test.to")
            source = with_votes_of(~later, source, own.config.data)
        return own, source


def spans_of(column: pd.Series, test: TestRows) -> list[Span]:
    """The windows that `data.test` makes of a column of times, up to the last one that has a row."""
    times, name = placed_times(column), str(column.name)
    start = moment_of(test.start, times, name, "data.test.from")
    end = None if test.to is None else moment_of(test.to, times, name, "data.test.to")
    if end is not None and in_utc(end) <= in_utc(start):
        raise InputError(f"data.test.to is {test.to}, which is not after {test.start}.", "data.test.to")
    inside = times[is_from(times, start) & (end is None or ~is_from(times, end))]
    if not len(inside):
        raise InputError(f"data.test picks no row: {_reach(times, name)}.", "data.test.from")
    edges = [start]
    for edge in _steps(start, test.every, name) if test.every is not None else ():
        if end is not None and in_utc(edge) >= in_utc(end):
            break
        edges.append(edge)
        if not is_from(inside, edge).any():
            end = None
            break
        if len(edges) > MOST_WINDOWS:
            raise InputError(
                f"data.test.every makes over {MOST_WINDOWS} windows, each of which trains a model: "
                f"{_reach(times, name)}. Lengthen them, or bring `from` and `to` closer.",
                "data.test.every",
            )
    return [
        Span(_spelt(first), _spelt(last), int((is_from(inside, first) & ~is_from(inside, last)).sum()))
        for first, last in pairwise(edges if end is None else [*edges, end])
    ]


def _steps(start: Moment, every: str | float, name: str) -> Iterator[Moment]:
    """The times after `start`, each counted from there, so that a short month does not shift later ones."""
    if not isinstance(start, pd.Timestamp):
        if isinstance(every, str):
            raise InputError(
                f"data.test.every is {every}, but {name!r} holds numbers. Give the length of a window as a "
                "number; or, if they are dates such as 20240131, say so in data.read.types.",
                "data.test.every",
            )
        return (float(f"{start + step * every:.15g}") for step in count(1))
    if isinstance(every, str) and every in _MONTHS:
        return (start + pd.DateOffset(months=step * _MONTHS[every]) for step in count(1))
    days = _DAYS[every] if isinstance(every, str) else min(every, _MOST_DAYS)
    return (start + pd.Timedelta(round(step * days * DAY), "s") for step in count(1))


def _spelt(moment: Moment) -> str | float:
    if isinstance(moment, pd.Timestamp):
        return str(moment.isoformat().removesuffix("T00:00:00"))
    return int(moment) if moment.is_integer() else moment


def _reach(times: np.ndarray, name: str) -> str:
    kind = pd.Timestamp if times.dtype.kind == "M" else float
    return f"{name!r} runs from {_spelt(kind(times.min()))} to {_spelt(kind(times.max()))}"
