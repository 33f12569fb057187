"""`corrpipe.suspects`: the labels most likely to be wrong, from anyone's out-of-fold probabilities."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from corrpipe.classes.joint import fit_joint
from corrpipe.contracts import Floats
from corrpipe.contracts.arguments import Column, Seed, Table
from corrpipe.errors import InputError, Notice, warn
from corrpipe.learning.classes.findings import likeliest, suspicion_of
from corrpipe.learning.in_sample import doubt_about
from corrpipe.learning.inputs import seed_of
from corrpipe.learning.probabilities import by_class, margins_of, require_probabilities, score_columns
from corrpipe.tables.labels.class_column import MOST_CLASSES, plain_name, sorted_names
from corrpipe.tables.labels.distinct import LabelValues, as_column, key_of, meaning
from corrpipe.tables.names import counted, listed
from corrpipe.threads import bounded


def suspects(labels: Column, probabilities: Column | Table, *, random_state: Seed = 0) -> pd.DataFrame:
    """Rank rows by the probability that their label is wrong. No model is trained.

    The noise matrix is fitted to the labels and the probabilities, and Bayes's rule then gives each row's
    true class. For the matrix itself, with intervals and a verdict, use ``evaluate(..., out_of_fold=True)``.

    A model that was trained on a row agrees with its label even if that is wrong. Probabilities that agree
    with all the labels draw a warning, but a model that learned only some wrong labels may go unnoticed. On a
    few dozen rows there is little noise to learn, so the rows are ranked but a label is seldom overruled.

    Parameters
    ----------
    labels : array-like of shape (n_rows,)
        The labels, of two classes or more. A row whose label or probabilities are blank is left out.
    probabilities : table of shape (n_rows, n_classes), or array-like of shape (n_rows,)
        Each label's probability, from a model that was not trained on that row, as `cross_val_predict` gives.
        The columns are named after the classes, or are in their sorted order. For two classes, one column
        will do: that of the positive class, or else of the one that sorts last. Logits are refused.
    random_state : int, RandomState or None, default=0
        The seed of the sample of a large table to which the noise matrix is fitted.

    Returns
    -------
    DataFrame
        The worst row first. `row` is its position among the labels, `label` its label, `likeliest` its
        likeliest true class, and `suspicion` the probability that the label is wrong.

    Raises
    ------
    InputError
        If an argument cannot be used. The message gives the cause and the fix.

    Warns
    -----
    CorrpipeWarning
        If rows are left out, or if the probabilities seem to come from a model that saw these labels.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.linear_model import LogisticRegression
    >>> from sklearn.model_selection import cross_val_predict
    >>> from corrpipe import suspects
    >>> X, y = load_iris(return_X_y=True)
    >>> y[7] = 2
    >>> probabilities = cross_val_predict(LogisticRegression(), X, y, method="predict_proba")
    >>> suspects(y, probabilities).loc[0, ["row", "label", "likeliest"]].astype(int).tolist()
    [7, 2, 0]
    """
    column = as_column(labels, "label", None)
    columns = score_columns(probabilities, len(column))
    found = LabelValues.of(column, keep=list(columns))
    names, given = _classes_of(found, len(columns))
    rows = np.flatnonzero(~np.logical_or.reduce([np.isnan(each) for each in (given, *columns.values())]))
    if not len(rows):
        raise InputError("No row has both a label and all its probabilities.")
    notices = _left_out(rows, len(given))
    codes, columns = given[rows].astype(int), {name: each[rows] for name, each in columns.items()}
    if len(columns) == 1 and len(names) == 2:
        columns = _both_columns(columns, names)
    values, unused = by_class(columns, names, codes)
    doubt, margins = doubt_about(values, codes), margins_of(values)
    del values, columns
    with bounded(1):
        joint = fit_joint(margins, codes, np.ones(len(rows)), seed_of(random_state))
        posterior = joint.posterior(margins, codes)
    suspicion = suspicion_of(posterior, codes)
    warn([*notices, *unused, *(doubt.notices if doubt else ())])
    label, true = pd.Index(names).array.take(codes), likeliest(posterior, names)
    table = pd.DataFrame({"row": rows, "label": label, "likeliest": true, "suspicion": suspicion})
    return table.sort_values("suspicion", ascending=False, kind="stable", ignore_index=True)


def _classes_of(found: LabelValues, columns: int) -> tuple[tuple[Any, ...], Floats]:
    """The classes, sorted, and each label's place among them.

    Beside one or two `columns` of probabilities, the words for yes are one class, and so are those for no.
    """
    own, keys = [plain_name(value.written) for value in found.values], [value.key for value in found.values]
    meanings = [meaning(key) for key in keys]
    if columns <= 2 and set(meanings) == {0, 1} and not {"0", "-1"} <= set(keys):
        own = [own[meanings.index(each)] for each in meanings]
    names = sorted_names(list(dict.fromkeys(own)))
    if not 2 <= len(names) <= MOST_CLASSES:
        raise InputError(
            f"The labels have {counted(len(names), 'different value')} ({listed(names)}), and from 2 to "
            f"{MOST_CLASSES} classes are supported. Give the labels first, and then the probabilities."
        )
    return tuple(names), found.spread([names.index(each) for each in own], np.nan)


def _both_columns(columns: dict[str, Floats], names: tuple[Any, ...]) -> dict[str, Floats]:
    """A column for each of two classes, from that of one: the class that it names, or else the positive."""
    ((name, values),), keys = columns.items(), [key_of(each) for each in names]
    require_probabilities(values)
    is_first = key_of(name) == keys[0] != "0" or (key_of(name) != keys[1] and meaning(keys[0]) == 1)
    return dict(zip(map(str, names), (values, 1 - values) if is_first else (1 - values, values), strict=True))


def _left_out(rows: Any, size: int) -> list[Notice]:
    if not len(absent := np.setdiff1d(np.arange(size), rows, assume_unique=True)):
        return []
    message = f"Left out {counted(len(absent), 'row')} with a blank (the first is row {absent[0]})."
    return [Notice("blank_rows", message)]
