"""Noise models, estimators and measures all treat the corruption of the labels as a mixture.

With P and Q the true classes (Menon et al., Eq. 2)::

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

LabelKind = Literal["binary", "positive_unlabelled", "confidence", "votes", "probability", "selected"]


def is_yes_no(kind: LabelKind) -> bool:
    """Whether labels of this kind name a class, as opposed to a confidence or a probability."""
    return kind in ("binary", "positive_unlabelled", "votes", "selected")


@dataclass(frozen=True)
class Evidence:
    """What the data say about the corrupted probability, the probability of a positive label.

    Parameters
    ----------
    base_rate : float
        Its mean: the share of all the mass that is positive.
    floor, ceiling : float
        Its estimated value for a certain negative, and for a certain positive.
    floor_is_clear, ceiling_is_clear : bool, default=True
        Whether that estimate rests on a plateau: many rows at which the probability levels off.
    """

    base_rate: float
    floor: float
    ceiling: float
    floor_is_clear: bool = True
    ceiling_is_clear: bool = True


@dataclass(frozen=True)
class Traits:
    """What a noise model assumes, and which of its rates it estimates. The verdict depends on these.

    Parameters
    ----------
    reads : dict of str to set of str
        For each estimated rate, which of "floor" and "ceiling" it is computed from. Any other rate counts
        as given.
    either_end : bool, default=False
        Whether, if only one of the floor and the ceiling is clear, every rate is computed from that one.
    wrong_positives : bool, default=True
        Whether a positive label may be wrong.
    hidden_positives : bool, default=True
        Whether a row that is not labelled positive may be positive.
    prior : {"table", "unlabelled", "given", "unknown"}, default="table"
        Where the true share of positives comes from: all the rows, those not labelled positive, the user,
        or nowhere.
    all_positive : bool, default=False
        Whether every row is a known positive, so that there is no label to check.
    """

    reads: Mapping[str, Set[str]]
    either_end: bool = False
    wrong_positives: bool = True
    hidden_positives: bool = True
    prior: Literal["table", "unlabelled", "given", "unknown"] = "table"
    all_positive: bool = False

    @property
    def ends(self) -> tuple[float | None, float | None]:
        """The floor and the ceiling where the model fixes them, and None where it does not."""
        return None if self.wrong_positives else 0.0, None if self.hidden_positives else 1.0


class NoiseModel(ABC):
    """How the labels went wrong, where the rates are the same for every row. Define `mixture`.

    Attributes
    ----------
    label_kind : {"binary", "positive_unlabelled", "confidence", "probability", "selected"}, default="binary"
        How the label column is read. The first two arrive as 1 and 0, and a confidence as a number in (0,
        1]. A probability lies in [0, 1], and counts as the label 1 from one half. A selected label is true,
        or blank where the row was not investigated.
    chance : str, default=None
        For selected labels, the column that holds each investigated row's inclusion probability.
    two_samples : bool, default=False
        Whether the labelled positives and the other rows were sampled separately, so that their sizes say
        nothing of the population.
    """

    label_kind: LabelKind = "binary"
    chance: str | None = None
    two_samples: bool = False

    @cached_property
    def traits(self) -> Traits:
        """The model's `Traits`. Unless a subclass sets them, they are inferred from `mixture` and `prior`."""
        return Traits({})

    def masses(self, labels: Floats) -> tuple[Floats, Floats]:
        """Give each row its weight in the sample labelled positive, and in the other sample.

        Parameters
        ----------
        labels : ndarray of shape (n_rows,)
            The labels, as `label_kind` says.

        Returns
        -------
        pos, neg : ndarray of shape (n_rows,)
            Finite, not negative, and never both 0. By default, `labels` and ``1 - labels``.
        """
        return labels, 1 - labels

    @abstractmethod
    def mixture(self, evidence: Evidence) -> tuple[float, float]:
        """Work out how impure the two samples are, from the model's options and the data.

        Parameters
        ----------
        evidence : Evidence
            The base rate, the floor and the ceiling.

        Returns
        -------
        alpha : float
            The share of true negatives in the sample labelled positive.
        beta : float
            The share of true positives in the other sample. The two must sum to less than 1.
        """

    def prior(self, alpha: float, beta: float, base_rate: float) -> float | None:
        """Work out the population's true share of positives.

        Parameters
        ----------
        alpha, beta : float
            What `mixture` returned.
        base_rate : float
            The share of all the mass that is positive.

        Returns
        -------
        float or None
            By default, the table's own share. None if this model can never know it.
        """
        return base_rate * (1 - alpha) + (1 - base_rate) * beta

    def without_rates(self) -> "NoiseModel":
        """Forget the rates that the user supplied, for when the data contradict them.

        Returns
        -------
        NoiseModel
            A model that estimates those rates. By default, this one.
        """
        return self

    def doubts(self, pos: Floats, neg: Floats) -> list[str]:
        """Say why the negative masses may not represent the population's negatives.

        Parameters
        ----------
        pos, neg : ndarray of shape (n_rows,)
            What `masses` returned.

        Returns
        -------
        list of str
            Reasons, as sentences. Any reason makes the verdict "uncertain". By default, none.
        """
        return []


class Estimator(ABC):
    """A way to estimate the ceiling: the probability that a certain positive is labelled positive.

    The same method gives the floor, with the two classes swapped.

    Attributes
    ----------
    needs_clean_positives : bool, default=False
        Whether the method holds only if no positive label is wrong (α = 0).
    """

    needs_clean_positives: bool = False

    @abstractmethod
    def ceiling(self, scores: Floats, pos: Floats, neg: Floats) -> float:
        """Estimate the ceiling. It is called for each bootstrap replicate, so it should be fast.

        Parameters
        ----------
        scores : ndarray of shape (n_entries,)
            Out-of-fold corrupted probabilities, in rising order. An entry may hold many rows, or none.
        pos, neg : ndarray of shape (n_entries,)
            The summed masses of each entry's rows.

        Returns
        -------
        float
            The highest corrupted probability, in [0, 1].
        """


class Measure(ABC):
    """A function Ψ(FPR, FNR, π) of a classifier's true error rates, which the threshold optimises.

    Attributes
    ----------
    greater_is_better : bool, default=False
        Whether to maximise it.
    needs_prior : bool, default=True
        Whether it depends on π, the true share of positives. If so, it is refused where π is unknown.
    capacity : float, default=None
        The largest share of the rows that may be predicted positive. The measure is then taken where
        exactly that share is.
    """

    greater_is_better: bool = False
    needs_prior: bool = True
    capacity: float | None = None

    @abstractmethod
    def value(self, fpr: Floats, fnr: Floats, prior: Floats) -> Floats:
        """Compute the measure, element by element.

        Parameters
        ----------
        fpr, fnr, prior : ndarray
            The false positive rate, the false negative rate and the true share of positives, in one shape.

        Returns
        -------
        ndarray
            The measure, in that shape. It must be finite at rates of 0 and 1 too.
        """

    def objective(self, fpr: Floats, fnr: Floats, prior: Floats) -> Floats:
        """Compute what the threshold search maximises. Override it to add a constraint.

        Parameters
        ----------
        fpr, fnr, prior : ndarray
            As in `value`.

        Returns
        -------
        ndarray
            By default `value`, signed so that more is better. −∞ rules a threshold out.
        """
        value = self.value(fpr, fnr, prior)
        return value if self.greater_is_better else -value

    def cutoff(self, prior: float) -> float | None:
        """Give the best threshold on the true probability, if it has a closed form.

        Parameters
        ----------
        prior : float
            The true share of positives.

        Returns
        -------
        float or None
            The probability from which to predict positive. None, the default, has it searched for.
        """
        return None
