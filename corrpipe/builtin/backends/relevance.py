"""Tests of each column and each pair of columns against the label, and what each fold concludes from them.

A test is a sum of residuals over rows. Each held-out part is summed once, and a fold adds up the parts that
it trains on, so five folds cost one pass, and none sees the labels that it holds out.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, ndtri

from corrpipe.contracts import Features, Floats, Folds, Ints, Mask, Sample

#: A number is cut into this many bins of equal size. A category has a bin for each level, up to MOST_LEVELS.
BINS, MOST_LEVELS = 16, 2_000
#: The bins' edges are found from a sample of about this many rows for each.
ROWS_A_BIN = 125
#: A category enters the tests of pairs by an indicator for each of this many of its commonest levels.
PAIRED_LEVELS = 6
#: The p-value of a useful column has the density a·p^(a − 1), with one of these values of a. Under the first,
#: z² averages about 2.5, so that such columns show only by their number. Under the second it is about 17.
WEAK, STRONG = 0.4, 0.1
#: The pseudo-count of useless columns. Without it, chance among many would pass for a few weak ones.
NULL_PRIOR = 4.0
#: A column is useless if its posterior probability of that reaches this.
USELESS = 0.5
#: The false discovery rate among the bends, the squares and the products that go to the additive model.
FALSE_TERMS = 0.1
#: The most of each that are offered, which bounds that model's cost.
MOST_PRODUCTS, MOST_BENT = 20, 10
LEAST_SQUARE = 4.0  # a pair with a smaller z² is not worth its p-value
TINY = 1e-12  # keeps an empty sum from dividing by 0
BLOCK_ROWS = 4_096  # summed at a time, so that their scores stay small


@dataclass(frozen=True)
class Relevance:
    """What one fold's training rows say of the columns.

    `useful` marks the columns that more likely than not bear on the label. `bent` lists the number columns
    whose effect is neither a line nor a parabola. Each row of `products` is two number columns whose product
    bears on the label, or one column twice.
    """

    useful: Mask
    bent: Ints
    products: Ints

    @classmethod
    def untested(cls, width: int) -> "Relevance":
        """All of this many columns, with no bend and no product."""
        return cls(np.ones(width, bool), np.empty(0, int), np.empty((0, 2), int))

    @property
    def columns(self) -> Ints:
        """The positions of the useful columns."""
        return np.flatnonzero(self.useful)


class _Sums(NamedTuple):
    """For each kind of test, an array of the sums of residuals, stacked on one of their variances."""

    bins: Floats
    lines: Floats
    pairs: Floats


def relevance(sample: Sample, folds: Folds) -> list[Relevance]:
    """What each fold's training rows say of the columns of a dense table."""
    columns = _Columns(sample.features)
    splits = list(folds.splits())
    parts = [columns.sums(sample, train if folds.is_holdout else held) for train, held in splits]
    trained_on = [parts] if folds.is_holdout else [parts[:k] + parts[k + 1 :] for k in range(len(parts))]
    return [_concluded(columns, _Sums._make(map(sum, zip(*each, strict=True)))) for each in trained_on]


def equal_bins(values: Floats, count: int) -> Ints:
    """Each cell's place among `count` bins of its column, of about equal size. A blank gets `count`."""
    ordered = np.sort(values[:: len(values) // (ROWS_A_BIN * count) or 1], axis=0)
    places = np.arange(1, count)[:, None] * (~np.isnan(ordered)).sum(axis=0) // count
    edges = np.take_along_axis(ordered, places, axis=0)
    # Where one value fills nearly all of a column, the few below it need a bin, as those above it have.
    edges[0] = np.where(edges[0] == edges[-1], np.nextafter(edges[0], -np.inf), edges[0])
    bins = np.where(np.isnan(values), np.int8(count), np.int8(0))
    for edge in edges:
        bins += values > edge
    return bins


class _Columns:
    """A table's columns as bins, and as *scores*: a number's normal score, or a category's indicators."""

    def __init__(self, features: Features) -> None:
        values, levels = features.values, np.minimum(features.levels, MOST_LEVELS)
        self.is_number, sizes = levels == 0, np.where(levels, levels, BINS) + 1
        self.starts, self.count = np.cumsum(sizes) - sizes, int(sizes.sum())
        self.bins = equal_bins(values, BINS).astype(np.int16)
        self.bins[:, levels > 0] = np.fmin(values[:, levels > 0], levels[levels > 0])
        paired = np.minimum(levels, PAIRED_LEVELS)
        self.numbers = np.flatnonzero(self.is_number)
        self.indicated = np.repeat(np.arange(len(levels)), paired)
        self.codes = np.arange(paired.sum()) - np.repeat(np.cumsum(paired) - paired, paired)
        self.sources = np.append(self.numbers, self.indicated)

    def sums(self, sample: Sample, rows: Ints) -> _Sums:
        """The sums over these rows. The diagonal of the pairs is the test of each score's square."""
        pos, weight, width = sample.pos[rows], sample.weight[rows], len(self.sources)
        residuals = pos - weight * pos.sum() / max(weight.sum(), TINY)
        pooled = weight**2 * (residuals @ residuals) / max(weight @ weight, TINY)
        # With a rare label, the pooled variance trusts one positive row too much, and the rows' own squares
        # trust a run of negative ones too much. Their mean does neither.
        variances = (pooled + residuals**2) / 2
        total = _Sums(
            np.zeros((2, self.count)), np.zeros((2, width)), np.zeros((2, width, width), np.float32)
        )
        for at in np.array_split(np.arange(len(rows)), len(rows) // BLOCK_ROWS + 1):
            bins = self.bins[rows[at]]
            cells = (bins + self.starts).ravel()
            total.bins[:] += [
                np.bincount(cells, each[at].repeat(bins.shape[1]), self.count) for each in (residuals, pooled)
            ]
            scores = self._scores(bins)
            squares = scores**2
            residual, variance = residuals[at].astype(np.float32), variances[at].astype(np.float32)
            total.lines[:] += residual @ scores, variance @ squares
            pairs = (scores.T * residual) @ scores, (squares.T * variance) @ squares
            squares -= squares.mean(axis=0)
            np.fill_diagonal(pairs[0], residual @ squares)
            np.fill_diagonal(pairs[1], variance @ squares**2)
            total.pairs[:] += pairs
        return total

    def _scores(self, bins: Ints) -> Floats:
        normal = np.append(ndtri((np.arange(BINS) + 0.5) / BINS), 0).astype(np.float32)
        scores = np.hstack([normal[bins[:, self.numbers]], bins[:, self.indicated] == self.codes])
        return np.asarray(scores - scores.mean(axis=0, dtype=float).astype(np.float32))


def _concluded(columns: _Columns, sums: _Sums) -> Relevance:
    numbers, count = columns.numbers, len(columns.numbers)
    by_bin, lines, pairs = (each[0] ** 2 / (each[1] + TINY) for each in sums)
    binned = np.add.reduceat(by_bin, columns.starts)
    freedom = np.add.reduceat(sums.bins[1] > 0, columns.starts) - 1
    lines, squares = lines[:count], pairs.diagonal()[:count]

    uneven = np.where(freedom > 0, chdtrc(np.maximum(freedom, 1), binned), 1)
    straight, curved = uneven.copy(), uneven.copy()
    straight[numbers], curved[numbers] = chdtrc(1, lines), chdtrc(1, squares)
    best = np.zeros(len(binned))
    np.maximum.at(best, columns.sources, (pairs * (columns.sources[:, None] != columns.sources)).max(axis=1))
    paired = np.minimum(chdtrc(1, best) * np.bincount(columns.sources) * len(pairs), 1)
    tests = [
        (straight, WEAK),
        (uneven, WEAK),
        *((each, STRONG) for each in (straight, curved, uneven, paired)),
    ]
    useful = freedom > 0
    useful[useful] = _null_probabilities([(p[useful], a) for p, a in tests]) < USELESS

    rest = np.maximum(binned[numbers] - lines - squares, 0)
    first, second = np.nonzero(np.triu(pairs[:count, :count], 1) > LEAST_SQUARE)
    products = np.column_stack([first, second])[_discoveries(pairs[first, second], 1, count**2 / 2)]
    squared = _discoveries(squares, 1, count)
    bent = _discoveries(rest * (freedom[numbers] > 2), np.maximum(freedom[numbers] - 2, 1), count)
    terms = np.vstack([np.column_stack([squared, squared])[:MOST_PRODUCTS], products[:MOST_PRODUCTS]])
    return Relevance(useful, numbers[bent[:MOST_BENT]], numbers[terms])


def _null_probabilities(tests: list[tuple[Floats, float]]) -> Floats:
    """Each column's posterior probability of being useless, by empirical Bayes.

    The columns are a mixture of useless ones, whose p-values are all uniform, and of one kind for each of
    the `tests`, whose p-value in that test has the density a·p^(a − 1). EM fits the mixture's shares.
    """
    ratios = np.array([np.ones_like(tests[0][0]), *(a * np.maximum(p, 1e-30) ** (a - 1) for p, a in tests)])
    shares, prior = np.ones(len(ratios)), np.append(NULL_PRIOR, np.zeros(len(tests)))
    for _ in range(50):
        posterior = shares[:, None] * ratios
        posterior /= posterior.sum(axis=0)
        shares = posterior.sum(axis=1) + prior
    return np.asarray(posterior[0])


def _discoveries(statistics: Floats, freedom: Ints | int, tried: float) -> Ints:
    """The positions of the χ² statistics that pass Benjamini and Hochberg's rule, the strongest first."""
    p_values = chdtrc(freedom, statistics)
    order = np.lexsort((-statistics, p_values))
    passed = p_values[order] * tried <= FALSE_TERMS * np.arange(1, len(order) + 1)
    return order[: np.flatnonzero(passed).max(initial=-1) + 1]
