"""The `logistic` backend: floor + (ceiling − floor)·sigmoid(w·x + b), which stays right under noise."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from corrpipe.builtin.backends.design import BLOCK_ROWS, Design, learning_rows
from corrpipe.builtin.backends.tuning import best_steps, out_of_fold, tuning_splits
from corrpipe.contracts import (
    Backend,
    Context,
    CrossFit,
    Features,
    Floats,
    Folds,
    InputError,
    Ints,
    Mask,
    Sample,
    Scorer,
)
from corrpipe.maths.slices import slices

FILE = "linear.npz"
PENALTIES = 300 / 5.0 ** np.arange(8)
#: The search ends at a penalty that saves less log loss a row than this share of the labels' variance.
REAL_GAIN = 0.01


@dataclass(frozen=True)
class Linear(Scorer):
    """A fitted logistic model, whose margin is the design matrix times `weights`, plus `bias`."""

    design: Design
    weights: Floats
    bias: float

    def margin(self, features: Features) -> Floats:
        parts = slices(max(len(features), 1), BLOCK_ROWS)
        batches = (self.design(features.take(rows)) for rows in parts)
        return np.concatenate([batch @ self.weights + self.bias for batch in batches], dtype=float)

    def importance(self) -> Floats:
        """For each feature, the Euclidean norm of the coefficients of its linear columns."""
        sources = self.design.sources
        squares = np.bincount(sources, self.weights[: len(sources)] ** 2, len(self.design.levels))
        return np.sqrt(squares)

    def save(self, folder: Path) -> None:
        np.savez(folder / FILE, weights=self.weights, bias=self.bias, **vars(self.design))


class Logistic(Backend):
    """Logistic regression with a learned floor and ceiling, on plain or kernel (rbf) features.

    `l2` is tuned on the corrupted loss unless it is given. `bounded: false` is ordinary logistic regression.
    """

    def __init__(
        self, features: Literal["plain", "rbf"] = "plain", l2: float | None = None, bounded: bool = True
    ) -> None:
        if l2 is not None and not 0 < l2 < np.inf:
            raise InputError(f"l2 is {l2:g}. Give a number above 0, or leave it out to have it tuned.", "l2")
        self.features, self.l2, self.bounded = features, l2, bounded

    def cross_fit(self, sample: Sample, folds: Folds, context: Context) -> CrossFit:
        rows = learning_rows(sample.features, context.seed)
        design = (
            Design.fit(rows, squash=True).with_kernel(rows) if self.features == "rbf" else Design.fit(rows)
        )
        ends = (context.floor, context.ceiling) if self.bounded else (0.0, 1.0)
        matrix = design.for_training(sample.features, context.threads)
        fit = tuned_weights(matrix, sample, folds, ends, self.l2)
        return CrossFit([Linear(design, *each) for each in fit.solutions], fit.margins, fit.losses)

    def load(self, folder: Path) -> Scorer:
        with np.load(folder / FILE, allow_pickle=False) as saved:
            return Linear(Design.from_arrays(saved), saved["weights"], float(saved["bias"]))


class Tuned(NamedTuple):
    """Each fold's weights and bias, the out-of-fold margins, and the held-out loss at each penalty."""

    solutions: list[tuple[Floats, float]]
    margins: Floats
    losses: list[tuple[int, float]]


def tuned_weights(
    matrix: Any,
    sample: Sample,
    folds: Folds,
    ends: tuple[float | None, float | None],
    l2: float | None = None,
    own: Mask | None = None,
) -> Tuned:
    """Fit each fold's logistic model of this matrix, at the penalty that suits the other folds, or at `l2`.

    `ends` are the floor and the ceiling, or None where they are to be fitted. `own`, folds by columns, marks
    the columns that each fold may use. The default is all.
    """
    from corrpipe.builtin.backends.ridge import RidgePath

    splits = list(tuning_splits(folds))
    path = RidgePath(matrix, sample.pos, sample.neg, splits, *ends, own)
    mass = sum(sample.weight[watched].sum() for _, watched in splits)
    losses: list[Floats] = []
    steps = []
    for penalty in PENALTIES if l2 is None else [l2]:
        steps.append(path.solve(penalty))
        losses.append(path.watched_losses())
        if len(losses) > 1 and losses[-2].sum() - losses[-1].sum() < REAL_GAIN * mass * path.variance:
            break
    best = enumerate(best_steps(np.array(losses).T))
    solutions = [(steps[step][0][:, k], float(steps[step][1][k])) for k, step in best]
    every = np.arange(len(sample.pos))
    margins = out_of_fold(folds, lambda k, rows: _margins(matrix, every[rows], *solutions[k]))
    return Tuned(solutions, margins, [(step, float(loss.sum() / mass)) for step, loss in enumerate(losses)])


def _margins(matrix: Any, rows: Ints, weights: Floats, bias: float) -> Floats:
    """The margins of these rows, a block at a time, since the product copies its rows into float64."""
    blocks = np.array_split(rows, 1 + len(rows) // BLOCK_ROWS)
    return np.concatenate([matrix[block] @ weights + bias for block in blocks])
