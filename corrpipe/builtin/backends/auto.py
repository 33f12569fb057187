"""The default backend: trees, and the other members as far as they earn their keep."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np

from corrpipe.builtin.backends import logistic, neighbours
from corrpipe.builtin.backends.blend import EVEN, Mix, blend
from corrpipe.builtin.backends.design import width
from corrpipe.builtin.backends.lightgbm.backend import LightGBM
from corrpipe.builtin.backends.lightgbm.scouted import Scouted
from corrpipe.builtin.backends.lightgbm.trees import FILE as TREES_FILE
from corrpipe.builtin.backends.shared_work import SharedSum
from corrpipe.builtin.backends.subsamples import restricted, some_rows
from corrpipe.contracts import Backend, ClusterSample, Context, CrossFit, Folds, Ints, Sample, Scorer
from corrpipe.maths.link import fit_link, log_loss

MOST_BLENDED_COLUMNS = 1_200  # after one-hot coding
#: What the other members learn from. A plain linear model costs less, and takes more rows.
MOST_ROWS, MOST_LINEAR_ROWS, MOST_CELLS = 50_000, 200_000, 10_000_000
#: From the first size to the second, the evenly spread weight shrinks to nothing.
SURE_WEIGHTS = (20_000, 50_000)
#: Without an even share, a member must save this much log loss: as a share of all, and beyond chance.
LEAST_SAVING, CHANCE_SAVING = 0.003, 6.0


class Auto(Backend):
    """Trees, a kernel model and neighbours, blended. Large tables keep those that help. The default."""

    def cross_fit(self, sample: Sample, folds: Folds, context: Context) -> CrossFit:
        rows, columns = len(sample.features), width(sample.features)
        if columns > MOST_BLENDED_COLUMNS:
            return Scouted().cross_fit(sample, folds, context)
        others: list[tuple[Backend, int]] = [
            (logistic.Logistic("rbf"), MOST_ROWS),
            (neighbours.Neighbours(), MOST_ROWS),
            *[(logistic.Logistic(), MOST_LINEAR_ROWS)] * (rows > SURE_WEIGHTS[0]),
        ]
        members = [Scouted(), *(member for member, _ in others)]
        shown = [
            some_rows(sample, folds, min(most, MOST_CELLS // columns), context.seed) for _, most in others
        ]
        shown = [np.arange(rows), *shown]

        def fit(at: int, threads: int) -> CrossFit:
            return members[at].cross_fit(
                *restricted(sample, folds, shown[at]), replace(context, threads=threads)
            )

        # The others work on one thread each. Where the trees take about as long, they get the rest meanwhile.
        fits = [fit(0, context.threads)] if rows > MOST_ROWS else []
        rest = range(len(fits), len(members))
        with ThreadPoolExecutor(min(context.threads, 2)) as pool:
            fits += pool.map(fit, rest, [max(context.threads - 1, 1)] * len(rest))

        even = float(np.interp(rows, SURE_WEIGHTS, [EVEN, 0]))
        earning = range(len(fits)) if even else _earning(fits, shown, sample, folds, context)
        fits = [_on_all_rows(fits[at], sample, folds, context.threads) for at in earning]
        return blend(fits, sample, folds, context, even) if fits[1:] else fits[0]

    def fit_on_cluster(self, sample: ClusterSample, context: Context) -> CrossFit:
        return LightGBM().fit_on_cluster(sample, context)

    def load(self, folder: Path) -> Scorer:
        """Each scorer is known by its file, so that a model still opens after the default changes."""
        if (folder / TREES_FILE).exists():
            return LightGBM().load(folder)
        if (folder / logistic.FILE).exists():
            return logistic.Logistic().load(folder)
        if (folder / neighbours.FILE).exists():
            return neighbours.Neighbours().load(folder)
        return Mix.load(folder, lambda _, inner: self.load(inner))


def _earning(
    fits: Sequence[CrossFit], shown: Sequence[Ints], sample: Sample, folds: Folds, context: Context
) -> list[int]:
    """The best member on the rows that all were shown, and then each that still saves real loss."""
    common = min(shown, key=len)
    judged = common[folds.spare[common] & (folds.part[common] < 0)] if folds.is_holdout else common
    stacked = np.column_stack(
        [fit.margins[np.searchsorted(rows, judged)] for fit, rows in zip(fits, shown, strict=True)]
    )
    pos, neg = sample.pos[judged], sample.neg[judged]

    def loss(members: list[int]) -> float:
        margins = stacked[:, members]
        return log_loss(fit_link(margins, pos, neg, context.floor, context.ceiling)(margins), pos, neg)

    kept, least = list[int](), np.inf
    while left := [at for at in range(len(fits)) if at not in kept]:
        found, best = min((loss([*kept, at]), at) for at in left)
        if least - found < max(LEAST_SAVING * found, CHANCE_SAVING):
            break
        kept, least = [*kept, best], found
    return sorted(kept)


def _on_all_rows(fit: CrossFit, sample: Sample, folds: Folds, threads: int) -> CrossFit:
    if len(fit.margins) == len(sample.features):
        return fit
    margins = np.empty(len(sample.features))
    for scorer, (_, held) in zip(fit.scorers, folds.splits(), strict=True):
        scored = slice(None) if folds.is_holdout else held
        margins[scored] = SharedSum([(1.0, scorer)]).margin(sample.features.take(scored), threads)
    return replace(fit, margins=margins)
