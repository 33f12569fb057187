"""The scikit-learn estimator."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import DataConversionWarning
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_is_fitted, validate_data

from corrpipe.contracts import Backend, Estimator, Floats, LabelKind, Measure, NoiseModel, VaryingNoise
from corrpipe.contracts.arguments import (
    AtRandom,
    Classifier,
    Column,
    Label,
    Seed,
    Spec,
    Table,
    Text,
    Verified,
)
from corrpipe.contracts.noise import is_yes_no
from corrpipe.errors import InputError, Notice, warn
from corrpipe.learning import storage
from corrpipe.learning.inputs import (
    cast_of,
    labels_of,
    progress_of,
    read_inputs,
    require_rows,
    seed_of,
    sheets_of,
)
from corrpipe.learning.model import Model
from corrpipe.learning.recipe import DEFAULT_BACKEND, DEFAULT_ESTIMATOR, DEFAULT_MEASURE, make_recipe
from corrpipe.learning.reviewing import Showing, draw_sheet
from corrpipe.learning.sequence import finish, train
from corrpipe.maths.tally import exact_auc
from corrpipe.registry import Registry
from corrpipe.registry.options import without_numpy
from corrpipe.review.drawing import Pick
from corrpipe.review.identity import Identity
from corrpipe.review.pool import Pool
from corrpipe.review.routing import LABELLED, UNLABELLED
from corrpipe.rows import Rows
from corrpipe.tables.labels.column import read_labels
from corrpipe.tables.labels.distinct import as_column
from corrpipe.tables.labels.vocabulary import Vocabulary
from corrpipe.tables.matrices import as_frame
from corrpipe.tables.names import listed


class CorruptedLabelClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A classifier for the true label, trained on labels that are partly wrong or positive only.

    It learns to predict the labels as given, estimates from those predictions how noisy the labels are, and
    then corrects the threshold, the probabilities and the metrics for that noise.

    Parameters
    ----------
    noise : str, dict, NoiseModel or VaryingNoise, default="ccn"
        How the labels went wrong. "ccn" flips each class at its own rate, and "pu_censoring" leaves some
        positives unlabelled; `corrpipe plugins` lists the rest. Like the next three, it is a plugin's name, a
        dict of `name` and options such as ``{"name": "ccn", "rho_pos": 0.1}``, or an instance.
    backend : str, dict, Backend or scikit-learn classifier, default="auto"
        What learns to predict the labels from the features.
    estimator : str, dict or Estimator, default="plateau"
        How the noise rates are read from the out-of-fold scores.
    measure : str, dict or Measure, default="err"
        What the threshold is chosen to optimise. "err" is the error rate against the true label.
    positive : label or list of labels, default=None
        The positive label. Familiar spellings such as 1, True and "yes" need none. Of two unfamiliar labels,
        the greater is taken as positive, with a warning.
    plugins : sequence of str or Path, default=()
        Local plugin files.
    threads : int, default=None
        The most threads to use. By default, the cores that the process may use.
    random_state : int, RandomState or None, default=0
        The seed of the folds, the backend and the intervals.
    sorted_classes : bool, default=False
        Whether `classes_`, and so `predict_proba` and `decision_function`, follow the sorted order of the
        labels, as scikit-learn's scorers and ensembles assume. It matters if the positive label sorts first.
    text : str, list of str or dict, default=None
        The columns of free text, or a dict of those `columns` and a pretrained encoder as `model`.

    Attributes
    ----------
    result_ : Result
        The noise rates and the corrected metrics, with intervals, and a verdict on how far to trust them.
    suspicion_ : ndarray of shape (n_rows,)
        For each training row, in order, the probability that its label is wrong. NaN where it had none.
    truth_proba_ : ndarray of shape (n_rows,)
        For each training row, the probability that it is truly positive, given its features, its labels and
        any checks.
    classes_ : ndarray of shape (2,)
        The negative label and the positive label, in that order unless `sorted_classes` is set.
    n_features_in_ : int
        The number of columns that `fit` was given.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        The names of those columns. It is set only if they are all strings.

    See Also
    --------
    evaluate : The same corrected figures for the scores of any other model.

    Examples
    --------
    Hide 30% of the positives, and find that rate from the labels and features alone.

    >>> import numpy as np
    >>> from sklearn.datasets import make_blobs
    >>> from corrpipe import CorruptedLabelClassifier
    >>> X, truth = make_blobs(2000, centers=[[-2, 0], [2, 0]], random_state=0)
    >>> y = np.where(np.random.default_rng(0).random(2000) < 0.3, 0, truth)
    >>> model = CorruptedLabelClassifier("pu_censoring", backend="logistic").fit(X, y)
    >>> round(model.result_.noise["rho_pos"].value, 1)
    0.3
    >>> model.predict([[-2, 0], [2, 0]]).tolist()
    [0, 1]

    Have 200 rows checked, and fit again with the answers.

    >>> sheet = model.review(rows=200)
    >>> sheet["verified"] = truth[sheet["row"]]
    >>> model.fit(X, y, verified=sheet).result_.verdict
    'verified'
    """

    # Defaults for pickles that lack these.
    sorted_classes = False
    text: Text | None = None
    _positive_first = False
    _unlabelled: tuple[Pool, Identity] | None = None
    _vocabulary: Vocabulary | None = None
    _showing = Showing()

    def __init__(
        self,
        noise: Spec[NoiseModel | VaryingNoise] = "ccn",
        *,
        backend: Spec[Backend] | Classifier = DEFAULT_BACKEND,
        estimator: Spec[Estimator] = DEFAULT_ESTIMATOR,
        measure: Spec[Measure] = DEFAULT_MEASURE,
        positive: Label | None = None,
        plugins: Sequence[str | Path] = (),
        threads: int | None = None,
        random_state: Seed = 0,
        sorted_classes: bool = False,
        text: Text | None = None,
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
        X: Table | None,
        y: Column | Table,
        *,
        groups: Column | None = None,
        verified: Verified | None = None,
        verified_at_random: AtRandom = False,
        truth: Column | None = None,
        sample_weight: Column | None = None,
        subgroups: Table | None = None,
        pair: Column | Table | None = None,
    ) -> Self:
        """Train on labels that are partly wrong, and estimate their noise.

        Rows are matched by position, whatever their index. No argument is modified.

        Parameters
        ----------
        X : table of shape (n_rows, n_features), or None
            The features: a pandas, Polars or Arrow table, an array or a sparse matrix. It may be None under
            the noise model "labellers", which then gives `result_` and `truth_proba_` but no model.
        y : array-like of shape (n_rows,) or (n_rows, n_labellers)
            The labels. Under "labellers" there is a column for each labeller, with NaN for no vote.
        groups : array-like of shape (n_rows,), default=None
            Marks rows that are not independent, such as those of one customer. A group stays in one fold.
        verified : DataFrame, list of DataFrame or array-like of shape (n_rows,), default=None
            Checked rows: a filled-in sheet from `review`, a list of such sheets, or a true label or a blank
            for each row.
        verified_at_random : bool or "within_label", default=False
            Whether the checked rows that `review` did not draw are a simple random sample: of the table, or
            of the rows of each label. If not, they correct their own labels but verify no figure.
        truth : array-like of shape (n_rows,), default=None
            The true labels, for an experiment. They are only scored against, and never learned from.
        sample_weight : array-like of shape (n_rows,), default=None
            How many of the population each row stands for. Its scale does not matter.
        subgroups : table of shape (n_rows, n_columns), default=None
            Columns for each of whose values the figures are also given, in `result_.subgroups`.
        pair : array-like of shape (n_rows,) or (n_rows, n_columns), default=None
            Rows that agree in it are one item, such as a question, under different subgroups. The
            differences between subgroups are then paired, and each item is a group.

        Returns
        -------
        self : CorruptedLabelClassifier
            The fitted classifier.

        Raises
        ------
        InputError
            If an argument cannot be used. The message gives the cause and the fix.

        Warns
        -----
        CorrpipeWarning
            For what casts doubt on the input or the figures. See `result_.warnings`.
        """
        choices = {
            name: getattr(self, name)
            for name in ("noise", "backend", "estimator", "measure", "threads", "text")
        }
        recipe = make_recipe(Registry(self.plugins), **choices, seed=seed_of(self.random_state))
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
            pair=pair,
        )
        fit = finish(
            train(inputs.rows, recipe, progress_of(recipe)), recipe, unlabelled=inputs.unlabelled.rows
        )
        table = inputs.rows.columns
        if fit.model is not None:
            named = _with_text_names(table) if isinstance(table, pd.DataFrame) else table
            validate_data(self, named, skip_check_array=True)

        notices += [*inputs.notices, *fit.result.warnings]
        self.result_ = replace(
            fit.result, params={**recipe.specs, "seed": recipe.seed}, warnings=tuple(dict.fromkeys(notices))
        )
        self.suspicion_ = np.full(len(inputs.labels.values), np.nan)
        self.suspicion_[inputs.identity.rows] = fit.suspicion
        self.truth_proba_, blank = np.empty(len(self.suspicion_)), np.isnan(inputs.labels.values)
        self.truth_proba_[~blank] = fit.posterior
        self.truth_proba_[blank] = fit.posterior_of_unlabelled
        classes = _classes(inputs.labels.spelling, recipe.label_kind)
        unsorted = classes.dtype != object and bool(classes[1] < classes[0])
        self._positive_first = unsorted and bool(self.sorted_classes)
        self.classes_ = classes[::-1] if self._positive_first else classes
        self._model, self._pool, self._identity = fit.model, fit.pools[LABELLED], inputs.identity
        self._unlabelled = (
            (fit.pools[UNLABELLED], inputs.unlabelled.identity) if UNLABELLED in fit.pools else None
        )
        self._noise, self._positive, self._seed = recipe.noise.instance, positive, recipe.seed
        self._vocabulary = inputs.vocabulary
        text = recipe.text.columns if fit.model is None else fit.model.encoder.text_names
        self._showing = Showing.of(X, text, y, truth)
        warn(notice for notice in notices if notice.code != "holdout")
        if unsorted and not self.sorted_classes:
            warn([_unsorted(classes)])
        return self

    def predict(self, X: Table) -> NDArray[np.generic]:
        """Predict the true label of each row.

        Parameters
        ----------
        X : table of shape (n_rows, n_features)
            The features, with the columns that `fit` was given.

        Returns
        -------
        ndarray of shape (n_rows,)
            One of `classes_` for each row. The threshold is the best for `measure`, so it need not fall at a
            probability of 0.5.
        """
        predictions = self._predict(X)["prediction"].to_numpy()
        return np.asarray(self.classes_[1 - predictions if self._positive_first else predictions])

    def predict_proba(self, X: Table) -> Floats:
        """Estimate the probability of each true label, corrected for the noise.

        Parameters
        ----------
        X : table of shape (n_rows, n_features)
            The features, with the columns that `fit` was given.

        Returns
        -------
        ndarray of shape (n_rows, 2)
            The probability that each of `classes_`, in that order, is the row's true label.

        Raises
        ------
        InputError
            If the true share of positives is unknown, as under the noise model "mc" without a `prior`.
        """
        probability = self._predict(X)["probability"].to_numpy()
        if self._trained.posterior.prior is None:
            name = self.result_.noise_name
            raise InputError(
                f"Probabilities need the prior, which {name} cannot find. Give it, as in "
                f"noise={{'name': {name!r}, 'prior': 0.3}}, or rank rows by decision_function."
            )
        columns = [1 - probability, probability]
        return np.column_stack(columns[::-1] if self._positive_first else columns)

    def decision_function(self, X: Table) -> Floats:
        """Give each row's distance from the threshold, by which rows can be ranked.

        Parameters
        ----------
        X : table of shape (n_rows, n_features)
            The features, with the columns that `fit` was given.

        Returns
        -------
        ndarray of shape (n_rows,)
            The score minus the threshold, signed so that higher means `classes_[1]`. The score is the
            probability that the row would be labelled positive.
        """
        margins = np.asarray(self._predict(X)["score"].to_numpy() - self._trained.threshold)
        return -margins if self._positive_first else margins

    def score(self, X: Table, y: Column | Table, sample_weight: Column | None = None) -> float:
        """Compute the AUC against labels that are partly wrong.

        If the noise does not depend on the features, this ranks models as the true AUC does, so a search
        such as `GridSearchCV` needs no clean labels.

        Parameters
        ----------
        X : table of shape (n_rows, n_features)
            The features, with the columns that `fit` was given.
        y : array-like of shape (n_rows,) or (n_rows, n_labellers)
            The labels, in the form that `fit` takes.
        sample_weight : array-like of shape (n_rows,), default=None
            The weight of each row.

        Returns
        -------
        float
            The observed AUC, which is not corrected for the noise.
        """
        scores = self.decision_function(X) * (-1 if self._positive_first else 1)
        kind = self._noise.label_kind
        labels = labels_of(y if kind == "votes" else _as_vector(y), kind, self._positive)[0].values
        require_rows("X", scores, len(labels))
        weight = 1 if sample_weight is None else np.asarray(sample_weight, dtype=float)
        pos, neg = Rows.of(None, labels).masses(self._noise)
        return exact_auc(scores, pos * weight, neg * weight)

    def review(
        self,
        rows: int = 300,
        pick: Pick = "informative",
        *,
        again: Verified | None = None,
        show: Column | Table | None = None,
    ) -> pd.DataFrame:
        """Draw training rows whose true label someone should look up.

        Fill in the sheet's `verified` column from the top, and pass the sheet to `fit` as `verified`.

        Parameters
        ----------
        rows : int, default=300
            How many rows to draw. With `again`, it is the most, and only as many are drawn as are needed.
        pick : {"informative", "likeliest", "both"}, default="informative"
            "informative" is a random sample, weighted toward the rows that narrow the intervals most.
            "likeliest" lists the labels most likely to be wrong, which verifies no figure. "both" is a random
            sample that leans toward those.
        again : DataFrame or list of DataFrame, default=None
            Filled-in sheets, to draw a blind second look at: the rows whose answer overturned the label or
            whose answers disagree, mixed with some others. Pass all the sheets to `fit`.
        show : table of shape (n_rows, n_columns), default=None
            Columns to put on the sheet for the checker, such as `X` or a link, with a line for each training
            row. Columns of text are on it anyway: the classifier keeps them, and so does its pickle.

        Returns
        -------
        DataFrame
            The sheet. `row` is a position in the training table, `verified` is empty, and `ticket` records
            how the row was drawn. ``attrs["expectation"]`` says what the answers will bring.
        """
        check_is_fitted(self)
        pools, identities = {LABELLED: self._pool}, {LABELLED: self._identity}
        if self._unlabelled is not None:
            pools[UNLABELLED], identities[UNLABELLED] = self._unlabelled
        sheets = None
        if again is not None:
            if self._vocabulary is None:
                raise InputError(
                    "This classifier was fitted by an older corrpipe. Fit it again for second looks."
                )
            sheets = sheets_of(again, self._vocabulary, len(self.suspicion_))
        shown = self._showing.columns(show, len(self.suspicion_))
        return draw_sheet(pools, identities, rows, pick, sheets, self._seed, shown)

    def save(self, folder: str | Path) -> None:
        """Write a model folder, with no pickle in it, for `corrpipe.load` and `corrpipe predict`.

        Parameters
        ----------
        folder : str or Path
            Where to write it.
        """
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
