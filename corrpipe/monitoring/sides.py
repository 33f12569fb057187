"""Histograms of the columns on each side of the threshold: among the unflagged rows, and the flagged ones.

A rare class hardly shows in the histograms of all the rows, and neither does a small cluster in a tail.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from corrpipe.contracts import Floats, Mask
from corrpipe.tables.features.encoder import Encoder
from corrpipe.tables.features.profile import BINS, SQUARED_LOGS

#: Where a side's bins meet. The first and the last bin are its tails, in which a few new rows stand out.
PERCENTILES = np.array([1, 10, 25, 40, 50, 60, 75, 90, 99])
#: The most rows of a side that are counted, in training or in a piece. That gives a share to about a point.
COUNTED_ROWS = 2_000


def side_edges(encoder: Encoder, values: Any, flagged: Mask) -> Floats:
    """By side and profiled column, the edges of the bins for these encoded training rows."""
    if (profile := encoder.profile) is None:
        return np.zeros((2, 0, BINS - 1))
    own = [profile.edges_at(values[side], PERCENTILES) for side in (~flagged, flagged)]
    is_category = np.array([column.kind == "category" for column in encoder.profiled], dtype=bool)
    return np.where(is_category[:, None], profile.edges, own)


def side_counts(
    encoder: Encoder, edges: Floats, values: Any, flagged: Mask, weights: Floats
) -> tuple[Floats, Floats]:
    """By side: the mass in each column's bins, and the sum of the squared masses of the rows counted.

    The rows are drawn in proportion to their weights, one from each equal stretch of the side's mass.
    """
    counts, squares = np.zeros((*edges.shape[:2], SQUARED_LOGS + 1)), np.zeros(2)
    for side, rows in enumerate(np.flatnonzero(each & (weights > 0)) for each in (~flagged, flagged)):
        if encoder.profile is None or not edges.size or not len(rows):
            continue
        size, ends = min(len(rows), COUNTED_ROWS), np.cumsum(weights[rows])
        step, marks = ends[-1] / size, np.arange(size) + np.random.default_rng(0).random(size)
        drawn = rows[np.searchsorted(ends[:-1], marks * step)]
        census = replace(encoder.profile, edges=edges[side]).census(values[drawn])
        counts[side], squares[side] = census.counts * step, census.squared_weights * step**2
    return counts, squares
