"""Noise models, estimators and measures.

Every kind of corruption is a mixture (Menon et al., Eq. 2). With P and Q the true classes,

    the sample labelled positive is  (1 − α)·P + α·Q,
    the other sample is              β·P + (1 − β)·Q.

Each row has a positive and a negative *mass*: its weight in each of those two samples.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Set
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from corrpipe.contracts.types import Floats

LabelKind = Literal["binary", "positive_unlabelled", "confidence", "votes", "probability"]


def is_yes_no(kind: LabelKind) -> bool:
    """Whether labels of this kind name a class, and not a degree."""
    return kind in ("binary", "positive_unlabelled", "votes")


@dataclass(frozen=True)
class Evidence:
    """What the data say about the corrupted probability: its mean and its estimated range.

    A side is *clear* when its end of the range rests on a plateau of near-certain rows.
    """

    base_rate: float
    floor: float
    ceiling: float
    floor_is_clear: bool = True
    ceiling_is_clear: bool = True


@dataclass(frozen=True)
class Traits:
    """What a noise model says of itself."""

    #: For each rate that is estimated, which of the evidence's "floor" and "ceiling" it is read from.
    #: Any other rate counts as given.
    reads: Mapping[str, Set[str]]
    #: True when, if only one end is clear, every rate is read from that one.
    either_end: bool = False
    #: Whether the model allows a wrong positive label, and a positive among the other rows.
    wrong_positives: bool = True
    hidden_positives: bool = True
    #: Where the prior comes from: all the rows, those not labelled positive, the user, or nowhere.
    prior: Literal["table", "unlabelled", "given", "unknown"] = "table"
    #: True when every row is a known positive, so that there is no label to check.
    all_positive: bool = False

    @property
    def ends(self) -> tuple[float | None, float | None]:
        """The floor and the ceiling where the model fixes them, and None where it does not."""
        return None if self.wrong_positives else 0.0, None if self.hidden_positives else 1.0


class NoiseModel(ABC):
    """How the labels went wrong."""

    #: How the label column is read. The first two arrive as 1 and 0, a confidence as a number in (0, 1].
    #: A probability lies in [0, 1], and counts as the label 1 from one half.
    label_kind: LabelKind = "binary"
    #: True when the labelled positives and the other rows were drawn apart, so that their sizes mean nothing.
    two_samples: bool = False

    @cached_property
    def traits(self) -> Traits:
        """A model that does not set this has its traits worked out from `mixture` and `prior`."""
        return Traits({})

    def masses(self, labels: Floats) -> tuple[Floats, Floats]:
        """Each row's positive and negative mass."""
        return labels, 1 - labels

    @abstractmethod
    def mixture(self, evidence: Evidence) -> tuple[float, float]:
        """α and β, from what was given and from the evidence."""

    def prior(self, alpha: float, beta: float, base_rate: float) -> float | None:
        """The population's true share of positives, or None if it cannot be known."""
        return base_rate * (1 - alpha) + (1 - base_rate) * beta

    def without_rates(self) -> "NoiseModel":
        """This model without the rates that the user supplied, for when the data contradict them."""
        return self

    def doubts(self, pos: Floats, neg: Floats) -> list[str]:
        """Reasons, in plain words, why these masses may not stand for the negatives at all.

        Any reason makes the verdict `uncertain`.
        """
        return []


class Estimator(ABC):
    """Finds the ceiling of the corrupted probability. The floor is the ceiling of the mirrored problem."""

    #: True when the method holds only if no labelled positive is wrong (α = 0).
    needs_clean_positives: bool = False

    @abstractmethod
    def ceiling(self, scores: Floats, pos: Floats, neg: Floats) -> float:
        """The highest corrupted probability, in [0, 1].

        `scores` are out-of-fold corrupted probabilities in rising order. One entry may stand for many rows,
        whose masses are summed in `pos` and `neg`. It is called once for each bootstrap replicate.
        """


class Measure(ABC):
    """A figure of merit Ψ(FPR, FNR, π). It picks the threshold."""

    greater_is_better: bool = False
    needs_prior: bool = True
    #: The most of the rows that the threshold may flag. The measure is taken where just that share is.
    capacity: float | None = None

    @abstractmethod
    def value(self, fpr: Floats, fnr: Floats, prior: Floats) -> Floats:
        """The measure, element by element, for three arrays of one shape."""

    def objective(self, fpr: Floats, fnr: Floats, prior: Floats) -> Floats:
        """What the threshold search maximises. Override it to add a constraint."""
        value = self.value(fpr, fnr, prior)
        return value if self.greater_is_better else -value

    def cutoff(self, prior: float) -> float | None:
        """The true probability from which to predict positive, if that has a closed form."""
        return None
