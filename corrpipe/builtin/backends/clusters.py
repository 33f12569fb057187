"""Clustering rows, and finding a row's nearest clusters, for the kernel and neighbour models."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from corrpipe.contracts import Floats, Ints

#: A cluster's mean is taken over at least this many rows, so that a saved model holds no single row.
FEWEST_MEMBERS = 3
#: Rows wider than this get fewer clusters in proportion, down to the fewest, so that a model stays small.
FULL_WIDTH, FEWEST_CLUSTERS = 1_000, 25
#: Rows by centres at a time, to stay within a core's cache.
BLOCK_CELLS = 200_000
#: Several times float32's error in a closeness, as a share of the two squared lengths.
ROUNDING = 1e-6


def cluster_means(rows: Any, most: int) -> Floats:
    """The means of up to `most` clusters, from one step of k-means that starts at the first rows.

    The rows must come in random order. Clusters with too few members are dropped.
    """
    most = max(most * FULL_WIDTH // max(rows.shape[1], FULL_WIDTH), FEWEST_CLUSTERS)
    count = min(most, max(rows.shape[0] // FEWEST_MEMBERS, 1))
    cluster = Search(_dense(rows[:count])).nearest(rows, 1)[:, 0]
    sizes = np.bincount(cluster)
    members = sparse.csr_matrix((1 / sizes[cluster], (cluster, np.arange(len(cluster)))))
    return _dense(members[sizes >= min(FEWEST_MEMBERS, sizes.max())] @ rows)


class Search:
    """Finds each row's nearest centres: in float32, and again in float64 where two were nearly tied."""

    def __init__(self, centres: Floats) -> None:
        self.centres, self.half_lengths = centres, (centres**2).sum(axis=1) / 2
        self.coarse = np.vstack([centres.T, -self.half_lengths]).astype(np.float32)

    def nearest(self, rows: Any, count: int) -> Ints:
        """The positions of each row's `count` nearest centres, the nearest first."""
        if sparse.issparse(rows) or len(self.centres) <= count:
            return self._exactly(rows, count)
        padded = np.ones((len(rows), len(self.coarse)), np.float32)
        padded[:, :-1] = rows.clip(-1e15, 1e15)
        picks, closeness = self._top(lambda at: padded[at] @ self.coarse, len(rows), count + 1)
        # Rounding grows with the lengths of the row and of the centres near it.
        sizes = np.einsum("ij,ij->i", padded, padded)[:, None] + 2 * self.half_lengths[picks]
        gaps = closeness[:, :-1] - closeness[:, 1:]
        close = np.flatnonzero((gaps <= ROUNDING * sizes.max(axis=1, keepdims=True)).any(axis=1))
        picks[close, :count] = self._exactly(rows[close], count)
        return picks[:, :count]

    def _exactly(self, rows: Any, count: int) -> Ints:
        def closeness(at: slice) -> Floats:
            # In whole billionths, so that a tie falls the same way whatever the size of the batch.
            found: Floats = np.asarray(rows[at] @ self.centres.T)
            found -= self.half_lengths
            found *= 1e9
            return np.rint(found, out=found)

        return self._top(closeness, rows.shape[0], count)[0]

    def _top(self, closeness_of: Callable[[slice], Floats], rows: int, count: int) -> tuple[Ints, Floats]:
        """The positions and the closenesses of each row's `count` closest centres, in order.

        The closeness of row x to centre c is x·c − |c|²/2, which falls as their distance grows.
        """
        picks, values = np.empty((rows, count), np.intp), np.empty((rows, count))
        step = max(BLOCK_CELLS // len(self.centres), 128)
        for at in (slice(start, start + step) for start in range(0, rows, step)):
            closeness = closeness_of(at)
            flat, starts = closeness.reshape(-1), np.arange(len(closeness)) * closeness.shape[1]
            for rank in range(count):
                picks[at, rank] = best = closeness.argmax(axis=1)
                values[at, rank], flat[starts + best] = flat[starts + best], -np.inf
        return picks, values


def squared_distances(rows: Any, centres: Floats) -> Floats:
    squares = rows.multiply(rows) if sparse.issparse(rows) else rows * rows
    distances: Floats = np.asarray(rows @ centres.T)
    distances *= -2
    distances += np.asarray(squares.sum(axis=1)).reshape(-1, 1)
    distances += np.einsum("ij,ij->i", centres, centres)
    np.maximum(distances, 0, out=distances)
    return distances


def _dense(matrix: Any) -> Floats:
    return np.asarray(matrix.toarray() if sparse.issparse(matrix) else matrix)
