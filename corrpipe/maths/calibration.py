"""A strictly rising map from margins to probabilities."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq, isotonic_regression
from scipy.special import expit, logit

from corrpipe.contracts.types import Floats
from corrpipe.maths.link import fit_link, log_loss
from corrpipe.maths.ranks import top_bin

#: The share of the output that follows the margin directly, so that flat stretches keep the ranking.
TILT = 1e-9
FAR = 1e6
#: From this much mass, a sigmoid's wrong shape costs more than an isotonic fit's noise.
PLENTY = 15_000


@dataclass(frozen=True)
class Calibration:
    """floor + (ceiling − floor)·sigmoid(z), where z is linear in the margin between the knots."""

    floor: float
    ceiling: float
    knots: tuple[float, ...]
    log_odds: tuple[float, ...]

    def __call__(self, margins: Floats) -> Floats:
        level = self.floor + (self.ceiling - self.floor) * expit(self.z(margins))
        scores: Floats = (1 - 2 * TILT) * level + TILT * (1 + margins / (10 + np.abs(margins)))
        return scores

    def z(self, margins: Floats) -> Floats:
        return np.asarray(np.interp(margins, self.knots, self.log_odds))

    def margin_at(self, score: float) -> float:
        """The margin that has this score, or a very distant one if none has."""
        lowest, highest = self(np.array([-FAR, FAR]))
        if not lowest < score < highest:
            return FAR if score >= highest else -FAR
        return float(brentq(lambda margin: float(self(np.array(margin))) - score, -FAR, FAR, maxiter=500))


def fit_sigmoid(
    margins: Floats, pos: Floats, neg: Floats, floor: float | None = None, ceiling: float | None = None
) -> Calibration:
    """One sigmoid. An end that is None is fitted too."""
    link = fit_link(margins[:, None], pos, neg, floor, ceiling)
    slope, reach = float(link.weights[0]), 100 * (float(np.abs(margins).max()) + 1)
    knots = (-reach, reach)
    return Calibration(link.floor, link.ceiling, knots, tuple(slope * knot + link.bias for knot in knots))


def calibrate(
    margins: Floats, pos: Floats, neg: Floats, floor: float | None = None, ceiling: float | None = None
) -> Calibration:
    """A sigmoid, or an isotonic fit where the data are plentiful, or BIC prefers it."""
    sigmoid = fit_sigmoid(margins, pos, neg, floor, ceiling)
    filled = pos + neg > 1e-6
    if filled.sum() < 2:
        return sigmoid
    margins, pos, neg = margins[filled], pos[filled], neg[filled]
    mass = pos + neg
    steps = isotonic_regression(pos / mass, weights=mass)
    # The outermost steps chase lucky runs, so a free end is read from a wider set of rows.
    floor = 1 - top_bin(neg[::-1], pos[::-1], 5.0) if floor is None else floor
    ceiling = top_bin(pos, neg, 5.0) if ceiling is None else ceiling
    levels = np.clip(steps.x, floor, ceiling)
    gain = log_loss(sigmoid(margins), pos, neg) - log_loss(levels, pos, neg)
    extra_parameters = max(len(np.unique(levels)) - 3, 1)
    plentiful = mass.sum() >= PLENTY and min(pos.sum(), neg.sum()) >= PLENTY / 10
    if ceiling <= floor or not (plentiful or gain > extra_parameters * np.log(max(mass.sum(), 100)) / 2):
        return sigmoid
    starts = steps.blocks[:-1]
    knots = np.add.reduceat(mass * margins, starts) / np.add.reduceat(mass, starts)
    unit = np.clip((levels[starts] - floor) / (ceiling - floor), 1e-12, 1 - 1e-12)
    return Calibration(floor, ceiling, tuple(knots.tolist()), tuple(logit(unit).tolist()))
