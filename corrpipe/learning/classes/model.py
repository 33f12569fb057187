"""The trained model of a label with more than two classes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit

from corrpipe.builtin.backends.shared_work import SharedSum
from corrpipe.classes.adjustment import Adjustment
from corrpipe.classes.decision import decide
from corrpipe.classes.link import ClassLink
from corrpipe.contracts import Features, Floats, Ints, Scorer
from corrpipe.contracts.arguments import Table
from corrpipe.errors import Notice
from corrpipe.learning.model import Predictor, mean_of
from corrpipe.tables.features.encoder import Encoder
from corrpipe.tables.features.profile import Census
from corrpipe.tables.text.embedding import Effort
from corrpipe.threads import bounded, default_threads


@dataclass
class ClassModel(Predictor):
    """A trained model of more than two classes, as `corrpipe.load` returns it. Call `predict`.

    Attributes
    ----------
    encoder : Encoder
        Turns a table's columns into features.
    classes : tuple
        The classes, as the labels spelt them.
    scorers : sequence of sequence of Scorer
        For each class, each fold's model of it against the rest. A class's margin is the mean of theirs.
    link : ClassLink
        Turns a row's margins into the probability of each true class.
    adjustment : Adjustment or None
        The change to those probabilities that was learned from checked rows, if it improved them.
    gains : ndarray of shape (n_classes, n_classes)
        What each prediction (a column) gains for each true class. The largest expected gain is predicted.
    backend : dict
        The name and options of the backend that can load the scorers.
    plugins : sequence of dict
        The name, provider and version of each plugin that it was trained with.
    extras : dict
        What a run records for later commands, such as how to read a table and its id column.
    threads : int
        The most threads to use.
    """

    encoder: Encoder = field(repr=False)
    classes: tuple[str | float, ...]
    scorers: Sequence[Sequence[Scorer]] = field(repr=False)
    link: ClassLink = field(repr=False)
    adjustment: Adjustment | None = field(repr=False)
    gains: Floats = field(repr=False)
    backend: Mapping[str, Any]
    plugins: Sequence[Mapping[str, Any]] = field(repr=False)
    extras: dict[str, Any] = field(default_factory=dict, repr=False)
    threads: int = field(default_factory=default_threads, repr=False)

    @property
    def counted_predictions(self) -> dict[str | float, str]:
        """The values of `prediction` that are worth counting, each with its name in a sentence."""
        return {name: repr(str(name)) for name in self._names}

    @property
    def outputs(self) -> dict[str, str]:
        """The columns that `predict` gives, each with its type as MLflow names it."""
        kinds = {"i": "long", "f": "double"}
        numbers = ["probability", *(f"probability_{name}" for name in self.classes)]
        return {"prediction": kinds.get(self._names.dtype.kind, "string")} | dict.fromkeys(numbers, "double")

    def predict_batch(
        self, table: Table, with_margins: bool = False
    ) -> tuple[pd.DataFrame, list[Notice], Census]:
        """Predict one batch of a larger table, leaving drift to be judged over all the batches.

        Parameters
        ----------
        table : table of shape (n_rows, n_columns)
            As in `predict`.
        with_margins : bool, default=False
            Whether to add the column `margin`: the log-odds of the predicted class.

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
        probabilities = self.probabilities(features)
        codes = decide(probabilities, self.gains)
        own = probabilities[np.arange(len(codes)), codes]
        columns = dict(zip(self.outputs, [self._names.array.take(codes), own, *probabilities.T], strict=True))
        columns |= {"margin": logit(own)} if with_margins else {}
        index = table.index if isinstance(table, pd.DataFrame) else None
        return pd.DataFrame(columns, index, copy=False), notices, self.encoder.census(features)

    def probabilities(self, features: Features) -> Floats:
        """Give the probability of each true class, for rows that are already encoded.

        Parameters
        ----------
        features : Features
            What `encoder` made of the rows.

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
            In the order of `classes`.
        """
        with bounded(self.threads):
            probabilities = self.link(margins := class_margins(self._means, features, self.threads))
            return self.adjustment(probabilities, margins, features) if self.adjustment else probabilities

    def margins_to_explain(self, features: Features) -> Callable[[Features], Floats]:
        """Choose the margins that explain these rows' predictions.

        Parameters
        ----------
        features : Features
            What `encoder` made of the rows.

        Returns
        -------
        callable
            From altered copies of the rows to each one's margin for the class that is now predicted.
        """
        return partial(self._margins_of, decide(self.probabilities(features), self.gains))

    def _margins_of(self, codes: Ints, features: Features) -> Floats:
        """Each row's margin for the class that `codes` gives it."""
        margins = np.empty(len(codes))
        with bounded(self.threads):
            for code in np.unique(codes):
                rows = np.flatnonzero(codes == code)
                margins[rows] = self._means[code].margin(features.take(rows), self.threads)
        return margins

    @cached_property
    def _names(self) -> pd.Index:
        """The classes in one type, which a column of a file needs: as numbers if all are, or else as text."""
        names = pd.Index(self.classes)
        return names if names.dtype.kind in "if" else pd.Index(map(str, self.classes), dtype="str")

    @cached_property
    def _means(self) -> list[SharedSum]:
        return [mean_of(each) for each in self.scorers]

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name[0] != "_"}


def class_margins(means: Sequence[SharedSum], features: Features, threads: int) -> Floats:
    """Rows by classes: the margin that each class's model gives."""
    return np.column_stack([each.margin(features, threads) for each in means])
