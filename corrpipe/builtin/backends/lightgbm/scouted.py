"""The default backend's trees. On a larger table, a quick first pass finds the columns that matter.

The second pass is noise-aware, and spends what the other columns would have cost on finer bins and rounds.
"""

from typing import Any

import numpy as np
from scipy import sparse

from corrpipe.builtin.backends.lightgbm import model_text
from corrpipe.builtin.backends.lightgbm.backend import LightGBM
from corrpipe.builtin.backends.subsamples import restricted, some_rows
from corrpipe.contracts import Context, CrossFit, Features, Folds, Ints, Sample

FEWEST_ROWS = 20_000
SCOUTED_ROWS = 150_000
MOST_COARSE_VALUES = 30
SCOUTING = {"num_iterations": 25, "learning_rate": 0.3, "feature_fraction": 1.0, "num_leaves": 31}
#: Rows × columns × rounds × models in the second pass. Fewer rounds are made up for by a higher rate.
WORK = 2.2e9
FEWEST_ROUNDS, MOST_ROUNDS = 50, 300
#: What a round costs besides its columns, in columns.
OVERHEAD = 15


class Scouted(LightGBM):
    def __init__(self) -> None:
        super().__init__(noise_aware=True)
        self.params = {"learning_rate": 0.13}

    def _boost(self, sample: Sample, folds: Folds, settings: dict[str, Any], context: Context) -> CrossFit:
        from corrpipe.builtin.backends.lightgbm.lockstep import REAL_GAIN, Boosting

        rows, width = sample.features.values.shape
        if rows < FEWEST_ROWS:
            return super()._boost(sample, folds, settings, context)
        some = restricted(sample, folds, some_rows(sample, folds, SCOUTED_ROWS, context.seed))
        scout = Boosting(*some, settings | SCOUTING)
        first = scout.run()
        ranges = scout.ranges(first.margins, context)
        coarse = _coarse_columns(sample.features)
        texts = (each.booster.model_to_string() for each in first.scorers)  # type: ignore[attr-defined]
        columns = [np.union1d(coarse, useful_columns(text, width)) for text in texts]
        del scout, some
        settings = settings | _second_pass(sample, max(map(len, columns)), len(columns))
        return Boosting(sample, folds, settings, columns).run(
            ranges, real_gain=REAL_GAIN * FEWEST_ROWS / rows
        )


def _coarse_columns(features: Features) -> Ints:
    """Columns of few values give chance few places to split, so that even a weak one is worth keeping."""
    if sparse.issparse(features.values):
        return np.arange(len(features.levels))
    ordered = np.sort(features.values[:: len(features) // 2_000 or 1], axis=0)
    return np.flatnonzero((np.diff(ordered, axis=0) > 0).sum(axis=0) < MOST_COARSE_VALUES)


def useful_columns(model: str, width: int) -> Ints:
    """Those with a split that chance would hardly give. All, if the trees had not yet run out of such splits.

    A gain is about a χ² of one degree of freedom, and each column is tried at some hundreds of places.
    """
    columns, gains = model_text.splits(model)
    real = gains > 2 * np.log(500 * width)
    if not real.any() or real[-len(real) // 5 :].mean() > 0.5:
        return np.arange(width)
    return np.unique(columns[real])


def _second_pass(sample: Sample, columns: int, models: int) -> dict[str, Any]:
    rows, base_rate = len(sample.pos), sample.pos.sum() / sample.weight.sum()
    rounds = int(np.clip(WORK / (rows * (columns + OVERHEAD) * models), FEWEST_ROUNDS, MOST_ROUNDS))
    settings = {
        "num_iterations": rounds,
        "learning_rate": float(np.clip(35 / rounds, 0.15, 0.5)),
        "max_delta_step": 4.0,  # or a high rate would overshoot on a rare label
        "num_leaves": int(np.interp(np.log(rows), np.log([20_000, 100_000]), [15, 31])),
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
