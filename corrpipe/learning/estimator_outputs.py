"""A model's outputs in the forms that scikit-learn expects, for a yes/no label and for more classes."""

from dataclasses import dataclass
from functools import singledispatch
from typing import Any, Protocol

import numpy as np
import pandas as pd

from corrpipe.contracts import Floats, Ints, NoiseModel
from corrpipe.contracts.noise import is_yes_no
from corrpipe.errors import InputError, Notice
from corrpipe.learning.classes.model import ClassModel
from corrpipe.learning.inputs import cast_of, labels_of, require_rows
from corrpipe.learning.model import Model
from corrpipe.learning.recipe import Recipe
from corrpipe.maths.mixture import TINY
from corrpipe.maths.tally import exact_auc
from corrpipe.rows import Rows
from corrpipe.tables.labels.class_votes import read_class_votes
from corrpipe.tables.labels.classes import ClassVocabulary
from corrpipe.tables.labels.vocabulary import Vocabulary


class Outputs(Protocol):
    """Each method reads what `model.predict` gave, and follows the order of the classifier's `classes_`."""

    def codes(self, model: Any, predicted: pd.DataFrame) -> Ints:
        """The position of each row's predicted class."""

    def probabilities(self, model: Any, predicted: pd.DataFrame) -> Floats:
        """Rows by classes: the probability of each true class."""

    def decisions(self, model: Any, predicted: pd.DataFrame) -> Floats:
        """The numbers from which the predictions follow."""

    def score(self, model: Any, predicted: pd.DataFrame, y: Any, weights: Floats | None) -> float:
        """How well the predictions fit the labels as given. Higher is better."""


@dataclass(frozen=True)
class YesNoOutputs:
    """`positive` is the positive label, if the labels need it named."""

    noise: NoiseModel
    noise_name: str
    positive: Any
    positive_first: bool

    def codes(self, model: Model, predicted: pd.DataFrame) -> Ints:
        predictions = predicted["prediction"].to_numpy()
        return np.asarray(1 - predictions if self.positive_first else predictions)

    def probabilities(self, model: Model, predicted: pd.DataFrame) -> Floats:
        if model.posterior.prior is None:
            raise InputError(
                f"Probabilities need the prior, which {self.noise_name} cannot find. Give it, as in "
                f"noise={{'name': {self.noise_name!r}, 'prior': 0.3}}, or rank rows by decision_function."
            )
        columns = [1 - predicted["probability"], predicted["probability"]]
        return np.column_stack(columns[::-1] if self.positive_first else columns)

    def decisions(self, model: Model, predicted: pd.DataFrame) -> Floats:
        margins = np.asarray(predicted["score"].to_numpy() - model.threshold)
        return -margins if self.positive_first else margins

    def score(self, model: Model, predicted: pd.DataFrame, y: Any, weights: Floats | None) -> float:
        labels = labels_of(y, self.noise.label_kind, self.positive)[0].values
        require_rows("X", predicted, len(labels))
        pos, neg = Rows.of(None, labels, weights=weights).masses(self.noise)
        return exact_auc(predicted["score"].to_numpy() - model.threshold, pos, neg)


@dataclass(frozen=True)
class ClassOutputs:
    vocabulary: ClassVocabulary
    has_votes: bool

    def codes(self, model: ClassModel, predicted: pd.DataFrame) -> Ints:
        return np.asarray(self.decisions(model, predicted).argmax(axis=1))

    def probabilities(self, model: ClassModel, predicted: pd.DataFrame) -> Floats:
        return np.array(predicted.iloc[:, -len(model.classes) :])

    def decisions(self, model: ClassModel, predicted: pd.DataFrame) -> Floats:
        return self.probabilities(model, predicted) @ model.gains

    def score(self, model: ClassModel, predicted: pd.DataFrame, y: Any, weights: Floats | None) -> float:
        labels = self._plurality(y) if self.has_votes else self.vocabulary.read_argument(y, "y")
        require_rows("X", predicted, len(labels))
        weights = ~np.isnan(labels) * (1.0 if weights is None else weights)
        return float((self.codes(model, predicted) == labels) @ weights / max(weights.sum(), TINY))

    def _plurality(self, votes: Any) -> Floats:
        cast, count = cast_of(votes), len(self.vocabulary.names)
        codes = self.vocabulary.read(cast.cells, "y", None)
        return read_class_votes(cast, codes, len(votes), count)[0].majority()


@singledispatch
def outputs_of(vocabulary: Vocabulary, recipe: Recipe, sort: bool) -> tuple[Outputs, Any, list[Notice]]:
    """The outputs for these labels, their `classes_`, and a warning if those are not sorted."""
    classes = _as_array(vocabulary.spelling or ()) if is_yes_no(recipe.label_kind) else np.array([0, 1])
    unsorted = classes.dtype != object and bool(classes[1] < classes[0])
    outputs = YesNoOutputs(recipe.noise.instance, recipe.noise.name, vocabulary.positive, unsorted and sort)
    if outputs.positive_first:
        return outputs, classes[::-1], []
    message = (
        f"classes_ is {classes.tolist()}, with the positive label last. scikit-learn's scorers and ensembles "
        "assume sorted order, so roc_auc, for one, would come out backwards. Set sorted_classes=True."
    )
    return outputs, classes, [Notice("unsorted_classes", message)] if unsorted else []


@outputs_of.register
def _of_classes(vocabulary: ClassVocabulary, recipe: Recipe, sort: bool) -> tuple[Outputs, Any, list[Notice]]:
    return ClassOutputs(vocabulary, recipe.label_kind == "votes"), _as_array(vocabulary.names), []


def _as_array(labels: tuple[Any, ...]) -> Any:
    """The labels as an array, which holds objects if only some of them are text."""
    return np.array(labels, dtype=object if len({isinstance(each, str) for each in labels}) > 1 else None)
