"""Replacing many correlated columns, such as an embedding's, by their leading principal components."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

from corrpipe.builtin.backends.design import BLOCK_ROWS
from corrpipe.contracts import Features, Floats, Ints, Mask, Scorer
from corrpipe.maths.slices import slices
from corrpipe.threads import for_each

FILE = "projection.npz"
#: A table gets this many components for the square root of its rows, within these bounds. Half as many cost
#: up to half a point of error on 3,000 rows.
PER_ROOT, FEWEST, MOST = 2.5, 64, 512
#: The leading components are also given as they are, since trees gain from splitting on them.
LEADING = 16
#: The components are found from a sample of about this many rows for each.
ROWS_EACH = 20
#: A column is mixed with the others if they explain this share of its variance, beyond what chance would.
LEAST_SHARED = 0.1
#: Scaled values are cut off at this many standard deviations, or a few outliers would make the components.
FARTHEST = 5.0


@dataclass(frozen=True)
class Projection:
    """A map from a wide table to its `kept` columns, followed by components of its `mixed` columns.

    Those are scaled, and multiplied by `loadings`. If they had blanks, a row's share of blanks comes last.
    The components are turned by a random rotation. That leaves distances as they were, and gives all about
    one variance, so that a model which scales its columns does not magnify the minor ones.
    """

    kept: Ints
    mixed: Ints
    centre: Floats
    scale: Floats
    loadings: Floats
    has_blanks: Mask

    @classmethod
    def fit(cls, features: Features, seed: int, least_shared: float = LEAST_SHARED) -> "Projection | None":
        """Find the components, without labels. None unless they would halve the columns that they replace.

        Categories are kept, and so are numbers that have little in common with the rest.
        """
        count = _count(features)
        numbers, luck = np.flatnonzero(np.array(features.levels) == 0), np.random.default_rng(seed)
        if not is_wide(features, numbers):
            return None
        values = features.values[np.ix_(luck.permutation(len(features))[: ROWS_EACH * count], numbers)]
        blank = np.isnan(values)
        values[:, blank.all(axis=0)] = 0
        centre, scale = np.nanmean(values, axis=0, dtype=float), np.nanstd(values.astype(float), axis=0)
        if not scale.any():
            return None
        scale[scale == 0] = 1
        scaled = _scaled(values, centre, scale).astype(np.float32)
        variances, axes = _principal(scaled, count, seed)
        is_mixed = _shared(variances, axes, scaled) > least_shared
        if not is_wide(features, numbers[is_mixed]):
            return None
        if not is_mixed.all():
            variances, axes = _principal(scaled[:, is_mixed], count, seed)
        axes = axes[:, variances > 1e-6 * variances[0]]  # The others are rounding error.
        rotation = np.linalg.qr(luck.normal(size=(axes.shape[1],) * 2))[0]
        loadings = np.hstack([axes @ rotation, axes[:, :LEADING]]).astype(np.float16)  # to save space
        kept = np.setdiff1d(np.arange(len(features.levels)), numbers[is_mixed])
        has_blanks = np.array(blank[:, is_mixed].any())
        return cls(kept, numbers[is_mixed], centre[is_mixed], scale[is_mixed], loadings, has_blanks)

    def __call__(self, features: Features, threads: int = 1) -> Features:
        values = features.values
        added = self.loadings.shape[1] + int(self.has_blanks)
        projected = np.empty((len(features), len(self.kept) + added), np.float32)
        loadings = self.loadings.astype(float)  # In float32, rounding would depend on the size of the batch.

        def fill(at: slice) -> None:
            block = values[at] if isinstance(values, np.ndarray) else values[at].toarray()
            mixed = block.take(self.mixed, axis=1)
            blanks = [np.isnan(mixed).mean(axis=1, keepdims=True)] if self.has_blanks else []
            projected[at] = np.hstack([block[:, self.kept], self.scaled(mixed) @ loadings, *blanks])

        for_each(fill, slices(len(features), BLOCK_ROWS), threads)
        return Features(projected, (*(features.levels[j] for j in self.kept.tolist()), *[0] * added))

    @property
    def key(self) -> tuple[bytes, ...]:
        """What is equal for equal projections."""
        return tuple(array.tobytes() for array in vars(self).values())

    def scaled(self, mixed: Floats) -> Floats:
        """The values of the `mixed` columns in standard deviations from their means. A blank is 0."""
        return _scaled(mixed, self.centre, self.scale)


@dataclass(frozen=True)
class Projected(Scorer):
    """A scorer that was trained on a projection of the table."""

    scorer: Scorer
    projection: Projection

    def margin(self, features: Features) -> Floats:
        return self.scorer.margin(self.projection(features))

    def importance(self) -> Floats | None:
        """A component's importance is shared among the columns, in proportion to their squared loadings."""
        if (known := self.scorer.importance()) is None:
            return None
        kept, mixed = self.projection.kept, self.projection.mixed
        squares = self.projection.loadings.astype(float) ** 2
        own, components, blanks = np.split(known, [len(kept), len(kept) + squares.shape[1]])
        shared = squares @ components + blanks.sum() / len(mixed)
        return np.bincount(np.append(kept, mixed), np.append(own, shared)).astype(float)

    def save(self, folder: Path) -> None:
        np.savez(folder / FILE, **vars(self.projection))
        (folder / "scorer").mkdir()
        self.scorer.save(folder / "scorer")

    @classmethod
    def load(cls, folder: Path, load_scorer: Callable[[Path], Scorer]) -> "Projected":
        with np.load(folder / FILE, allow_pickle=False) as saved:
            projection = Projection(**{field.name: saved[field.name] for field in fields(Projection)})
        return cls(load_scorer(folder / "scorer"), projection)


def is_wide(features: Features, columns: Ints) -> bool:
    """Whether the table is dense, and has twice as many numbers among these columns as it gets components."""
    numbers = np.count_nonzero(np.array(features.levels)[columns] == 0)
    return isinstance(features.values, np.ndarray) and bool(numbers >= 2 * _count(features))


def _count(features: Features) -> int:
    return int(np.clip(PER_ROOT * np.sqrt(len(features)), FEWEST, MOST))


def _scaled(values: Floats, centre: Floats, scale: Floats) -> Floats:
    scaled = values - centre
    scaled /= scale
    scaled[np.isnan(scaled)] = 0
    return np.clip(scaled, -FARTHEST, FARTHEST, out=scaled)


def _principal(scaled: Floats, count: int, seed: int) -> tuple[Floats, Floats]:
    """The variances of the leading principal components, and their axes as the columns of a matrix."""
    from sklearn.utils.extmath import randomized_svd

    _, lengths, axes = randomized_svd(scaled, count, n_iter=2, random_state=seed)
    return lengths.astype(float) ** 2 / len(scaled), axes.T


def _shared(variances: Floats, axes: Floats, scaled: Floats) -> Floats:
    """The share of each column's variance that lies in real components, less twice what chance would give.

    A component is real if its variance is above (1 + √(columns / rows))², which is the most that
    independent columns give (Marchenko and Pastur). A constant column has nothing of its own, and gets 1.
    """
    rows, own = len(scaled), np.mean(scaled**2, axis=0)
    real = variances > (1 + np.sqrt(scaled.shape[1] / rows)) ** 2
    explained = axes[:, real] ** 2 @ variances[real]
    return np.asarray(np.where(own > 0, explained / (own + 1e-30) - 2 * real.sum() / rows, real.any()))
