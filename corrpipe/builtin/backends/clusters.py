"""Small clusters of rows, which stand in for the rows in models that work by distance."""

from typing import Any

import numpy as np
from scipy import sparse

from corrpipe.contracts import Floats, Ints

#: A cluster's mean is taken over at least this many rows, so that a saved model holds no single row.
FEWEST_MEMBERS = 3
BATCH = 4_000


def cluster_means(rows: Any, most: int) -> Floats:
    """One step of k-means from the first rows, which must come in random order."""
    count = min(most, max(rows.shape[0] // FEWEST_MEMBERS, 1))
    cluster = nearest(rows, _dense(rows[:count]), 1)[:, 0]
    sizes = np.bincount(cluster)
    members = sparse.csr_matrix((1 / sizes[cluster], (cluster, np.arange(len(cluster)))))
    return _dense(members[sizes >= min(FEWEST_MEMBERS, sizes.max())] @ rows)


def nearest(rows: Any, centres: Floats, count: int) -> Ints:
    """For each row, its closest centres, the closest first."""
    half_lengths, found = (centres**2).sum(axis=1) / 2, []
    for start in range(0, rows.shape[0], BATCH):
        # Rounded, so that a tie falls the same way whatever the size of the batch.
        closeness = np.round(np.asarray(rows[start : start + BATCH] @ centres.T) - half_lengths, 9)
        picks = np.empty((len(closeness), count), dtype=np.intp)
        for rank in range(count):
            picks[:, rank] = closeness.argmax(axis=1)
            closeness[np.arange(len(picks)), picks[:, rank]] = -np.inf
        found.append(picks)
    return np.concatenate(found)


def squared_distances(rows: Any, centres: Floats) -> Floats:
    squares = rows.multiply(rows) if sparse.issparse(rows) else rows * rows
    lengths = np.asarray(squares.sum(axis=1)).reshape(-1, 1)
    distances: Floats = np.maximum(lengths - 2 * (rows @ centres.T) + (centres**2).sum(axis=1), 0)
    return distances


def _dense(matrix: Any) -> Floats:
    return np.asarray(matrix.toarray() if sparse.issparse(matrix) else matrix)
