"""Features as a linear model needs them: scaled numbers, one-hot categories, and no missing value."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
from scipy import sparse

from corrpipe.builtin.backends.clusters import cluster_means, squared_distances
from corrpipe.contracts import Features, Floats, Ints, Mask
from corrpipe.maths.slices import slices
from corrpipe.threads import for_each

MOST_LEVELS = 100  # rarer categories than these share the all-zero code
LEARNING_ROWS = 20_000
BLOCK_ROWS = 1_024  # scored at a time, so that their design matrix stays small
#: A kernel gets a landmark for every so many rows, within these bounds. More only cost time.
ROWS_A_LANDMARK, LANDMARKS = 80, (150, 250)
SHARPNESS = 3.0  # the kernel falls by e to this power at the usual distance between landmarks
KERNEL_WEIGHT = 8.0  # against the linear columns, under one penalty
#: A training row that did not help to set the scale is cut off here, or its square could overflow float32.
WILDEST = 1e3


@dataclass(frozen=True)
class Design:
    """A map from features to a design matrix, learned without labels.

    Its *linear columns* are the scaled numbers, a missing-value indicator for each column in `gaps`, and
    the one-hot categories. With `squash`, scaled numbers pass through arcsinh, so that outliers do not set
    the distances. With `landmarks`, the matrix gains a Nyström approximation to an RBF kernel. Every field
    is an array, so that one .npz file holds a design.
    """

    levels: Ints
    centre: Floats
    scale: Floats
    gaps: Ints
    is_sparse: Mask
    squash: Mask
    landmarks: Floats
    whitening: Floats
    gamma: Floats

    @classmethod
    def fit(cls, rows: Features, squash: bool = False) -> "Design":
        levels = np.minimum(np.array(rows.levels, dtype=int), MOST_LEVELS)
        centre, scale, gaps = _scaling(rows.values, levels, robust=squash)
        is_sparse, none = np.array(sparse.issparse(rows.values)), np.empty((0, 0))
        return cls(levels, centre, scale, gaps, is_sparse, np.array(squash), none, none, np.array(0.0))

    @classmethod
    def from_arrays(cls, saved: Mapping[str, Any]) -> "Design":
        return cls(**{field.name: saved[field.name] for field in fields(cls)})

    def with_kernel(self, rows: Features) -> "Design":
        """This design with kernel columns added, whose landmarks are the means of clusters of these rows."""
        landmarks = cluster_means(self.linear(rows), int(np.clip(len(rows) // ROWS_A_LANDMARK, *LANDMARKS)))
        distances = squared_distances(landmarks, landmarks)
        gamma = SHARPNESS / max(float(distances.mean()), 1e-6)
        strengths, directions = np.linalg.eigh(np.exp(-gamma * distances))
        kept = strengths > 1e-5 * strengths[-1]
        whitening = KERNEL_WEIGHT * directions[:, kept] / np.sqrt(strengths[kept])
        return replace(self, landmarks=landmarks, whitening=whitening, gamma=np.array(gamma))

    @property
    def sources(self) -> Ints:
        """The feature behind each of the matrix's linear columns."""
        columns = np.arange(len(self.levels))
        return np.concatenate([columns[self.levels == 0], self.gaps, np.repeat(columns, self.levels)])

    @property
    def scaling(self) -> bytes:
        """A hash that is equal for designs that have the same linear columns."""
        return _fingerprint(self.levels, self.centre, self.scale, self.gaps, self.is_sparse, self.squash)

    @property
    def kernel(self) -> bytes:
        """A hash that is equal for designs that have the same kernel columns, given the same linear ones."""
        return _fingerprint(self.landmarks, self.whitening, self.gamma)

    def __call__(self, features: Features) -> Any:
        linear = self.linear(features)
        if not self.landmarks.size:
            return linear
        kernel = self.similarities(linear) @ self.whitening
        return sparse.hstack([linear, kernel], "csr") if self.is_sparse else np.hstack([linear, kernel])

    def for_training(self, features: Features, threads: int = 1) -> Any:
        """The design matrix of many rows. A dense one is in float32, and is made a block at a time."""
        if self.is_sparse:
            return self(features)
        matrix = np.empty((len(features), len(self.sources) + self.whitening.shape[1]), np.float32)

        def fill(rows: slice) -> None:
            self(features.take(rows)).clip(-WILDEST, WILDEST, out=matrix[rows])

        for_each(fill, slices(len(features), BLOCK_ROWS), threads)
        return matrix

    def similarities(self, linear: Any) -> Floats:
        """The kernel between each row and each landmark."""
        distances = squared_distances(linear, self.landmarks)
        distances *= -self.gamma
        return np.exp(distances, out=distances)

    def linear(self, features: Features) -> Any:
        """The linear columns of the design matrix: sparse, if the design was fitted to sparse rows."""
        values = features.values
        if self.is_sparse:
            scaled = sparse.csr_matrix(sparse.csr_matrix(values).multiply(1 / self.scale))
            scaled.data = np.nan_to_num(scaled.data)
            return scaled
        values = values if isinstance(values, np.ndarray) else values.toarray()
        matrix, count = np.zeros((len(values), len(self.sources))), len(self.centre)
        numbers = (values[:, self.levels == 0] if count < len(self.levels) else values) - self.centre
        numbers /= self.scale
        numbers[np.isnan(numbers)] = 0
        matrix[:, :count] = np.arcsinh(numbers, out=numbers) if self.squash else numbers
        matrix[:, count : count + len(self.gaps)] = np.isnan(values[:, self.gaps])
        sizes, codes = self.levels[self.levels > 0], values[:, self.levels > 0]
        rows, columns = np.nonzero(codes < sizes)
        starts = count + len(self.gaps) + np.cumsum(sizes) - sizes
        matrix[rows, starts[columns] + codes[rows, columns].astype(np.intp)] = 1
        return matrix


def learning_rows(features: Features, seed: int) -> Features:
    """A random subset of the rows, in random order, that is large enough to fit a design."""
    return features.take(np.random.default_rng(seed).permutation(len(features))[:LEARNING_ROWS])


def width(features: Features) -> int:
    """About how many linear columns a design has."""
    return sum(min(max(count, 1), MOST_LEVELS) for count in features.levels)


def _scaling(values: Any, levels: Ints, robust: bool) -> tuple[Floats, Floats, Ints]:
    """The centre and the scale of the number columns, and the columns that have missing values."""
    if sparse.issparse(values):
        largest = np.nan_to_num(abs(values).max(axis=0).toarray().ravel()).astype(float)
        return np.zeros(len(levels)), np.where(largest > 0, largest, 1), np.empty(0, dtype=int)
    blank = np.isnan(values)
    numbers = np.where(blank.all(axis=0), 0, values)[:, levels == 0].astype(float)
    centre = np.nanmedian(numbers, axis=0) if robust and numbers.size else np.nanmean(numbers, axis=0)
    scale = np.nanmean(np.abs(numbers - centre), axis=0) if robust else np.nanstd(numbers, axis=0)
    return centre, np.where(scale > 0, scale, 1), np.flatnonzero(blank.any(axis=0))


def _fingerprint(*arrays: Any) -> bytes:
    return hashlib.sha256(b"|".join(np.asarray(array).tobytes() for array in arrays)).digest()
