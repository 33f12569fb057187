"""The default backend. It spends on blending only where the table is small enough for that to pay."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from corrpipe.builtin.backends import logistic, neighbours
from corrpipe.builtin.backends.blend import Mix, blend
from corrpipe.builtin.backends.design import width
from corrpipe.builtin.backends.lightgbm.backend import LightGBM
from corrpipe.builtin.backends.lightgbm.trees import FILE as TREES_FILE
from corrpipe.contracts import Backend, ClusterSample, Context, CrossFit, Folds, Sample, Scorer

MOST_BLENDED_ROWS = 50_000
MOST_BLENDED_COLUMNS = 1_200  # after one-hot coding
MOST_BLENDED_CELLS = 10_000_000


class Auto(Backend):
    """Trees, a kernel model and neighbours blended on small tables; trees alone on large. The default."""

    def cross_fit(self, sample: Sample, folds: Folds, context: Context) -> CrossFit:
        rows, columns = len(sample.features), width(sample.features)
        if rows > MOST_BLENDED_ROWS or columns > MOST_BLENDED_COLUMNS or rows * columns > MOST_BLENDED_CELLS:
            return LightGBM().cross_fit(sample, folds, context)
        trees = LightGBM(noise_aware=True, learning_rate=0.13)
        others = [logistic.Logistic("rbf"), neighbours.Neighbours()]
        # The others work on one thread, so the trees get the rest meanwhile.
        shared = replace(context, threads=max(context.threads - 1, 1))
        with ThreadPoolExecutor(min(context.threads, 2)) as pool:
            fits = list(pool.map(lambda member: member.cross_fit(sample, folds, shared), [trees, *others]))
        return blend(fits, sample, folds, context)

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
