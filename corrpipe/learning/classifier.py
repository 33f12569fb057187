"""The scikit-learn estimator."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from corrpipe.contracts import Backend, Estimator, Floats, Measure, NoiseModel, VaryingNoise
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
from corrpipe.errors import InputError, Notice, warn
from corrpipe.learning import storage
from corrpipe.learning.class_limits import NOISE_MODELS
from corrpipe.learning.estimator_inputs import as_vector, reordered, settle_positive, with_text_names
from corrpipe.learning.estimator_outputs import outputs_of
from corrpipe.learning.inputs import (
    cast_of,
    classes_in,
    progress_of,
    read_inputs,
    seed_of,
)
from corrpipe.learning.label_memory import remember_labels
from corrpipe.learning.learners import learner_for
from corrpipe.learning.model import Predictor
from corrpipe.learning.old_pickles import with_records
from corrpipe.learning.provenance import stamped
from corrpipe.learning.recipe import DEFAULT_BACKEND, DEFAULT_ESTIMATOR, DEFAULT_MEASURE, make_recipe
from corrpipe.learning.reviewing import Reviewable, Reviews, Showing
from corrpipe.registry import Registry
from corrpipe.tables.matrices import as_frame


class CorruptedLabelClassifier(Reviews, ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A classifier for the true label, trained on labels that are partly wrong or positive only.

    It learns to predict the labels as given, estimates from those predictions how noisy the labels are, and
    then corrects the threshold, the probabilities and the metrics for that noise. Under "ccn" and
    "labellers", labels with three to fifty values are that many classes, unless `positive` is given.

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
        The most threads to use. By default, the cores that the process may use. No figure depends on it.
    random_state : int, RandomState or None, default=0
        The seed of the folds, the backend and the intervals.
    sorted_classes : bool, default=False
        Whether `classes_`, and so `predict_proba` and `decision_function`, follow the sorted order of the
        labels, as scikit-learn's scorers and ensembles assume. It matters if the positive label sorts first.
    text : str, list of str or dict, default=None
        The columns of free text, or a dict of those `columns` and a pretrained encoder as `model`.
    classes : "all", default=None
        Makes a class of each value of labels that could be a yes/no pair with a stray, as −1, 0 and 1 could.

    Attributes
    ----------
    result_ : Result
        The noise rates and the corrected metrics, with intervals, and a verdict on how far to trust them.
    suspicion_ : ndarray of shape (n_rows,)
        For each training row, in order, the probability that its label is wrong. NaN where it had none.
    truth_proba_ : ndarray of shape (n_rows,) or (n_rows, n_classes)
        For each training row, the probability that it is truly positive, given its features, its labels and
        any checks. With more than two classes, the probability of each.
    classes_ : ndarray of shape (n_classes,)
        The negative label and then the positive, unless `sorted_classes` is set. More classes are sorted.
    n_features_in_ : int
        The number of columns that `fit` was given.
    feature_names_in_ : ndarray of shape (n_features,)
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
    classes: Literal["all"] | None = None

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
        classes: Literal["all"] | None = None,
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
        self.classes = classes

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
        y = y if has_votes else as_vector(y)
        if self.classes not in (None, "all"):
            raise InputError(f'classes is {self.classes!r}. Give "all" or None: `classes_` is always sorted.')
        classes, positive = self.classes or classes_in(y, recipe, self.positive), self.positive
        notices: list[Notice] = []
        if classes is None:
            cells = cast_of(y).cells if has_votes else y
            positive, notices = settle_positive(cells, recipe.label_kind, positive, self.sorted_classes)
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
            classes=classes,
        )
        learner = learner_for(inputs.vocabulary)
        trained = learner.train(inputs.rows, recipe, progress_of(recipe))
        fit = learner.finish(trained, recipe, unlabelled=inputs.unlabelled.rows)
        table = inputs.rows.columns
        if fit.model is not None:
            named = with_text_names(table) if isinstance(table, pd.DataFrame) else table
            validate_data(self, named, skip_check_array=True)
            remember_labels(fit.model, inputs.vocabulary, {})

        notices += [*inputs.notices, *fit.result.warnings]
        self.result_ = replace(
            stamped(fit.result, recipe, inputs.identity.fingerprint),
            params={**recipe.specs, "seed": recipe.seed},
            positive_label=inputs.vocabulary.positive_label,
            warnings=tuple(dict.fromkeys(notices)),
        )
        self.suspicion_ = np.full(len(inputs.labels.values), np.nan)
        self.suspicion_[inputs.identity.rows] = fit.suspicion
        blank = np.isin(np.arange(len(self.suspicion_)), inputs.unlabelled.identity.rows)
        self.truth_proba_ = np.empty((len(blank), *fit.posterior.shape[1:]))
        self.truth_proba_[~blank], self.truth_proba_[blank] = fit.posterior, fit.posterior_of_unlabelled
        self._outputs, self.classes_, about_order = outputs_of(inputs.vocabulary, recipe, self.sorted_classes)
        text = recipe.text.columns if fit.model is None else fit.model.encoder.text_names
        self._table = Reviewable.of(inputs, fit, recipe.seed, Showing.of(X, text, y, truth))
        self._model, self._has_votes = fit.model, has_votes
        warn(notice for notice in (*notices, *about_order) if notice.code != "holdout")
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
        model, predicted = self._predict(X)
        return np.asarray(self.classes_[self._outputs.codes(model, predicted)])

    def predict_proba(self, X: Table) -> Floats:
        """Estimate the probability of each true label, corrected for the noise.

        Parameters
        ----------
        X : table of shape (n_rows, n_features)
            The features, with the columns that `fit` was given.

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
            The probability that each of `classes_`, in that order, is the row's true label.

        Raises
        ------
        InputError
            If the true share of positives is unknown, as under the noise model "mc" without a `prior`.
        """
        model, predicted = self._predict(X)
        return self._outputs.probabilities(model, predicted)

    def decision_function(self, X: Table) -> Floats:
        """Give each row's distance from the threshold, by which rows can be ranked.

        Parameters
        ----------
        X : table of shape (n_rows, n_features)
            The features, with the columns that `fit` was given.

        Returns
        -------
        ndarray of shape (n_rows,) or (n_rows, n_classes)
            The score minus the threshold, signed so that higher means `classes_[1]`. The score is the
            probability that the row would be labelled positive. With more than two classes, each one's
            expected gain in `measure`, of which the highest is predicted. For "err", its probability.
        """
        model, predicted = self._predict(X)
        return self._outputs.decisions(model, predicted)

    def score(self, X: Table, y: Column | Table, sample_weight: Column | None = None) -> float:
        """Compute the AUC, or with more than two classes the accuracy, against labels that are partly wrong.

        If the noise does not depend on the features, the AUC ranks models as the true AUC does, so a search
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
            The observed AUC or accuracy, which is not corrected for the noise.
        """
        model, predicted = self._predict(X)
        weights = None if sample_weight is None else np.asarray(sample_weight, dtype=float)
        return self._outputs.score(model, predicted, y if self._has_votes else as_vector(y), weights)

    def save(self, folder: str | Path) -> None:
        """Write a model folder, with no pickle in it, for `corrpipe.load` and `corrpipe predict`.

        Parameters
        ----------
        folder : str or Path
            Where to write it.
        """
        storage.save(self._trained, folder)

    @property
    def _trained(self) -> Predictor:
        check_is_fitted(self)
        if self._model is None:
            raise InputError("It was fitted without features, so there is no model. See truth_proba_.")
        return self._model

    @property
    def _reviewable(self) -> Reviewable:
        check_is_fitted(self)
        return self._table

    def _predict(self, X: Any) -> tuple[Predictor, pd.DataFrame]:
        X = self._trained.encoder.table_of(X)
        shape = X.shape if hasattr(X, "shape") else np.asarray(X).shape
        if not isinstance(X, pd.DataFrame) and len(shape) == 2 and shape[1] != self.n_features_in_:
            raise InputError(
                f"X has {shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        if not self._trained.encoder.by_name and hasattr(self, "feature_names_in_"):
            warn(reordered(self.feature_names_in_, as_frame(X)))
        return self._trained, self._trained.predict(X)

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(with_records(state) if "_pool" in state else state)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = self.positive is None and self.noise in NOISE_MODELS
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        return tags
