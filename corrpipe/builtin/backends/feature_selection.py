"""Choosing, inside each fold, the columns that the default backend's members learn from."""

from dataclasses import replace
from typing import cast

import numpy as np
from scipy import sparse
from scipy.special import expit

from corrpipe.builtin.backends.lightgbm import model_text
from corrpipe.builtin.backends.lightgbm.backend import LightGBM
from corrpipe.builtin.backends.lightgbm.trees import Trees, narrowed
from corrpipe.builtin.backends.relevance import PAIRED_LEVELS, Relevance, relevance
from corrpipe.builtin.backends.subsamples import LARGE_SUBSAMPLE, MOST_CELLS, restricted, some_rows
from corrpipe.contracts import Context, Folds, Mask, Sample

#: Columns are dropped only if at least this many, and this share of them, are useless. Fewer cost little.
FEWEST_DROPPED, LEAST_DROPPED_SHARE = 8, 1 / 3
#: The tests of pairs grow with the square of the columns, so a wider table is tested in runs of this many.
#: A category counts once for each level that is paired.
MOST_TESTED_COLUMNS = 1_600
#: The trees that search all columns. A category is split one level from the rest, which gives chance no
#: more room than a number does.
SEARCH = {
    "num_iterations": 15,
    "learning_rate": 0.4,
    "feature_fraction": 1.0,
    "max_bin": 31,
    "max_cat_to_onehot": 1_000_000,
}


def select_features(sample: Sample, folds: Folds, context: Context) -> list[Relevance]:
    """For each fold, the columns to keep, which are all unless its training rows show that many are useless.

    Before any is dropped, a few trees are grown on all of them. They find the columns that matter only given
    others, or only in a corner of the table, which a test of one or two columns misses.
    """
    width = len(sample.features.levels)
    if sparse.issparse(sample.features.values):
        return [Relevance.untested(width) for _ in folds.splits()]
    most = int(context.effort * min(LARGE_SUBSAMPLE, 2 * MOST_CELLS // width))
    sample, folds = restricted(sample, folds, some_rows(sample, folds, most, context.seed))
    found = _relevance_in_runs(sample, folds)
    if any(_worth_dropping(each.useful) for each in found):
        searched = zip(found, _split_on(sample, folds, context), strict=True)
        found = [
            replace(each, useful=each.useful | split) if each.useful.any() else each
            for each, split in searched
        ]
    everything = np.ones(width, bool)
    return [each if _worth_dropping(each.useful) else replace(each, useful=everything) for each in found]


def _relevance_in_runs(sample: Sample, folds: Folds) -> list[Relevance]:
    """Each fold's `relevance`, from tests that pair a column only with those in its own run of columns."""
    before = np.append(0, np.clip(sample.features.levels, 1, PAIRED_LEVELS).cumsum())
    run_of = before[:-1] * -(-before[-1] // MOST_TESTED_COLUMNS) // before[-1]
    runs = [np.flatnonzero(run_of == run) for run in np.unique(run_of)]
    found = [relevance(replace(sample, features=narrowed(sample.features, run)), folds) for run in runs]
    return [
        Relevance(
            np.concatenate([each.useful for each in own]),
            np.concatenate([run[each.bent] for run, each in zip(runs, own, strict=True)]),
            np.vstack([run[each.products] for run, each in zip(runs, own, strict=True)]),
        )
        for own in zip(*found, strict=True)
    ]


def _worth_dropping(useful: Mask) -> bool:
    return bool(useful.any() and (~useful).sum() >= max(FEWEST_DROPPED, LEAST_DROPPED_SHARE * len(useful)))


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
