"""Each labeller's confusion matrix, from counts in which most cells are empty.

Counts and matrices are labellers by answers by true classes.
"""

import numpy as np

from corrpipe.contracts import Floats, Mask
from corrpipe.structure.latent import EDGE

#: The pseudo-count that draws the answers to each true class toward those that are expected. It lies midway,
#: by ratio, between the limits that labellers of two classes have.
PSEUDO_COUNT = 10.0
#: The pseudo-count for what all of a labeller's votes show together: its accuracy, and its favourite answers.
OVERALL_PSEUDO_COUNT = 5.0


def confusions(counts: Floats, rules: Mask, rows: Floats) -> Floats:
    """The probability of each labeller's each answer, given the true class.

    A rule has one answer, and what tells is that it fired. So it gets the probability of firing on a row of
    each class, of which there are `rows`, drawn toward its share of all rows. Its silence is not counted.
    """
    if not rules.any():
        return _pooled(counts)
    found = np.empty_like(counts)
    found[~rules] = _pooled(counts[~rules])
    fired = counts[rules].sum(axis=1, keepdims=True)
    coverage = fired.sum(axis=2, keepdims=True) / rows.sum()
    found[rules] = (fired + PSEUDO_COUNT * coverage) / (rows + PSEUDO_COUNT)
    return found


def _pooled(counts: Floats) -> Floats:
    """Each labeller's own shares, drawn toward the crowd's matrix as that labeller would be expected to have
    it: with its own overall accuracy, and its own liking for each answer.
    """
    classes, few = counts.shape[1], OVERALL_PSEUDO_COUNT
    is_right, total = np.eye(classes, dtype=np.float32), counts.sum(axis=0)
    accuracy = (np.trace(total) + 1) / (total.sum() + 2)
    crowd = _shares(total + few * (is_right * accuracy + (1 - is_right) * (1 - accuracy) / (classes - 1)))

    sizes = counts.sum(axis=1, keepdims=True)
    votes = sizes.sum(axis=(1, 2))
    usual = (sizes[:, 0] @ np.diag(crowd) + accuracy) / (votes + 1)
    own = (np.trace(counts, axis1=1, axis2=2) + few * usual) / (votes + few)
    odds_ratio = np.maximum(own * (1 - usual), EDGE) / np.maximum(usual * (1 - own), EDGE)
    expected = _shares(crowd * (1 + is_right * (odds_ratio[:, None, None] - 1)))
    liking = (counts.sum(axis=2, keepdims=True) + few) / (expected @ sizes.transpose(0, 2, 1) + few)
    return np.asarray((counts + PSEUDO_COUNT * _shares(expected * liking)) / (sizes + PSEUDO_COUNT))


def _shares(counts: Floats) -> Floats:
    return np.asarray(counts / counts.sum(axis=-2, keepdims=True))
