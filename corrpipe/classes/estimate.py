"""What every estimate of the noise among classes can answer, whether it rests on labels, votes or checks."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from corrpipe.classes.link import Link
from corrpipe.contracts import Floats, Ints, Mask
from corrpipe.errors import Notice
from corrpipe.result import Result, Verdict
from corrpipe.rows import ScoredRows


@dataclass(frozen=True)
class Tables:
    """One scenario of the truth in some rows, as shares of their weight. Every figure is a ratio of these.

    Both are replicates by classes by classes, with the replicates of `maths.bootstrap`.
    """

    #: [replicate, true class, label]
    labelled: Floats
    #: [replicate, true class, prediction], or None if there is no model.
    predicted: Floats | None


@dataclass(frozen=True, kw_only=True)
class ClassEstimate(ABC):
    """An estimate of how the true classes turned into labels."""

    #: For each class, what its figures rest on.
    sources: tuple[Verdict, ...]
    #: From a row's margins to the probability of each true class.
    link: Link
    reasons: tuple[str, ...] = ()
    notices: tuple[Notice, ...] = ()

    def probabilities(self, rows: ScoredRows) -> Floats:
        """Rows by classes: the probability of each true class by the features alone, without the label."""
        return self.link(rows.scores)

    @abstractmethod
    def posterior(self, rows: ScoredRows) -> Floats:
        """Rows by classes: the probability of each true class, given the features and the label or votes."""

    @abstractmethod
    def tables(
        self, rows: ScoredRows, predictions: Ints | None, among: Mask | None = None
    ) -> Sequence[Tables]:
        """The scenarios that an interval must span, for the measured rows, or those of them `among` picks.

        The first scenario gives the figures' values.
        """

    def added_to(self, result: Result, rows: ScoredRows) -> Result:
        """The result with whatever else this kind of estimate can tell, such as each labeller's accuracy."""
        return result
