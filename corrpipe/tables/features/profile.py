"""Histograms of the training columns, which reveal no single row, and the same counts for new rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from corrpipe.contracts.types import Floats, Ints

BINS = 10
#: The positions in a column's counts: its blanks and its zeros; then, of its other values, how many are in
#: each bin, far outside the training range, and below 0; and their sums of log |x| and of its square.
BLANK, ZERO, BINNED = 0, 1, slice(2, 2 + BINS)
FAR, NEGATIVE, LOGS, SQUARED_LOGS = range(BINNED.stop, BINNED.stop + 4)
#: Fewer values than this are not described, since the description would come close to quoting them.
FEWEST_VALUES = 20
MOST_COLUMNS, MOST_SPARSE_COLUMNS = 2_000, 200
_LARGEST = float(np.finfo(np.float32).max)
_DECILES = np.arange(1, BINS) * 100 // BINS


@dataclass(frozen=True)
class Census:
    """The histogram counts of `rows` rows, in a profile's bins. Those of several batches add up.

    A large batch is counted from a sample, and scaled up. `squared_weights` sums each counted row's
    weight².
    """

    rows: int = 0
    squared_weights: float = 0.0
    counts: Floats | float = 0.0

    def __add__(self, other: "Census") -> "Census":
        weights = self.squared_weights + other.squared_weights
        return Census(self.rows + other.rows, weights, self.counts + other.counts)

    @property
    def effective(self) -> Floats:
        """The counts, scaled to sum to the effective sample size."""
        return np.asarray(self.counts * (self.rows / self.squared_weights))


@dataclass(frozen=True, eq=False)
class Profile:
    """For the encoded columns at `positions`: bins, bounds on |x|, and the counts of the training rows.

    `edges` are round numbers near the deciles, and `bounds` are powers of two well outside all that was seen.
    It is `thorough` if enough rows were counted to say that what they never showed is abnormal.
    """

    positions: Ints
    edges: Floats
    bounds: Floats
    counts: Floats
    thorough: bool

    @classmethod
    def fit(cls, values: Any, positions: Ints, levels: Sequence[int], total: int) -> "Profile":
        """The profile of a table of `total` rows, from `values`, its encoded `training_sample`."""
        if sparse.issparse(values):
            entries = values.getnnz(axis=0)[positions]
            fullest = np.argsort(-entries, kind="stable")[:MOST_SPARSE_COLUMNS]
            positions = np.sort(positions[fullest[entries[fullest] >= FEWEST_VALUES]])
        positions = positions[:MOST_COLUMNS]
        columns = _columns(values, positions)
        edges = np.zeros((len(columns), BINS - 1), dtype=np.float32)
        bounds = np.tile(np.array([0, _LARGEST], dtype=np.float32), (len(columns), 1))
        described = np.zeros(len(columns), dtype=bool)
        for j, column in enumerate(columns):
            if len(ordered := np.sort(column[np.abs(column) > 0])) < FEWEST_VALUES:
                continue
            if levels[positions[j]]:
                edges[j] = np.minimum(_edges(ordered), _last_common_code(ordered))
            else:
                edges[j], bounds[j], described[j] = _edges(ordered), _bounds(np.abs(ordered)), True
        counts = _count(columns, edges, bounds)
        counts[~described, LOGS:] = 0
        rows = values.shape[0]
        return cls(positions, edges, bounds, counts.round(2), rows >= min(total, 1000 * len(positions)))

    def census(self, values: Any) -> Census:
        """The counts of a batch of encoded rows."""
        rows, width = values.shape[0], len(self.positions)
        if not rows or not width:
            return Census()
        if rows > (most := min(max(200_000 // width, 250), 4_000)):
            values = values[_spread(rows, most)]
        weight = rows / values.shape[0]
        counts = _count(_columns(values, self.positions), self.edges, self.bounds)
        return Census(rows, rows * weight, counts * weight)

    def edges_at(self, values: Any, percentiles: Ints) -> Floats:
        """Edges near these percentiles of some encoded rows. A column with few values keeps its own."""
        edges = self.edges.copy()
        for j, column in enumerate(_columns(values, self.positions)):
            if len(ordered := np.sort(column[np.abs(column) > 0])) >= FEWEST_VALUES:
                edges[j] = _edges(ordered, percentiles)
        return edges

    def to_dict(self) -> dict[str, Any]:
        arrays = {name: getattr(self, name).ravel().tolist() for name in ("edges", "bounds", "counts")}
        return {"positions": self.positions.tolist(), **arrays, "thorough": self.thorough}

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "Profile":
        width = len(saved["positions"])
        return cls(
            np.array(saved["positions"], dtype=np.int64),
            np.array(saved["edges"], dtype=np.float32).reshape(width, BINS - 1),
            np.array(saved["bounds"], dtype=np.float32).reshape(width, 2),
            np.array(saved["counts"], dtype=float).reshape(width, SQUARED_LOGS + 1),
            bool(saved["thorough"]),
        )


def training_sample(rows: int, width: int, is_sparse: bool) -> Ints:
    """The rows from which a table's profile is made."""
    cells_a_row = min(width, MOST_SPARSE_COLUMNS) if is_sparse else width
    return _spread(rows, min(max(2_000_000 // cells_a_row, 1_000), 20_000, rows))


def _spread(rows: int, size: int) -> Ints:
    """A random row from each of `size` equal stretches, so that no order or period of the rows misleads."""
    starts = np.arange(size + 1) * rows // size
    return np.random.default_rng(0).integers(starts[:-1], starts[1:])


def _columns(values: Any, positions: Ints) -> Floats:
    """A dense array with a row for each of these columns."""
    chosen = values[:, positions]
    return np.ascontiguousarray((chosen.toarray() if sparse.issparse(chosen) else chosen).T)


def _count(columns: Floats, edges: Floats, bounds: Floats) -> Floats:
    """A row of counts for each of `columns`, laid out from BLANK to SQUARED_LOGS."""
    sizes = np.abs(columns)
    sized = sizes > 0
    places = np.where(
        sized, 2 + (columns[:, None] > edges[:, :, None]).sum(axis=1, dtype=np.int8), sizes == 0
    )
    slots = SQUARED_LOGS + 1
    places = places + slots * np.arange(len(columns))[:, None]
    counts = np.bincount(places.ravel(), minlength=slots * len(columns)).reshape(-1, slots).astype(float)
    counts[:, FAR] = (sized & ((sizes < bounds[:, :1]) | (sizes > bounds[:, 1:]))).sum(axis=1)
    counts[:, NEGATIVE] = (columns < 0).sum(axis=1)
    logs = np.log(np.where(sized, sizes, 1), dtype=float)
    counts[:, LOGS], counts[:, SQUARED_LOGS] = logs.sum(axis=1), (logs * logs).sum(axis=1)
    return counts


def _edges(ordered: Floats, percentiles: Ints = _DECILES) -> Floats:
    """The roundest number near each percentile. A value that spans two of them gets a bin of its own."""
    last = len(ordered) - 1
    ranks = np.clip(percentiles * len(ordered) // 100, 1, last - 1)
    reach = np.clip(np.minimum(ranks, last - ranks) // 2, 1, max(len(ordered) // 30, 1))
    low, high = ordered[ranks - reach].astype(float), ordered[ranks + reach].astype(float)
    step = 10 ** np.floor(np.log10(np.where(high > low, high - low, 1)))
    edges = np.where(high > low, np.ceil(low / step) * step, low).astype(np.float32)
    opens_a_tie = np.append(edges[:-1] == edges[1:], False) & np.append(True, edges[1:] != edges[:-1])
    return np.sort(np.where(opens_a_tie, np.nextafter(edges, np.float32(-_LARGEST)), edges))


def _bounds(sizes: Floats) -> Floats:
    """The least and greatest plausible |x|: at least four times beyond those seen, and more for a long
    tail.
    """
    least, median, most = np.log2(
        np.array([sizes.min(), np.sort(sizes)[len(sizes) // 2], sizes.max()], dtype=float)
    )
    low = np.floor(least - max(2, 2 * (median - least) - 2))
    high = np.ceil(most + max(2, 2 * (most - median) - 2))
    return np.asarray(np.minimum(np.exp2([low, high]), _LARGEST))


def _last_common_code(codes: Floats) -> int:
    """The last category code seen at least 10 times. Rarer ones share a bin, as their order is mostly
    chance.
    """
    return int(np.flatnonzero(np.bincount(codes.astype(np.int64)) >= 10).max(initial=0))
