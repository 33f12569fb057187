"""One input column's encoding: fixed at training, and then applied to each cell on its own."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd
import pyarrow as pa

from corrpipe.contracts.types import Floats, Mask
from corrpipe.errors import InputError
from corrpipe.tables.names import counted
from corrpipe.tables.text.tokens import texts_of
from corrpipe.tables.values import cells
from corrpipe.tables.values.dates import DAY
from corrpipe.tables.values.parsing import is_blank, parse, read_values, typed_values
from corrpipe.tables.values.spelling import Spelling
from corrpipe.tables.values.units import without_unit
from corrpipe.tables.values.vectors import Vectors

ColumnKind = Literal["number", "category", "boolean", "date", "text", "vector"]
UNSTATED = Spelling()
#: Up to this many rows, the time goes on each call and not on each cell, so plain cells take a short cut.
FEW_ROWS = 200
DATE_PARTS = ("month", "weekday", "hour")
CUT_SHORT = (
    "was saved as text with '...' in place of most of its numbers. Save the table as Parquet, or turn each "
    "array into a list first, with .tolist()."
)


@dataclass(frozen=True)
class Column:
    """How one input column is encoded.

    `categories` run from the most frequent down. A date becomes days since `epoch`, followed by its
    `parts`. A number may be written with its `unit`. A text gives only its length here; its terms come
    from `tables.text`. A vector is a list of `length` numbers, each a feature under the column's name.
    """

    name: str
    kind: ColumnKind
    spelling: Spelling = UNSTATED
    categories: tuple[str, ...] = ()
    epoch: float = 0.0
    parts: tuple[str, ...] = ()
    unit: str = ""
    length: int = 1

    @property
    def names(self) -> list[str]:
        return [self.name] * self.length + [f"{self.name} ({part})" for part in self.parts]

    def encode(self, column: pd.Series, spelling: Spelling) -> tuple[list[Floats], Mask | None]:
        """One array for each of `names`, and which cells were not understood, and so count as missing."""
        spelling = spelling.over(self.spelling)
        if self.kind == "category":
            return self._codes(column, spelling)
        if self.kind == "text":
            return [np.array([len(text) or np.nan for text in texts_of(column)], dtype=float)], None
        if self.kind == "vector":
            return self._vectors(column)
        if self.kind == "date":
            read = read_values(column, "date", spelling, self.name)
            parts = [date_part(read.values, part) for part in self.parts]
            return [(read.values - self.epoch) / DAY, *parts], read.stray
        values, failed = self._numbers(column, spelling)
        if self.kind == "boolean" and column.dtype.kind != "b":
            other = (values != 0) & (values != 1) & ~np.isnan(values)
            values, failed = np.where(other, np.nan, values), other if failed is None else other | failed
        return [values], failed

    def _vectors(self, column: pd.Series) -> tuple[list[Floats], Mask]:
        """One array for each place in the lists. A list of another length is refused."""
        read = Vectors.of(column)
        if read.cut.any():
            raise InputError(f"Row {column.index[read.cut.argmax()]} of column {self.name!r} {CUT_SHORT}")
        if len(odd := np.flatnonzero((read.lengths > 0) & (read.lengths != self.length))):
            raise InputError(
                f"Column {self.name!r} has {counted(read.lengths[odd[0]], 'number')} in row "
                f"{column.index[odd[0]]}, but the model takes lists of {self.length:,} there. Make them as "
                "those of training were made, or leave the cell blank."
            )
        values, faulty = read.matrix(self.length)
        return list(values.T), faulty

    def _numbers(self, column: pd.Series, spelling: Spelling) -> tuple[Floats, Mask | None]:
        """Numbers, with yes as 1 and no as 0."""
        if (typed := typed_values(column, "number", spelling)) is not None:
            return typed, None
        text = without_unit(cells.to_text(column), self.unit)
        read = parse(text, "number", spelling, self.name, column.index)
        if not read.stray.any():
            return read.values, None
        codes, words = cells.distinct_texts(text)
        yes_no = np.array([*(cells.YES_NO.get(word.lower(), np.nan) for word in words.to_pylist()), np.nan])
        values = np.where(read.stray, yes_no[codes], read.values)
        return values, read.stray & np.isnan(values)

    def _codes(self, column: pd.Series, spelling: Spelling) -> tuple[list[Floats], Mask]:
        """Each cell's category code, NaN if it is blank or unseen; and which cells are unseen categories."""
        if len(column) <= FEW_ROWS:
            known = [self._exact_codes.get(cell) if type(cell) is str else None for cell in column.tolist()]
            if None not in known:
                return [np.array(known, np.float32)], np.zeros(len(known), dtype=bool)
        rows, texts = cells.distinct_words(cells.to_text(column))
        distinct = texts.to_numpy(zero_copy_only=False)
        codes = np.array([self._exact_codes.get(text, -1) for text in distinct], np.float32)
        others = np.flatnonzero(codes < 0)
        words = texts.take(pa.array(others))
        blank = is_blank(words, spelling)
        codes[others] = [self._alike(word) for word in words.to_pylist()]
        codes[others[blank]] = np.nan
        unseen = np.isnan(codes)
        unseen[others[blank]] = False
        return [np.append(codes, np.float32("nan"))[rows]], np.append(unseen, False)[rows]

    def _alike(self, word: str) -> float:
        """The code of the one category that differs from `word` only as `1.0` does from `1`."""
        return self._loose_codes.get(cells.loose(word), np.nan)

    @cached_property
    def _exact_codes(self) -> dict[str, int]:
        return {category: code for code, category in enumerate(self.categories)}

    @cached_property
    def _loose_codes(self) -> dict[str, float]:
        codes: dict[str, float] = {}
        for code, key in enumerate(map(cells.loose, self.categories)):
            codes[key] = np.nan if key in codes else code
        return codes

    def to_dict(self) -> dict[str, Any]:
        spelling = {key: value for key, value in asdict(self.spelling).items() if value is not None}
        if "missing" in spelling:
            spelling["missing"] = list(spelling["missing"])
        details = {"categories": list(self.categories), "epoch": self.epoch, "parts": list(self.parts)}
        stated = {
            key: value for key, value in {"spelling": spelling, "unit": self.unit, **details}.items() if value
        }
        length = {"length": self.length} if self.kind == "vector" else {}
        return {"name": self.name, "kind": self.kind, **stated, **length}

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "Column":
        parts = tuple(saved.get("parts", ()))
        if saved["kind"] not in get_args(ColumnKind) or set(parts) - set(DATE_PARTS):
            raise ValueError(f"unknown encoding of column {saved['name']!r}")
        spelling = Spelling.from_dict(saved.get("spelling", {}))
        categories = tuple(saved.get("categories", ()))
        epoch, unit = float(saved.get("epoch", 0)), str(saved.get("unit", ""))
        length = int(saved.get("length", 1))
        return cls(saved["name"], saved["kind"], spelling, categories, epoch, parts, unit, length)


def date_part(seconds: Floats, part: str) -> Floats:
    """The month from 1, the weekday from Monday as 0, or the hour with its fraction."""
    if part == "hour":
        return np.asarray(seconds % DAY / 3600)
    days = np.floor(seconds / DAY)
    if part == "weekday":
        return np.asarray((days + 3) % 7)
    months = np.nan_to_num(days).astype(np.int64).astype("datetime64[D]").astype("datetime64[M]")
    return np.where(np.isnan(days), np.nan, months.astype(np.int64) % 12 + 1)
