"""Solving the penalised logistic model for all folds at once, from strong penalties to weak."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy import optimize, sparse
from scipy.special import logit

from corrpipe.contracts import Floats, Ints, Mask
from corrpipe.maths.slices import slices

MOST_ROTATED = 1200  # above this many columns, the rotation costs more than it saves
EDGE = 1e-7
BLOCK = 256  # rows
COPIED_ROWS = 4_096  # at a time: enough for BLAS to be quick, in a few megabytes
#: A solve starts with the ends' angles this far inside their range, since at its limits they have no slope.
INSIDE = 0.15
#: A solve ends at a step that saves less than about this much log loss a fold (more in a large table).
SMALL_STEP = 0.2


class RidgePath:
    """Ridge-penalised logistic regression with a fitted floor and ceiling, for all folds at once.

    The folds' problems are separate, but are solved together, so that one matrix product serves them all.
    The weights of a dense matrix are sought along its principal axes. That leaves the penalty as it is, and
    lets each be scaled by its own curvature, so that L-BFGS needs few steps. With `own`, folds by columns,
    each fold uses only the columns that are marked for it, and has the axes of those.
    """

    def __init__(
        self,
        matrix: Any,
        pos: Floats,
        neg: Floats,
        splits: Sequence[tuple[Ints, Ints]],
        floor: float | None,
        ceiling: float | None,
        own: Mask | None = None,
    ) -> None:
        self.own = np.ones((1, matrix.shape[1]), bool) if own is None else own
        self.centre: Floats = np.zeros(matrix.shape[1])
        self.axes, mass = None, (pos + neg).astype(np.float32)
        self.products: _Sparse | _Blocks
        if sparse.issparse(matrix):
            self.products, self.spread = _Sparse(matrix), matrix.multiply(matrix).T @ mass[:, None]
        else:
            self.centre = matrix.mean(axis=0, dtype=float)
            self.products = _Blocks(matrix, self.centre)
            if matrix.shape[1] <= MOST_ROTATED:
                self.spread, self.axes = _principal_axes(self.products.gram(mass), self.own)
            else:
                self.spread = self.products.squares(mass)[:, None]

        trained, watched = np.zeros((2, len(splits), len(pos)), dtype=np.float32)
        for k, (train, held) in enumerate(splits):
            trained[k, train], watched[k, held] = 1, 1
        pos, neg = pos.astype(np.float32), neg.astype(np.float32)
        self.train_masses = trained * pos, trained * neg
        self.watched_masses = watched * pos, watched * neg
        self.mass = float((pos + neg).sum())
        base_rate = float(pos.sum() / self.mass)
        self.variance = base_rate * (1 - base_rate)

        # One column of parameters a fold: the weights, the bias, and an angle for the floor and the ceiling.
        # An end is its least value plus its room times the angle's squared sine, which needs no bounds.
        floors = (0.0, 0.9 * base_rate) if floor is None else (floor, floor)
        ceilings = (0.1 + 0.9 * base_rate, 1.0) if ceiling is None else (ceiling, ceiling)
        self.least, self.room = np.array([floors, ceilings])[:, :1], np.diff([floors, ceilings])
        self.theta = np.zeros((matrix.shape[1] + 3, len(splits)))
        self.theta[-3:] = np.array([[logit(base_rate)], [np.pi / 6], [np.pi / 3]])

    def solve(self, penalty: float) -> tuple[Floats, Floats]:
        """The weights, columns by folds, and the biases at this penalty, starting from the last solution."""
        bend = self.variance / 8
        others = self.mass * np.vstack([[bend], self.room + EDGE]) * np.ones(self.spread.shape[1])
        scale = np.sqrt(np.vstack([bend * self.spread + penalty, others]))
        self.theta[-2:] = np.arcsin(np.abs(np.sin(self.theta[-2:]))).clip(INSIDE, np.pi / 2 - INSIDE)

        def objective(flat: Floats) -> tuple[float, Floats]:
            loss, gradient = self._loss(flat.reshape(self.theta.shape) / scale, penalty)
            # The tolerance is relative. Without the constant, a loss near 0 would be polished for ever.
            return loss + self.mass * self.theta.shape[1] / 2, (gradient / scale).ravel()

        options = {"maxiter": 40, "ftol": SMALL_STEP / np.clip(self.mass, 2_000, 20_000)}
        found = optimize.minimize(
            objective, (self.theta * scale).ravel(), (), "L-BFGS-B", True, options=options
        )
        self.theta = found.x.reshape(self.theta.shape) / scale
        weights = self._weights(self.theta)
        return weights, self.theta[-3] - self.centre @ weights

    def watched_losses(self) -> Floats:
        """Each fold's total log loss on its validation rows, at the last solution."""
        _, score, rest = self._scores(self.theta)
        pos, neg = self.watched_masses
        losses: Floats = -(pos * np.log(score) + neg * np.log(rest)).sum(axis=1, dtype=float)
        return losses

    def _ends(self, theta: Floats) -> Floats:
        """Each fold's floor, above its ceiling."""
        return np.asarray(self.least + self.room * np.sin(theta[-2:]) ** 2, dtype=np.float32)

    def _weights(self, theta: Floats) -> Floats:
        """The weights of the matrix's own columns, as columns by folds."""
        weights = theta[:-3] if self.axes is None else (self.axes @ theta[:-3].T[..., None])[..., 0].T
        return np.asarray(weights * self.own.T)

    def _along_axes(self, by_weight: Floats) -> Floats:
        """The gradient in the parameters, from that in the weights of the matrix's own columns."""
        by_weight = by_weight * self.own.T
        return by_weight if self.axes is None else (by_weight.T[:, None] @ self.axes)[:, 0].T

    def _scores(self, theta: Floats) -> tuple[Floats, Floats, Floats]:
        """The probabilities of a positive true label, of a positive label, and of a negative label.

        Each is folds by rows. The last is not found by subtraction, which would lose its precision.
        """
        bias, (floor, ceiling) = theta[-3, :, None].astype(np.float32), self._ends(theta)[..., None]
        odds = np.exp(
            np.clip(-bias - self.products.margins(self._weights(theta).astype(np.float32)), -30, 30)
        )
        unit = 1 / (1 + odds)
        climbed = (ceiling - floor) * unit
        return unit, climbed + (floor + EDGE), climbed * odds + (1 - ceiling + EDGE)

    def _loss(self, theta: Floats, penalty: float) -> tuple[float, Floats]:
        """The penalised log loss on the training rows, summed over the folds, and its gradient."""
        pos, neg = self.train_masses
        unit, score, rest = self._scores(theta)
        likelihood = (pos * np.log(score) + neg * np.log(rest)).sum(dtype=float)
        by_score = neg / rest - pos / score
        by_ceiling = by_score * unit
        by_margin = by_ceiling * (1 - unit) * np.diff(self._ends(theta), axis=0).T
        by_weight = self._along_axes(self.products.gradients(by_margin)) + penalty * theta[:-3]
        ceiling = by_ceiling.sum(axis=1)
        by_angle = [by_score.sum(axis=1) - ceiling, ceiling] * self.room * np.sin(2 * theta[-2:])
        gradient = np.vstack([by_weight, by_margin.sum(axis=1), by_angle])
        return float(penalty * (theta[:-3] ** 2).sum() / 2 - likelihood), gradient


def _principal_axes(gram: Floats, own: Mask) -> tuple[Floats, Floats]:
    """The sums of squares along the axes, as axes by folds, and each fold's axes, or one set for all."""
    own = own[:1] if (own == own[0]).all() else own
    spread, axes = np.linalg.eigh(gram * (own[:, None] & own[..., None]))
    return np.maximum(spread.T, 0), axes


class _Sparse:
    """Products with a sparse matrix: from weights (columns by folds) to margins (folds by rows), and back."""

    def __init__(self, matrix: Any) -> None:
        self.matrix = matrix

    def margins(self, weights: Floats) -> Floats:
        return np.ascontiguousarray((self.matrix @ weights).T)

    def gradients(self, by_margin: Floats) -> Floats:
        return np.asarray(self.matrix.T @ by_margin.T)


class _Blocks:
    """The products of `_Sparse` for a dense matrix less its `centre`, taken on small blocks of rows.

    Given a large matrix whole, BLAS first copies it, which costs twice as much as the product.
    """

    def __init__(self, matrix: Floats, centre: Floats) -> None:
        self.matrix, self.centre = np.ascontiguousarray(matrix, np.float32), centre.astype(np.float32)
        self.whole = len(matrix) // BLOCK * BLOCK
        self.blocks = self.matrix[: self.whole].reshape(self.whole // BLOCK, BLOCK, len(centre))

    def gram(self, mass: Floats) -> Floats:
        """The products of each two columns, summed over the rows with these weights."""
        return np.asarray(sum((each.T @ each).astype(float) for each in self._weighted(mass)))

    def squares(self, mass: Floats) -> Floats:
        """The diagonal of `gram`."""
        return np.asarray(sum((each**2).sum(axis=0) for each in self._weighted(mass)))

    def margins(self, weights: Floats) -> Floats:
        parts = (self.blocks @ weights).reshape(-1, weights.shape[1]), self.matrix[self.whole :] @ weights
        return np.subtract(np.vstack(parts).T, (self.centre @ weights)[:, None], order="C")

    def gradients(self, by_margin: Floats) -> Floats:
        by_row = np.ascontiguousarray(by_margin.T, np.float32)
        blocks = by_row[: self.whole].reshape(len(self.blocks), BLOCK, len(by_margin))
        total = (self.blocks.transpose(0, 2, 1) @ blocks).sum(axis=0)
        total += self.matrix[self.whole :].T @ by_row[self.whole :]
        return np.asarray(total - np.outer(self.centre, by_margin.sum(axis=1)))

    def _weighted(self, mass: Floats) -> Iterator[Floats]:
        """Runs of the centred rows, each row times the root of its mass. The matrix is never copied whole."""
        for rows in slices(len(mass), COPIED_ROWS):
            centred = self.matrix[rows] - self.centre
            yield np.multiply(centred, np.sqrt(mass[rows])[:, None], out=centred)
