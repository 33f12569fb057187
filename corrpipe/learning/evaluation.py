"""Corrected figures for the scores of any model."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from corrpipe.contracts import Backend, Estimator, Measure, NoiseModel, VaryingNoise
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
from corrpipe.errors import InputError, warn
from corrpipe.learning.inputs import classes_in, progress_of, read_inputs, seed_of
from corrpipe.learning.learners import learner_for
from corrpipe.learning.probabilities import score_columns
from corrpipe.learning.provenance import stamped
from corrpipe.learning.recipe import DEFAULT_BACKEND, DEFAULT_ESTIMATOR, DEFAULT_MEASURE, make_recipe
from corrpipe.registry import Registry
from corrpipe.result import Result
from corrpipe.tables.matrices import as_frame


def evaluate(
    labels: Column | Table,
    scores: Column | Mapping[str, Column] | Table,
    noise: Spec[NoiseModel | VaryingNoise] = "ccn",
    threshold: float | None = None,
    *,
    measure: Spec[Measure] = DEFAULT_MEASURE,
    features: Table | None = None,
    verified: Verified | None = None,
    verified_at_random: AtRandom = False,
    groups: Column | None = None,
    truth: Column | None = None,
    positive: Label | None = None,
    backend: Spec[Backend] | Classifier = DEFAULT_BACKEND,
    estimator: Spec[Estimator] = DEFAULT_ESTIMATOR,
    plugins: Sequence[str | Path] = (),
    threads: int | None = None,
    random_state: Seed = 0,
    text: Text | None = None,
    sample_weight: Column | None = None,
    subgroups: Table | None = None,
    pair: Column | Table | None = None,
    out_of_fold: bool = False,
    classes: Literal["all"] | Sequence[Label] | None = None,
) -> Result:
    """Estimate how good any model really is, from its scores and labels that are partly wrong.

    The noise comes from the first of these that settles it: `verified` rows, the rates in `noise`, scores
    that are `out_of_fold`, or, for two classes, a reference model trained on `features`. With none of them,
    the verdict is "uncertain".

    Parameters
    ----------
    labels : array-like of shape (n_rows,) or (n_rows, n_labellers)
        The labels of rows that the model was not trained on. Under the noise model "labellers" there is a
        column for each labeller, with NaN for no vote.
    scores : array-like of shape (n_rows,), or a dict or table of such columns
        The model's scores, on any scale where higher means positive. Of two columns, the figures are for the
        first, and `comparison` sets it against the second. More than two classes take a column each,
        named after its class or in the classes' sorted order.
    noise : str, dict, NoiseModel or VaryingNoise, default="ccn"
        How the labels went wrong, with any rates that are known: ``{"name": "ccn", "rho_pos": 0.1}``.
    threshold : float, default=None
        Scores at or above it count as positive. By default, the best threshold for `measure` is found.
    measure : str, dict or Measure, default="err"
        What the best threshold optimises, and what two scores are first compared by.
    features : table of shape (n_rows, n_features), default=None
        The rows' features, for the reference model and to find copies of a row, which count as one.
    verified : DataFrame, list of DataFrame or array-like of shape (n_rows,), default=None
        Checked rows: a filled-in review sheet, a list of them, or a true label or a blank for each row.
    verified_at_random : bool or "within_label", default=False
        Whether the checked rows that no review drew are a simple random sample: of the table, or of the rows
        of each label. If not, they verify nothing.
    groups : array-like of shape (n_rows,), default=None
        Marks rows that are not independent, such as those of one customer. The intervals allow for that.
    truth : array-like of shape (n_rows,), default=None
        The true labels, for an experiment. They are only scored against, and never learned from.
    positive : label or list of labels, default=None
        The positive label. Familiar spellings such as 1, True and "yes" need none.
    backend : str, dict, Backend or scikit-learn classifier, default="auto"
        What learns the reference model.
    estimator : str, dict or Estimator, default="plateau"
        How the noise rates are read from the reference model's scores.
    plugins : sequence of str or Path, default=()
        Local plugin files.
    threads : int, default=None
        The most threads to use. By default, the cores that the process may use.
    random_state : int, RandomState or None, default=0
        The seed of the reference model and the intervals.
    text : str, list of str or dict, default=None
        The columns of `features` that hold free text, or a dict of those `columns` and an encoder as `model`.
    sample_weight : array-like of shape (n_rows,), default=None
        How many of the population each row stands for. Its scale does not matter.
    subgroups : table of shape (n_rows, n_columns), default=None
        Columns for each of whose values the figures are also given.
    pair : array-like of shape (n_rows,) or (n_rows, n_columns), default=None
        Rows that agree in it are one item, such as a question, under different subgroups. The
        differences between subgroups are then paired, and each item is a group.
    out_of_fold : bool, default=False
        Whether the scores are cross-validated probabilities of these very labels, so that the noise may be
        read from them. Two classes then take the positive label's column, or both.
    classes : "all" or list of labels, default=None
        The classes, if there are more than two. They are found without this, unless the labels may be a
        yes/no pair with a stray value, as −1, 0 and 1 may. A list also sets their order.

    Returns
    -------
    Result
        The noise rates and the corrected metrics, with intervals, and a verdict on how far to trust them.

    Raises
    ------
    InputError
        If an argument cannot be used. The message gives the cause and the fix.

    Warns
    -----
    CorrpipeWarning
        For each of the result's `warnings`.

    Examples
    --------
    A model that is right on 95% of the rows seems right on 86%, when a tenth of the labels are flipped.

    >>> import numpy as np
    >>> from corrpipe import evaluate
    >>> rng = np.random.default_rng(0)
    >>> truth = rng.random(20_000) < 0.5
    >>> scores = rng.normal(np.where(truth, 1.645, -1.645))
    >>> labels = truth ^ (rng.random(20_000) < 0.1)
    >>> result = evaluate(labels, scores, {"name": "ccn", "rho_pos": 0.1, "rho_neg": 0.1}, threshold=0)
    >>> error = result.metrics["err"]
    >>> result.verdict, round(error.observed, 2), round(error.value, 2)
    ('given', 0.14, 0.05)
    """
    registry = Registry(plugins)
    recipe = make_recipe(
        registry,
        noise=noise,
        backend=backend,
        estimator=estimator,
        measure=measure,
        seed=seed_of(random_state),
        threads=threads,
        text=text,
    )
    classes, scores = classes_in(labels, recipe, positive) if classes is None else classes, as_frame(scores)
    if (
        classes is None
        and not (out_of_fold or isinstance(scores, Mapping | pd.DataFrame))
        and np.ndim(scores) != 1
    ):
        raise InputError("Give one score a row. From predict_proba, take the positive class: [:, 1].")
    inputs = read_inputs(
        features,
        labels,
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
    size, labelled = len(inputs.labels.values), inputs.identity.rows
    columns = {name: each[labelled] for name, each in score_columns(scores, size).items()}
    found = learner_for(inputs.vocabulary).judge(
        inputs.rows, columns, recipe, threshold, progress_of(recipe), inputs.unlabelled.rows, out_of_fold
    )
    result = stamped(found.result, recipe, inputs.identity.fingerprint)
    result = replace(
        result, params={**recipe.specs, "seed": recipe.seed}, warnings=(*inputs.notices, *result.warnings)
    )
    warn(result.warnings)
    return result
