"""Building the float32 matrix of features, with as few copies as its source allows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from corrpipe.contracts.types import Floats, Ints
from corrpipe.errors import InputError

_BLOCK_CELLS = 1 << 17


def as_matrix(data: Any) -> Any:
    """A 2-D array or a sparse matrix, from whatever a caller gave in place of a DataFrame."""
    if not sparse.issparse(data):
        try:
            array = (
                np.ma.filled(data.astype(float), np.nan) if np.ma.isMaskedArray(data) else np.asarray(data)
            )
        except ValueError as error:
            raise InputError(
                "The rows of the features differ in length. Give each the same columns."
            ) from error
        data = np.array(data, dtype=object) if isinstance(data, list) and array.dtype.kind == "U" else array
    if data.ndim != 2:
        raise InputError(
            f"The features must be a table of rows and columns, not an array of shape {data.shape}. "
            "Reshape your data: X.reshape(-1, 1) for one column, or X.reshape(1, -1) for one row."
        )
    if data.dtype.kind == "c":
        raise InputError("Complex data not supported. Split each column into two real ones.")
    return data


def from_numbers(data: Any) -> tuple[Any, Ints]:
    """Numeric features as float32, and each column's count of infinities, which become NaN.

    An array that needs no change is returned as it is.
    """
    infinities = np.zeros(data.shape[1], dtype=np.int64)
    with np.errstate(over="ignore"):
        if sparse.issparse(data):
            matrix = sparse.csr_matrix(data, dtype=np.float32, copy=True)
            matrix.sum_duplicates()
            infinite = np.isinf(matrix.data)
            matrix.data[infinite] = np.nan
            return matrix, np.bincount(matrix.indices[infinite], minlength=data.shape[1])
        values = np.ascontiguousarray(data, dtype=np.float32)
    for rows in blocks(values.shape):
        if np.isinf(values[rows]).any():
            if np.may_share_memory(values, data):
                values = values.copy()
            infinities += _blank_infinities(values[rows])
    return values, infinities


def from_columns(columns: Sequence[Floats], rows: int) -> tuple[Floats, Ints]:
    """The same for separate columns, which are interleaved a cache-sized block at a time."""
    values = np.empty((rows, len(columns)), dtype=np.float32)
    infinities = np.zeros(len(columns), dtype=np.int64)
    with np.errstate(over="ignore"):
        for part in blocks(values.shape):
            block = np.array([column[part] for column in columns], dtype=np.float32).T
            if np.isinf(block).any():
                infinities += _blank_infinities(block)
            values[part] = block
    return values, infinities


def blocks(shape: tuple[int, ...]) -> list[slice]:
    step = max(_BLOCK_CELLS // max(shape[1], 1), 1000)
    return [slice(start, start + step) for start in range(0, shape[0], step)]


def _blank_infinities(block: Floats) -> Ints:
    infinite = np.isinf(block)
    block[infinite] = np.nan
    return np.asarray(infinite.sum(axis=0))
