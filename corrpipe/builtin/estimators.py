"""Estimators of the ceiling: the probability of a positive label for a row that is certainly positive."""

import numpy as np
from scipy.special import logit

from corrpipe.contracts import Estimator, Floats, InputError
from corrpipe.maths.link import fit_link
from corrpipe.maths.mixture import TINY
from corrpipe.maths.ranks import top_bin, top_shares


class Quantile(Estimator):
    """A high quantile of the scores, as in Menon et al. With q: 1, their maximum."""

    def __init__(self, q: float = 0.99) -> None:
        if not 0.5 < q <= 1:
            raise InputError(f"q is {q:g}. Give a quantile above 0.5, and at most 1.", "q")
        self.q = q

    def ceiling(self, scores: Floats, pos: Floats, neg: Floats) -> float:
        below = np.cumsum(pos + neg)
        return float(scores[np.searchsorted(below, self.q * below[-1])])


class TopBin(Estimator):
    """The label rate of the top rows, taking as many as give the highest Wilson lower bound."""

    def __init__(self, z: float = 6.0) -> None:
        if not 0 < z < np.inf:
            raise InputError(f"z is {z:g}. Give a number above 0.", "z")
        self.z = z

    def ceiling(self, scores: Floats, pos: Floats, neg: Floats) -> float:
        return top_bin(pos, neg, self.z)


class BestBin(Estimator):
    """Best bin estimation (Garg et al. 2021): the top set with the lowest bound on the mixing ratio."""

    def __init__(self, delta: float = 0.1) -> None:
        if not 0 < delta < 1:
            raise InputError(f"delta is {delta:g}. Give a probability between 0 and 1.", "delta")
        self.delta = delta

    def ceiling(self, scores: Floats, pos: Floats, neg: Floats) -> float:
        top_pos, top_neg = np.cumsum(pos[::-1]), np.cumsum(neg[::-1])
        slack = sum(np.sqrt(np.log(4 / self.delta) / (2 * total)) for total in (top_pos[-1], top_neg[-1]))
        bound = (top_neg / top_neg[-1] + 1.01 * slack) / np.maximum(top_pos / top_pos[-1], TINY)
        return float(top_shares(pos, neg)[0][np.argmin(bound)])


class Likelihood(Estimator):
    """The ceiling of a sigmoid with a free floor and ceiling, fitted to the labels by maximum likelihood."""

    def ceiling(self, scores: Floats, pos: Floats, neg: Floats) -> float:
        # Calibrated scores flatten at their own ends. Stretching those to 0 and 1 gives margins again.
        seen = scores[pos + neg > 0]
        unit = (scores - seen[0] + 1e-4) / (seen[-1] - seen[0] + 2e-4)
        link = fit_link(logit(np.clip(unit, 1e-6, 1 - 1e-6))[:, None], pos, neg)
        return link.ceiling


class ElkanNoto(Estimator):
    """The mean score of the labelled positives (Elkan and Noto 2008). For PU data only."""

    needs_clean_positives = True

    def ceiling(self, scores: Floats, pos: Floats, neg: Floats) -> float:
        return float(pos @ scores / pos.sum())


class Plateau(Estimator):
    """The top of the calibration curve, or the label rate near it where the signal is weak. The default.

    The estimate is a weighted mean of the two. The curve's top allows for rows that are not quite certain,
    but under a weak signal it is biased upward by chance. They weigh the same when the label rate near the
    top is 6 standard errors above the overall one.
    """

    def ceiling(self, scores: Floats, pos: Floats, neg: Floats) -> float:
        mass = pos + neg
        seen = scores[mass > 0]
        near_top = ((scores - seen[0] + TINY) / (seen[-1] - seen[0] + TINY)).clip(0, 1) ** 16
        rows = near_top @ mass
        rate = near_top @ pos / rows
        # The curve is not refitted for each bootstrap replicate, so its residual near the top is added.
        top = seen[-1] + rate - near_top @ (mass * scores) / rows
        signal, doubt = (rate - pos.sum() / mass.sum()) ** 2 + TINY, 6**2 * rate * (1 - rate) / rows
        return float(min(max(rate + (top - rate) * signal / (signal + doubt), 0), 1))
