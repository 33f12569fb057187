"""The default backend: a blend of trees, an additive model, a kernel model and neighbours.

`python -m benchmarks ablation_backends` measures what each member is worth.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import sparse

from corrpipe.builtin.backends import additive, logistic, neighbours, on_columns, projection
from corrpipe.builtin.backends.blend import Mix, blend
from corrpipe.builtin.backends.design import width
from corrpipe.builtin.backends.lightgbm.backend import LightGBM
from corrpipe.builtin.backends.lightgbm.budgeted import BudgetedTrees
from corrpipe.builtin.backends.lightgbm.trees import FILE as TREES_FILE
from corrpipe.builtin.backends.lightgbm.trees import narrowed
from corrpipe.builtin.backends.relevance import Relevance
from corrpipe.builtin.backends.shared_work import on_all_rows
from corrpipe.builtin.backends.subsamples import (
    LARGE_SUBSAMPLE,
    MOST_CELLS,
    SMALL_SUBSAMPLE,
    restricted,
    some_rows,
)
from corrpipe.builtin.backends.wide import fit_at_any_width
from corrpipe.contracts import Backend, ClusterSample, Context, CrossFit, Folds, Ints, Sample, Scorer
from corrpipe.maths.link import fit_link, log_loss
from corrpipe.memory import release_memory

#: Once members are subsampled, each must save this share of the log loss, and this total, to be kept.
LEAST_SAVING, CHANCE_SAVING = 0.003, 6.0


class Member(NamedTuple):
    """A backend in the blend, and the positions of the rows that it learns from."""

    backend: Backend
    rows: Ints

    def fit(self, sample: Sample, folds: Folds, context: Context) -> CrossFit:
        return self.backend.cross_fit(*restricted(sample, folds, self.rows), context)


class Auto(Backend):
    """Trees, an additive model, a kernel and neighbours, blended, on the useful columns. The default."""

    def cross_fit(self, sample: Sample, folds: Folds, context: Context) -> CrossFit:
        return fit_at_any_width(partial(_blended, folds=folds, context=context), sample, folds, context)

    def fit_on_cluster(self, sample: ClusterSample, context: Context) -> CrossFit:
        return LightGBM().fit_on_cluster(sample, context)

    def load(self, folder: Path) -> Scorer:
        """Read a saved scorer. Its files tell its kind, so that it opens even after the default changes."""
        if (folder / TREES_FILE).exists():
            return LightGBM().load(folder)
        if (folder / logistic.FILE).exists():
            return logistic.Logistic().load(folder)
        if (folder / neighbours.FILE).exists():
            return neighbours.Neighbours().load(folder)
        if (folder / additive.FILE).exists():
            return additive.Sum.load(folder)
        if (folder / on_columns.FILE).exists():
            return on_columns.OnSomeColumns.load(folder, self.load)
        if (folder / projection.FILE).exists():
            return projection.Projected.load(folder, self.load)
        return Mix.load(folder, lambda _, inner: self.load(inner))


def _blended(
    sample: Sample, found: Sequence[Relevance], projected: bool, folds: Folds, context: Context
) -> CrossFit:
    """The blend of the members, each fitted to the columns that its fold has `found` useful."""
    rows, members = len(sample.features), _members(sample, found, projected, folds, context)
    # On a large table the trees and the kernel take the most memory, and can use all the threads, so each
    # goes alone. All others go side by side: with one thread each, but for the trees, which get the rest.
    fits = []
    for member in members[:2] if rows > SMALL_SUBSAMPLE or len(members) == 1 else []:
        fits.append(member.fit(sample, folds, context))
        release_memory()

    def beside(member: Member) -> CrossFit:
        threads = max(context.threads - 1, 1) if member is members[0] else 1
        return member.fit(sample, folds, replace(context, threads=threads))

    with ThreadPoolExecutor(min(context.threads, 2)) as pool:
        fits += pool.map(beside, members[len(fits) :])
    if rows > SMALL_SUBSAMPLE and len(fits) > 1:
        fits = _helpful(fits, members, sample, folds, context)
    fits = [on_all_rows(fit, sample, folds, context.threads) for fit in fits]
    return blend(fits, sample, folds, context) if fits[1:] else fits[0]


def _members(
    sample: Sample, found: Sequence[Relevance], projected: bool, folds: Folds, context: Context
) -> list[Member]:
    """The members to fit on this table, the trees first and the kernel next.

    The trees learn from all rows, and the others from a subsample of bounded size, which a member divides
    among its fits if the folds chose different columns. A member is left out if its subsample would have to
    be over twice that size to hold enough of the rarer label.
    """
    features, kept = sample.features, [each.columns for each in found]
    choices, whole = len(on_columns.distinct(kept)), width(features)
    narrow = max(width(narrowed(features.take(slice(0)), each)) for each in kept)
    others: list[tuple[Backend, int, int, int]] = [
        (on_columns.OnColumns(backend, kept), narrow, SMALL_SUBSAMPLE, choices)
        for backend in (logistic.Logistic("rbf"), neighbours.Neighbours())
    ]
    if sparse.issparse(features.values):
        others.append((logistic.Logistic(), whole, LARGE_SUBSAMPLE, 1))
    else:
        others.append((additive.Additive(found), narrow, LARGE_SUBSAMPLE, 1))
    if not projected and not all(each.useful.all() for each in found):
        # Columns that are too weak to show one by one can still add up, so one model keeps them all.
        # A projection has such a model beside it, and holds columns that other folds chose.
        others.append((additive.Lines(len(features.levels), len(found)), whole, SMALL_SUBSAMPLE, 1))
    members = [Member(BudgetedTrees(kept), np.arange(len(features)))]
    for backend, columns, most, fits in others:
        most = min(most, MOST_CELLS // columns)
        shown = some_rows(sample, folds, int(most * context.effort / fits), context.seed)
        if len(shown) <= 2 * most:
            members.append(Member(backend, shown))
    return members


def _helpful(
    fits: Sequence[CrossFit], members: Sequence[Member], sample: Sample, folds: Folds, context: Context
) -> list[CrossFit]:
    """The fits worth blending, by forward selection on the log loss of the rows that every member scored.

    The best one is always kept. Each further one must lower the loss by a real amount.
    """
    shown = [member.rows for member in members]
    common = min(shown, key=len)
    judged = common[folds.spare[common] & (folds.part[common] < 0)] if folds.is_holdout else common
    stacked = np.column_stack(
        [fit.margins[np.searchsorted(rows, judged)] for fit, rows in zip(fits, shown, strict=True)]
    )
    pos, neg = sample.pos[judged], sample.neg[judged]

    def loss(chosen: list[int]) -> float:
        margins = stacked[:, chosen]
        return log_loss(fit_link(margins, pos, neg, context.floor, context.ceiling)(margins), pos, neg)

    kept, least = list[int](), np.inf
    while left := [at for at in range(len(fits)) if at not in kept]:
        found, best = min((loss([*kept, at]), at) for at in left)
        if least - found < max(LEAST_SAVING * found, CHANCE_SAVING):
            break
        kept, least = [*kept, best], found
    return [fits[at] for at in sorted(kept)]
