"""`pu_delayed`: a case of age t has been reported with probability c·F(t).

F is the distribution of the delay, up to the table's oldest age. Only c·F can be seen, and only it is used.
"""

import copy
import datetime
from typing import TYPE_CHECKING

import numpy as np
from scipy.optimize import isotonic_regression

from corrpipe.contracts import Counts, Floats, InputError, Mask, VaryingNoise
from corrpipe.contracts.varying import TIME

if TYPE_CHECKING:
    import pandas as pd

_EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.UTC)


class Delayed(VaryingNoise):
    """Positives only, whose reports come late or never: a young row is less likely to have its label yet."""

    label_kind = "positive_unlabelled"

    def __init__(
        self,
        start: str | None = None,
        reported: str | None = None,
        as_of: datetime.datetime | datetime.date | None = None,
    ) -> None:
        self.start, self.reported, self.as_of = (
            start or TIME,
            reported,
            None if as_of is None else _days(as_of),
        )
        self.columns = dict.fromkeys(filter(None, (self.start, reported)), "date")
        self.assumption = "Cases are taken to have been reported in the same way at all times." + (
            "" if reported else " With no report dates, fewer labels among young clear cases count as delay."
        )
        self.delays: Floats = np.zeros(1)
        self.shares: Floats = np.ones(2)

    def prepared(self, table: "pd.DataFrame", labels: Floats) -> "Delayed":
        model = copy.copy(self)
        if model.as_of is None:
            model.as_of = float(np.nan_to_num(table.max().max()))
        ages = model.conditions(table, labels)["age"].to_numpy()
        if self.reported is not None:
            delays = (table[self.reported] - table[self.start]).to_numpy()
            model.delays, model.shares = delay_curve(np.maximum(delays, 0)[labels == 1], ages[labels == 1])
        return model

    def conditions(self, table: "pd.DataFrame", labels: Floats) -> "pd.DataFrame":
        start, known, positive = table[self.start].to_numpy(), ~np.isnan(labels), labels == 1
        _refuse(table, known & np.isnan(start), f"has no date in {self.start!r}", "start")
        assert self.as_of is not None
        # A date with no time of day stands for all of that day.
        _refuse(table, start >= self.as_of + 1, "starts after as_of", "as_of")
        if self.reported is not None:
            reported = table[self.reported].to_numpy()
            _refuse(
                table, positive & np.isnan(reported), f"is positive, but has no {self.reported!r}", "reported"
            )
            early = (reported < start) & (reported != np.floor(start))
            _refuse(table, positive & early, "was reported before its start", "reported")
            _refuse(table, positive & (reported >= self.as_of + 1), "was reported after as_of", "as_of")
        return table[[]].assign(age=np.maximum(self.as_of - start, 0))

    def ends(self, strata: "pd.DataFrame", negatives: Counts, positives: Counts) -> tuple[Floats, Floats]:
        ages = strata["age"].fillna(0).to_numpy()
        if self.reported is None:
            ceiling = np.empty_like(positives.yes)
            order = np.argsort(ages)
            for at, (yes, total) in enumerate(zip(positives.yes, positives.total + 1e-6, strict=True)):
                ceiling[at, order] = isotonic_regression((yes / total)[order], weights=total[order]).x
        else:
            due = self.shares[np.searchsorted(self.delays, ages, side="right")]
            ceiling = np.minimum(np.outer(positives.yes.sum(axis=1) / (positives.total @ due + 1e-9), due), 1)
        return 0 * ceiling, ceiling


def delay_curve(delays: Floats, ages: Floats) -> tuple[Floats, Floats]:
    """The distinct delays, and F below the first and from each: Kaplan-Meier in reverse time.

    A delay d can be seen only in a row of age d or more, so F(t) = Π over d > t of (1 − n_d / at risk_d).
    """
    distinct, counts = np.unique(delays, return_counts=True)
    at_risk = np.cumsum(counts) - np.searchsorted(np.sort(np.maximum(ages, delays)), distinct)
    return distinct, np.append(np.cumprod((1 - counts / (at_risk + 0.5))[::-1])[::-1], 1)


def _days(date: datetime.date) -> float:
    moment = datetime.datetime.fromisoformat(date.isoformat())
    return (moment.replace(tzinfo=moment.tzinfo or datetime.UTC) - _EPOCH) / datetime.timedelta(days=1)


def _refuse(table: "pd.DataFrame", bad: Mask, problem: str, option: str) -> None:
    if bad.any():
        raise InputError(
            f"Row {table.index[bad.argmax()]} {problem} ({bad.sum():,} in all). Correct the dates, or "
            f"noise.{option}.",
            f"noise.{option}",
        )
