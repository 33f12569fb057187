"""The `lightgbm` backend: its options, and their defaults by size. LightGBM loads on first use."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from corrpipe.builtin.backends.lightgbm.parameters import checked_parameters
from corrpipe.builtin.backends.lightgbm.per_feature import PER_FEATURE, check_per_feature
from corrpipe.builtin.backends.lightgbm.trees import Narrowed, Trees, narrowed
from corrpipe.contracts import Backend, ClusterSample, Context, CrossFit, Folds, Sample, Scorer


class LightGBM(Backend):
    """Gradient-boosted trees, early-stopped on the corrupted loss. Takes LightGBM's own parameters too.

    With `noise_aware`, the first rounds find the floor and the ceiling, and the loss then has them built in.
    """

    def __init__(self, noise_aware: bool = False, **params: Any) -> None:
        self.noise_aware = noise_aware
        self.params = checked_parameters(params) if params else {}

    def settings(self, rows: int, context: Context) -> dict[str, Any]:
        """LightGBM's parameters for a table of this many rows."""
        common = {
            "objective": "cross_entropy",
            "metric": "None",
            "verbosity": -1,
            "deterministic": True,
            "force_col_wise": True,
            "feature_pre_filter": False,
            "bin_construct_sample_cnt": 50_000,
            "max_bin": 63,
            "lambda_l2": 5.0,
            "seed": context.seed,
            "num_threads": context.threads,
        }
        return {**common, **_by_size(rows), **self.params}

    def cross_fit(self, sample: Sample, folds: Folds, context: Context) -> CrossFit:
        """Boost one model for each fold. Sparse columns that are too rare to split on are left out."""
        check_per_feature(self.params, sample.features.levels)
        settings, features = self.settings(len(sample.features), context), sample.features
        if isinstance(features.values, np.ndarray) or PER_FEATURE & self.params.keys():
            return self._boost(sample, folds, settings, context)
        # No tree can split on a column with fewer entries than a leaf needs, yet LightGBM pays for each.
        entries = features.values.getnnz(axis=0)
        columns = np.flatnonzero(entries >= min(settings.get("min_data_in_leaf", 20), entries.max()))
        fit = self._boost(replace(sample, features=narrowed(features, columns)), folds, settings, context)
        return replace(fit, scorers=[Narrowed(each, columns, len(entries)) for each in fit.scorers])  # type: ignore[arg-type]

    def _boost(self, sample: Sample, folds: Folds, settings: dict[str, Any], context: Context) -> CrossFit:
        from corrpipe.builtin.backends.lightgbm.lockstep import Boosting

        return Boosting(sample, folds, settings).run(context if self.noise_aware else None)

    def fit_on_cluster(self, sample: ClusterSample, context: Context) -> CrossFit:
        from corrpipe.builtin.backends.lightgbm.data_parallel import boost

        check_per_feature(self.params, sample.levels)
        return boost(sample, self.settings(sample.rows, context), context, self.noise_aware)

    def load(self, folder: Path) -> Scorer:
        return Trees.load(folder)


def _by_size(rows: int) -> dict[str, Any]:
    """The default rounds, learning rate and tree size. A larger table gets fewer rounds at a higher rate."""
    if rows < 30_000:
        return {
            "num_iterations": 400,
            "learning_rate": 0.1,
            "num_leaves": 15,
            "feature_fraction": 0.5,
            "min_data_in_leaf": int(np.clip(rows // 100, 3, 20)),
            "min_data_per_group": 10,
        }
    if rows < 300_000:
        return {"num_iterations": 300, "learning_rate": 0.12, "num_leaves": 31, "feature_fraction": 0.7}
    return {"num_iterations": 80, "learning_rate": 0.25, "num_leaves": 31, "min_data_in_leaf": 100}
