"""Fitting on a share of a large table's rows, with the same held-out parts."""

import numpy as np

from corrpipe.contracts import Floats, Folds, Ints, Sample

#: The most rows for the kernel model, the neighbours and a blend's weights; and for the cheaper fits, which
#: are the additive model and the choice of columns.
SMALL_SUBSAMPLE, LARGE_SUBSAMPLE = 50_000, 150_000
#: The most rows × columns in a member's subsample.
MOST_CELLS = 10_000_000
#: A subsample is enlarged until it has about this many rows of the rarer label, or all of them.
FEWEST_RARE = 1_000


def some_rows(sample: Sample, folds: Folds, most: int, seed: int) -> Ints:
    """The sorted positions of about `most` random rows, or of more where one label is rare.

    Under one seed, a smaller choice lies within a larger. If the folds are a hold-out, no held-out row is
    chosen, and a quarter of the choice are spare rows, on which a fit is validated.
    """
    count = len(folds.part)
    rare = int(min(sample.pos.sum(), sample.neg.sum()) / sample.weight.mean())
    most = max(most, count * FEWEST_RARE // max(rare, 1))
    if most >= count:
        return np.arange(count)
    luck: Floats = np.random.default_rng([seed, 2]).random(count, dtype=np.float32)
    if not folds.is_holdout:
        return np.flatnonzero(luck < most / count)
    spare, train = folds.spare & (folds.part < 0), ~folds.spare & (folds.part < 0)
    return np.flatnonzero(
        (spare & (luck < most / 4 / spare.sum())) | (train & (luck < most * 3 / 4 / train.sum()))
    )


def restricted(sample: Sample, folds: Folds, rows: Ints) -> tuple[Sample, Folds]:
    """The sample and its folds, cut down to these rows."""
    if len(rows) == len(folds.part):
        return sample, folds
    return sample.take(rows), Folds(folds.part[rows], folds.count, folds.spare[rows])
