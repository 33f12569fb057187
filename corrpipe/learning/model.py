"""The trained model: from raw columns to a score, a probability and a prediction."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from corrpipe.analysis.teaching import Ranker
from corrpipe.builtin.backends.shared_work import SharedSum, unblended
from corrpipe.contracts import Features, Floats, Scorer
from corrpipe.contracts.arguments import Table
from corrpipe.errors import Notice, warn
from corrpipe.inference.posterior import Posterior
from corrpipe.maths.calibration import Calibration
from corrpipe.monitoring.reference import Reference
from corrpipe.registry.backend_guard import GuardedScorer
from corrpipe.tables.features.encoder import Encoder
from corrpipe.tables.features.profile import Census
from corrpipe.tables.text.embedding import Effort
from corrpipe.threads import bounded, default_threads


class Predictor(ABC):
    """What every trained model does, whether its label is yes/no or has more classes."""

    encoder: Encoder
    backend: Mapping[str, Any]
    plugins: Sequence[Mapping[str, Any]]
    extras: dict[str, Any]
    threads: int

    def predict(self, table: Table) -> pd.DataFrame:
        """Predict each row's true label, and warn of columns that are unlike those of training.

        Parameters
        ----------
        table : table of shape (n_rows, n_columns)
            The columns of training, matched by name if they had names, and otherwise by position.

        Returns
        -------
        DataFrame
            With the table's index. `score` is the probability of a positive label. `probability` is that
            of being truly positive, or NaN if the prior is unknown. `prediction` is 1 where the score is
            at or above the threshold, and otherwise 0. With more than two classes, the columns are the
            class as `prediction`, its `probability`, and `probability_<class>` for each class.
        """
        predictions, notices = self.predict_noting(table)
        warn(notices)
        return predictions

    def predict_noting(self, table: Table) -> tuple[pd.DataFrame, list[Notice]]:
        """Predict as `predict` does, but return the warnings and do not issue them.

        Parameters
        ----------
        table : table of shape (n_rows, n_columns)
            As in `predict`.

        Returns
        -------
        predictions : DataFrame
            As `predict` gives them.
        notices : list of Notice
            The warnings.
        """
        predictions, notices, census = self.predict_batch(table)
        return predictions, notices + self.encoder.drift(census, notices)

    @abstractmethod
    def predict_batch(
        self, table: Table, with_margins: bool = False
    ) -> tuple[pd.DataFrame, list[Notice], Census]:
        """Predict one batch of a larger table, leaving drift to be judged over all the batches."""

    @abstractmethod
    def margins_to_explain(self, features: Features) -> Callable[[Features], Floats]:
        """Choose the margins that explain these rows' predictions."""

    @property
    @abstractmethod
    def outputs(self) -> dict[str, str]:
        """The columns that `predict` gives, each with its type as MLflow names it."""

    @property
    @abstractmethod
    def counted_predictions(self) -> dict[str | float, str]:
        """The values of `prediction` that are worth counting, each with its name in a sentence."""


@dataclass
class Model(Predictor):
    """A trained model, as `corrpipe.load` returns it. Call `predict`; the rest is what it is made of.

    Attributes
    ----------
    encoder : Encoder
        Turns a table's columns into features.
    scorers : sequence of Scorer
        The model of each fold. A row's margin is the mean of theirs.
    calibration : Calibration
        Turns a margin into a score: the probability of a positive label.
    posterior : Posterior
        Turns a margin into the probability of being truly positive.
    threshold : float
        Scores at or above it are predicted positive.
    backend : dict
        The name and options of the backend that can load the scorers.
    plugins : sequence of dict
        The name, provider and version of each plugin that it was trained with.
    extras : dict
        What a run records for later commands, such as how to read a table and its id column.
    threads : int
        The most threads to use.
    ranker : Ranker or None
        The adjustment of the margins that was learned from checked rows, if they changed the ranking.
    reference : Reference or None
        What `monitor` compares a new batch with. A model of an earlier release has none.
    """

    encoder: Encoder = field(repr=False)
    scorers: Sequence[Scorer] = field(repr=False)
    calibration: Calibration = field(repr=False)
    posterior: Posterior = field(repr=False)
    threshold: float
    backend: Mapping[str, Any]
    plugins: Sequence[Mapping[str, Any]] = field(repr=False)
    extras: dict[str, Any] = field(default_factory=dict, repr=False)
    threads: int = field(default_factory=default_threads, repr=False)
    ranker: Ranker | None = field(default=None, repr=False)
    reference: Reference | None = field(default=None, repr=False)

    def predict_batch(
        self, table: Table, with_margins: bool = False
    ) -> tuple[pd.DataFrame, list[Notice], Census]:
        """Predict one batch of a larger table, leaving drift to be judged over all the batches.

        Parameters
        ----------
        table : table of shape (n_rows, n_columns)
            As in `predict`.
        with_margins : bool, default=False
            Whether to add the column `margin`.

        Returns
        -------
        predictions : DataFrame
            As `predict` gives them.
        notices : list of Notice
            The warnings from reading the batch's values.
        census : Census
            Counts of its feature values, to be summed over the batches for `Encoder.drift`.
        """
        table = self.encoder.table_of(table)
        features, notices = self.encoder.transform_noting(table, Effort(self.threads))
        margins = self.margins(features)
        scores = self.calibration(margins)
        known = self.posterior.prior is not None
        columns = {
            "score": scores,
            "probability": self.posterior.in_population(margins) if known else np.full(len(scores), np.nan),
            "prediction": (scores >= self.threshold).astype(np.int64),
        }
        columns |= {"margin": margins} if with_margins else {}
        index = table.index if isinstance(table, pd.DataFrame) else None
        return pd.DataFrame(columns, index, copy=False), notices, self.encoder.census(features)

    def margins(self, features: Features) -> Floats:
        """Score rows that are already encoded.

        Parameters
        ----------
        features : Features
            What `encoder` made of the rows.

        Returns
        -------
        ndarray of shape (n_rows,)
            The scorers' mean margin, adjusted by `ranker` if there is one.
        """
        with bounded(self.threads):
            margins = self._mean.margin(features, self.threads)
            return margins if self.ranker is None else self.ranker.margins(margins, features)

    def margins_to_explain(self, features: Features) -> Callable[[Features], Floats]:
        """Choose the margins that explain these rows' predictions.

        Parameters
        ----------
        features : Features
            What `encoder` made of the rows.

        Returns
        -------
        callable
            `margins`, whatever the rows.
        """
        return self.margins

    @property
    def outputs(self) -> dict[str, str]:
        """The columns that `predict` gives, each with its type as MLflow names it."""
        return {"score": "double", "probability": "double", "prediction": "long"}

    @property
    def counted_predictions(self) -> dict[str | float, str]:
        """The values of `prediction` that are worth counting, each with its name in a sentence."""
        return {1: "positive"}

    @cached_property
    def _mean(self) -> SharedSum:
        return mean_of(self.scorers)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_mean"}


def mean_of(scorers: Sequence[Scorer]) -> SharedSum:
    """One scorer whose margin is the mean of these scorers' margins. A plugin's scorer keeps its guard."""
    terms = [(1 / len(scorers), scorer) for scorer in scorers]
    return unblended(terms, lambda each: each.inner if isinstance(each, GuardedScorer) else each)
