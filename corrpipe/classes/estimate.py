"""What every estimate of the noise among classes can answer, whether it rests on labels, votes or checks."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from corrpipe.classes.link import ClassLink
from corrpipe.contracts import Floats, Ints, Mask
from corrpipe.errors import Notice
from corrpipe.inference.estimate import weakest
from corrpipe.result import Result, Verdict
from corrpipe.rows import ScoredRows


@dataclass(frozen=True)
class Unseen:
    """What a sample may have missed, in each column of a table: each label, or each prediction."""

    #: The share of all the rows that one more check in the column would represent.
    one_check: Floats
    #: The share of the column that the sample says nothing about, since it was skipped or could not be drawn.
    unknown: Floats


@dataclass(frozen=True)
class ClassTables:
    """One scenario of the truth in some rows, as shares of their weight. Every figure is a ratio of these.

    Both are replicates by classes by classes, with the replicates of `maths.bootstrap`.
    """

    #: [replicate, true class, label]
    labelled: Floats
    #: [replicate, true class, prediction], or None if there is no model.
    predicted: Floats | None
    #: For tables that come from a sample of true labels: what it may have missed in each.
    unseen_labelled: Unseen | None = None
    unseen_predicted: Unseen | None = None


@dataclass(frozen=True, kw_only=True)
class ClassEstimate(ABC):
    """An estimate of how the true classes turned into labels."""

    #: For each class, what its figures rest on.
    sources: tuple[Verdict, ...]
    #: From a row's margins to the probability of each true class.
    link: ClassLink
    reasons: tuple[str, ...] = ()
    notices: tuple[Notice, ...] = ()
    #: A sentence for each way in which checks contradict the noise model.
    conflicts: tuple[str, ...] = ()

    @property
    def verdict(self) -> Verdict:
        """What the figures of all the rows together rest on: the share of wrong labels, and the error."""
        return weakest(self.sources)

    def probabilities(self, rows: ScoredRows) -> Floats:
        """Rows by classes: the probability of each true class by the features alone, without the label."""
        return self.link(rows.scores)

    @abstractmethod
    def posterior(self, rows: ScoredRows) -> Floats:
        """Rows by classes: the probability of each true class, given the features and the label or votes."""

    @abstractmethod
    def tables(
        self, rows: ScoredRows, predictions: Ints | None, among: Mask | None = None
    ) -> Sequence[ClassTables]:
        """The scenarios that an interval must span, for the measured rows, or those of them `among` picks.

        The first scenario gives the figures' values.
        """

    def within(self, rows: ScoredRows, among: Mask) -> "ClassEstimate | None":
        """The estimate for the rows that `among` picks, if they have evidence of their own. Else None."""
        return None

    def added_to(self, result: Result, rows: ScoredRows) -> Result:
        """The result with whatever else this kind of estimate can tell, such as each labeller's accuracy."""
        return result
