"""The estimate of the noise, whether it comes from the labels or from checked rows."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from corrpipe.contracts import Floats, Mask
from corrpipe.errors import Notice
from corrpipe.inference.posterior import Posterior
from corrpipe.inference.scenario import Scenario
from corrpipe.inference.summary import Resampled, Summary
from corrpipe.maths.bootstrap import interval
from corrpipe.maths.calibration import Calibration
from corrpipe.result import Result, Verdict
from corrpipe.rows import Rows, ScoredRows

WEAKEST_FIRST: tuple[Verdict, ...] = ("uncertain", "estimated", "given", "verified")
#: Picks some of the rows that it is given.
Members = Callable[[ScoredRows], Mask]
#: Gives each row's probability that its label is wrong.
Suspicion = Callable[[ScoredRows], Floats]


def weakest(sources: Iterable[Verdict]) -> Verdict:
    return min(sources, key=WEAKEST_FIRST.index)


@dataclass(frozen=True)
class Membership:
    """Picks the rows that have one `value` in one subgroup `column`."""

    column: str
    value: str

    def __call__(self, rows: Rows) -> Mask:
        return np.asarray(rows.subgroups[self.column].array == self.value)


@dataclass(frozen=True)
class View:
    """One way to read true metrics: a resampled tally, and the scenario whose noise is to be undone in it."""

    sample: Resampled
    scenario: Scenario


@dataclass(frozen=True)
class NoiseEstimate(ABC):
    """How noisy the labels are, with the source of each rate and the reasons for it.

    The first of the `scenarios` gives each figure's value, and an interval spans them all.
    """

    scenarios: Sequence[Scenario]
    sources: Mapping[str, Verdict]
    reasons: Sequence[str]
    notices: Sequence[Notice]
    #: Where the checked rows contradict the noise model, in plain words.
    conflicts: Sequence[str] = field(default=(), kw_only=True)
    #: Whether a screen found that the noise depends on the features.
    follows_features: bool = field(default=False, kw_only=True)
    #: Whether these are a subgroup's rates from an earlier run that had not measured them in that subgroup.
    is_borrowed: bool = field(default=False, kw_only=True)

    #: Whether a subgroup's figures rest on its having the same noise as the whole table.
    assumes_shared_noise = True

    @property
    def verdict(self) -> Verdict:
        """The weakest source of any rate."""
        return weakest(self.sources.values())

    @property
    def units(self) -> float:
        """How many independent units the estimate rests on, where that is fewer than the table has."""
        return np.inf

    @property
    def auc_within_strata(self) -> Floats | None:
        """The replicates of the observed AUC among rows with the same rates, where the rates vary by row."""
        return None

    @property
    def discredits_scores(self) -> bool:
        """Whether scores that fit the labels better may yet be worse, as when a model made the labels."""
        return False

    @property
    def for_other_rows(self) -> "NoiseEstimate":
        """The estimate that carries over to rows which it was not made from, such as the test rows."""
        return self

    @property
    def about_test_rows(self) -> str:
        """A sentence on why the estimate cannot hold for the test rows, whatever their labels; or nothing."""
        return ""

    def doubted(self) -> Self:
        """The same estimate, with every rate marked `uncertain`."""
        return replace(self, sources=dict.fromkeys(self.sources, "uncertain"))

    def mass(self, labels: Resampled, replicate: int) -> Floats:
        """By bin, the mass of the rows that the posteriors describe."""
        return np.asarray(labels.pos[replicate] + labels.neg[replicate])

    def disagrees(self, name: str, verified: Floats) -> str | None:
        """The end of a sentence, if the `verified` replicates of a rate contradict this estimate of it."""
        if not (own := [rate for each in self.scenarios if (rate := each.rates()[name]) is not None]):
            return None
        (low, high), (least, most) = interval(verified), interval(*own)
        slack = (high - low) / 4 + 1e-9  # about 3 standard errors in all, since several rates are compared
        if low - slack <= most and high + slack >= least:
            return None
        return f"{'more' if low > most else 'less'} than the noise model allows"

    def added_to(self, result: Result) -> Result:
        """The result with the fields that only this kind of estimate has, such as each labeller's rates."""
        return result

    def if_no_wrong_positive(self, summary: Summary, labels: Resampled) -> "NoiseEstimate | None":
        """The narrower estimate from also assuming that no positive label is wrong, or None if there is
        none.
        """
        return None

    @abstractmethod
    def views(self, summary: Summary, labels: Resampled, same_rows: bool = True) -> list[View]:
        """The ways to read true rates from the summarised rows, the central way first.

        `same_rows` is False for rows other than those that the estimate was made from.
        """

    @abstractmethod
    def posteriors(
        self, summary: Summary, labels: Resampled, replicate: int
    ) -> tuple[Calibration, list[Posterior]]:
        """In one replicate: the curve from a score to P(label = 1), and each plausible one to P(true = 1)."""

    @abstractmethod
    def suspicion(self, summary: Summary, labels: Resampled, posterior: Posterior) -> Suspicion:
        """A function that gives each row's probability that its label is wrong.

        `posterior` is the curve from a score to P(true = 1) under which the threshold was chosen.
        """

    @abstractmethod
    def within(self, summary: Summary, labels: Resampled, members: Membership) -> "NoiseEstimate":
        """The estimate for a subgroup, from the summary of its rows. `members` picks those rows."""
