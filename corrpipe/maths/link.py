"""The link from margins to the corrupted probability: floor + (ceiling − floor)·sigmoid(w·margins + b)."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from corrpipe.contracts.types import Floats

EDGE = 1e-9
#: The shares of a step that are tried in turn, until one lowers the loss.
SHRINKS = 0.4 ** np.arange(12)


@dataclass(frozen=True)
class Link:
    weights: Floats
    bias: float
    floor: float
    ceiling: float

    def __call__(self, margins: Floats) -> Floats:
        scores: Floats = self.floor + (self.ceiling - self.floor) * expit(margins @ self.weights + self.bias)
        return scores


def log_loss(scores: Floats, pos: Floats, neg: Floats) -> float:
    """The total log loss of corrupted probabilities."""
    scores = np.clip(scores, EDGE, 1 - EDGE)
    return -float(pos @ np.log(scores) + neg @ np.log1p(-scores))


def fit_link(
    margins: Floats, pos: Floats, neg: Floats, floor: float | None = None, ceiling: float | None = None
) -> Link:
    """Fit by maximum likelihood, with no negative weight. An end that is given stays fixed.

    `margins` is rows by models. The method is Fisher scoring within the bounds, with a faint ridge that keeps
    the weights finite when the margins separate the classes.
    """
    mass = pos + neg
    base_rate = float(pos.sum() / mass.sum())
    centre = mass @ margins / mass.sum()
    scale = np.maximum(np.sqrt(mass @ (margins - centre) ** 2 / mass.sum()), EDGE)
    models = margins.shape[1]
    # These have a row for each parameter, which is twice as quick as a column.
    design, jacobian = np.ones((models + 1, len(mass))), np.empty((models + 3, len(mass)))
    design[:-1] = ((margins - centre) / scale).T

    floors = (0.0, 0.99 * base_rate) if floor is None else (floor, floor)
    ceilings = (0.01 + 0.99 * base_rate, 1.0) if ceiling is None else (ceiling, ceiling)
    lower, upper = np.array([*[(0, np.inf)] * models, (-np.inf, np.inf), floors, ceilings]).T
    ridge = np.array([*[1e-3] * (models + 1), 0, 0])
    bias = np.log((base_rate + EDGE) / (1 - base_rate + EDGE))
    start = [*[2 / models] * models, bias, base_rate / 4, 1 - (1 - base_rate) / 4]

    def evaluate(theta: Floats) -> tuple[float, Floats, Floats]:
        unit = expit(theta[:-2] @ design)
        scores = (theta[-2] + (theta[-1] - theta[-2]) * unit).clip(EDGE, 1 - EDGE)
        return log_loss(scores, pos, neg) + float(ridge @ theta**2) / 2, unit, scores

    theta = np.clip(start, lower, upper)
    loss, unit, scores = evaluate(theta)
    for _ in range(50):
        jacobian[-2], jacobian[-1] = 1 - unit, unit
        np.multiply(design, (theta[-1] - theta[-2]) * unit * jacobian[-2], out=jacobian[:-2])
        variance = scores * (1 - scores)
        gradient = jacobian @ ((mass * scores - pos) / variance) + ridge * theta
        information = (jacobian * (mass / np.maximum(variance, 1e-4))) @ jacobian.T + np.diag(ridge + EDGE)
        free = ~(((theta <= lower) & (gradient >= 0)) | ((theta >= upper) & (gradient <= 0)))
        step = np.zeros(len(theta))
        step[free] = np.linalg.solve(information[free][:, free], gradient[free])
        before = loss
        for shrink in SHRINKS:
            trial = (theta - shrink * step).clip(lower, upper)
            outcome = evaluate(trial)
            if outcome[0] < loss:
                theta, (loss, unit, scores) = trial, outcome
                break
        if before - loss < 1e-3:
            break
    weights = theta[:models] / scale
    return Link(weights, float(theta[models] - weights @ centre), float(theta[-2]), float(theta[-1]))
