"""Fitting the default backend to a projection of a wide table, without losing what the projection drops.

A signal may lie outside the leading components. If it is in a few columns, each fold finds those and keeps
them. If it is spread over many, it is left to a linear model and to cheap trees, which see all the columns.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import chdtrc, chdtri

from corrpipe.builtin.backends.blend import blend
from corrpipe.builtin.backends.design import width
from corrpipe.builtin.backends.feature_selection import select_features
from corrpipe.builtin.backends.lightgbm.backend import LightGBM
from corrpipe.builtin.backends.logistic import Logistic
from corrpipe.builtin.backends.projection import Projected, Projection, is_wide
from corrpipe.builtin.backends.relevance import Relevance, equal_bins
from corrpipe.builtin.backends.shared_work import on_all_rows
from corrpipe.builtin.backends.subsamples import MOST_CELLS, restricted, some_rows
from corrpipe.contracts import Context, CrossFit, Floats, Folds, Ints, Sample

#: A column is tested for a trend, and for uneven label rates in this many bins of equal size.
BINS = 8
#: The probability that chance makes a fold keep a column, and the most that it keeps.
FALSE_COLUMNS, MOST_KEPT = 0.05, 32
#: Each of the cheap trees sees this many columns, drawn at random, so that a wider table costs little more.
TREE_COLUMNS = 48
#: Coarse bins and a high rate make them cheaper still.
CHEAP_TREES = {"learning_rate": 0.2, "max_bin": 31}

#: Fits a table, given what each fold has found of its columns, and whether it is a projection.
Fit = Callable[[Sample, Sequence[Relevance], bool], CrossFit]


def fit_at_any_width(fit: Fit, sample: Sample, folds: Folds, context: Context) -> CrossFit:
    """What `fit` learns from each fold's selected columns, or from a projection where that is much narrower.

    Correlated columns are projected at once. Others are only if selection leaves every fold with too many.
    """
    features = sample.features
    if (projection := Projection.fit(features, context.seed)) is not None:
        return _fit_projected(fit, projection, [], sample, folds, context)
    found = select_features(sample, folds, context)
    if all(is_wide(features, each.columns) for each in found):
        projection = Projection.fit(features, context.seed, least_shared=-np.inf)
    if projection is None:
        return fit(sample, found, False)
    return _fit_projected(fit, projection, found, sample, folds, context)


def _fit_projected(
    fit: Fit,
    projection: Projection,
    known: Sequence[Relevance],
    sample: Sample,
    folds: Folds,
    context: Context,
) -> CrossFit:
    """A blend of what `fit` learns from the projection, and of two cheap models of all the columns.

    Every fold takes all the components, since dropping the weaker ones of a diffuse signal costs accuracy.
    It also takes its outstanding columns, and the factors of any products that are `known` to it.
    """
    most = int(2 * context.effort * MOST_CELLS / width(sample.features)) + 1
    rows = some_rows(sample, folds, most, context.seed)
    some = restricted(sample, folds, rows[:: 1 + len(rows) // (3 * most)])
    share = TREE_COLUMNS / len(sample.features.levels)
    trees = LightGBM(True, feature_fraction=share, **CHEAP_TREES).cross_fit(sample, folds, context)
    linear = on_all_rows(Logistic().cross_fit(*some, context), sample, folds, context.threads)

    own = outstanding(projection, *some)
    for k, each in enumerate(known):
        own[k] = np.union1d(own[k], each.products)
    added = np.unique(np.concatenate(own))
    start, projection = len(projection.kept), replace(projection, kept=np.append(projection.kept, added))
    narrow = replace(sample, features=projection(sample.features, context.threads))
    components = np.ones(len(narrow.features.levels) - len(projection.kept), bool)
    found = [
        replace(each, useful=np.concatenate([each.useful[:start], np.isin(added, mine), components]))
        for each, mine in zip(select_features(narrow, folds, context), own, strict=True)
    ]
    projected = fit(narrow, found, True)
    projected = replace(projected, scorers=[Projected(each, projection) for each in projected.scorers])
    return blend([projected, trees, linear], sample, folds, context)


def outstanding(projection: Projection, sample: Sample, folds: Folds) -> list[Ints]:
    """For each fold, the mixed columns that tell more of its training labels than the components do.

    Each is tested against the residuals of a linear model of the components. Where that model misses much,
    every column tells a little, so the statistics are divided by their median excess (genomic control).
    """
    values = sample.features.values[:, projection.mixed]
    components = projection(sample.features).values[:, len(projection.kept) :].astype(float)
    axes, lengths, _ = np.linalg.svd(np.column_stack([components, np.ones(len(values))]), False)
    basis = axes[:, lengths > 1e-2 * np.median(lengths)].astype(np.float32)  # The leading ones stand twice.
    residuals = np.array([_residuals(basis, sample, train) for train, _ in folds.splits()], np.float32)
    rest = projection.scaled(values).astype(np.float32)
    rest -= basis @ (basis.T @ rest)
    trends = (residuals @ rest) ** 2 / (residuals**2 @ rest**2 + 1e-12)
    p_values = np.minimum(_controlled(trends, 1), _controlled(*_unevenness(values, residuals)))
    best = np.argsort(p_values, axis=1, kind="stable")[:, :MOST_KEPT]
    level = FALSE_COLUMNS / 2 / len(projection.mixed)
    return [np.sort(projection.mixed[at[own[at] < level]]) for at, own in zip(best, p_values, strict=True)]


def _residuals(basis: Floats, sample: Sample, train: Ints) -> Floats:
    """The weighted residuals of a least-squares fit to the labels of the `train` rows, and 0 elsewhere."""
    weight = np.zeros(len(basis))
    weight[train] = sample.weight[train]
    labels, weighted = sample.pos * (weight > 0), basis.T * weight
    coefficients = np.linalg.lstsq(weighted @ basis, basis.T @ labels)[0]
    return np.asarray(labels - weight * (basis @ coefficients))


def _unevenness(values: Floats, residuals: Floats) -> tuple[Floats, Floats]:
    """Folds by columns: the χ² of equal mean residuals in all bins, and its degrees of freedom."""
    bins = equal_bins(values, BINS)
    squares, filled = np.zeros((2, len(residuals), values.shape[1]))
    for code in range(BINS + 1):
        sums, variances = np.split(np.vstack([residuals, residuals**2]) @ np.float32(bins == code), 2)
        squares += sums**2 / (variances + 1e-12)
        filled += variances > 0
    return squares, np.maximum(filled - 1, 1)


def _controlled(squares: Floats, freedom: Floats | int) -> Floats:
    """The p-values of χ² statistics, once each fold's are scaled down to the median that chance gives."""
    excess = np.median(squares / chdtri(freedom, 0.5), axis=1, keepdims=True)
    return np.asarray(chdtrc(freedom, squares / np.maximum(excess, 1)))
