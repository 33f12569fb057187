"""The algebra of corruption (Menon et al. 2015). Every function works element by element.

`base_rate` is c, the positive share of all mass. `floor` and `ceiling` are the corrupted probability of a
row that is certainly negative, and of one that is certainly positive.
"""

from typing import Any, TypeVar

import numpy as np

from corrpipe.contracts.types import Floats

Number = TypeVar("Number", float, Floats)
TINY = 1e-12
LEAST_GAP = 1e-3  # between the mean and either end, as a share of the labels' variance


def mixture_from_range(base_rate: float, floor: float, ceiling: float) -> tuple[float, float]:
    """α = lo(hi − c) / (c(hi − lo)) and β = (1 − hi)(c − lo) / ((1 − c)(hi − lo)), Eq. 16.

    A range must hold its own mean, so one that does not is widened until it just does.
    """
    gap = LEAST_GAP * base_rate * (1 - base_rate)
    return _mixture(base_rate, min(max(floor, 0), base_rate - gap), max(min(ceiling, 1), base_rate + gap))


def mixtures_from_ranges(base_rate: Floats, floor: Floats, ceiling: Floats) -> tuple[Floats, Floats]:
    """`mixture_from_range` for arrays."""
    gap = LEAST_GAP * base_rate * (1 - base_rate)
    return _mixture(base_rate, floor.clip(0, base_rate - gap), ceiling.clip(base_rate + gap, 1))


def _mixture(base_rate: Number, floor: Number, ceiling: Number) -> tuple[Number, Number]:
    share = (base_rate - floor) / (ceiling - floor)
    return floor * (1 - share) / base_rate, (1 - ceiling) * share / (1 - base_rate)


def range_from_mixture(base_rate: Number, alpha: Number, beta: Number) -> tuple[Number, Number]:
    """The floor and the ceiling. When the table is one sample, they are ρ₋ and 1 − ρ₊."""
    share = positive_share(base_rate, alpha, beta)
    return base_rate * alpha / (1 - share), base_rate * (1 - alpha) / share


def positive_share(base_rate: Number, alpha: Number, beta: Number) -> Number:
    """The truly positive share of the table's mass: c(1 − α) + (1 − c)β."""
    return base_rate * (1 - alpha) + (1 - base_rate) * beta


def true_rates(fpr: Floats, fnr: Floats, alpha: Any, beta: Any) -> tuple[Floats, Floats]:
    """The true FPR and FNR from the observed ones, by inverting the 2×2 mixture (§5.2). Not clipped."""
    kept = 1 - alpha - beta
    return ((1 - alpha) * fpr - beta * (1 - fnr)) / kept, ((1 - beta) * fnr - alpha * (1 - fpr)) / kept


def true_auc(observed: Floats, alpha: Any, beta: Any) -> Floats:
    """AUC = (AUC_corr − (α + β)/2) / (1 − α − β), and likewise BER. Not clipped."""
    corrected: Floats = (observed - (alpha + beta) / 2) / (1 - alpha - beta)
    return corrected


def shift_prior(probability: Number, old: float, new: float) -> Number:
    """The same evidence as a probability under another share of positives."""
    positive = probability * (new / old)
    shifted: Number = positive / (positive + (1 - probability) * ((1 - new) / (1 - old)))
    return shifted


def true_probability(score: Floats, floor: float, ceiling: float) -> Floats:
    """The probability that a row of the table is truly positive: Eq. 10 inverted, and kept in [0, 1]."""
    return np.asarray(np.clip((score - floor) / (ceiling - floor), 0, 1))


def ratio(top: Any, bottom: Any) -> Floats:
    """top / bottom, and 0 where there is nothing to divide by."""
    quotient: Floats = np.where(bottom > TINY, top / np.maximum(bottom, TINY), 0.0)
    return quotient
