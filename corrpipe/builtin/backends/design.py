"""Features as a linear model needs them: scaled numbers, one-hot categories, and no missing value."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from corrpipe.contracts import Features, Floats, Ints, Mask

MOST_LEVELS = 100  # rarer categories than these share the all-zero code
LEARN_ROWS = 20_000
LANDMARKS = 200


@dataclass(frozen=True)
class Design:
    """A map from features to a matrix, learned without labels. Every field is an array, so it saves as one.

    With `landmarks`, numbers are squashed so that outliers do not set the distances, and the matrix gains
    a Nyström approximation to an RBF kernel.
    """

    levels: Ints
    centre: Floats
    scale: Floats
    gaps: Ints
    landmarks: Floats
    whitening: Floats
    gamma: Floats
    is_sparse: Mask

    @classmethod
    def fit(cls, features: Features, kernel: bool, seed: int) -> "Design":
        generator = np.random.default_rng(seed)
        levels = np.minimum(np.array(features.levels, dtype=int), MOST_LEVELS)
        features = features.take(generator.permutation(len(features))[:LEARN_ROWS])
        centre, scale, gaps = _scaling(features.values, levels, robust=kernel)
        design = cls(
            levels,
            centre,
            scale,
            gaps,
            np.empty((0, 0)),
            np.empty((0, 0)),
            np.array(0.0),
            np.array(sparse.issparse(features.values)),
        )
        if not kernel:
            return design
        landmarks = design._linear(features.take(slice(LANDMARKS)), squash=True)
        landmarks = landmarks.toarray() if sparse.issparse(landmarks) else landmarks
        distances = _squared_distances(landmarks, landmarks)
        gamma = 1 / max(float(distances.mean()), 1e-6) * 2
        strengths, directions = np.linalg.eigh(np.exp(-gamma * distances))
        kept = strengths > 1e-5 * strengths[-1]
        whitening = directions[:, kept] / np.sqrt(strengths[kept])
        return replace(design, landmarks=landmarks, whitening=whitening, gamma=np.array(gamma))

    @property
    def sources(self) -> Ints:
        """The feature behind each of the matrix's linear columns."""
        columns = np.arange(len(self.levels))
        return np.concatenate([columns[self.levels == 0], self.gaps, np.repeat(columns, self.levels)])

    def __call__(self, features: Features) -> Any:
        linear = self._linear(features, squash=bool(self.landmarks.size))
        if not self.landmarks.size:
            return linear
        kernel = np.exp(-self.gamma * _squared_distances(linear, self.landmarks)) @ (self.whitening * KERNEL)
        return (
            sparse.hstack([linear, kernel], "csr") if sparse.issparse(linear) else np.hstack([linear, kernel])
        )

    def _linear(self, features: Features, squash: bool) -> Any:
        values = features.values
        if self.is_sparse:
            scaled = sparse.csr_matrix(sparse.csr_matrix(values).multiply(1 / self.scale))
            scaled.data = np.nan_to_num(scaled.data)
            return scaled
        values = values.toarray() if sparse.issparse(values) else values
        numbers = np.nan_to_num((values[:, self.levels == 0] - self.centre) / self.scale, copy=False)
        blocks = [np.arcsinh(numbers) if squash else numbers, np.isnan(values[:, self.gaps])]
        blocks += [values[:, [j]] == np.arange(count) for j, count in enumerate(self.levels) if count]
        return np.hstack(blocks, dtype=np.float64)


KERNEL = 4.0


def _scaling(values: Any, levels: Ints, robust: bool) -> tuple[Floats, Floats, Ints, Mask]:
    """The centre and the scale of the number columns, and the columns that have missing values."""
    if sparse.issparse(values):
        largest = np.nan_to_num(abs(values).max(axis=0).toarray().ravel()).astype(float)
        return np.zeros(len(levels)), np.where(largest > 0, largest, 1), np.empty(0, dtype=int)
    numbers = np.ma.masked_invalid(values[:, levels == 0].astype(float))
    centre = np.ma.median(numbers, axis=0) if robust and numbers.size else numbers.mean(axis=0)
    spread = np.abs(numbers - centre).mean(axis=0) if robust else numbers.std(axis=0)
    scale = np.ma.filled(spread, 0)
    return (
        np.ma.filled(centre, 0),
        np.where(scale > 0, scale, 1),
        np.flatnonzero(np.isnan(values).any(axis=0)),
    )


def _squared_distances(rows: Any, landmarks: Floats) -> Floats:
    squares = rows.multiply(rows) if sparse.issparse(rows) else rows * rows
    lengths = np.asarray(squares.sum(axis=1)).reshape(-1, 1)
    distances: Floats = np.maximum(lengths - 2 * (rows @ landmarks.T) + (landmarks**2).sum(axis=1), 0)
    return distances
