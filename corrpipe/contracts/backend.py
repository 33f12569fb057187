"""Backends, which learn the probability of a positive label, and the records that they are handed.

That is the *corrupted probability*. A *margin* is a score for it on a log-odds scale, before calibration.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from corrpipe.contracts.types import Floats, Ints, Mask
from corrpipe.errors import CannotSaveError

if TYPE_CHECKING:
    from dask.array import Array
    from distributed import Client, Future
    from scipy.sparse import csr_matrix


@dataclass(frozen=True)
class Features:
    """A table's features, encoded as numbers.

    Parameters
    ----------
    values : ndarray or CSR matrix of shape (n_rows, n_features)
        float32, and sparse if the caller's was. NaN is missing, and no value is infinite. Never write to
        it: it may be the caller's own array.
    levels : tuple of int
        For each column, 0 if it holds numbers, or else its count of categories. They are coded 0, 1, ...
        from the most frequent down.
    """

    values: "Floats | csr_matrix"
    levels: tuple[int, ...]

    def __len__(self) -> int:
        return int(self.values.shape[0])

    def take(self, rows: Ints | slice) -> "Features":
        """Select some of the rows.

        Parameters
        ----------
        rows : ndarray of int, or slice
            Their positions.

        Returns
        -------
        Features
            Those rows, in that order.
        """
        return Features(self.values[rows], self.levels)


@dataclass(frozen=True)
class Sample:
    """Rows to learn from.

    Parameters
    ----------
    features : Features
        The rows' features.
    pos, neg : ndarray of shape (n_rows,)
        Each row's positive and negative mass: its weight as a positive label, and as a negative one.
    """

    features: Features
    pos: Floats
    neg: Floats

    @property
    def weight(self) -> Floats:
        """Each row's weight in the loss: the sum of its two masses."""
        return self.pos + self.neg

    @property
    def target(self) -> Floats:
        """The soft label, in [0, 1]. Minimise its log loss, weighted by `weight`."""
        return self.pos / self.weight

    def take(self, rows: Ints) -> "Sample":
        """Select some of the rows.

        Parameters
        ----------
        rows : ndarray of int
            Their positions.

        Returns
        -------
        Sample
            Those rows, in that order.
        """
        return Sample(self.features.take(rows), self.pos[rows], self.neg[rows])


@dataclass(frozen=True)
class Folds:
    """The division of the rows for cross-fitting.

    Parameters
    ----------
    part : ndarray of shape (n_rows,)
        The part in which each row is held out, from 0 to `count` − 1. In a large table most rows have part
        −1: one model is trained on those, and scores all the parts.
    count : int
        The number of parts.
    spare : ndarray of bool, of shape (n_rows,)
        Marks about a seventh of the rows, whole groups at a time, for a backend that wants a validation
        set inside its training rows.
    """

    part: Ints
    count: int
    spare: Mask

    @property
    def is_holdout(self) -> bool:
        """Whether there is one split, with the rows of part −1 to train on, and not one for each part."""
        return bool((self.part < 0).any())

    def splits(self) -> Iterator[tuple[Ints, Ints]]:
        """Go through the models to train.

        Yields
        ------
        train, held : ndarray of int
            The positions of one model's training rows, and of the rows that it scores.
        """
        masks = [self.part >= 0] if self.is_holdout else [self.part == k for k in range(self.count)]
        for held in masks:
            yield np.flatnonzero(~held), np.flatnonzero(held)


@dataclass(frozen=True)
class Context:
    """The settings of a fit.

    Parameters
    ----------
    seed : int, default=0
        The seed of all that is random.
    threads : int, default=1
        The most threads to use.
    floor : float, default=None
        The lowest corrupted probability: 0 if the noise model rules out wrong positive labels, or else
        None.
    ceiling : float, default=None
        The highest: 1 if the noise model rules out positives among the other rows, or else None.
    effort : float, default=1
        The share of its usual work that a fit of a large table should take. It is below 1 where the fit is
        one of many, as with a model for each class. A backend may ignore it.
    """

    seed: int = 0
    threads: int = 1
    floor: float | None = None
    ceiling: float | None = None
    effort: float = 1.0


class Scorer(ABC):
    """A fitted model, as a backend returns it. It must be picklable, to come back from a worker."""

    @abstractmethod
    def margin(self, features: Features) -> Floats:
        """Score some rows. It may be called from several threads at once.

        Parameters
        ----------
        features : Features
            The rows, with the columns of training.

        Returns
        -------
        ndarray of shape (n_rows,)
            Finite numbers on a log-odds scale, rising with the corrupted probability.
        """

    def save(self, folder: Path) -> None:
        """Write the model, without pickle, for `Backend.load` to read. By default, it cannot be saved.

        Parameters
        ----------
        folder : Path
            An empty folder.
        """
        raise CannotSaveError(f"{type(self).__name__} has no way to be saved without pickle")

    def importance(self) -> Floats | None:
        """Say how much each feature matters.

        Returns
        -------
        ndarray of shape (n_features,), or None
            On any scale that is not negative. None, the default, means unknown.
        """
        return None


@dataclass(frozen=True)
class CrossFit:
    """The models of a cross-fit, and their out-of-fold scores.

    Parameters
    ----------
    scorers : sequence of Scorer
        One for each of `Folds.splits()`. The final model is the mean of their margins.
    margins : ndarray of shape (n_rows,)
        A held-out row's margin comes from a model that was neither trained nor tuned on its label. A row
        of part −1 has its in-sample margin.
    losses : sequence of (int, float), default=()
        The learning curve, if there is one: pairs of a step and the held-out loss.
    """

    scorers: Sequence[Scorer]
    margins: Floats
    losses: Sequence[tuple[int, float]] = ()


@dataclass(frozen=True)
class ClusterSample:
    """Rows to learn from that live on the workers of a Dask cluster.

    Parameters
    ----------
    client : distributed.Client
        The cluster's client.
    workers : tuple of str
        The workers' addresses. Each array has one chunk on each, with a random share of the rows.
    values, target : dask.array.Array
        As `Features.values` and `Sample.target`.
    weight : dask.array.Array or None
        As `Sample.weight`, or None if every row has weight 1.
    levels : tuple of int
        As `Features.levels`.
    valid : distributed.Future
        A `Sample` to tune on.
    rows : int
        The number of rows in the whole table.
    """

    client: "Client"
    workers: tuple[str, ...]
    values: "Array"
    target: "Array"
    weight: "Array | None"
    levels: tuple[int, ...]
    valid: "Future[Sample]"
    rows: int


class Backend:
    """A way to learn the corrupted probability. Define `fit`, or `cross_fit` to share work between folds."""

    def fit(self, train: Sample, valid: Sample, context: Context) -> Scorer:
        """Train one model. With more than two classes, it is called for each class against the rest.

        Parameters
        ----------
        train : Sample
            The rows to learn from.
        valid : Sample
            Other rows, on which to stop early or to tune.
        context : Context
            The seed, the threads, and what the noise model fixes.

        Returns
        -------
        Scorer
            The fitted model.
        """
        raise NotImplementedError(f"{type(self).__name__} defines neither fit nor cross_fit")

    def cross_fit(self, sample: Sample, folds: Folds, context: Context) -> CrossFit:
        """Train a model for each split, and score its held-out rows. By default, `fit` trains each.

        Parameters
        ----------
        sample : Sample
            All the rows.
        folds : Folds
            Their splits.
        context : Context
            As in `fit`.

        Returns
        -------
        CrossFit
            The models, and a margin for every row.
        """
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
        """Train one model without bringing the rows to this process. Defining it is optional.

        Parameters
        ----------
        sample : ClusterSample
            The rows, on the workers.
        context : Context
            As in `fit`.

        Returns
        -------
        CrossFit
            One scorer, and empty margins.
        """
        raise NotImplementedError(f"{type(self).__name__} cannot train on a cluster")

    @property
    def trains_on_cluster(self) -> bool:
        """Whether this backend defines `fit_on_cluster`."""
        return type(self).fit_on_cluster is not Backend.fit_on_cluster

    def load(self, folder: Path) -> Scorer:
        """Read a saved model. It must run no code from the folder.

        Parameters
        ----------
        folder : Path
            What one scorer's `save` wrote.

        Returns
        -------
        Scorer
            A model that gives the saved one's margins.
        """
        raise CannotSaveError(f"{type(self).__name__} has no way to load a saved model")
