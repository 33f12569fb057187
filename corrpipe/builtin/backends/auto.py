"""The default backend. It spends on blending only where the table is small enough for that to pay."""

from pathlib import Path

from corrpipe.builtin.backends.blend import Blend, Mix
from corrpipe.builtin.backends.boosting import TREES, LightGBM
from corrpipe.builtin.backends.logistic import Logistic
from corrpipe.contracts import Backend, ClusterSample, Context, CrossFit, Folds, Sample, Scorer

MOST_BLENDED_ROWS = 50_000
MOST_BLENDED_COLUMNS = 1_000


class Auto(Backend):
    """A blend of boosted trees and a kernel model on small tables, and LightGBM alone on large. The default."""

    def cross_fit(self, sample: Sample, folds: Folds, context: Context) -> CrossFit:
        rows, columns = sample.features.values.shape
        if rows > MOST_BLENDED_ROWS or columns > MOST_BLENDED_COLUMNS:
            return LightGBM().cross_fit(sample, folds, context)
        members = [LightGBM(), LightGBM(extra_trees=True), Logistic("rbf")]
        return Blend(members).cross_fit(sample, folds, context)

    def fit_on_cluster(self, sample: ClusterSample, context: Context) -> CrossFit:
        return LightGBM().fit_on_cluster(sample, context)

    def load(self, folder: Path) -> Scorer:
        if (folder / "mix.json").exists():
            return Mix.load(folder, lambda _, inner: self.load(inner))
        return (LightGBM() if (folder / TREES).exists() else Logistic()).load(folder)
