"""The tables of the true classes, from undoing a noise matrix in the counts of labels and predictions.

They hold for any predictions and any shares of the classes, however well the posterior is calibrated.
"""

from collections.abc import Sequence

import numpy as np

from corrpipe.classes.estimate import ClassEstimate, ClassTables
from corrpipe.classes.scenarios import resampled
from corrpipe.contracts import Floats, Ints, Mask
from corrpipe.maths.bootstrap import POINT
from corrpipe.rows import ScoredRows

#: Keeps a matrix that is all but singular from blowing up a table. It moves any other by under 0.1%.
RIDGE = 1e-4


def undone_tables(
    estimate: ClassEstimate,
    matrices: Sequence[Floats],
    rows: ScoredRows,
    predictions: Ints | None,
    among: Mask | None,
    seed: int,
) -> list[ClassTables]:
    """A scenario for each of the `matrices`. The first is moved to have the posterior's sums as its value."""
    kept = rows.measured & ~np.isnan(rows.labels) & (True if among is None else among)
    rows, count = rows.take(kept), len(estimate.sources)
    labels, weights = rows.labels.astype(int), rows.weight
    guesses = np.zeros_like(labels) if predictions is None else predictions[kept]
    seen = resampled(labels, guesses, weights, rows.blocks, count, seed)
    seen /= np.maximum(seen.sum(axis=(1, 2), keepdims=True), 1e-300)
    posterior = estimate.posterior(rows)
    posterior *= (weights / max(weights.sum(), 1e-300))[:, None]
    fitted = [
        np.array([np.bincount(by, each, count) for each in posterior.T], dtype=float)
        for by in (labels, guesses)
    ]
    undone = [_undone(each, seen, fitted[1]) for each in matrices]
    undone[0] = [each - each[POINT] + value for each, value in zip(undone[0], fitted, strict=True)]
    return [ClassTables(np.maximum(one, 0), None if predictions is None else two) for one, two in undone]


def _undone(matrices: Floats, seen: Floats, fitted: Floats) -> list[Floats]:
    """The true classes by label, and by prediction, that these noise matrices turn into what was `seen`.

    `seen` is [replicate, label, prediction], and equals Tᵀ·[true class, prediction]. What a matrix leaves
    undetermined stays as it was `fitted`.
    """
    turned = matrices.transpose(0, 2, 1)
    normal = matrices @ turned + RIDGE * np.eye(len(fitted))
    predicted = fitted + np.linalg.solve(normal, matrices @ (seen - turned @ fitted))
    labelled = np.clip(predicted.sum(axis=2), 1e-9, 1)[..., None] * matrices
    labelled *= seen.sum(axis=2)[:, None] / np.maximum(labelled.sum(axis=1, keepdims=True), 1e-300)
    return [labelled, predicted]
