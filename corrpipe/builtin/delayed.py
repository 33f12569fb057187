"""`pu_delayed`: a true positive of age t has been reported with probability c·F(t).

c is the share that is ever reported, and F is the distribution function of the delay, up to the table's
oldest age. Only their product can be estimated, and only it is used.
"""

import copy
import datetime
from typing import TYPE_CHECKING

import numpy as np
from scipy.optimize import isotonic_regression

from corrpipe.builtin.report_dates import Moment, ReportDates, as_days
from corrpipe.contracts import Counts, Floats, Mask, VaryingNoise
from corrpipe.contracts.varying import TIME

if TYPE_CHECKING:
    import pandas as pd

#: The share of the test rows that may lie outside the middle 98% of the training rows' ages. In a random
#: split, 2% do.
MOST_OUTSIDE = 0.1
#: Reports are still coming in at the end of the table if the oldest quarter of the rows has a ceiling this
#: many times the next quarter's. Delays that average a fifth of the table's span give 1.04.
STILL_RISING = 1.07
#: Scores predict the delay if their correlation with it is this many standard errors from 0, and if that
#: correlation, times the share of the reports that are still to come, is enough to move the ceiling.
SPEED_Z, LEAST_SPEED_BIAS = 3.0, 0.01


class Delayed(VaryingNoise):
    """Positives only, whose reports come late or never: a young row is less likely to have its label yet."""

    label_kind = "positive_unlabelled"
    given_as_of: Moment | None = None

    def __init__(
        self,
        start: str | None = None,
        reported: str | None = None,
        as_of: float | datetime.datetime | datetime.date | None = None,
    ) -> None:
        self.start, self.reported, self.given_as_of = start or TIME, reported, as_of
        self.as_of = None if as_of is None else as_days(as_of)
        self.columns = dict.fromkeys(filter(None, (self.start, reported)), "date")
        self.assumption = "Cases are taken to have been reported in the same way at all times." + (
            "" if reported else " With no report dates, fewer labels among young clear cases count as delay."
        )
        self.delays: Floats = np.zeros(1)
        self.shares: Floats = np.ones(2)

    def prepared(self, table: "pd.DataFrame", labels: Floats) -> "Delayed":
        """A copy with `as_of` fixed and, if there are report dates, with F estimated from them."""
        model, dates = copy.copy(self), ReportDates(table, labels, self.start, self.reported)
        model.as_of = self._last_day(dates)
        model.warnings = dates.warnings(model.as_of, self.given_as_of is not None)
        ages = model.conditions(table, labels)["age"].to_numpy()
        if self.reported is None:
            model.about_test_rows = _outside_training(ages, np.isnan(labels))
        else:
            known = dates.has_delay(model.as_of)
            model.delays, model.shares = delay_curve(dates.delays[known], ages[known])
        return model

    def until(self, day: float) -> "Delayed":
        """A copy for a table that was taken on this day since 1970, whatever `as_of` was given."""
        model = copy.copy(self)
        model.as_of = day
        return model

    def _last_day(self, dates: ReportDates) -> float:
        """The day up to which reports are known: `as_of`, or else the latest date that is no stray."""
        return dates.last_day() if self.as_of is None else self.as_of

    def conditions(self, table: "pd.DataFrame", labels: Floats) -> "pd.DataFrame":
        """Each row's age in days. Raises InputError for dates that are missing or out of order."""
        dates = ReportDates(table, labels, self.start, self.reported)
        dates.check(self.given_as_of)
        return table[[]].assign(age=np.maximum(self._last_day(dates) - dates.starts, 0))

    def ends(self, strata: "pd.DataFrame", negatives: Counts, positives: Counts) -> tuple[Floats, Floats]:
        """A floor of 0, and the ceiling c·F(age) of each stratum.

        With report dates only c is fitted here. Without them, the ceiling is the isotonic regression on
        age of the true positives' label rate, and an age that has no rows takes that of its neighbours.
        """
        ages = strata["age"].fillna(0).to_numpy()
        if self.reported is None:
            ceiling, order = np.empty_like(positives.yes), np.argsort(ages)
            for at, (yes, total) in enumerate(zip(positives.yes, positives.total, strict=True)):
                seen = order[total[order] > 0]
                rising = isotonic_regression(yes[seen] / total[seen], weights=total[seen]).x
                ceiling[at] = np.interp(ages, ages[seen], rising)
        else:
            due = self._share_by(ages)
            ceiling = np.minimum(np.outer(positives.yes.sum(axis=1) / (positives.total @ due + 1e-9), due), 1)
        return 0 * ceiling, ceiling

    def doubt(
        self, table: "pd.DataFrame", labels: Floats, scores: Floats, ceilings: Floats, has_plateau: bool
    ) -> str:
        """A sentence, if the top-scoring rows may be only the cases that are reported soonest.

        The slower cases, which are mostly still to be reported, could then be any number. That is so if the
        scores predict the delay, or if there is no plateau and the delays outlast the table.
        """
        dates = ReportDates(table, labels, self.start, self.reported)
        ages = self.conditions(table, labels)["age"].to_numpy()
        *_, older, oldest = (each.mean() for each in np.array_split(ceilings[np.argsort(ages)], 4))
        known = dates.has_delay(self._last_day(dates))
        speed = self._correlation_with_delay(scores[known], dates.delays[known], ages[known])
        advice = "so the ranges allow for any number of slower cases. Check rows to count them."
        to_come = 1 - ceilings.mean() / oldest
        if speed * np.sqrt(known.sum()) > SPEED_Z and speed * to_come > LEAST_SPEED_BIAS:
            return f"The scores predict how soon a case is reported, and many reports are to come, {advice}"
        if not has_plateau and oldest > STILL_RISING * older:
            return f"No plateau shows, and reports are still coming in on the oldest rows, {advice}"
        return ""

    def _correlation_with_delay(self, scores: Floats, delays: Floats, ages: Floats) -> float:
        """The size of the rank correlation, among reported cases, of the score with F(delay)/F(age).

        That ratio has the same distribution at every age, so the cut-off at `as_of` causes no correlation.
        """
        places = (self._share_by(delays) + self._share_by(np.nextafter(delays, -1))) / self._share_by(ages)
        if len(scores) < 2 or not (np.ptp(scores) and np.ptp(places)):
            return 0.0
        return abs(float(np.corrcoef(np.searchsorted(np.sort(scores), scores), places)[0, 1]))

    def _share_by(self, ages: Floats) -> Floats:
        """F at each age."""
        return self.shares[np.searchsorted(self.delays, ages, side="right")]


def delay_curve(delays: Floats, ages: Floats) -> tuple[Floats, Floats]:
    """Estimate the distribution function F of right-truncated delays, by Kaplan-Meier in reverse time.

    Returns the distinct delays, and F just below the first of them and then at each. A delay d can be seen
    only in a row of age d or more, so F(t) = Π over d > t of (1 − n_d / at risk_d).
    """
    distinct, counts = np.unique(delays, return_counts=True)
    at_risk = np.cumsum(counts) - np.searchsorted(np.sort(np.maximum(ages, delays)), distinct)
    return distinct, np.append(np.cumprod((1 - counts / (at_risk + 0.5))[::-1])[::-1], 1)


def _outside_training(ages: Floats, held_out: Mask) -> str:
    """A sentence, if many of the held-out rows are younger, or older, than nearly all the training rows."""
    youngest, oldest = np.quantile(ages[~held_out], [0.01, 0.99])
    outside = held_out & ((ages < youngest) | (ages > oldest))
    if outside.sum() <= MOST_OUTSIDE * held_out.sum():
        return ""
    return (
        "The test rows are of other ages than the training rows, and with no report dates nothing shows how "
        "many of their reports are still to come. Give the dates as noise.reported, or check test rows."
    )
