"""The default backend's trees, whose settings follow the table's size within one budget of work."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from corrpipe.builtin.backends.lightgbm.backend import LightGBM
from corrpipe.contracts import Backend, Context, CrossFit, Folds, Ints, Sample

#: The budget, as rows × columns × rounds × models. Fewer rounds get a higher rate.
WORK = 2.2e9
#: The least rate for a sparse table, whose other settings are those of the `lightgbm` backend.
SPARSE_RATE = 0.13
#: However wide the table, it gets this many rows × rounds, and the rounds stay within these bounds.
ROW_ROUNDS, FEWEST_ROUNDS, MOST_ROUNDS = 2e6, 50, 400
#: The fixed cost of a round, as the number of columns that would cost as much.
OVERHEAD = 15
#: Beyond this many rows, the held-out loss is precise enough to tell ever smaller gains from chance.
PRECISE_ROWS = 20_000
#: The looks without a real gain that end the boosting. At these rates, two span what three do in `lightgbm`.
PATIENCE = 2


class BudgetedTrees(Backend):
    """Noise-aware boosted trees on each fold's own `columns`. Fewer buy finer bins and more rounds."""

    def __init__(self, columns: Sequence[Ints]) -> None:
        self.columns = columns

    def cross_fit(self, sample: Sample, folds: Folds, context: Context) -> CrossFit:
        from corrpipe.builtin.backends.lightgbm.lockstep import REAL_GAIN, Boosting

        rows = len(sample.features)
        settings = LightGBM().settings(rows, context)
        if sparse.issparse(sample.features.values):
            rate = max(settings["learning_rate"], SPARSE_RATE)
            return LightGBM(noise_aware=True, learning_rate=rate).cross_fit(sample, folds, context)
        settings["bin_construct_sample_cnt"] = int(settings["bin_construct_sample_cnt"] * context.effort)
        settings |= _settings(sample, max(map(len, self.columns)), len(self.columns), context.effort)
        boosting = Boosting(sample, folds, settings, self.columns)
        return boosting.run(context, REAL_GAIN * min(PRECISE_ROWS / rows, 1), PATIENCE)


def _settings(sample: Sample, columns: int, models: int, effort: float) -> dict[str, Any]:
    """LightGBM's parameters for training this many models on this many columns."""
    rows, base_rate = len(sample.pos), sample.pos.sum() / sample.weight.sum()

    def by_rows(small: float, large: float) -> float:
        return float(np.interp(np.log(rows), np.log([10_000, 100_000]), [small, large]))

    affordable = effort * max(WORK / ((columns + OVERHEAD) * models), ROW_ROUNDS) / rows
    rounds = int(np.clip(affordable, FEWEST_ROUNDS, by_rows(MOST_ROUNDS, 300)))
    settings = {
        "num_iterations": rounds,
        "learning_rate": float(np.clip(35 / rounds, by_rows(0.18, 0.15), 0.5)),
        "max_delta_step": 4.0,  # or a high rate would overshoot on a rare label
        "num_leaves": int(by_rows(15, 31)),
        "min_data_in_leaf": int(np.clip(rows // 100, 3, np.clip(rows // 2_000, 20, 100))),
        "min_data_per_group": int(by_rows(10, 100)),
        "feature_fraction": min(max(by_rows(0.5, 0.7), by_rows(4, 9) / columns), 1.0),
        "max_bin": int(np.clip(min(rows / 100, 8_000 / columns), 63, 1023)),
    }
    if models > 1:
        return settings
    # The mean of five models is steadier than a hold-out's one. A penalty and bagging make up for that.
    return settings | {
        "learning_rate": min(60 / rounds, 0.6),
        "lambda_l2": float(400 * base_rate * (1 - base_rate)),
        "bagging_fraction": 0.5,
        "bagging_freq": int(rounds < int(affordable)),
    }
