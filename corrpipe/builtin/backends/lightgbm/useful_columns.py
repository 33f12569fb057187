"""Which columns of a table are worth the trees' time. In doubt, a column is kept."""

import numpy as np
from scipy.special import chdtrc, expit

from corrpipe.builtin.backends.lightgbm import model_text
from corrpipe.builtin.backends.lightgbm.trees import Trees
from corrpipe.contracts import Floats, Ints, Mask, Sample

#: A column of fewer values gives chance few places to split, so that even a weak one is worth keeping.
FEW_VALUES = 30
BINS, CHANCE = 16, 0.005
#: Where uneven weights leave fewer effective rows, the tests would miss columns that matter.
FEWEST_EFFECTIVE = 15_000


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
        """By these rows, on which `scout` was trained.

        All, unless most of the columns are of no use, and tell nothing even when taken together.
        """
        weight = self.sample.weight
        if weight.sum() ** 2 < FEWEST_EFFECTIVE * (weight @ weight):
            return np.arange(len(self.bins))
        squares, freedom = self._unevenness(rows)
        kept = (
            self.is_coarse
            | (chdtrc(freedom, squares) < CHANCE)
            | self._were_split(scout, margins[rows], rows)
        )
        if 0 < kept.mean() <= 0.5 and chdtrc(freedom[~kept].sum(), squares[~kept].sum()) > CHANCE:
            return np.flatnonzero(kept)
        return np.arange(len(kept))

    def _unevenness(self, rows: Ints) -> Floats:
        """Each column's χ² of the label's mean across its bins, and its degrees of freedom."""
        pos, weight = self.sample.pos[rows], self.sample.weight[rows]
        misses, found = pos - weight * pos.sum() / weight.sum(), []
        for column in self.bins:
            bins = column[rows]
            sums, squares = np.bincount(bins, misses), np.bincount(bins, misses**2)
            found.append(((sums**2 / (squares + 1e-300)).sum(), max(np.count_nonzero(squares) - 1, 1)))
        return np.array(found).T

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
