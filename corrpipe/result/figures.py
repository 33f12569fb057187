"""The estimates with intervals of which a result is made."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

Verdict = Literal["given", "estimated", "uncertain", "verified"]
RATES = ("rho_pos", "rho_neg", "alpha", "beta", "prior")
METRICS = ("auc", "ber", "err", "f1", "precision", "recall")


@dataclass(frozen=True)
class Figure:
    """An estimate with its 95% interval.

    Attributes
    ----------
    value : float
        The estimate, corrected for the noise.
    low, high : float
        The ends of the interval.
    observed : float or None
        For a metric, its value against the labels as given. For the prior, the share of positive labels.
    true : float or None
        The value against the true labels, if a `truth` was supplied.
    source : {"verified", "given", "estimated", "uncertain"} or None
        What it rests on. See `Result.verdict`. None in a result that was stored without one.
    among : str or None
        The rows that it speaks of, such as "all rows", "training rows", "rows with a vote" or "test rows".
    """

    value: float
    low: float
    high: float
    observed: float | None = None
    true: float | None = None
    source: Verdict | None = None
    among: str | None = None

    def to_dict(self) -> dict[str, Any]:
        """Give the figure as JSON values.

        Returns
        -------
        dict
            The fields that are not None.
        """
        return {key: value for key, value in vars(self).items() if value is not None}


#: Figures by name. None stands for a quantity that the noise model does not identify.
Figures = Mapping[str, Figure | None]


@dataclass(frozen=True)
class ClassFigures:
    """The figures of one class, where the label has more than two.

    Attributes
    ----------
    name : str
        The class, as the labels spell it.
    rows : int
        How many rows are labelled so.
    prior : Figure
        The share of rows that truly belong to it.
    mislabelled : Figure or None
        The share of its true rows that are labelled as another class. None for test rows with no labels.
    precision, recall, f1 : Figure or None
        The model's, for this class against the true label. None if there is no model.
    """

    name: str
    rows: int
    prior: Figure
    mislabelled: Figure | None
    precision: Figure | None = None
    recall: Figure | None = None
    f1: Figure | None = None


@dataclass(frozen=True)
class Gain:
    """The difference between two models or thresholds on the same rows, with its 95% interval.

    Attributes
    ----------
    measure : str
        The name of the measure in which they differ.
    value : float
        The difference, signed so that above 0 is an improvement, even for an error rate.
    low, high : float
        The ends of the interval.
    source, among : str or None
        As for a `Figure`: what it rests on, and the rows that it speaks of.
    """

    measure: str
    value: float
    low: float
    high: float
    source: Verdict | None = None
    among: str | None = None
