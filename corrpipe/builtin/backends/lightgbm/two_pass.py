"""The default backend's trees, which are boosted twice.

A quick first pass estimates the floor and the ceiling, and the second has them built into its loss. On a
large dense table the first pass also selects the features, and the second spends the time saved on finer
bins and more rounds.
"""

from typing import Any, cast

import numpy as np
from scipy import sparse

from corrpipe.builtin.backends.lightgbm.backend import LightGBM
from corrpipe.builtin.backends.lightgbm.feature_selection import ColumnTests
from corrpipe.builtin.backends.lightgbm.trees import Trees
from corrpipe.builtin.backends.subsamples import LARGE_SUBSAMPLE, restricted, some_rows
from corrpipe.contracts import Backend, Context, CrossFit, Folds, Sample

#: From this many rows, the labels suffice to select features, and to fix the weights of a blend.
LARGE_ROWS = 20_000
FIRST_PASS = {"num_iterations": 25, "learning_rate": 0.3, "feature_fraction": 1.0, "num_leaves": 31}
#: The second pass's budget, as rows × columns × rounds × models. Fewer rounds get a higher rate.
WORK = 2.2e9
FEWEST_ROUNDS, MOST_ROUNDS = 50, 300
#: The fixed cost of a round, as the number of columns that would cost as much.
OVERHEAD = 15


class TwoPassTrees(Backend):
    """Noise-aware boosted trees, with feature selection inside each fold on a large dense table."""

    def cross_fit(self, sample: Sample, folds: Folds, context: Context) -> CrossFit:
        from corrpipe.builtin.backends.lightgbm.lockstep import REAL_GAIN, Boosting

        rows = len(sample.features)
        if rows < LARGE_ROWS:
            return LightGBM(noise_aware=True, learning_rate=0.13).cross_fit(sample, folds, context)
        if sparse.issparse(sample.features.values):
            return LightGBM(noise_aware=True).cross_fit(sample, folds, context)
        settings, most = LightGBM().settings(rows, context), int(LARGE_SUBSAMPLE * context.effort)
        settings["bin_construct_sample_cnt"] = int(settings["bin_construct_sample_cnt"] * context.effort)
        some = restricted(sample, folds, some_rows(sample, folds, most, context.seed))
        first_pass, tests = Boosting(*some, settings | FIRST_PASS), ColumnTests(some[0])
        first = first_pass.run()
        ranges = first_pass.ranges(first.margins, context)
        columns = [
            tests.useful(cast(Trees, trees), first.margins, train)
            for trees, (train, _) in zip(first.scorers, first_pass.splits, strict=True)
        ]
        del first_pass, tests, some
        settings |= _second_pass(sample, max(map(len, columns)), len(columns), WORK * context.effort)
        boosting = Boosting(sample, folds, settings, columns)
        return boosting.run(ranges, real_gain=REAL_GAIN * LARGE_ROWS / rows)


def _second_pass(sample: Sample, columns: int, models: int, work: float) -> dict[str, Any]:
    """LightGBM's parameters for a second pass that trains this many models on this many columns."""
    rows, base_rate = len(sample.pos), sample.pos.sum() / sample.weight.sum()
    rounds = int(np.clip(work / (rows * (columns + OVERHEAD) * models), FEWEST_ROUNDS, MOST_ROUNDS))
    settings = {
        "num_iterations": rounds,
        "learning_rate": float(np.clip(35 / rounds, 0.15, 0.5)),
        "max_delta_step": 4.0,  # or a high rate would overshoot on a rare label
        "num_leaves": int(np.interp(np.log(rows), np.log([LARGE_ROWS, 100_000]), [15, 31])),
        "min_data_in_leaf": int(np.clip(rows // 2_000, 20, 100)),
        "feature_fraction": 1.0 if columns < 10 else 0.7,
        "max_bin": int(np.clip(min(rows / 200, 8_000 / columns), 63, 1023)),
    }
    if models > 1:
        return settings
    # The mean of five models is steadier than a hold-out's one. A penalty and bagging make up for that.
    return settings | {
        "learning_rate": min(60 / rounds, 0.6),
        "lambda_l2": float(400 * base_rate * (1 - base_rate)),
        "bagging_fraction": 0.5,
        "bagging_freq": int(rounds == MOST_ROUNDS),
    }
