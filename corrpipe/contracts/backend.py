"""Backends, which learn the corrupted probability, and the records that they are handed."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from corrpipe.contracts.types import Floats, Ints, Mask
from corrpipe.errors import CannotSaveError


@dataclass(frozen=True)
class Features:
    """Encoded features. Never write to `values`: it may be the caller's own array.

    `values` is float32, rows by columns: a numpy array, or a CSR matrix if the caller's was sparse.
    NaN is missing, and no value is infinite. `levels[j]` is 0 for a number column; for a category column
    it is the count of categories, coded 0, 1, ... from the most frequent down.
    """

    values: Any
    levels: tuple[int, ...]

    def __len__(self) -> int:
        return int(self.values.shape[0])

    def take(self, rows: Ints | slice) -> "Features":
        return Features(self.values[rows], self.levels)


@dataclass(frozen=True)
class Sample:
    """Rows to learn from, each with a positive and a negative mass."""

    features: Features
    pos: Floats
    neg: Floats

    @property
    def weight(self) -> Floats:
        return self.pos + self.neg

    @property
    def target(self) -> Floats:
        """The soft label, in [0, 1]. Minimise its log loss, weighted by `weight`."""
        return self.pos / self.weight

    def take(self, rows: Ints) -> "Sample":
        return Sample(self.features.take(rows), self.pos[rows], self.neg[rows])


@dataclass(frozen=True)
class Folds:
    """Which rows are held out together.

    `part` is each row's held-out part, from 0 to `count` − 1. In a large table most rows have part −1:
    one model is trained on those, and scores all the parts. `spare` marks about a seventh of the rows,
    whole groups at a time, for a backend that wants a validation set inside its training rows.
    """

    part: Ints
    count: int
    spare: Mask

    @property
    def is_holdout(self) -> bool:
        return bool((self.part < 0).any())

    def splits(self) -> Iterator[tuple[Ints, Ints]]:
        """For each model to train: its training rows, and the rows that it scores."""
        masks = [self.part >= 0] if self.is_holdout else [self.part == k for k in range(self.count)]
        for held in masks:
            yield np.flatnonzero(~held), np.flatnonzero(held)


@dataclass(frozen=True)
class Context:
    """The settings of a fit.

    `floor` is 0 when the noise model rules out wrong positives, and `ceiling` is 1 when it rules out
    hidden positives. None means that this end of the corrupted probability is unknown.
    """

    seed: int = 0
    threads: int = 1
    floor: float | None = None
    ceiling: float | None = None


class Scorer(ABC):
    """A fitted model."""

    @abstractmethod
    def margin(self, features: Features) -> Floats:
        """One finite number a row, on a log-odds scale, rising with the corrupted probability."""

    def save(self, folder: Path) -> None:
        """Write the model, without pickle, into this empty folder, for `Backend.load` to read."""
        raise CannotSaveError(f"{type(self).__name__} has no way to be saved without pickle")

    def importance(self) -> Floats | None:
        """How much each feature matters, on any non-negative scale."""
        return None


@dataclass(frozen=True)
class CrossFit:
    """One scorer for each of `Folds.splits()`, and a margin for every row.

    A held-out row's margin comes from a model that was neither trained nor tuned on its label; a row of
    part −1 has its in-sample margin. The final model is the mean of the scorers' margins. `losses` is the
    learning curve, if there is one: pairs of a step and the held-out loss.
    """

    scorers: Sequence[Scorer]
    margins: Floats
    losses: Sequence[tuple[int, float]] = ()


@dataclass(frozen=True)
class ClusterSample:
    """Rows to learn from that live on the workers of `client`, a Dask client.

    `values`, `target` and `weight` are Dask arrays, as in `Features` and `Sample`. Each has one chunk on
    each of `workers`, with a random share of the rows. `weight` is None if every row has weight 1. `valid` is
    a Dask future of a `Sample` to tune on. `rows` is the size of the whole table.
    """

    client: Any
    workers: tuple[str, ...]
    values: Any
    target: Any
    weight: Any
    levels: tuple[int, ...]
    valid: Any
    rows: int


class Backend:
    """Learns the corrupted probability. Write `fit`; or write `cross_fit`, to share work between folds."""

    def fit(self, train: Sample, valid: Sample, context: Context) -> Scorer:
        """Learn from `train`. Use `valid` to stop early or to tune."""
        raise NotImplementedError(f"{type(self).__name__} defines neither fit nor cross_fit")

    def cross_fit(self, sample: Sample, folds: Folds, context: Context) -> CrossFit:
        scorers = []
        margins = np.empty(len(sample.features))
        for train, held in folds.splits():
            spare = folds.spare[train]
            scorer = self.fit(sample.take(train[~spare]), sample.take(train[spare]), context)
            scored = slice(None) if folds.is_holdout else held
            features = sample.features.take(scored)
            margins[scored] = np.reshape(scorer.margin(features), len(features))
            scorers.append(scorer)
        return CrossFit(scorers, margins)

    def fit_on_cluster(self, sample: ClusterSample, context: Context) -> CrossFit:
        """Optional: learn without bringing the rows to this process. Give one scorer, and empty margins."""
        raise NotImplementedError(f"{type(self).__name__} cannot train on a cluster")

    @property
    def trains_on_cluster(self) -> bool:
        return type(self).fit_on_cluster is not Backend.fit_on_cluster

    def load(self, folder: Path) -> Scorer:
        """Read what one scorer's `save` wrote. It must run no code from the folder."""
        raise CannotSaveError(f"{type(self).__name__} has no way to load a saved model")
