"""Two ways in which features can flatter a model: copies of a row, and a column that gives the label away."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from corrpipe.contracts.backend import Features
from corrpipe.contracts.types import Floats, Ints, Mask
from corrpipe.errors import Notice
from corrpipe.tables.matrices import blocks
from corrpipe.tables.names import listed

_SCREENING_COLUMNS = 4
_HANDFUL = 50
_ROWS_PER_CLASS = 1000
_FEWEST_PER_CLASS = 10
_GIVEAWAY_AUC = 0.98
_GIVEAWAY_CORRELATION = 0.999


def copy_groups(features: Features, groups: Ints | None) -> Ints | None:
    """Codes from 0 that keep copies of a row, and the given groups, together. None if every row is free.

    Repeats that are natural are left free: a model should meet a common row in training, as it will in use.
    """
    copies = _copies(features.values)
    given = None if groups is None else _codes(groups)
    if copies is None or given is None:
        return given if copies is None else copies
    offset = int(copies.max()) + 1
    size = offset + int(given.max()) + 1
    links = sparse.coo_matrix((np.ones(len(copies), dtype=bool), (copies, offset + given)), (size, size))
    return _codes(connected_components(links, directed=False)[1][copies])


def giveaways(features: Features, pos: Floats, neg: Floats, names: Sequence[str]) -> list[Notice]:
    """A warning if a column alone all but fixes the label, judged on a sample of the rows."""
    rng = np.random.default_rng(0)

    def some(mask: Mask) -> Ints:
        rows = np.flatnonzero(mask)
        return rng.choice(rows, min(len(rows), _ROWS_PER_CLASS), replace=False)

    is_soft = bool(((pos > 0) & (neg > 0)).any())
    samples = [some(pos > 0)] if is_soft else [some(pos > 0), some(neg > 0)]
    if min(map(len, samples)) < _FEWEST_PER_CLASS:
        return []
    rows = np.concatenate(samples)
    target = pos[rows] / (pos[rows] + neg[rows])
    values, columns = features.values[rows], np.arange(len(names))
    if sparse.issparse(values):
        columns = np.flatnonzero(values.getnnz(axis=0) >= 0.9 * min(map(len, samples)))
        values = values[:, columns].toarray()
    values = np.where(np.isnan(values), -np.inf, values).astype(np.float64)
    for place, column in enumerate(columns):
        if features.levels[column]:
            values[:, place] = _rate_among_others(values[:, place], target)
    ranks = pd.DataFrame(values).rank().to_numpy() - (len(rows) + 1) / 2
    if is_soft:
        order = pd.Series(target).rank().to_numpy() - (len(rows) + 1) / 2
        scale = np.linalg.norm(order) * np.linalg.norm(ranks, axis=0)
        telling = np.abs(order @ ranks) > _GIVEAWAY_CORRELATION * scale
    else:
        lead = ranks[target == 1].mean(axis=0) / len(samples[1])  # AUC − 1/2, by Mann and Whitney
        is_category = np.asarray(features.levels)[columns] > 0
        telling = np.where(is_category, lead, np.abs(lead)) >= _GIVEAWAY_AUC - 0.5
    if not telling.any():
        return []
    message = (
        f"The label is all but given away by {listed(names[j] for j in columns[telling])}. If such a column "
        "is derived from the label, or is not known at prediction, add it to data.ignore: it would hide the "
        "noise and flatter every figure."
    )
    return [Notice("label_leak", message)]


def _rate_among_others(codes: Floats, target: Floats) -> Floats:
    """For each row, the mean target of the other rows of its category."""
    _, category, sizes = np.unique(codes, return_inverse=True, return_counts=True)
    others = np.bincount(category, target)[category] - target
    return np.asarray((others + target.mean()) / sizes[category])


def _copies(values: Any) -> Ints | None:
    count = values.shape[0]
    rows = np.arange(count)
    if not sparse.issparse(values) and values.shape[1] > _SCREENING_COLUMNS:
        # Most tables show in a few columns that no two rows are alike.
        rows = rows[_repeated(row_hashes(values[:, :_SCREENING_COLUMNS]))]
    hashes = row_hashes(values if len(rows) == count else values[rows])
    repeated = _repeated(hashes)
    rows, codes = rows[repeated], _codes(hashes[repeated])
    if not len(rows):
        return None
    sizes = np.bincount(codes)
    distinct = count - len(rows) + len(sizes)
    if distinct <= count / 2 and (distinct <= _HANDFUL or _fills_its_cells(values, distinct)):
        return None
    copied = sizes[codes] <= max(_HANDFUL, count / 20)  # a commoner row would swamp its fold
    if not copied.any():
        return None
    first = rows[np.unique(codes, return_index=True)[1]]
    is_new = np.ones(count, dtype=bool)
    is_new[rows[copied]] = (rows == first[codes])[copied]
    result = np.cumsum(is_new) - 1
    result[rows[copied]] = result[first[codes[copied]]]
    return np.asarray(result)


def _fills_its_cells(values: Any, distinct: int) -> bool:
    """Whether the columns have so few combinations of values that rows were bound to repeat."""
    sample = values[:: max(values.shape[0] // 20_000, 1)]
    sample = sample.tocsc() if sparse.issparse(sample) else sample
    room = math.log(10 * distinct)
    for j in range(values.shape[1]):
        column = sample[:, j].toarray() if sparse.issparse(sample) else sample[:, j]
        room -= math.log(len(np.unique(column)))
        if room < 0:
            return False
    return True


def row_hashes(values: Any) -> Ints:
    """A 64-bit hash of each row."""
    weights = np.random.default_rng(0).integers(2**63, size=values.shape[1], dtype=np.uint64) * 2 + 1
    if sparse.issparse(values):
        totals = np.cumsum(np.append(np.uint64(0), _bits(values.data) * weights[values.indices]))
        return np.asarray(totals[values.indptr[1:]] - totals[values.indptr[:-1]])
    hashes = np.empty(len(values), dtype=np.uint64)
    for rows in blocks(values.shape):
        hashes[rows] = _bits(values[rows]) @ weights
    return hashes


def _bits(values: Floats) -> Ints:
    """The same bits for equal values, for both zeros, and for every NaN."""
    plain = np.add(values, 0, dtype=np.float32)
    plain[np.isnan(plain)] = np.nan
    bits = plain.view(np.uint32)
    return np.asarray(bits ^ (bits >> 16), dtype=np.uint64)


def _repeated(hashes: Ints) -> Mask:
    ordered = np.sort(hashes)
    twice = ordered[1:][ordered[1:] == ordered[:-1]]
    return np.asarray(pd.Series(hashes).isin(twice)) if len(twice) else np.zeros(len(hashes), dtype=bool)


def _codes(keys: Any) -> Ints:
    """Codes from 0, in order of appearance. Each missing key is a group of its own."""
    codes, distinct = pd.factorize(np.asarray(keys))
    alone = codes < 0
    codes[alone] = len(distinct) + np.arange(alone.sum())
    return np.asarray(codes)
