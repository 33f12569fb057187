"""The classifier's arguments, read by scikit-learn's conventions."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import DataConversionWarning
from sklearn.utils.multiclass import type_of_target

from corrpipe.contracts import LabelKind
from corrpipe.contracts.noise import is_yes_no
from corrpipe.errors import InputError, Notice
from corrpipe.registry.options import without_numpy
from corrpipe.tables.labels.column import read_labels
from corrpipe.tables.labels.distinct import as_column
from corrpipe.tables.names import listed


def settle_positive(y: Any, kind: LabelKind, positive: Any, sorted_classes: bool) -> tuple[Any, list[Notice]]:
    """The positive label of two classes. Of two unfamiliar ones it is the greater, as in scikit-learn."""
    if not is_yes_no(kind):
        return positive, []
    if positive is not None:
        positive = without_numpy(positive)
        if sorted_classes:
            _refuse_recoded(y, positive)
        return positive, []
    column = as_column(y, "label", None)
    try:
        read_labels(column, kind, need_both=False)
    except InputError as error:
        values = np.unique(pd.Series(y).dropna().to_numpy().tolist())
        if len(values) > 2:
            lead = "Unknown label type: continuous. " * (type_of_target(values) == "continuous")
            raise InputError(f"{lead}{error}") from None
        message = f"{values[-1].item()!r} is taken as the positive label. Set `positive` to choose."
        return values[-1].item(), [Notice("positive_assumed", message)]
    return None, []


def as_vector(y: Any) -> Any:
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


def reordered(names: Any, table: Any) -> list[Notice]:
    """For a stored classifier that knows its columns' names, but matches them by position."""
    if not isinstance(table, pd.DataFrame) or list(table.columns) == list(names):
        return []
    message = f"This model takes its columns by position, as {listed(names)}. Fit it again to match by name."
    return [Notice("columns_by_position", message)]


def with_text_names(frame: pd.DataFrame) -> pd.DataFrame:
    """scikit-learn refuses a mix of text and other column names, and repeated ones."""
    names = frame.columns
    plain = names.is_unique and all(isinstance(name, str) for name in names)
    return frame.iloc[:0] if plain else pd.DataFrame(columns=range(len(names)))
