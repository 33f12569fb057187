"""The screen for rows that are near-copies and share their label, so that a model can learn it by heart.

Near-copies stand apart: there is a gap between a row's distance to them and to any other row. Honest labels
agree about as often just beyond that gap as just within it. Copied ones agree only within it.
"""

import numpy as np
from scipy.special import chdtrc

from corrpipe.contracts import Floats, Ints
from corrpipe.screens.columns import Columns
from corrpipe.tables.features.copies import row_hashes

#: The rows of each label whose neighbours are looked at, and the most neighbours. More only cost time.
PROBES, NEIGHBOURS = 150, 250
#: A column with more values than this may name a row, and a value that more rows share does not.
MANY = 50
#: The least ratio of two successive distances that makes a gap. Less finds copies that differ more, and
#: takes more chance clumps for them, which the labels must then tell apart.
GAP = 1.6
#: By how many standard errors labels must differ more often beyond the gap than within it.
SIGNIFICANT = 3.5
#: The least difference in rank that counts between neighbours. It caps a column's weight in the distance.
CLOSEST = 0.01
#: Rows that are alike in only some columns must differ in label at most this share as often as the rows just
#: beyond them do. Rounded values leave the two rates equal.
TIED_DIFFER = 0.25
#: The fewest differing labels beyond the ties of one column from which that share is judged.
FEWEST_DIFFERING = 20


def has_near_copies(columns: Columns, labels: Floats, units: Ints | None, classes: int = 2) -> bool:
    """Return whether many rows share their label with near-copies of themselves.

    Copies are looked for by ties in one column, by distance in all columns, and by distance in the columns
    whose like values share labels. Exact copies, and rows of one unit, do not count: they never cross folds.
    Copies are at most a quarter as many as the rows of one of the `classes`, which may itself stand apart.
    """
    distinct = np.unique(row_hashes(columns.features.values), return_index=True)[1]
    distinct = np.random.default_rng(0).permutation(distinct)
    labels, units = labels[distinct], distinct if units is None else units[distinct]
    if len(distinct) < 2 * MANY or not 0 < labels.mean() < 1:
        return False
    codes = columns.codes[distinct].astype(np.min_scalar_type(columns.values.max()), order="F")  # sorts fast
    varied = columns.values > MANY
    if any(_ties_agree(codes[:, j], labels, units) for j in np.flatnonzero(varied)):
        return True
    ranks, reach = columns.ranks[distinct] - 0.5, int(np.clip(len(labels) / (4 * classes), 2, NEIGHBOURS))
    if _gap_in_labels(ranks, labels, units, 1.0, reach):
        return True
    steady = np.array([_shares_labels(codes[:, j], labels, varied[j]) for j in range(len(columns))])
    # Beyond a gap in some columns only, rows may differ in the rest, and honest labels with them.
    return 1 < steady.sum() < len(columns) and _gap_in_labels(
        ranks[:, steady], labels, units, TIED_DIFFER, reach
    )


def _shares_labels(codes: Ints, labels: Floats, varied: bool) -> bool:
    """Return whether rows with like values in a column share labels, as they do if copies have it in common.

    A column with few values gets a χ² test. In a `varied` one, the labels must be more correlated between
    rows that are next in its order than between rows MANY places apart, which allows for a trend.
    """
    leads = (labels - labels.mean()) / labels.std()
    if not varied:
        sizes = np.bincount(codes)
        squares = (np.bincount(codes, leads) ** 2 / np.maximum(sizes, 1)).sum()
        return bool(chdtrc(max(np.count_nonzero(sizes) - 1, 1), squares) < 0.05)
    leads = leads[np.argsort(codes, kind="stable")]
    near, far = (sum(leads[lag:] @ leads[:-lag] for lag in range(at, at + 5)) for at in (1, MANY))
    return bool(near - far > 2 * np.sqrt(10 * len(leads)))


def _gap_in_labels(ranks: Floats, labels: Floats, units: Ints, most: float, reach: int) -> bool:
    """Return whether labels stop agreeing just where the distance from a row to its neighbours jumps.

    For a sample of rows, the last neighbour before the widest gap is compared with the first one after it.
    The former may differ from the row in label at `most` this share as often as the latter. Only the
    nearest `reach` rows are looked at.
    """
    at = np.concatenate([np.flatnonzero(labels == label)[:PROBES] for label in (1, 0)])
    same = np.flatnonzero(units[at, None] == units)
    distances = _distances(ranks, at, same)
    for _ in range(2):  # Columns that stay as they are from one copy to the next come to count the most.
        apart = np.quantile(np.abs(ranks[at] - ranks[distances.argmin(axis=1)]), 0.4, axis=0)
        _distances(ranks / np.maximum(apart, CLOSEST).astype(np.float32), at, same, out=distances)

    nearest = np.array([np.sort(np.partition(row, reach)[:reach]) for row in distances])
    squares = nearest.clip(0, 1e30) + 1
    each, last = np.arange(len(at)), (squares[:, 1:] / squares[:, :-1]).argmax(axis=1)
    gaps = np.flatnonzero(squares[each, last + 1] > GAP**2 * squares[each, last])
    within, beyond = np.empty((2, len(gaps)), dtype=bool)
    for k, probe in enumerate(gaps):
        # Of several rows at one distance, the last is taken before a gap, and the first after it.
        inner, outer = (np.flatnonzero(distances[probe] == nearest[probe, last[probe] + j]) for j in (0, 1))
        within[k], beyond[k] = labels[[inner[-1], outer[0]]] != labels[at[probe]]
    jumps = 1.0 * beyond - within
    alike = within.sum() < most * beyond.sum()
    return bool(alike and jumps.sum() > SIGNIFICANT * np.linalg.norm(jumps))


def _ties_agree(codes: Ints, labels: Floats, units: Ints) -> bool:
    """Return whether rows that tie in a column share their label far more often than adjacent values do.

    Such a column is a balance or a name that all of a customer's rows carry.
    """
    order = np.flatnonzero(np.bincount(codes)[codes] <= MANY)
    order = order[np.argsort(codes[order], kind="stable")]
    differ, apart = np.diff(labels[order]) != 0, np.diff(units[order]) != 0
    tied = np.diff(codes[order]) == 0
    beyond = ~tied & np.append(False, (tied & apart)[:-1])
    within, outside = differ[tied & apart], differ[beyond]
    return bool(outside.sum() >= FEWEST_DIFFERING and within.mean() < TIED_DIFFER * outside.mean())


def _distances(points: Floats, probes: Ints, excluded: Ints, out: Floats | None = None) -> Floats:
    """Return the squared distance from each probe to each point, or infinity at the `excluded` cells."""
    norms, ones = np.einsum("ij,ij->i", points, points), np.ones(len(points), points.dtype)
    left = np.column_stack([-2 * points[probes], ones[probes], norms[probes]])
    squares: Floats = np.matmul(left, np.column_stack([points, norms, ones]).T, out=out)
    squares.put(excluded, np.inf)
    return squares
