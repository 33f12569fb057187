"""Recognising the table that a review sheet was drawn from."""

import hashlib
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from corrpipe.contracts import Floats, Ints
from corrpipe.rows import Rows
from corrpipe.tables.labels.vocabulary import YES_NO_NAMES
from corrpipe.tables.values.cells import distinct_values, spell
from corrpipe.tables.values.vectors import holds_lists, list_hashes

#: Starts the fingerprint of a table whose lists of numbers count as numbers. It is no hexadecimal digit.
LISTS = "v"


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
    #: For a table with lists of numbers: gives the fingerprint and the `sums` in which those count as text.
    #: Releases up to 34a79c2 stored that one. It takes a millisecond a row, so it is made only on demand.
    as_text: Callable[[], tuple[str, tuple[int, ...]]] | None = field(default=None, compare=False, repr=False)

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
        own = cls.of_values(features, labels_with_copies(rows), numbers)
        is_plain = rows.votes is None and rows.soft_labels is None
        return replace(own, ids=ids, labels=rows.labels, is_plain=is_plain, names=names)

    @classmethod
    def of_values(cls, features: Any, labels: Floats, numbers: Ints) -> "Identity":
        """An identity with only its fingerprint and its rows."""
        fingerprint, sums = _fingerprinted(features, labels)
        as_text = partial(_fingerprinted, features, labels, True) if fingerprint.startswith(LISTS) else None
        return cls(fingerprint, numbers, sums=sums, as_text=as_text)

    def known_as(self, table: str) -> "Identity":
        """This identity, with the kind of fingerprint that `table` is, or is the start of."""
        return self if self.as_text is None or table.startswith(LISTS) else self._with_lists_as_text

    def is_named(self, table: str) -> bool:
        """Whether `table` is this table's fingerprint, or the start of it."""
        return self.known_as(table).fingerprint.startswith(table)

    @cached_property
    def _with_lists_as_text(self) -> "Identity":
        fingerprint, sums = self.as_text() if self.as_text else (self.fingerprint, self.sums)
        return replace(self, fingerprint=fingerprint, sums=sums, as_text=None)

    @property
    def size(self) -> int:
        return len(self.rows) if self.total is None else self.total

    @property
    def given(self) -> Floats:
        """Each listed row's label, or NaN if it has none."""
        return np.full(len(self.rows), np.nan) if self.labels is None else self.labels

    def fingerprint_with(self, labels: Floats) -> str:
        """The fingerprint that this table would have with other labels."""
        return marked(_digest(labels, self.sums), self.fingerprint.startswith(LISTS))


def labels_with_copies(rows: Rows) -> Floats:
    """The labels that a fingerprint is made of. In a majority of votes, a labeller's copies count too.

    Stored sheets name their table by its fingerprint, so that must not depend on who is taken for a copy.
    """
    return rows.soft if rows.votes is None or rows.votes.with_copies is None else rows.votes.with_copies


def marked(digest: str, has_lists: bool) -> str:
    """A digest as a fingerprint, which says whether lists of numbers count in it as numbers."""
    return LISTS + digest[1:] if has_lists else digest


def _fingerprinted(features: Any, labels: Floats, as_text: bool = False) -> tuple[str, tuple[int, ...]]:
    """A digest of the values, row by row in order, and the columns' sums that went into it.

    Column names, order and number types do not count.
    """
    if isinstance(features, np.ndarray) and features.dtype == object:
        features = pd.DataFrame(features)
    if not isinstance(features, pd.DataFrame):
        sums, lists = _sums(features), []
    else:
        lists = [not as_text and holds_lists(column) for _, column in features.items()]
        sums = sorted(
            zlib.crc32(list_hashes(column).astype("<u8").data) if is_listed else _column_sum(column)
            for (_, column), is_listed in zip(features.items(), lists, strict=True)
        )
    return marked(_digest(labels, sums), any(lists)), tuple(sums)


def _digest(labels: Floats, sums: Sequence[int]) -> str:
    return hashlib.sha256(repr([len(labels), _number_sum(labels), list(sums)]).encode()).hexdigest()[:32]


def _sums(features: Any) -> list[int]:
    if sparse.issparse(features):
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
        parts = sorted(_column_sum(column) for _, column in pd.DataFrame(array).items())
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
