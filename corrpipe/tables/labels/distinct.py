"""The distinct values of a label column, with the spellings of each taken together."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from corrpipe.contracts.types import Floats, Ints
from corrpipe.errors import InputError
from corrpipe.tables.values import cells
from corrpipe.tables.values.spelling import Origin

_MEANINGS = (
    cells.YES_NO
    | dict.fromkeys(("positive", "pos"), 1.0)
    | dict.fromkeys(("-1", "negative", "neg", "unlabelled", "unlabeled"), 0.0)
)


def key_of(value: Any) -> str:
    """A key that all spellings of a label share, whatever their case, padding, decimals or final full
    stop.
    """
    key = cells.loose(value)
    key = cells.loose(key.replace("−", "-").replace(",", ".")) if key[-1:].isdigit() else key
    return key.removesuffix(".") or key


def meaning(key: str) -> float | None:
    """1 or 0 if the key is a usual word for positive or negative, such as `yes` or `-1`; otherwise None."""
    return _MEANINGS.get(key)


def as_column(column: Any, name: str, rows: Any) -> pd.Series:
    """Labels in any container as a Series whose index numbers the rows for messages."""
    if isinstance(column, pd.DataFrame) and column.shape[1] == 1:
        column = column.iloc[:, 0]
    if not isinstance(column, pd.Series):
        array = np.asarray(column, dtype=object if isinstance(column, list | tuple) else None)
        if array.ndim == 0 or array.shape[1:] not in ((), (1,)):
            raise InputError(
                f"{name!r} should be a 1d array with one value a row, not of shape {array.shape}."
            )
        column = pd.Series(array.ravel(), copy=False).infer_objects()
    column = column.set_axis(pd.RangeIndex(len(column)) if rows is None else rows)
    _refuse_lists(column, name)
    return column


def _refuse_lists(column: pd.Series, name: str) -> None:
    if column.dtype.kind != "O" or pd.api.types.infer_dtype(column) in ("string", "categorical", "boolean"):
        return
    for row, cell in column.items():
        if pd.api.types.is_list_like(cell):
            raise InputError(
                f"Column {name!r} has several values in one cell: row {row} holds {cell!s:.60}. Give each "
                "row one label, such as whether its list holds the class that you are after.",
                "data.label",
            )


def blanked(column: pd.Series, abstain: Sequence[Any]) -> pd.Series:
    """The column with a blank for each cell that is one of `abstain`, however either is spelt."""
    if not abstain:
        return column
    keys = [key_of(value) for value in abstain]
    if column.dtype.kind in "iuf":
        numbers = pd.to_numeric(pd.Series(keys), errors="coerce").dropna()
        whole = column.astype("Int64") if column.dtype.kind == "i" else column
        return whole.mask(column.isin(numbers.astype(column.dtype if column.dtype.kind == "f" else float)))
    codes, distinct = cells.distinct_values(column)
    return column.mask(np.array([*(key_of(value) in keys for value in distinct), False])[codes])


@dataclass(frozen=True)
class Value:
    """One label: its key, its most frequent spelling, how many rows have it, and the first of them."""

    key: str
    written: Any
    count: int
    row: Any

    @property
    def text(self) -> str:
        return self.key if isinstance(self.written, float) else str(self.written).strip()


@dataclass(frozen=True)
class LabelValues:
    """A column's distinct `values`, most frequent first. `codes` has each row's index in them, or −1 if
    blank.
    """

    values: list[Value]
    codes: Ints
    blanks: int
    first_blank: Any

    @classmethod
    def of(cls, column: pd.Series, keep: Sequence[Any] = (), repeats: Ints | None = None) -> "LabelValues":
        """Count a column's values. Those in `keep` are labels even if they look like a word for missing.

        `repeats` gives the number of rows that each cell represents, if that is not 1.
        """
        codes, distinct = cells.distinct_values(column)
        if len(distinct) > 1000:
            raise InputError(
                f"The label column has {len(distinct):,} different values, which is too many for classes, "
                "and may be continuous. Name another column, or use the noise model pconf for confidences.",
                "data.label",
            )
        missing = Origin.of(column).spelling.missing
        # `none` is a class beside `fraud`, but a blank beside 1 and 0.
        keys = [key_of(value) for value in distinct]
        familiar = all(meaning(key) is not None or key in cells.NO_VALUE or not key for key in keys)
        usual = cells.NO_VALUE if familiar else cells.MISSING - ({"-"} if "+" in keys else set())
        blank_keys = {"", *map(key_of, usual if missing is None else missing)} - set(map(key_of, keep))
        counts = np.bincount(codes + 1, repeats, minlength=len(distinct) + 1)[1:]
        merged: dict[str, Value] = {}
        for code in np.argsort(-counts, kind="stable"):
            if (key := keys[code]) not in blank_keys:
                written = distinct[code].item() if isinstance(distinct[code], np.generic) else distinct[code]
                value = merged.get(key, Value(key, written, 0, None))
                merged[key] = replace(value, count=value.count + int(counts[code]))
        values = sorted(merged.values(), key=lambda value: -value.count)
        place = {value.key: position for position, value in enumerate(values)}
        codes = np.array([*(place.get(key, -1) for key in keys), -1], dtype=np.int16)[codes]
        values = [replace(value, row=column.index[(codes == j).argmax()]) for j, value in enumerate(values)]
        blank = codes < 0
        blanks = int(blank.sum() if repeats is None else repeats[blank].sum())
        return cls(values, codes, blanks, column.index[blank.argmax()] if blank.any() else None)

    @property
    def is_continuous(self) -> bool:
        """Whether all the values are numbers, and some are not whole."""
        numbers = pd.to_numeric(pd.Series([value.key for value in self.values]), errors="coerce")
        return bool(numbers.notna().all() and (numbers % 1 != 0).any())

    def is_rare(self, value: Value, share: float) -> bool:
        return value.count <= max(1, share * sum(each.count for each in self.values))

    def spread(self, meanings: Sequence[Any], blank: float) -> Floats:
        """A number for each row: its value's entry in `meanings`, or `blank` if it has no value."""
        return np.array([*meanings, blank], dtype=np.float64)[self.codes]
