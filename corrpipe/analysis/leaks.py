"""Finding a column that gives the label away."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from corrpipe.contracts import Features, Floats, Ints, Mask
from corrpipe.errors import Notice
from corrpipe.tables.names import listed

_ROWS_PER_CLASS = 1000
_FEWEST_PER_CLASS = 10
_GIVEAWAY_AUC = 0.98
_GIVEAWAY_CORRELATION = 0.999


def giveaways(features: Features, pos: Floats, neg: Floats, names: Sequence[str]) -> list[Notice]:
    """A warning if a column alone all but fixes the label, judged on a sample of the rows."""
    rng = np.random.default_rng(0)

    def some(mask: Mask) -> Ints:
        rows = np.flatnonzero(mask)
        return rng.choice(rows, min(len(rows), _ROWS_PER_CLASS), replace=False)

    is_soft = bool(((pos > 0) & (neg > 0)).any())
    samples = [some(pos > 0)] if is_soft else [some(pos > 0), some(neg > 0)]
    if min(map(len, samples)) < _FEWEST_PER_CLASS:
        return []
    rows = np.concatenate(samples)
    target = pos[rows] / (pos[rows] + neg[rows])
    values, columns = features.values[rows], np.arange(len(names))
    if sparse.issparse(values):
        columns = np.flatnonzero(values.getnnz(axis=0) >= 0.9 * min(map(len, samples)))
        values = values[:, columns].toarray()
    values = np.where(np.isnan(values), -np.inf, values).astype(np.float64)
    for place, column in enumerate(columns):
        if features.levels[column]:
            values[:, place] = _rate_among_others(values[:, place], target)
    ranks = pd.DataFrame(values).rank().to_numpy() - (len(rows) + 1) / 2
    if is_soft:
        order = pd.Series(target).rank().to_numpy() - (len(rows) + 1) / 2
        scale = np.linalg.norm(order) * np.linalg.norm(ranks, axis=0)
        telling = np.abs(order @ ranks) > _GIVEAWAY_CORRELATION * scale
    else:
        lead = ranks[target == 1].mean(axis=0) / len(samples[1])  # AUC − 1/2, by Mann and Whitney
        is_category = np.asarray(features.levels)[columns] > 0
        telling = np.where(is_category, lead, np.abs(lead)) >= _GIVEAWAY_AUC - 0.5
    if not telling.any():
        return []
    message = (
        f"The label is all but given away by {listed(names[j] for j in columns[telling])}. If such a column "
        "is derived from the label, or is not known at prediction, add it to data.ignore: it would hide the "
        "noise and flatter every figure."
    )
    return [Notice("label_leak", message)]


def _rate_among_others(codes: Floats, target: Floats) -> Floats:
    """For each row, the mean target of the other rows of its category."""
    _, category, sizes = np.unique(codes, return_inverse=True, return_counts=True)
    others = np.bincount(category, target)[category] - target
    return np.asarray((others + target.mean()) / sizes[category])
