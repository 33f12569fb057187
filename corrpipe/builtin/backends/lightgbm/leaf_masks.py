"""Scoring many rows with many small trees, without walking the trees.

This is the idea of QuickScorer (Lucchese et al. 2015). The splits on a column cut its values into bins. For
each bin and tree, a *mask* has one bit for each leaf that a row in that bin could reach. The AND of a row's
masks over all the columns leaves one bit a tree: the leaf that it does reach. The scores are LightGBM's own.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from corrpipe.builtin.backends.lightgbm import model_text
from corrpipe.contracts import Floats, Ints, Mask

#: A mask is one integer, which has at most this many bits.
MOST_LEAVES = 64
#: The most bytes that a row may read for each tree. Beyond about twice this, walking the tree is quicker.
MOST_BYTES_A_TREE = 256
#: The most bins times trees, or times a column's own splits. It keeps the masks to some tens of megabytes.
MOST_CELLS = 16_000_000
#: The trees and the rows that are taken at a time, so that their masks stay in a core's cache.
TREES_AT_ONCE, ROWS_AT_ONCE = 512, 512
#: LightGBM takes a value for 0 up to this size.
ZERO = float(np.float32(1e-35))
#: The bits of LightGBM's `decision_type`. The last two say which values count as missing.
CATEGORICAL, MISSING_GO_LEFT, ZERO_IS_MISSING, NAN_IS_MISSING = 1, 2, 4, 8


@dataclass(frozen=True)
class LeafMasks:
    """A model's trees as masks. `edges` has the highest value in each bin of each of the used `columns`.

    `groups` has, for each run of trees, their masks as bins by trees, with one column's bins after
    another's, and the values of their leaves as trees by leaves.
    """

    columns: Ints
    edges: Sequence[Floats]
    groups: Sequence[tuple[Ints, Floats]]

    @classmethod
    def of(cls, text: str) -> "LeafMasks | None":
        """The masks of the model with this text, or None if its trees are too large or too few to gain."""
        sizes = model_text.values(text, "num_leaves", int)
        if not 1 < sizes.max(initial=0) <= MOST_LEAVES or "\nis_linear=1" in text:
            return None
        splits, kind = _Splits(text, sizes), np.min_scalar_type(2 ** int(sizes.max()) - 1)
        columns, counts = np.unique(splits.column, return_counts=True)
        # Finding a row's bin in a column takes about as long as walking one tree.
        if len(columns) > min(MOST_BYTES_A_TREE // kind.itemsize, len(sizes) / 2):
            return None
        own = [np.flatnonzero(splits.column == column) for column in columns]
        edges = [splits.edges(each) for each in own]
        if np.maximum(counts, len(sizes)) @ [len(each) for each in edges] > MOST_CELLS:
            return None
        masks = np.vstack([splits.masks(*each, kind) for each in zip(own, edges, strict=True)])
        leaves = np.zeros((len(sizes), sizes.max()))
        leaves[np.arange(sizes.max()) < sizes[:, None]] = model_text.values(text, "leaf_value", float)
        runs = (slice(start, start + TREES_AT_ONCE) for start in range(0, len(sizes), TREES_AT_ONCE))
        return cls(columns, edges, [(masks[:, run].copy(), leaves[run]) for run in runs])

    def raw_scores(self, values: Floats) -> Floats:
        """The sum of the values of the leaves that each row reaches, added up in LightGBM's order."""
        bins, start = np.empty((len(self.columns), len(values)), np.intp), 0
        for own, column, edges in zip(bins, self.columns, self.edges, strict=True):
            own[:] = start + np.searchsorted(edges, values[:, column])
            start += len(edges)
        total, count = np.zeros(len(values)), 1 + len(values) // ROWS_AT_ONCE
        for masks, leaves in self.groups:
            firsts = np.arange(0, leaves.size, leaves.shape[1])[:, None]
            for block, sums in zip(np.array_split(bins, count, 1), np.array_split(total, count), strict=True):
                reached = masks.take(block[0], axis=0)
                for own in block[1:]:
                    reached &= masks.take(own, axis=0)
                found = leaves.take(np.add(np.bitwise_count(reached - 1).T, firsts, order="C"))
                found[0] += sums
                found.sum(axis=0, out=sums)
        return total


class _Splits:
    """The splits of all of a model's trees, in order. `sizes` has each tree's number of leaves."""

    def __init__(self, text: str, sizes: Ints) -> None:
        self.sizes, self.tree = sizes, np.repeat(np.arange(len(sizes)), sizes - 1)
        self.column, self.kind, left, right = (
            model_text.values(text, key, int)
            for key in ("split_feature", "decision_type", "left_child", "right_child")
        )
        self.threshold = model_text.values(text, "threshold", float)
        self.left, self.right = self._leaves_under(np.array([left, right]))
        # The categories that go left at a split are the set bits of some 32-bit words.
        steps = np.diff(model_text.values(text, "cat_boundaries", int))
        words, lengths = model_text.values(text, "cat_threshold", int).astype("<u4"), steps[steps > 0]
        bits = np.unpackbits(words.view(np.uint8), bitorder="little")
        set_bits, starts = np.flatnonzero(bits), 32 * (np.cumsum(lengths) - lengths)
        owner = np.searchsorted(starts, set_bits, side="right") - 1
        #: Each category that goes left at some split, and that split.
        self.category = set_bits - starts[owner]
        self.category_split = np.flatnonzero(self.kind & CATEGORICAL)[owner]

    def _leaves_under(self, children: Ints) -> Ints:
        """For each split's left child, and its right: a mask of the leaves under it."""
        is_leaf, roots = children < 0, np.searchsorted(self.tree, self.tree)
        under = is_leaf.astype(np.uint64) << np.where(is_leaf, ~children, 0).astype(np.uint64)
        inner = (roots + children)[~is_leaf]
        for _ in range(self.sizes.max()):
            under[~is_leaf] = (under[0] | under[1])[inner]
        return under

    def edges(self, at: Ints) -> Floats:
        """The highest value in each bin that these splits of one column make. The last bin is that of NaN."""
        if self.kind[at[0]] & CATEGORICAL:
            codes = self.category[np.isin(self.category_split, at)]
            edges = np.append(np.nextafter(np.append(codes, codes + 1), -np.inf), -1)
        else:
            edges = np.append(self.threshold[at], [np.nextafter(-ZERO, -np.inf), ZERO])
        return np.unique(np.append(edges, [np.inf, np.nan]))

    def masks(self, at: Ints, edges: Floats, kind: np.dtype) -> Ints:
        """For each bin and tree, a mask of the leaves that these splits of one column do not rule out."""
        left, right = self.left[at].astype(kind), self.right[at].astype(kind)
        ruled_out = np.where(self._goes_left(at, edges), right, left)
        every = np.array([2**size - 1 for size in self.sizes.tolist()], kind)
        masks, (trees, firsts) = np.tile(every, (len(edges), 1)), np.unique(self.tree[at], return_index=True)
        masks[:, trees] &= ~np.bitwise_or.reduceat(ruled_out, firsts, axis=1)
        return masks

    def _goes_left(self, at: Ints, values: Floats) -> Mask:
        """For each value and each of these splits of one column, whether LightGBM sends the value left."""
        kind = self.kind[at]
        if kind[0] & CATEGORICAL:
            own = np.isin(self.category_split, at)
            codes, code_of_value = np.unique(np.trunc(values), return_inverse=True)
            left = np.zeros((len(codes), len(at)), dtype=bool)
            left[codes.searchsorted(self.category[own]), at.searchsorted(self.category_split[own])] = True
            return left[code_of_value]
        blank = np.isnan(values)[:, None]
        numbers = np.where(np.abs(values) > ZERO, values, 0)[:, None]
        missing = (blank & (kind & NAN_IS_MISSING > 0)) | ((numbers == 0) & (kind & ZERO_IS_MISSING > 0))
        return np.where(missing, kind & MISSING_GO_LEFT > 0, numbers <= self.threshold[at])
