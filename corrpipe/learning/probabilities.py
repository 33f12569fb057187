"""Reading a caller's probabilities: which column is which class, and whether they are probabilities."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from scipy.special import logit, softmax

from corrpipe.contracts import Floats, Ints
from corrpipe.errors import InputError, Notice
from corrpipe.learning.inputs import require_rows
from corrpipe.tables.labels.distinct import key_of
from corrpipe.tables.matrices import as_frame
from corrpipe.tables.names import counted, listed
from corrpipe.tables.values.parsing import read_numbers

#: How far a row's sum may be from 1, for each column. It allows for rounding to two decimals.
ROUNDING = 0.00501
#: Keeps the margin of a probability of 0 or 1 finite. It is about what float32 can tell from 1.
EDGE = 1e-7
#: The standard errors by which another order of the columns must fit better. The best of very many orders
#: is tried, so chance alone can reach about 3 for each class.
CLEARLY_BETTER = 6


def score_columns(scores: Any, rows: int) -> dict[str, Floats]:
    """One column, or a dict, table or array of several, as columns of numbers by name."""
    scores = as_frame(scores)
    if not isinstance(scores, Mapping | pd.DataFrame):
        shape = np.shape(np.array(scores, object) if isinstance(scores, list | tuple) else scores)
        if len(shape) not in (1, 2) or sparse.issparse(scores):
            raise InputError(
                f"Give one score a row, or a dense table of rows by classes. Its shape is {shape}."
            )
        require_rows("score", scores, rows)
        scores = {"score": scores} if len(shape) == 1 else pd.DataFrame(np.asarray(scores), copy=False)
    columns = {}
    for name, column in scores.items():
        if np.ndim(column) != 1 or str(name) in columns:
            raise InputError(f"Give one score a row under {str(name)!r}, and not several.")
        require_rows(str(name), column, rows)
        columns[str(name)] = read_numbers(pd.Series(column, copy=False), str(name))
    return columns


def by_class(
    columns: Mapping[str, Floats], classes: Sequence[Any], labels: Ints, any_scale: bool = False
) -> tuple[Floats, list[Notice]]:
    """The probabilities as rows by `classes`, and a warning of any column that is no class's.

    Columns go by name if their names hold the classes', and otherwise by position. Scores on `any_scale`
    are made probabilities, which keeps each row's highest.
    """
    names = _named(list(columns), classes) or _in_order(list(columns), classes)
    values = np.array([columns[name] for name in names], float).T  # Each column stays in one piece.
    others = [name for name in columns if name not in names]
    require_finite(dict(zip(names, values.T, strict=True)))
    if any_scale and not ((values >= 0) & (values <= 1)).all():
        values = softmax(values, axis=1)
    require_probabilities(values)
    sums = values.sum(axis=1)
    if not (any_scale or is_one(sums + sum(columns[name] for name in others), len(columns)).all()):
        _require_sums(sums, len(names))
    values += EDGE
    values /= (sums + EDGE * len(names))[:, None]
    _refuse_other_order(values, labels, names, classes)
    message = f"No label is of the class of {listed(others)}, so those probabilities are left out."
    return values, [Notice("columns_of_no_class", message)] if others else []


def margins_of(probabilities: Floats) -> Floats:
    """The log-odds of each class against the rest."""
    margins = probabilities.clip(EDGE, 1 - EDGE)
    return np.asarray(logit(margins, out=margins))


def is_one(sums: Floats, columns: int) -> Any:
    """Whether each of these sums of rounded columns may be 1."""
    return np.abs(sums - 1) <= ROUNDING * columns


def require_finite(columns: Mapping[str, Floats]) -> None:
    for name, values in columns.items():
        if bad := np.count_nonzero(~np.isfinite(values)):
            raise InputError(
                f"{name!r} has {bad:,} missing or infinite scores. Leave those rows out, or fill them in."
            )


def require_probabilities(values: Floats) -> None:
    if values.min() < -EDGE or values.max() > 1 + 2 * EDGE:
        raise InputError(
            f"Probabilities lie between 0 and 1, and these run from {values.min():g} to {values.max():g}. If "
            "they are logits or log-probabilities, apply softmax, or a sigmoid to a single column. If they "
            "are percentages, divide by 100."
        )


def _require_sums(sums: Floats, columns: int) -> None:
    if len(off := sums[~is_one(sums, columns)]):
        raise InputError(
            f"Each row's probabilities must sum to 1, and those of {counted(len(off), 'row')} do not: the "
            f"first sum to {off[0]:.4g}. Give one column for each class. If each class has a sigmoid of its "
            "own, divide each row by its sum."
        )


def _named(columns: Sequence[str], classes: Sequence[Any]) -> list[str]:
    """Each class's column, if all are named as their class is, between one prefix and one suffix."""
    keys, words = [_key(each) for each in classes], [re.escape(_spaced(each)) for each in classes]
    spaced, best = [_spaced(name) for name in columns], list[str | None]()
    found = (at for name in spaced for word in words[:2] for at in re.finditer(word, name))
    for prefix, suffix in dict.fromkeys(
        [("", ""), *((at.string[: at.start()], at.string[at.end() :]) for at in found)]
    ):
        inner = {
            _key(own.removeprefix(prefix).removesuffix(suffix)): name
            for name, own in zip(columns, spaced, strict=True)
            if own.startswith(prefix) and own.endswith(suffix)
        }
        best = max(best, [inner.get(key) for key in keys], key=lambda each: len(set(each) - {None}))
    names = list(dict.fromkeys(name for name in best if name is not None))
    absent = [each for each, name in zip(classes, best or keys, strict=True) if name is None]
    # Numbers may match in part by accident, as the columns 0, 1 and 2 do the classes 1, 2 and 3.
    if absent and len(names) > 1 and not all(key.lstrip("-").isdecimal() for key in keys):
        raise InputError(
            f"The columns {listed(columns)} name classes, but none names {listed(absent)}, which the labels "
            "have. Add or rename that column, or correct those labels."
        )
    return names if len(names) == len(classes) else []


def _spaced(name: Any) -> str:
    return str(name).casefold().replace("_", " ").strip()


def _key(name: Any) -> str:
    return key_of(_spaced(name))


def _in_order(columns: list[str], classes: Sequence[Any]) -> list[str]:
    if len(columns) != len(classes):
        raise InputError(
            f"The labels have {len(classes)} classes ({listed(classes)}), and the scores "
            f"{counted(len(columns), 'column')}. Give one for each class: in that order, or named after it."
        )
    return columns


def _refuse_other_order(values: Floats, labels: Ints, names: Sequence[str], classes: Sequence[Any]) -> None:
    """Raise if the labels get clearly more probability once the columns are shuffled.

    Calibrated probabilities never do, since the matrix of their sums by label is positive semidefinite.
    """
    sums = np.array([np.bincount(labels, column, len(names)) for column in values.T]).T
    order, rows = linear_sum_assignment(sums, maximize=True)[1], np.arange(len(labels))
    gains = values[rows, order[labels]] - values[rows, labels]
    if gains.sum() > CLEARLY_BETTER * np.sqrt(gains @ gains):
        moved = [code for code, column in enumerate(order) if column != code]
        raise InputError(
            f"The columns do not seem to be in the order of the classes, which is {listed(classes)}. The "
            f"labels {listed(classes[code] for code in moved)} fit the columns "
            f"{listed(names[order[code]] for code in moved)} far better than those that they were given. "
            "Put the columns in order, or name each after its class."
        )
