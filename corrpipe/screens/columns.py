"""A sample's columns as ranks and codes, computed once for all the screens."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from corrpipe.contracts import Features, Floats, Ints, Mask
from corrpipe.tables.names import listed

#: Of a wider table, only those most correlated with the label are searched. This bounds the time.
MOST_COLUMNS = 1_000
#: A number column with no more values than this is searched value by value, as a code.
MOST_CODES = 12
#: Enough quantile bins to show a leak that is not monotone, such as an amount that is 0 for one label.
BINS = 32
#: The fewest rows whose label rate is looked at.
FEWEST_ROWS = 5


@dataclass(frozen=True)
class Columns:
    """The named columns of a sample. `ranks` and `codes` have one entry for each row and column.

    `ranks` lie in (0, 1): ties share one, and blanks come last. `codes` number a column's distinct values in
    order, from 0, and `values` says how many each column has. `unnamed` holds the features that are no column
    of the table, such as a text's topics. They are never searched, but reduced models use them.
    """

    features: Features
    names: Sequence[str]
    ranks: Floats
    codes: Ints
    values: Ints
    unnamed: Floats

    @classmethod
    def of(cls, features: Features, names: Sequence[str], labels: Floats) -> "Columns":
        """Rank the first features, which have `names`. The labels choose among too many columns."""
        named, unnamed = features.values[:, : len(names)], features.values[:, len(names) :]
        kept = np.arange(len(names)) if len(names) <= MOST_COLUMNS else _most_correlated(named, labels)
        cells = features.values[:, kept]
        cells = cells if isinstance(cells, np.ndarray) else cells.toarray()
        ranks, codes = np.empty(cells.shape, np.float32, "F"), np.empty(cells.shape, np.int32, "F")
        for j, column in enumerate(np.ascontiguousarray(cells.T)):
            _, codes[:, j], counts = np.unique(column, return_inverse=True, return_counts=True)
            ranks[:, j] = ((np.cumsum(counts) - counts / 2) / len(column))[codes[:, j]]
        unnamed = unnamed if isinstance(unnamed, np.ndarray) else unnamed.toarray()
        dense = Features(cells, tuple(features.levels[j] for j in kept))
        return cls(dense, [names[j] for j in kept.tolist()], ranks, codes, codes.max(axis=0) + 1, unnamed)

    def __len__(self) -> int:
        return len(self.names)

    @property
    def is_coded(self) -> Mask:
        """For each column, whether it is a category, or a number with only a few values."""
        return np.asarray((np.array(self.features.levels) > 0) | (self.values <= MOST_CODES))

    def groups(self, column: int, bins: int = BINS) -> Ints:
        """Return each row's group: its code if the column is coded, else its quantile bin. Blanks are one."""
        if self.features.levels[column] or self.values[column] <= MOST_CODES:
            return self.codes[:, column]
        blank = np.isnan(self.features.values[:, column])
        return np.where(blank, bins, (self.ranks[:, column] * bins).astype(np.int32))

    def without(self, dropped: Iterable[int]) -> Features:
        """Return all the features, named or not, except these columns."""
        kept = np.setdiff1d(np.arange(len(self)), list(dropped))
        levels = (*(self.features.levels[j] for j in kept.tolist()), *[0] * self.unnamed.shape[1])
        return Features(np.hstack([self.features.values[:, kept], self.unnamed]), levels)

    def named(self, columns: Iterable[int]) -> list[str]:
        """Return the names of these columns, each once: the numbers of a vector share one."""
        return list(dict.fromkeys(self.names[j] for j in columns))

    def listed(self, columns: Iterable[int]) -> str:
        """Return the names of these columns, quoted for a message."""
        return listed(self.named(columns))


def _most_correlated(values: Floats, labels: Floats) -> Ints:
    """Return the MOST_COLUMNS columns that are most correlated with the label.

    Each column is first reduced to whether a cell is above its mean, or, in a sparse table, is not 0.
    """
    high = (values != 0) if sparse.issparse(values) else np.nan_to_num(values) > np.nan_to_num(values).mean(0)
    share = np.asarray(high.mean(axis=0)).ravel()
    telling = np.abs(high.T @ (labels - labels.mean())) / np.sqrt(share * (1 - share) + 1 / len(labels))
    return np.sort(np.argsort(-telling, kind="stable")[:MOST_COLUMNS])
