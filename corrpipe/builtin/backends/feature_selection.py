"""Choosing, inside each fold, the columns that the default backend's members learn from."""

from collections.abc import Sequence
from typing import cast

import numpy as np
from scipy.special import expit

from corrpipe.builtin.backends.lightgbm import model_text
from corrpipe.builtin.backends.lightgbm.backend import LightGBM
from corrpipe.builtin.backends.lightgbm.trees import Trees
from corrpipe.builtin.backends.relevance import Relevance
from corrpipe.contracts import Context, Folds, Ints, Mask, Sample

#: Columns are dropped only if at least this many, and this share of them, are useless. Fewer cost little.
FEWEST_DROPPED, LEAST_DROPPED_SHARE = 8, 1 / 3
#: The trees that search all columns. A category is split one level from the rest, which gives chance no
#: more room than a number does.
SEARCH = {
    "num_iterations": 15,
    "learning_rate": 0.4,
    "feature_fraction": 1.0,
    "max_bin": 31,
    "max_cat_to_onehot": 1_000_000,
}


def chosen_columns(found: Sequence[Relevance], sample: Sample, folds: Folds, context: Context) -> list[Ints]:
    """The columns that each fold keeps: all, unless its own training rows show that many are useless.

    Before any is dropped, a few trees are grown on all of them. They find the columns that matter only given
    others, or only in a corner of the table, which a test of one or two columns misses.
    """
    everything = np.arange(len(sample.features.levels))
    if all(_worth_keeping_all(each.useful) for each in found):
        return [everything] * len(found)
    kept = [each.useful | split for each, split in zip(found, _split_on(sample, folds, context), strict=True)]
    return [everything if _worth_keeping_all(each) else np.flatnonzero(each) for each in kept]


def _worth_keeping_all(useful: Mask) -> bool:
    return not useful.any() or (~useful).sum() < max(FEWEST_DROPPED, LEAST_DROPPED_SHARE * len(useful))


def _split_on(sample: Sample, folds: Folds, context: Context) -> list[Mask]:
    """For each fold, the columns on which a short run of boosting has a significant split.

    A split's gain, divided by the labels' dispersion, is about χ² with one degree of freedom. The threshold
    allows for its being the best of some hundreds a column.
    """
    from corrpipe.builtin.backends.lightgbm.lockstep import Boosting

    width = len(sample.features.levels)
    boosting = Boosting(sample, folds, LightGBM().settings(len(sample.pos), context) | SEARCH)
    fit, split = boosting.run(), []
    for trees, (rows, _) in zip(fit.scorers, boosting.splits, strict=True):
        pos, weight, unit = sample.pos[rows], sample.weight[rows], expit(fit.margins[rows])
        dispersion = ((pos - weight * unit) ** 2).sum() / (weight @ (unit * (1 - unit)) + 1e-300)
        columns, gains = model_text.splits(cast(Trees, trees).booster.model_to_string())
        split.append(np.bincount(columns[gains > 2 * np.log(500 * width) * dispersion], minlength=width) > 0)
    return split
