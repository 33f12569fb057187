"""Penalised maximum likelihood for the model P(label | x) = η(x)·T, where η is a softmax of the margins.

The link's coefficients are one slope that all classes share, a bias for each class, and a slope for each
class on each margin. A row of T is held as the log odds of each label against the right one.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, minimize
from scipy.special import softmax, xlogy

from corrpipe.classes.link import ClassLink, clipped
from corrpipe.contracts import Floats, Ints

#: Prior standard deviations, on standardised margins. The shared slope and the biases are all but free. A
#: class's slope on its own margin is held in, and its slopes on the others share a third, since a small table
#: fixes them poorly. Less than that cannot undo a leak between two classes; more overfits many classes.
FREE, OWN, CROSS = 10.0, 1.5, 1.1
#: The most odds of a wrong label against the right one. Past 1, a class could pass for one it leaks into.
MOST_LEAK = 0.9
#: The most steps of L-BFGS, and the relative gain at which it stops. More steps move no figure by much.
STEPS, TOLERANCE = 60, 1e-6
#: About a row's information on a coefficient. It only scales the steps, so that rare classes converge too.
INFORMATION = 0.05


@dataclass(frozen=True)
class JointLikelihood:
    """The likelihood of some labels. `terms` is classes by rows: the margins, less `centre`, over `scale`."""

    terms: Floats
    labels: Ints
    weights: Floats
    centre: Floats
    scale: float
    #: The most odds of each wrong label against the right one, by true class and label.
    most_odds: Floats | float = MOST_LEAK

    @classmethod
    def of(cls, margins: Floats, labels: Ints, weights: Floats) -> "JointLikelihood":
        margins = clipped(margins)
        centre = np.average(margins, axis=0, weights=weights)
        scale = float(np.sqrt(np.average((margins - centre) ** 2, axis=0, weights=weights).mean())) + 1e-6
        return cls(np.ascontiguousarray((margins - centre).T / scale), labels, weights, centre, scale)

    def link(self, coefficients: Floats) -> ClassLink:
        slopes, bias = self._unpacked(coefficients)
        return ClassLink(slopes.T / self.scale, bias - slopes @ self.centre / self.scale)

    def start(self) -> Floats:
        """Coefficients under which each margin counts for its own class alone."""
        return np.concatenate([[1.0], np.log(self._sizes / self._sizes.mean()), np.zeros(self._count**2)])

    def maximise_link(self, coefficients: Floats, matrix: Floats) -> Floats:
        """The link's best coefficients, with the noise matrix held by a prior that far outweighs the rows."""
        return self.maximise(coefficients, matrix, 100 * self.weights.sum() * matrix)[0]

    def maximise(self, coefficients: Floats, matrix: Floats, prior: Floats) -> tuple[Floats, Floats]:
        """The link's coefficients and the noise matrix with the highest posterior, searched from these.

        `prior` has the pseudo-counts of each true class with each label.
        """
        sizes, size, same = self._sizes, len(coefficients), np.eye(self._count, dtype=bool)
        highest = np.where(same, 0, np.log(np.minimum(self.most_odds, MOST_LEAK))).ravel()
        odds = np.minimum(np.log(matrix / np.diag(matrix)[:, None]).ravel(), highest)
        rows = np.concatenate([[sizes.sum()], sizes, np.repeat(sizes, self._count)])
        unit = (
            np.append(self._precision + INFORMATION * rows, (sizes[:, None] * matrix + 1) / 2 + prior) ** -0.5
        )
        low = np.append(np.full(size, -np.inf), np.where(same, 0, -np.inf))
        high = np.append(np.full(size, np.inf), highest)

        def split(scaled: Floats) -> tuple[Floats, Floats]:
            point = scaled * unit
            return point[:size], softmax(point[size:].reshape(same.shape), axis=1)

        def loss(scaled: Floats) -> tuple[float, Floats]:
            value, gradient = self.loss(*split(scaled), prior)
            return value, gradient * unit

        start, bounds = np.append(coefficients, odds) / unit, Bounds(low / unit, high / unit)
        options = {"maxiter": STEPS, "ftol": TOLERANCE}
        return split(minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x)

    def loss(self, coefficients: Floats, matrix: Floats, prior: Floats) -> tuple[float, Floats]:
        """Minus the log posterior, and its gradient by the coefficients and then by the matrix's log odds."""
        slopes, bias = self._unpacked(coefficients)
        eta = softmax(slopes @ self.terms + bias[:, None], axis=0)
        posterior = eta * matrix.take(self.labels, axis=1)
        of_label = posterior.sum(axis=0) + 1e-300
        posterior *= self.weights / of_label
        residuals, penalty = eta * self.weights - posterior, self._precision * coefficients
        by_slope, counts = residuals @ self.terms.T, posterior @ self._one_hot + prior
        by_link = np.concatenate([[by_slope.trace()], residuals.sum(axis=1), by_slope.ravel()]) + penalty
        # The prior's term is measured from its peak, so that a heavy one does not loosen the TOLERANCE.
        strain = xlogy(prior, prior / prior.sum(axis=1, keepdims=True) / (matrix + 1e-300)).sum()
        fit = self.weights @ np.log(of_label) - strain
        return penalty @ coefficients / 2 - fit, np.append(
            by_link, counts.sum(axis=1)[:, None] * matrix - counts
        )

    def _unpacked(self, coefficients: Floats) -> tuple[Floats, Floats]:
        shared, bias, slopes = np.split(coefficients, [1, 1 + self._count])
        return slopes.reshape(self._count, -1) + shared * np.eye(self._count), bias

    @property
    def _count(self) -> int:
        return len(self.terms)

    @cached_property
    def _sizes(self) -> Floats:
        return np.bincount(self.labels, self.weights, self._count) + 1.0

    @cached_property
    def _precision(self) -> Floats:
        slopes = np.where(np.eye(self._count), OWN, CROSS / np.sqrt(self._count))
        return np.asarray(np.append(np.full(1 + self._count, FREE), slopes) ** -2.0)

    @cached_property
    def _one_hot(self) -> sparse.csr_array:
        return sparse.eye_array(self._count, format="csr")[self.labels]
