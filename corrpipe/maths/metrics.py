"""The standard metrics, from the FPR, the FNR and the prior, or from binned masses."""

import numpy as np

from corrpipe.contracts.types import Floats
from corrpipe.maths.mixture import ratio


def error_rate(fpr: Floats, fnr: Floats, prior: Floats) -> Floats:
    return (1 - prior) * fpr + prior * fnr


def precision(fpr: Floats, fnr: Floats, prior: Floats) -> Floats:
    """0 when nothing is predicted positive."""
    found = prior * (1 - fnr)
    return ratio(found, found + (1 - prior) * fpr)


def f_score(fpr: Floats, fnr: Floats, prior: Floats, beta: float = 1.0) -> Floats:
    found = prior * (1 - fnr)
    return ratio((1 + beta**2) * found, beta**2 * prior + found + (1 - prior) * fpr)


def share_below(mass: Floats) -> Floats:
    """For each cut, from under the first bin to over the last: the share of the mass that is below it."""
    below = np.cumsum(mass, axis=-1)
    return ratio(np.concatenate([np.zeros_like(below[..., :1]), below], axis=-1), below[..., -1:])


def error_curves(pos: Floats, neg: Floats) -> tuple[Floats, Floats]:
    """The FPR and the FNR at each cut, when the bins above it are called positive."""
    return 1 - share_below(neg), share_below(pos)


def binned_auc(pos: Floats, neg: Floats) -> Floats:
    """The AUC along the last axis, with the rows of one bin tied."""
    beaten = np.cumsum(neg, axis=-1) - neg / 2
    return ratio((pos * beaten).sum(axis=-1), pos.sum(axis=-1) * neg.sum(axis=-1))
