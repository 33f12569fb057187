"""Predicting with a weighted sum of scorers, without repeating the work that they have in common.

Where the folds chose the same columns, their models of one blend member have the same scaled columns, kernel
landmarks and cluster centres, and differ only in their coefficients. Their sum costs little more than one.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, TypeVar

import numpy as np

from corrpipe.builtin.backends.additive import Sum
from corrpipe.builtin.backends.blend import Mix
from corrpipe.builtin.backends.clusters import Search
from corrpipe.builtin.backends.design import BLOCK_ROWS, Design
from corrpipe.builtin.backends.lightgbm.leaf_masks import LeafMasks
from corrpipe.builtin.backends.lightgbm.trees import Trees, narrowed
from corrpipe.builtin.backends.logistic import Linear
from corrpipe.builtin.backends.neighbours import RANK_WEIGHTS, Clusters
from corrpipe.builtin.backends.on_columns import OnSomeColumns
from corrpipe.builtin.backends.projection import Projected
from corrpipe.builtin.backends.tuning import out_of_fold
from corrpipe.contracts import CrossFit, Features, Floats, Folds, Sample, Scorer
from corrpipe.maths.slices import slices
from corrpipe.threads import in_order

S = TypeVar("S", bound=Scorer)
Terms = Sequence[tuple[float, S]]
#: The kinds of scorer that have work to share.
SHARING = (Trees, Linear, Sum, Clusters, OnSomeColumns, Projected)
#: Making the trees' masks takes about as long as walking the trees for this many rows.
MASKED_FROM_ROWS = 2_000
#: About the most rows that a thread scores by the masks at a time. It bounds the memory for their bins.
MASKED_ROWS = 8_192


class SharedSum:
    """`bias`, plus each scorer's margin times its weight.

    Trees are joined into one booster, and linear and neighbour models share their design matrix. A scorer
    of any other kind is called as it is.
    """

    def __init__(self, terms: Terms[Any], bias: float = 0.0) -> None:
        self.bias = bias
        trees = [term for term in terms if type(term[1]) is Trees]
        designed = [term for term in terms if type(term[1]) in (Linear, Sum, Clusters)]
        selected = [term for term in terms if type(term[1]) is OnSomeColumns]
        projected = [term for term in terms if type(term[1]) is Projected]
        self.whole = [term for term in terms if type(term[1]) not in SHARING]
        self.trees = (1.0, Trees.summed(trees)) if len(trees) > 1 else next(iter(trees), None)
        self.heads = [
            (alike[0][1].design, _heads(alike))
            for alike in _grouped(designed, lambda each: each.design.scaling)
        ]
        self.narrower = [
            (alike[0][1].columns, SharedSum([(weight, each.scorer) for weight, each in alike]))
            for alike in _grouped(selected, lambda each: each.columns.tobytes())
        ]
        self.projected = [
            (alike[0][1].projection, unblended([(weight, each.scorer) for weight, each in alike]))
            for alike in _grouped(projected, lambda each: each.projection.key)
        ]

    def margin(self, features: Features, threads: int = 1) -> Floats:
        total = np.full(len(features), self.bias)
        if not len(features):
            return total
        for weight, scorer in self.whole:
            total += weight * scorer.margin(features)
        if self.trees is not None:
            total += self.trees[0] * self._of_trees(self.trees[1], features, threads)
        for columns, inner in self.narrower:
            total += inner.margin(narrowed(features, columns), threads)
        for projection, inner in self.projected:
            total += inner.margin(projection(features, threads), threads)
        if self.heads:
            plain, parts = Features(features.values, features.levels), slices(len(features), BLOCK_ROWS)
            blocks = map(plain.take, parts)
            total += np.concatenate(list(in_order(self._block, blocks, min(threads, len(parts)))))
        return total

    def _of_trees(self, trees: Trees, features: Features, threads: int) -> Floats:
        """The trees' margins: by their masks where that is quicker, and otherwise by LightGBM."""
        values = features.values
        if len(features) < MASKED_FROM_ROWS or not isinstance(values, np.ndarray) or self._masks is None:
            return trees.margin(features)
        blocks = np.array_split(values, max(threads, 1 + len(values) // MASKED_ROWS))
        raw: Floats = np.concatenate(list(in_order(self._masks.raw_scores, blocks, threads)))
        return raw + trees.offset

    @cached_property
    def _masks(self) -> LeafMasks | None:
        return None if self.trees is None else LeafMasks.of(self.trees[1].booster.model_to_string())

    def _block(self, features: Features) -> Floats:
        total = np.zeros(len(features))
        for design, heads in self.heads:
            linear = design.linear(features)
            total += sum(head(linear) for head in heads)
        return total


def on_all_rows(fit: CrossFit, sample: Sample, folds: Folds, threads: int) -> CrossFit:
    """The fit, with a margin for every row of the sample even if it was trained on a subsample."""
    if len(fit.margins) == len(sample.features):
        return fit
    scorers = [SharedSum([(1.0, scorer)]) for scorer in fit.scorers]
    margins = out_of_fold(folds, lambda k, rows: scorers[k].margin(sample.features.take(rows), threads))
    return replace(fit, margins=margins)


def unblended(terms: Terms[Any], unguarded: Callable[[Scorer], Scorer] = lambda each: each) -> SharedSum:
    """The weighted sum of these scorers, with each blend taken apart, so that its members can share work.

    `unguarded` gives the scorer inside any guard. One that has no work to share keeps its guard.
    """
    members, bias, waiting = [], 0.0, list(terms)
    for weight, scorer in waiting:
        if type(inner := unguarded(scorer)) is Mix:
            bias += weight * inner.bias
            waiting += [
                (weight * by, each) for by, each in zip(inner.weights, inner.scorers, strict=True) if by
            ]
        else:
            members.append((weight, inner if type(inner) in SHARING else scorer))
    return SharedSum(members, bias)


def _heads(terms: Terms[Any]) -> list[Callable[[Any], Floats]]:
    """Functions from the scaled columns to margins, whose sum is the weighted sum of these scorers.

    The scorers must scale their columns alike. There is one function for each kernel, each additive
    basis and each set of cluster centres.
    """
    linear = [term for term in terms if type(term[1]) is Linear]
    additive = [term for term in terms if type(term[1]) is Sum]
    clusters = [term for term in terms if type(term[1]) is Clusters]
    return [
        *map(_linear_head, _grouped(linear, lambda each: each.design.kernel)),
        *(Sum.summed(alike).margin_of_linear for alike in _grouped(additive, lambda each: each.basis.key)),
        *(
            partial(_near, Search(alike[0][1].centres), alike)
            for alike in _grouped(clusters, lambda each: each.centres.tobytes())
        ),
    ]


def _linear_head(terms: Terms[Linear]) -> Callable[[Any], Floats]:
    """The weighted sum of linear models that have one design, as a function of the scaled columns."""
    design = terms[0][1].design
    weights = np.sum([weight * scorer.weights for weight, scorer in terms], axis=0)
    plain, whitened = np.split(weights, [len(weights) - design.whitening.shape[1]])
    bias = sum(weight * scorer.bias for weight, scorer in terms)
    return partial(_linear, design, plain, design.whitening @ whitened, bias)


def _linear(design: Design, plain: Floats, by_landmark: Floats, bias: float, linear: Any) -> Floats:
    margins: Floats = linear @ plain + bias
    return margins + design.similarities(linear) @ by_landmark if by_landmark.size else margins


def _near(search: Search, terms: Terms[Clusters], linear: Any) -> Floats:
    near = search.nearest(linear, len(RANK_WEIGHTS))
    return np.asarray(sum(weight * scorer.margin_near(near) for weight, scorer in terms))


def _grouped(terms: Terms[S], key: Callable[[S], Hashable]) -> Iterable[Terms[S]]:
    """The weighted scorers, in groups that have the same `key`."""
    groups: dict[Hashable, list[tuple[float, S]]] = {}
    for term in terms:
        groups.setdefault(key(term[1]), []).append(term)
    return groups.values()
