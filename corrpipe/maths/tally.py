"""Scores as counts by block and bin: all that the estimators, measures and intervals need."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from corrpipe.contracts.types import Floats, Ints
from corrpipe.maths.bootstrap import BLOCKS, PSEUDO_BLOCKS

MOST_BINS = 400
MOST_SORTED = 400_000


@dataclass(frozen=True)
class Bins:
    """Bin b holds the values from `edges[b − 1]` up to, but not including, `edges[b]`.

    *Cut* b calls bin b and those above it positive, so the cuts run from 0 to the number of bins.
    """

    edges: Floats
    centres: Floats

    @classmethod
    def fit(cls, values: Floats, edge: float | None = None) -> "Bins":
        """A bin a value if there are few, else quantiles, finer in the tails. `edge` becomes an edge."""
        ordered = np.sort(values[:: 1 + len(values) // MOST_SORTED]).astype(float)
        starts = np.unique(ordered)
        if len(starts) > MOST_BINS:
            shares = (1 - np.cos(np.linspace(0, np.pi, MOST_BINS, endpoint=False))) / 2
            starts = np.unique(ordered[(shares * len(ordered)).astype(int)])
        first = np.searchsorted(ordered, starts)
        below, above = ordered[first[1:] - 1], starts[1:]
        edges = np.maximum(below + (above - below) / 2, np.nextafter(below, np.inf))
        if edge is not None:
            edges = np.union1d(edges, [edge])
        bounds = np.concatenate([[0], np.searchsorted(ordered, edges), [len(ordered)]])
        medians = ordered[np.minimum((bounds[:-1] + bounds[1:]) // 2, len(ordered) - 1)]
        lowest, highest = np.append(-np.inf, edges), np.append(np.nextafter(edges, -np.inf), np.inf)
        return cls(edges, np.clip(medians, lowest, highest))

    def __len__(self) -> int:
        return len(self.centres)

    def of(self, values: Floats) -> Ints:
        return np.searchsorted(self.edges, values, side="right")

    @property
    def origin(self) -> tuple["Bins", Ints]:
        """The bins that these were chosen from, and the position of each among them."""
        return self, np.arange(len(self))

    def only(self, kept: Ints) -> "ChosenBins":
        """Only these bins and the outermost two, for rows that leave the others empty."""
        kept = np.union1d(kept, [0, len(self) - 1])
        return ChosenBins(self.edges[kept[1:] - 1], self.centres[kept], self, kept)

    def value_at(self, cut: int) -> float:
        """A threshold that makes this cut: the outermost two lie beyond all centres."""
        if 0 < cut < len(self):
            return float(self.edges[cut - 1])
        margin = max(float(np.ptp(self.centres)), 1e-6) / 100
        return float(self.centres[0] - margin if cut == 0 else self.centres[-1] + margin)


ONE_BIN = Bins(np.empty(0), np.zeros(1))


@dataclass(frozen=True)
class ChosenBins(Bins):
    """The bins at the positions `kept` among `whole`. A few rows tally far more quickly on their own bins."""

    whole: Bins
    kept: Ints

    @property
    def origin(self) -> tuple[Bins, Ints]:
        return self.whole, self.kept


@dataclass(frozen=True)
class Tally:
    """The positive and the negative mass in each block (rows) and bin (columns). Tallies add up.

    `auc` is the exact AUC of the rows, where it is known. Binning alone would move it slightly.
    """

    pos: Floats
    neg: Floats
    auc: float | None = None

    @classmethod
    def count(cls, bins: Bins, bin_of_row: Ints, blocks: Ints, pos: Floats, neg: Floats) -> "Tally":
        cells = blocks.astype(np.intp) * len(bins) + bin_of_row
        shape = (BLOCKS + PSEUDO_BLOCKS, len(bins))
        sums = [np.bincount(cells, mass, shape[0] * shape[1]).reshape(shape) for mass in (pos, neg)]
        return cls(sums[0].astype(float, copy=False), sums[1].astype(float, copy=False))

    @cached_property
    def mass(self) -> float:
        return float(self.pos.sum() + self.neg.sum())

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.pos + other.pos, self.neg + other.neg)

    def with_pseudo_counts(self) -> "Tally":
        """With a positive in the lowest bin and a negative in the highest, in the bootstrap's extra
        blocks.

        They count only in the draws, so that seeing no mistake does not give an interval of no width.
        """
        pos, neg = self.pos.copy(), self.neg.copy()
        filled = np.flatnonzero(pos.any(axis=0) | neg.any(axis=0))
        pos[BLOCKS, filled[0]] = neg[BLOCKS + 1, filled[-1]] = 1
        return replace(self, pos=pos, neg=neg)


def exact_auc(values: Floats, pos: Floats, neg: Floats) -> float:
    """The AUC of weighted rows, with ties counted as half."""
    order = np.argsort(values)
    ordered = values[order]
    starts = np.flatnonzero(np.append(True, ordered[1:] != ordered[:-1]))
    pos, neg = (np.add.reduceat(mass[order], starts, dtype=float) for mass in (pos, neg))
    return float(pos @ (np.cumsum(neg) - neg / 2) / (pos.sum() * neg.sum()))
