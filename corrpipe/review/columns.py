"""Finding columns that look like checks, so that none is taken for a feature in silence."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from corrpipe.contracts import Floats
from corrpipe.errors import InputError, Notice
from corrpipe.tables.labels.vocabulary import Vocabulary
from corrpipe.tables.names import listed
from corrpipe.tables.values.cells import exact_keys
from corrpipe.tables.values.vectors import holds_lists

#: A column of checks is filled in at least this many rows, and in at most this share of them.
FEWEST_FILLED, MOST_FILLED = 10, 0.6
#: Its least correlation with the label. A sparse yes/no column that has less is an ordinary feature.
LEAST_CORRELATION = 0.2
#: A column with more distinct cells than this for each class holds more than the classes' spellings.
MOST_SPELLINGS = 10


def likely_checks(features: Any, labels: Floats, vocabulary: Vocabulary) -> list[str]:
    """The columns that are mostly blank, are spelt like the label elsewhere, and go with it there."""
    if not isinstance(features, pd.DataFrame) or not np.isin(labels, range(len(vocabulary.answers))).all():
        return []
    return [str(name) for name, column in features.items() if _looks_checked(column, labels, vocabulary)]


def checks_as_features(names: Sequence[str], declaration: str) -> list[Notice]:
    """A warning that these columns are features. `declaration` says how to give the first as checks."""
    if not names:
        return []
    message = (
        f"{listed(names)} is mostly blank and is spelt like the label, yet it is not read as checks. If it "
        f"holds true labels that someone checked, give it as {declaration.replace('COLUMN', names[0])}."
    )
    return [Notice("checks_as_feature", message)]


def _looks_checked(column: pd.Series, labels: Floats, vocabulary: Vocabulary) -> bool:
    if holds_lists(column):
        return False
    # Every k-th row rules out nearly every column, at little cost in a large table.
    spread = column.iloc[:: max(len(column) // 500, 1)]
    filled = spread.notna() if spread.dtype.kind in "biufcmM" else pd.notna(exact_keys(spread))
    if filled.sum() > (1 + MOST_FILLED) / 2 * len(spread):
        return False
    codes, texts = pd.factorize(exact_keys(column))
    if len(texts) > MOST_SPELLINGS * len(vocabulary.answers):
        return False
    answers = np.array([*(_answer(text, vocabulary) for text in texts), np.nan])[codes]
    known = ~np.isnan(answers)
    if not max(FEWEST_FILLED, (codes >= 0).sum() / 2) <= known.sum() <= MOST_FILLED * len(column):
        return False
    from sklearn.metrics import matthews_corrcoef  # slow to import, and seldom reached

    answers, given = answers[known], labels[known]
    return bool(
        np.ptp(answers) and (not np.ptp(given) or matthews_corrcoef(answers, given) >= LEAST_CORRELATION)
    )


def _answer(text: str, vocabulary: Vocabulary) -> float:
    """The true label that a cell spells, or NaN for anything else, such as "unsure"."""
    try:
        return float(vocabulary.read(pd.Series([text]), "verified", "data.verified")[0])
    except InputError:
        return np.nan
