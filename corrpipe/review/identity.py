"""Recognising the table that a review sheet was drawn from."""

import hashlib
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from corrpipe.contracts import Floats, Ints
from corrpipe.rows import Rows
from corrpipe.tables.labels.vocabulary import YES_NO_NAMES
from corrpipe.tables.values.cells import distinct_values, spell


@dataclass(frozen=True)
class Identity:
    """A table's fingerprint, with the row number (ascending) and the id of each of its training rows.

    If only some of the training rows are listed, as on a cluster, `total` counts them all, and `positives`
    those of them that are labelled positive.
    """

    fingerprint: str
    rows: Ints
    ids: pd.Series | None = None
    total: int | None = None
    positives: int | None = None
    #: Each listed row's label. It `is_plain` unless it is a majority of votes, or a rounded share.
    labels: Floats | None = None
    is_plain: bool = True
    #: What the columns other than the label add to the fingerprint.
    sums: tuple[int, ...] = ()
    #: What a warning calls each label.
    names: tuple[str, ...] = YES_NO_NAMES

    @classmethod
    def of(
        cls,
        features: Any,
        rows: Rows,
        numbers: Ints,
        ids: pd.Series | None = None,
        names: tuple[str, ...] = YES_NO_NAMES,
    ) -> "Identity":
        """The identity of a table in memory. `features` are all its columns but the label."""
        sums, is_plain = tuple(_sums(features)), rows.votes is None and rows.soft_labels is None
        fingerprint = _digest(labels_with_copies(rows), sums)
        return cls(fingerprint, numbers, ids, labels=rows.labels, is_plain=is_plain, sums=sums, names=names)

    @property
    def size(self) -> int:
        return len(self.rows) if self.total is None else self.total

    @property
    def given(self) -> Floats:
        """Each listed row's label, or NaN if it has none."""
        return np.full(len(self.rows), np.nan) if self.labels is None else self.labels

    def fingerprint_with(self, labels: Floats) -> str:
        """The fingerprint that this table would have with other labels."""
        return _digest(labels, self.sums)


def labels_with_copies(rows: Rows) -> Floats:
    """The labels that a fingerprint is made of. In a majority of votes, a labeller's copies count too.

    Stored sheets name their table by its fingerprint, so that must not depend on who is taken for a copy.
    """
    return rows.soft if rows.votes is None or rows.votes.with_copies is None else rows.votes.with_copies


def fingerprint(features: Any, labels: Floats) -> str:
    """A digest of the values, row by row in order. Column names, order and number types do not count."""
    return _digest(labels, _sums(features))


def _digest(labels: Floats, sums: Sequence[int]) -> str:
    return hashlib.sha256(repr([len(labels), _number_sum(labels), list(sums)]).encode()).hexdigest()[:32]


def _sums(features: Any) -> list[int]:
    if isinstance(features, pd.DataFrame):
        parts = sorted(_column_sum(column) for _, column in features.items())
    elif sparse.issparse(features):
        matrix = sparse.csr_matrix(features, copy=True)
        matrix.sum_duplicates()
        parts = [
            _number_sum(matrix.data),
            *(zlib.crc32(each.astype("<i8")) for each in (matrix.indices, matrix.indptr)),
        ]
    elif features is None:
        parts = []
    elif (array := np.asarray(features)).dtype.kind in "biuf":
        parts = [_number_sum(array[start : start + 100_000]) for start in range(0, len(array), 100_000)]
    else:
        return _sums(pd.DataFrame(array))
    return parts


def _column_sum(column: pd.Series) -> int:
    if pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_complex_dtype(column):
        plain = isinstance(column.dtype, np.dtype)
        return _number_sum(column.to_numpy() if plain else column.to_numpy(np.float32, na_value=np.nan))
    if pd.api.types.infer_dtype(column) == "bytes":  # which need not be text
        column = column.map(spell, na_action="ignore")
    codes, texts = distinct_values(column.astype(str) if column.dtype == object else column)
    if texts.dtype.kind == "O" and _are_numbers(texts):  # a column's role can keep its numbers as text
        return _number_sum(np.append(pd.to_numeric(texts), np.nan)[codes])
    return zlib.crc32(
        "\0".join(map(str, texts.tolist())).encode(errors="replace"), zlib.crc32(codes.astype("<i4").data)
    )


def _are_numbers(texts: pd.Index) -> bool:
    return all(pd.to_numeric(some, errors="coerce").notna().all() for some in (texts[:10], texts))


def _number_sum(numbers: Any) -> int:
    with np.errstate(over="ignore"):
        return zlib.crc32(np.ascontiguousarray(numbers, dtype="<f4").data)
