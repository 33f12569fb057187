"""Random draws that depend on a row's key and the seed alone, and so not on how the table is partitioned."""

from enum import IntEnum, auto
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from corrpipe.contracts import Floats, Ints
from corrpipe.tables.values.cells import distinct_texts, distinct_values, to_text
from corrpipe.tables.values.vectors import holds_lists, list_hashes

Hashes = NDArray[np.uint64]


class Purpose(IntEnum):
    """What a random draw is for. Draws for different purposes are independent."""

    INJECT = auto()
    INJECT_TEST = auto()
    SAMPLE = auto()
    SPLIT = auto()
    BLOCK = auto()
    SHARD = auto()
    BINS = auto()
    SEARCH = auto()
    POOL = auto()
    TIE = auto()
    FIT = auto()
    ORDER = auto()
    EXPLORE = auto()


def mixed(keys: Any) -> Hashes:
    """A well-mixed 64-bit hash of each whole number."""
    return np.asarray(pd.util.hash_array(np.asarray(keys).astype(np.uint64)))


def uniform(keys: Any, seed: int, draw: Purpose) -> Floats:
    """A uniform number in [0, 1) for each key."""
    salt = np.random.SeedSequence([seed, draw]).generate_state(1, np.uint64)
    return np.asarray((mixed(mixed(keys) ^ salt) >> np.uint64(11)) * 2.0**-53)


def text_hashes(column: pd.Series) -> Hashes:
    """A hash of each cell's text, and 0 for a blank."""
    codes, texts = distinct_texts(to_text(column))
    hashes = pd.util.hash_array(texts.to_numpy(zero_copy_only=False), categorize=False)
    return np.asarray(np.append(hashes, np.uint64(0))[codes])


def cell_codes(column: pd.Series) -> Ints:
    """A code from 0 for each cell, which equal cells share, and −1 for a null."""
    if not holds_lists(column):
        return distinct_values(column)[0]
    return np.where(column.isna(), -1, pd.factorize(list_hashes(column))[0])


def cell_hashes(column: pd.Series) -> Hashes:
    """A 64-bit key for each cell, which is the same for equal values in any piece of a table."""
    if column.dtype.kind in "iuf":
        numbers = column.to_numpy(np.float64, na_value=np.nan)
        return np.where(np.isnan(numbers), np.nan, numbers).view(np.uint64)
    if column.dtype.kind in "mM":
        return np.asarray(pd.util.hash_pandas_object(column, index=False))
    return text_hashes(column)
