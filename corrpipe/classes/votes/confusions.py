"""Each labeller's confusion matrix, from counts in which most cells are empty.

Counts and matrices are labellers by answers by true classes.
"""

import numpy as np

from corrpipe.contracts import Floats
from corrpipe.structure.latent import EDGE

#: The pseudo-count that draws the answers to each true class toward those that are expected. It lies midway,
#: by ratio, between the limits that labellers of two classes have.
PSEUDO_COUNT = 10.0
#: The pseudo-count for what all of a labeller's votes show together: its accuracy, and its favourite answers.
OVERALL_PSEUDO_COUNT = 5.0


def pooled(counts: Floats, squares: Floats | None = None) -> Floats:
    """The probability of each labeller's each answer, given the true class.

    A labeller's own shares are drawn toward the crowd's matrix, adjusted to its overall accuracy and to its
    liking for each answer. In a nearly empty cell, a vote would confirm whatever was believed of its row. So
    with the `squares` of the masses that were counted, one typical vote is left out of each cell.
    """
    classes, few = counts.shape[1], OVERALL_PSEUDO_COUNT
    is_right, total = np.eye(classes, dtype=np.float32), counts.sum(axis=0)
    own, anyones = (0, 0) if squares is None else (squares / (counts + EDGE), squares.sum(0) / (total + EDGE))
    accuracy = (np.trace(total) + 1) / (total.sum() + 2)
    even = is_right * accuracy + (1 - is_right) * (1 - accuracy) / (classes - 1)
    crowd = (np.maximum(total - anyones, 0) + classes * even) / (total.sum(axis=0) - anyones + classes)

    sizes = counts.sum(axis=1, keepdims=True)
    votes = sizes.sum(axis=(1, 2))
    usual = (sizes[:, 0] @ np.diag(crowd) + accuracy) / (votes + 1)
    right = (np.trace(counts, axis1=1, axis2=2) + few * usual) / (votes + few)
    odds_ratio = np.maximum(right * (1 - usual), EDGE) / np.maximum(usual * (1 - right), EDGE)
    expected = _shares(crowd * (1 + is_right * (odds_ratio[:, None, None] - 1)))
    liking = (counts.sum(axis=2, keepdims=True) + few) / (expected @ sizes.transpose(0, 2, 1) + few)
    drawn = np.maximum(counts - own, 0) + PSEUDO_COUNT * _shares(expected * liking)
    return np.asarray(drawn / (sizes - own + PSEUDO_COUNT))


def firing(counts: Floats, rows: Floats) -> Floats:
    """The probability that each rule fires on a row of each true class, of which there are `rows`.

    A rule has one answer, so all that tells is that it fired. Each probability is drawn toward the share of
    all rows that the rule covers.
    """
    fired = counts.sum(axis=1, keepdims=True)
    coverage = fired.sum(axis=2, keepdims=True) / rows.sum()
    return np.asarray((fired + PSEUDO_COUNT * coverage) / (rows + PSEUDO_COUNT))


def _shares(counts: Floats) -> Floats:
    return np.asarray(counts / counts.sum(axis=1, keepdims=True))
