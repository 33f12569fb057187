"""Columns whose cells are lists of numbers, such as embeddings: as lists, as arrays, or written as text."""

import hashlib
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from corrpipe.contracts.types import Floats, Ints, Mask
from corrpipe.tables.matrices import row_slices
from corrpipe.tables.values import cells

#: A list of more numbers than this says nothing to a person, and is not shown to one.
MOST_SHOWN = 8
#: The cells that tell what a column holds, and the share of them that must be lists. The rest may be strays.
_SAMPLE, _LEAST_SHARE = 50, 0.8
_NUMBER = r"(-?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity)|nan|null|none|\.\.\.)"
#: As JSON, Python, numpy and PostgreSQL write a list. numpy puts `...` for the middle of a long one.
_WRITTEN = rf"(?i)^[\[{{]\s*({_NUMBER}((\s*,\s*|\s+){_NUMBER})*\s*)?[\]}}]$"
#: A number in a printed list of numpy's numbers, or of a database's exact ones.
_WRAPPED = r"(?:np\.\w+|Decimal)\('?([^()']*)'?\)"
_SEQUENCES = (np.ndarray, list, tuple)


@dataclass(frozen=True)
class Vectors:
    """A column read as lists. `lengths` is 0 for a blank or an empty list, and for a cell that is `stray`.

    A stray cell holds something else. One that is `cut` is a list that was written with `...` in it.
    """

    lists: NDArray[np.object_]
    lengths: Ints
    stray: Mask
    cut: Mask

    @classmethod
    def of(cls, column: pd.Series) -> "Vectors":
        lists = _cells(column)
        is_list = np.fromiter((isinstance(cell, _SEQUENCES) for cell in lists), bool, len(lists))
        stray, cut = np.zeros((2, len(lists)), bool)
        others = np.flatnonzero(~is_list & column.notna().to_numpy())
        for part in row_slices((len(others), 1_000)):  # so that few numbers are held as text at once
            at = others[part]
            lists[at], is_list[at], stray[at], cut[at] = _parsed(cells.to_text(column.iloc[at]))
        lengths = np.zeros(len(lists), np.int64)
        lengths[is_list] = np.fromiter(map(len, lists[is_list]), np.int64)
        return cls(lists, lengths, stray, cut)

    @property
    def usual_length(self) -> int:
        """The commonest length of the lists that are not empty, or 0 if there are none."""
        return int(np.bincount(self.lengths, self.lengths > 0, 1).argmax())

    def matrix(self, length: int) -> tuple[Floats, Mask]:
        """The lists of this length as rows of float32, with NaN for all else; and which cells were faulty.

        A faulty cell is stray, or is a list with an infinity or a word in it.
        """
        values, faulty = np.full((len(self.lists), length), np.nan, np.float32), self.stray.copy()
        filled = np.flatnonzero(self.lengths == length)
        for part in row_slices((len(filled), length)):
            at = filled[part]
            if (block := _numbers(self.lists[at].tolist(), 2)) is None:
                rows = [_numbers(cell, 1) for cell in self.lists[at]]
                block = np.array([np.full(length, np.inf) if row is None else row for row in rows])
            infinite = np.isinf(block)
            block[infinite], faulty[at] = np.nan, infinite.any(axis=1)
            values[at] = block
        return values, faulty


def holds_lists(column: pd.Series) -> bool:
    """Whether a column's cells are lists or arrays of numbers, and not text that spells them."""
    if isinstance(column.dtype, pd.ArrowDtype):
        return is_list_type(column.dtype.pyarrow_dtype)
    some = _some(column).tolist() if column.dtype == object else []
    found = [cell for cell in some if isinstance(cell, _SEQUENCES) and _are_numbers(cell)]
    return len(found) > _LEAST_SHARE * len(some)


def holds_vectors(column: pd.Series) -> bool:
    """Whether a column's cells are lists of numbers, in any of their forms."""
    if holds_lists(column):
        return True
    if column.dtype.kind not in "OU" or column.dtype == "category":
        return False
    some = _some(column)
    if not any(isinstance(cell, str) and cell.lstrip().startswith(("[", "{")) for cell in some.tolist()):
        return False
    is_list, stray = _parsed(cells.to_text(some))[1:3]
    return bool(is_list.sum() > _LEAST_SHARE * (is_list | stray).sum())


def numbers_in(column: pd.Series) -> int:
    """How many numbers a cell of this column usually holds: 1, unless it holds lists."""
    return max(Vectors.of(_some(column)).usual_length, 1) if holds_vectors(column) else 1


def without_long_lists(frame: pd.DataFrame) -> pd.DataFrame:
    """The columns that are worth showing to a person."""
    return frame.loc[:, [numbers_in(column) <= MOST_SHOWN for _, column in frame.items()]]


def list_hashes(column: pd.Series) -> NDArray[np.uint64]:
    """For a column that `holds_lists`, a hash of each cell's numbers as float32, and 0 for a blank."""

    def digest(cell: Any) -> bytes:
        numbers = _numbers(cell, 1)
        return hashlib.sha256(repr(cell).encode() if numbers is None else numbers.data).digest()[:8]

    filled, hashes = column.notna().to_numpy(), np.zeros(len(column), np.uint64)
    hashes[filled] = np.frombuffer(b"".join(map(digest, _cells(column)[filled])), "<u8")
    return hashes


def is_list_type(kind: pa.DataType) -> bool:
    """Whether an Arrow type is that of lists of numbers or booleans."""
    types = pa.types
    if not (types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind)):
        return False
    tests = types.is_floating, types.is_integer, types.is_boolean, types.is_decimal
    return any(test(kind.value_type) for test in tests)


def written(lists: pa.Array) -> pa.Array:
    """An Arrow column of lists of numbers as text, such as `[0.5, -1]`, which is read back as it was."""
    lists = lists.cast(pa.large_list(lists.type.value_type))
    numbers = lists.values.cast(pa.int8()) if lists.type.value_type == pa.bool_() else lists.values
    texts = pa.LargeListArray.from_arrays(lists.offsets, numbers.cast(pa.large_string()).fill_null("null"))
    start, comma, end, nothing = pa.array(["[", ", ", "]", ""], pa.large_string())
    joined = pc.binary_join_element_wise(start, pc.binary_join(texts, comma), end, nothing)
    return pc.if_else(lists.is_valid(), joined, None)


def _some(column: pd.Series) -> pd.Series:
    """A few filled cells, evenly spread if the column has enough of them.

    An empty list does not tell what the others hold, so those are taken only if there is nothing else.
    """
    spread = column.iloc[:: max(len(column) // _SAMPLE, 1)].dropna()
    if len(some := _not_empty(spread, len(spread))) >= min(_SAMPLE // 5, len(column)):
        return some
    filled = column.dropna()
    return some if len(some := _not_empty(filled, _SAMPLE)) else filled.iloc[:_SAMPLE]


def _not_empty(column: pd.Series, most: int) -> pd.Series:
    """The first `most` cells that are not an empty list, in any of its forms."""

    def is_empty(cell: Any) -> bool:
        return (
            cell in ("[]", "{}") if isinstance(cell, str) else isinstance(cell, _SEQUENCES) and not len(cell)
        )

    return column.iloc[list(islice((at for at, cell in enumerate(column) if not is_empty(cell)), most))]


def _cells(column: pd.Series) -> NDArray[np.object_]:
    """A new array of the cells. Arrow's lists become views of its numbers, and text is left as None."""
    if isinstance(column.dtype, pd.ArrowDtype) and is_list_type(column.dtype.pyarrow_dtype):
        return np.array(pa.array(column).to_numpy(zero_copy_only=False), object)
    return column.to_numpy(copy=True) if column.dtype == object else np.empty(len(column), object)


def _are_numbers(cell: Any) -> bool:
    """Whether a list holds numbers, and not words that could be taken for them, as codes can."""
    return not any(isinstance(each, str | bytes) for each in cell[:1]) and _numbers(cell, 1) is not None


def _numbers(given: Any, dimensions: int) -> Floats | None:
    """A list, or a list of lists, as float32; or None if it holds anything but numbers and None."""
    try:
        with np.errstate(over="ignore"):
            numbers = np.array(given, "<f4")
    except (TypeError, ValueError, OverflowError):
        return None
    return numbers if numbers.ndim == dimensions else None


def _parsed(text: pa.Array) -> tuple[NDArray[np.object_], Mask, Mask, Mask]:
    """The array that each text spells; and which texts are lists, which are stray, and which are cut."""
    if not (is_list := cells.matches(text, _WRITTEN)).all():
        text = pc.replace_substring_regex(text, _WRAPPED, r"\1")
        is_list = cells.matches(text, _WRITTEN)
    others = text.filter(~is_list)
    stray = np.zeros(len(text), bool)
    stray[~is_list] = cells.as_mask(others.is_valid()) & ~cells.is_among(others, cells.NO_VALUE)
    bare = pc.ascii_trim(pc.replace_substring(pc.if_else(is_list, text, None), ",", " "), "[]{} \t\r\n\f")
    words = pc.ascii_split_whitespace(pc.if_else(pc.equal(bare, ""), None, bare))
    gaps = pc.is_in(pc.ascii_lower(words.values), pa.array(["null", "none", "..."], text.type))
    numbers = pc.if_else(gaps, None, words.values).cast(pa.float64()).cast(pa.float32()).fill_null(np.nan)
    lists = pa.ListArray.from_arrays(words.offsets, numbers).to_numpy(zero_copy_only=False)
    return lists, is_list, stray, is_list & cells.matches(text, r"\.\.\.")
