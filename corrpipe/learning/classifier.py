"""The scikit-learn estimator."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import DataConversionWarning
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_is_fitted, validate_data

from corrpipe.contracts import Floats, LabelKind
from corrpipe.contracts.noise import is_yes_no
from corrpipe.errors import InputError, Notice, warn
from corrpipe.learning import storage
from corrpipe.learning.fitting import finish
from corrpipe.learning.inputs import cast_of, labels_of, progress_of, read_inputs, require_rows, seed_of
from corrpipe.learning.model import Model
from corrpipe.learning.recipe import DEFAULT_BACKEND, DEFAULT_ESTIMATOR, DEFAULT_MEASURE, make_recipe
from corrpipe.learning.training import train
from corrpipe.maths.tally import exact_auc
from corrpipe.registry import Registry
from corrpipe.registry.options import without_numpy
from corrpipe.review.drawing import Pick, draw
from corrpipe.review.sheets import make_sheet
from corrpipe.rows import Rows
from corrpipe.tables.labels.column import read_labels
from corrpipe.tables.labels.distinct import as_column
from corrpipe.tables.matrices import as_frame
from corrpipe.tables.names import listed


class CorruptedLabelClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A classifier for the true label, trained on labels that are partly wrong or positive only.

    Parameters
    ----------
    noise, backend, estimator, measure
        A plugin's name, or a dict of its name and options, as in the YAML. `backend` also takes any
        scikit-learn classifier.
    positive
        The positive label, or a list of them. Needed only where the spelling leaves doubt.
    plugins
        Local plugin files.
    threads
        The most threads to use. By default, the cores that the process may use.
    random_state
        The seed of the folds, the backend and the intervals.
    sorted_classes
        Whether `classes_`, and so `predict_proba` and `decision_function`, follow the sorted order of the
        labels, as scikit-learn's scorers and ensembles assume. It matters if the positive label sorts first.
    text
        The columns of free text, or a dict of those `columns` and a pretrained encoder as `model`.

    Attributes
    ----------
    result_
        The noise, the verdict and the corrected metrics, with intervals. It has `to_dict()`.
    suspicion_
        For each training row, in order, the probability that its label is wrong. NaN where it had none.
    truth_proba_
        For each training row, the probability that it is truly positive, from all that is known about it.
    classes_
        The negative label and the positive label, in that order unless `sorted_classes` is set.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> CorruptedLabelClassifier(backend="logistic").fit(X, y).predict_proba(X).shape
    (569, 2)
    """

    # Defaults for pickles that lack these.
    sorted_classes = False
    text = None
    _positive_first = False

    def __init__(
        self,
        noise: Any = "ccn",
        *,
        backend: Any = DEFAULT_BACKEND,
        estimator: Any = DEFAULT_ESTIMATOR,
        measure: Any = DEFAULT_MEASURE,
        positive: Any = None,
        plugins: Sequence[str | Path] = (),
        threads: int | None = None,
        random_state: Any = 0,
        sorted_classes: bool = False,
        text: Any = None,
    ) -> None:
        self.noise = noise
        self.backend = backend
        self.estimator = estimator
        self.measure = measure
        self.positive = positive
        self.plugins = plugins
        self.threads = threads
        self.random_state = random_state
        self.sorted_classes = sorted_classes
        self.text = text

    def fit(
        self,
        X: Any,
        y: Any,
        *,
        groups: Any = None,
        verified: Any = None,
        verified_at_random: bool = False,
        truth: Any = None,
        sample_weight: Any = None,
        subgroups: Any = None,
    ) -> Self:
        """Train on the corrupted labels `y`. Rows of one of the `groups` stay in one fold.

        Under `labellers`, `y` is rows by labellers, with NaN for no vote, and `X` may be None.

        `verified` is a filled-in sheet from `review`, a list of them, or a true label or blank for each row.
        Rows that `review` did not draw verify the figures only if `verified_at_random` declares them a simple
        random sample. `truth` is only scored against.

        `sample_weight` says how many of the population each row stands for; its scale does not matter.
        `subgroups` has columns by whose values the figures are also given.
        """
        choices = {
            name: getattr(self, name)
            for name in ("noise", "backend", "estimator", "measure", "threads", "text")
        }
        recipe = make_recipe(
            Registry([Path(file) for file in self.plugins]), **choices, seed=seed_of(self.random_state)
        )
        has_votes = recipe.label_kind == "votes"
        y = y if has_votes else _as_vector(y)
        positive, notices = self._settle_positive(cast_of(y).cells if has_votes else y, recipe.label_kind)
        inputs = read_inputs(
            X,
            y,
            recipe,
            positive,
            groups=groups,
            truth=truth,
            verified=verified,
            verified_at_random=verified_at_random,
            weights=sample_weight,
            subgroups=subgroups,
        )
        fit = finish(train(inputs.rows, recipe, progress_of(recipe)), recipe)
        table = inputs.rows.columns
        if fit.model is not None:
            named = _with_text_names(table) if isinstance(table, pd.DataFrame) else table
            validate_data(self, named, skip_check_array=True)

        notices += [*inputs.notices, *fit.result.warnings]
        self.result_ = replace(
            fit.result, params={**recipe.specs, "seed": recipe.seed}, warnings=tuple(notices)
        )
        self.suspicion_ = np.full(len(inputs.labels.values), np.nan)
        self.suspicion_[inputs.identity.rows] = fit.suspects.suspicion
        self.truth_proba_, blank = np.empty(len(self.suspicion_)), np.isnan(inputs.labels.values)
        self.truth_proba_[~blank] = fit.truth
        self.truth_proba_[blank] = fit.truth_of_unlabelled(inputs.unlabelled, int(blank.sum()))
        classes = _classes(inputs.labels.spelling, recipe.label_kind)
        unsorted = classes.dtype != object and bool(classes[1] < classes[0])
        self._positive_first = unsorted and bool(self.sorted_classes)
        self.classes_ = classes[::-1] if self._positive_first else classes
        self._model, self._pool, self._identity = fit.model, fit.pool, inputs.identity
        self._noise, self._positive, self._seed = recipe.noise.instance, positive, recipe.seed
        warn(notice for notice in notices if notice.code != "holdout")
        if unsorted and not self.sorted_classes:
            warn([_unsorted(classes)])
        return self

    def predict(self, X: Any) -> Any:
        """The predicted true label, in the spelling of the training labels."""
        predictions = self._predict(X)["prediction"].to_numpy()
        return self.classes_[1 - predictions if self._positive_first else predictions]

    def predict_proba(self, X: Any) -> Floats:
        """The probability that each of `classes_` is the true label."""
        probability = self._predict(X)["probability"].to_numpy()
        if self._trained.posterior.prior is None:
            name = self.result_.noise_name
            raise InputError(
                f"Probabilities need the prior, which {name} cannot find. Give it, as in "
                f"noise={{'name': {name!r}, 'prior': 0.3}}, or rank rows by decision_function."
            )
        columns = [1 - probability, probability]
        return np.column_stack(columns[::-1] if self._positive_first else columns)

    def decision_function(self, X: Any) -> Floats:
        """The score minus the threshold, signed so that higher means `classes_[1]`."""
        margins = np.asarray(self._predict(X)["score"].to_numpy() - self._trained.threshold)
        return -margins if self._positive_first else margins

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The AUC against the corrupted labels. If the noise ignores the features, it ranks models truly."""
        scores = self.decision_function(X) * (-1 if self._positive_first else 1)
        kind = self._noise.label_kind
        labels = labels_of(y if kind == "votes" else _as_vector(y), kind, self._positive)[0].values
        require_rows("X", scores, len(labels))
        weight = 1 if sample_weight is None else np.asarray(sample_weight, dtype=float)
        pos, neg = Rows(None, labels).masses(self._noise)
        return exact_auc(scores, pos * weight, neg * weight)

    def review(self, rows: int = 300, pick: Pick = "informative") -> pd.DataFrame:
        """A sheet of rows to check. Fill in `verified` from the top, and pass the sheet to `fit`.

        `row` is a position in the training table. `attrs["expectation"]` says what the answers will bring.
        """
        check_is_fitted(self)
        drawn = draw(self._pool, rows, pick, self._seed)
        sheet = make_sheet(drawn, self._identity).reset_index(drop=True)
        sheet.attrs["expectation"] = drawn.expectation
        return sheet

    def save(self, folder: str | Path) -> None:
        """Write a model folder, with no pickle, for `corrpipe.load` and `corrpipe predict`."""
        storage.save(self._trained, folder)

    @property
    def _trained(self) -> Model:
        check_is_fitted(self)
        if self._model is None:
            raise InputError("It was fitted without features, so there is no model. See truth_proba_.")
        return self._model

    def _predict(self, X: Any) -> pd.DataFrame:
        X = self._trained.encoder.table_of(X)
        shape = X.shape if hasattr(X, "shape") else np.asarray(X).shape
        if not isinstance(X, pd.DataFrame) and len(shape) == 2 and shape[1] != self.n_features_in_:
            raise InputError(
                f"X has {shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        if not self._trained.encoder.by_name and hasattr(self, "feature_names_in_"):
            warn(_reordered(self.feature_names_in_, as_frame(X)))
        return self._trained.predict(X)

    def _settle_positive(self, y: Any, kind: LabelKind) -> tuple[Any, list[Notice]]:
        """Two unfamiliar labels follow scikit-learn's rule: the greater is positive."""
        if not is_yes_no(kind):
            return self.positive, []
        if self.positive is not None:
            positive = without_numpy(self.positive)
            if self.sorted_classes:
                _refuse_recoded(y, positive)
            return positive, []
        column = as_column(y, "label", None)
        try:
            read_labels(column, kind, need_both=False)
        except InputError as error:
            values = np.unique(pd.Series(y).dropna().to_numpy().tolist())
            if len(values) > 2:
                found = type_of_target(values)
                raise InputError(
                    f"Only binary classification is supported, and the labels are {found}. {error}"
                ) from None
            message = f"{values[-1].item()!r} is taken as the positive label. Set `positive` to choose."
            return values[-1].item(), [Notice("positive_assumed", message)]
        return None, []

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        return tags


def _as_vector(y: Any) -> Any:
    if y is None:
        raise InputError("CorruptedLabelClassifier requires y to be passed, but the target y is None.")
    if isinstance(y, pd.Series):
        return y
    plain = not isinstance(y, list | tuple) or all(map(np.isscalar, y))
    vector = np.asarray(y, dtype=None if plain else object)
    if vector.ndim == 2 and vector.shape[1] == 1:
        message = "A column-vector y was passed when a 1d array was expected. Its one column is used."
        warnings.warn(message, DataConversionWarning, stacklevel=3)
        return vector[:, 0]
    if vector.ndim != 1:
        raise InputError(f"The labels must be one column, and have the shape {vector.shape}.")
    return vector


def _refuse_recoded(y: Any, positive: Any) -> None:
    """Some of scikit-learn's tools turn the labels into 0 and 1, and do not tell which was which."""
    named = positive if isinstance(positive, list | tuple | set) else [positive]
    if y.dtype.kind == "i" and set(pd.unique(y)) == {0, 1} and not set(named) <= {0, 1, "0", "1"}:
        raise InputError(
            f"`positive` is {positive!r}, but the labels are 0 and 1. VotingClassifier, StackingClassifier "
            "and cross_val_predict recode labels so before they fit. Give them y as True for positive and "
            "False otherwise, and leave `positive` out."
        )


def _unsorted(classes: Any) -> Notice:
    return Notice(
        "unsorted_classes",
        f"classes_ is {classes.tolist()}, with the positive label last. scikit-learn's scorers and ensembles "
        "assume sorted order, so roc_auc, for one, would come out backwards. Set sorted_classes=True.",
    )


def _reordered(names: Any, table: Any) -> list[Notice]:
    """For a stored classifier that knows its columns' names, but matches them by position."""
    if not isinstance(table, pd.DataFrame) or list(table.columns) == list(names):
        return []
    message = f"This model takes its columns by position, as {listed(names)}. Fit it again to match by name."
    return [Notice("columns_by_position", message)]


def _with_text_names(frame: pd.DataFrame) -> pd.DataFrame:
    """scikit-learn refuses a mix of text and other column names, and repeated ones."""
    names = frame.columns
    plain = names.is_unique and all(isinstance(name, str) for name in names)
    return frame.iloc[:0] if plain else pd.DataFrame(columns=range(len(names)))


def _classes(spelling: tuple[Any, Any], kind: LabelKind) -> Any:
    if not is_yes_no(kind):
        return np.array([0, 1])
    return np.array(spelling, dtype=object if sum(isinstance(each, str) for each in spelling) == 1 else None)
