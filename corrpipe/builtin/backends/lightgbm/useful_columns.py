"""Which columns of a table are worth the trees' time. In doubt, a column is kept."""

import numpy as np
from scipy.special import chdtrc, expit

from corrpipe.builtin.backends.lightgbm import model_text
from corrpipe.builtin.backends.lightgbm.trees import Trees
from corrpipe.contracts import Floats, Ints, Mask, Sample

#: A column of fewer values gives chance few places to split, so that even a weak one is worth keeping.
FEW_VALUES = 30
BINS, CHANCE = 16, 0.005


class ColumnTests:
    """The table's columns in coarse bins, and what each fold's own rows say of them."""

    def __init__(self, sample: Sample) -> None:
        values = sample.features.values
        ordered = np.sort(values[:: len(values) // 2_000 or 1], axis=0)
        self.sample, self.is_coarse = sample, (np.diff(ordered, axis=0) > 0).sum(axis=0) < FEW_VALUES
        self.is_coarse |= np.array(sample.features.levels) > 0
        edges = ordered[np.arange(1, BINS) * len(ordered) // BINS]
        self.bins = np.zeros(values.shape, np.int8)
        for edge in edges:
            self.bins += values > edge
        self.bins = np.where(np.isnan(values), np.int8(BINS), self.bins).T.copy()

    def useful(self, scout: Trees, margins: Floats, rows: Ints) -> Ints:
        """By these rows, on which `scout` was trained. All, unless most of the columns are of no use."""
        kept = self.is_coarse | self._tell_alone(rows) | self._were_split(scout, margins[rows], rows)
        return np.flatnonzero(kept) if 0 < kept.mean() <= 0.5 else np.arange(len(kept))

    def _tell_alone(self, rows: Ints) -> Mask:
        """A χ² test of the label's mean across a column's bins. It finds an effect that is thinly spread."""
        pos, weight = self.sample.pos[rows], self.sample.weight[rows]
        misses = pos - weight * pos.sum() / weight.sum()
        chances = []
        for column in self.bins:
            bins = column[rows]
            sums, squares = np.bincount(bins, misses), np.bincount(bins, misses**2)
            chances.append(
                chdtrc(max(np.count_nonzero(squares) - 1, 1), (sums**2 / (squares + 1e-300)).sum())
            )
        return np.array(chances) < CHANCE

    def _were_split(self, scout: Trees, margins: Floats, rows: Ints) -> Mask:
        """With a gain that chance would hardly give, which finds interactions. All, if the scout had not yet
        run out of such splits.

        Over the labels' dispersion, a gain is about a χ² of one degree, and is the best of some hundreds.
        """
        pos, weight, unit = self.sample.pos[rows], self.sample.weight[rows], expit(margins)
        dispersion = ((pos - weight * unit) ** 2).sum() / (weight @ (unit * (1 - unit)) + 1e-300)
        columns, gains = model_text.splits(scout.booster.model_to_string())
        real = gains > 2 * np.log(500 * len(self.bins)) * dispersion
        if not real.any() or real[-len(real) // 5 :].mean() > 0.5:
            return np.ones(len(self.bins), dtype=bool)
        return np.bincount(columns[real], minlength=len(self.bins)) > 0
