"""A small multinomial regression with a Gaussian prior, fitted to several subsets of its rows at once."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from corrpipe.contracts.types import Floats, Mask

#: The search stops at this relative gain, or after so many steps. A rough fit only costs a little precision.
TOLERANCE, MOST_STEPS = 1e-5, 150


def fit_softmax(
    terms: Floats, columns: Floats, answers: Floats, used: Mask, mean: Floats, spread: Floats
) -> tuple[Floats, Floats]:
    """The posterior modes of P(k | i) ∝ exp(Σⱼ slopeⱼ·terms[j, i, k] + columns[i]·weights[:, k]).

    `answers` is rows by classes, with one 1 a row, and `used` is fits by rows. The slopes have a normal prior
    with this `mean` and `spread`, and the weights a standard one. Both come back with a first axis of fits.
    """
    fits, shape = len(used), (len(used), columns.shape[1], answers.shape[1])
    flat = (terms - terms.mean(axis=2, keepdims=True)).reshape(len(terms), -1)
    # Each coefficient is searched in units of its rough standard error, which takes far fewer steps.
    slope_unit = (1 / spread**2 + (flat**2).sum(axis=1) / answers.shape[1] / 4) ** -0.5
    weight_unit = (1 + (columns**2).sum(axis=0)[:, None] / answers.shape[1] / 2) ** -0.5

    def unpacked(free: Floats) -> tuple[Floats, Floats]:
        slopes, weights = np.split(free, [fits * len(mean)])
        return mean + slope_unit * slopes.reshape(fits, -1), weight_unit * weights.reshape(shape)

    def loss(free: Floats) -> tuple[float, Floats]:
        slopes, weights = unpacked(free)
        logs = log_softmax((slopes @ flat).reshape(fits, *answers.shape) + columns @ weights, axis=2)
        errors, leads = (np.exp(logs) - answers) * used[:, :, None], (slopes - mean) / spread
        value = ((leads**2).sum() + (weights**2).sum()) / 2 - ((logs * answers).sum(axis=2) * used).sum()
        by_slopes = slope_unit * (errors.reshape(fits, -1) @ flat.T + leads / spread)
        return value, np.append(by_slopes, weight_unit * (columns.T @ errors + weights))

    start, options = np.zeros(fits * len(mean) + np.prod(shape)), {"ftol": TOLERANCE, "maxiter": MOST_STEPS}
    return unpacked(minimize(loss, start, jac=True, method="L-BFGS-B", options=options).x)
