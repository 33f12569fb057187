"""A column's cells as numbers or dates, with doubts settled or refused."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from corrpipe.contracts.types import Floats, Mask
from corrpipe.errors import InputError, Notice
from corrpipe.tables.values import cells
from corrpipe.tables.values.dates import date_readings
from corrpipe.tables.values.numbers import mixed_units, number_readings, plain_numbers
from corrpipe.tables.values.spelling import Origin, Readings, Spelling

Quantity = Literal["number", "date"]
READERS = {"number": number_readings, "date": date_readings}
#: The field of a `Spelling`, and the key under `data.read`, that settles each kind's doubts.
SETTINGS = {"number": "decimal", "date": "date_order"}

_SAMPLE = 1000
#: Every number and date has a digit, or is an infinity. Words need not go through the slow readers.
_SIGN_OF_QUANTITY = r"(?i)\pN|inf|∞"
_MOST_DIGITS = 15


class AmbiguousError(InputError):
    """A cell has two readings, and nothing tells which is meant."""


@dataclass(frozen=True)
class Values:
    """Numbers, or seconds since 1970. `stray` marks the cells that held something else, and are NaN.

    `presumed` is a cell in doubt that was read by presumption alone, if there is one. `mixed_units` has a
    cell in each unit, if there are several.
    """

    values: Floats
    stray: Mask
    spelling: Spelling
    presumed: str | None = None
    mixed_units: tuple[str, ...] = ()


def read_values(column: pd.Series, kind: Quantity, spelling: Spelling, name: str) -> Values:
    """Read a column of any type as `kind`."""
    values = typed_values(column, kind, spelling)
    if values is None:
        return parse(cells.to_text(column), kind, spelling, name, column.index)
    return Values(values, np.zeros(len(values), dtype=bool), spelling)


def read_strictly(column: pd.Series, kind: Quantity, spelling: Spelling, name: str, key: str) -> Floats:
    """A column in which every cell is blank or a `kind`. `key` is the setting that asked for it."""
    read = read_values(column, kind, spelling, name)
    if read.stray.any():
        row = int(read.stray.argmax())
        problem = f"Column {name!r} has {str(column.iloc[row])!r} in row {column.index[row]}"
        raise InputError(f"{problem}, which is no {kind}. Correct it.", key)
    return read.values


def read_numbers(column: pd.Series, name: str, key: str | None = None) -> Floats:
    """A column that must hold numbers, as float64 with NaN for blanks."""
    read = read_values(column, "number", Origin.of(column).spelling_of(column.name), name)
    if read.stray.any():
        first = int(read.stray.argmax())
        raise InputError(
            f"Column {name!r} must hold numbers, but row {column.index[first]} has "
            f"{str(column.iloc[first])!r}. Correct that cell, or name another column.",
            key,
        )
    return np.asarray(read.values, dtype=np.float64)


def typed_values(column: pd.Series, kind: Quantity, spelling: Spelling) -> Floats | None:
    """The values of a column whose type is already `kind`, without a copy where possible; otherwise None."""
    dtype = column.dtype
    if kind == "date":
        if dtype.kind != "M":
            return None
        moments = pd.to_datetime(column, utc=True).dt.tz_localize(None).to_numpy().astype("datetime64[us]")
        return np.where(np.isnat(moments), np.nan, moments.astype(np.int64) / 1e6)
    if dtype.kind == "m":
        return np.asarray(column.dt.total_seconds().to_numpy(dtype=float, na_value=np.nan))
    if dtype.kind not in "biuf":
        return None
    values: Floats = (
        column.to_numpy() if isinstance(dtype, np.dtype) else column.to_numpy(dtype=float, na_value=np.nan)
    )
    return _without_listed(values, spelling)


def parse(text: pa.Array, kind: Quantity, spelling: Spelling, name: str, rows: pd.Index) -> Values:
    """Read text as `kind`. A cell that is not one is stray; a cell in doubt raises `AmbiguousError`."""
    setting = SETTINGS[kind]
    known = getattr(spelling, setting)
    point_is_safe = known == "." or (known is None and spelling.separator != ";")
    if kind == "number" and point_is_safe and (plain := plain_numbers(text)) is not None:
        return Values(_without_listed(plain, spelling), np.zeros(len(text), dtype=bool), spelling)

    codes, texts = cells.distinct_texts(text)
    readings = READERS[kind](texts, spelling)
    convention = readings.convention(known)
    doubts = np.flatnonzero(readings.in_doubt)
    if convention is None and len(doubts):
        row = rows[int((codes == doubts[0]).argmax())]
        raise _ambiguity(kind, name, row, texts[doubts[0]].as_py(), readings)
    blank = is_blank(texts, spelling)
    values = np.where(blank, np.nan, readings.under(convention))
    if kind == "number":
        values = _without_listed(values, spelling)
    settled = bool(known or readings.shown)
    return Values(
        values=np.append(values, np.nan)[codes],
        stray=np.append(~(readings.readable | blank), False)[codes],
        spelling=spelling.settled(setting, convention) if settled or len(doubts) else spelling,
        presumed=texts[doubts[0]].as_py() if len(doubts) and not settled else None,
        mixed_units=tuple(mixed_units(texts.filter(readings.readable))) if kind == "number" else (),
    )


def comma_notice(name: str, presumed: str) -> Notice:
    return Notice(
        "assumed_decimal",
        f"In column {name!r}, the comma of {presumed!r} was taken to group thousands. "
        'If it is a decimal mark, set data.read.decimal to ",".',
    )


def is_blank(text: pa.Array, spelling: Spelling) -> Mask:
    """Which cells of a column of numbers, dates or labels say that there is no value."""
    return cells.is_among(text, cells.NO_VALUE if spelling.missing is None else spelling.missing)


def spelt_kind(text: pa.Array, spelling: Spelling) -> Quantity | None:
    """Whether text spells numbers or dates, but for a few stray words. Codes such as `007` do not."""
    texts = sample_of(text)
    plain = plain_numbers(texts) is not None
    texts = texts if plain else texts.filter(~is_blank(texts, spelling))
    if not len(texts) or not (plain or cells.matches(texts, _SIGN_OF_QUANTITY).any()):
        return None
    for kind in ("number", "date"):
        readable = len(texts) if plain else int(READERS[kind](texts, spelling).readable.sum())
        strays = len(texts) - readable
        if strays == 0 or (readable >= 10 and strays <= max(3, readable // 20)):
            return None if kind == "number" and are_codes(text, texts) else kind
    return None


def are_codes(text: pa.Array, sample: pa.Array) -> bool:
    """Whether whole numbers would lose something as numbers: leading zeros, or their last digits."""
    if cells.matches(sample, r"\d[.,]\d").any():
        return False
    length = pc.binary_length(text).fill_null(0).to_numpy()
    suspects = (length > _MOST_DIGITS) | ((length > 1) & cells.as_mask(pc.starts_with(text, "0")))
    return bool(suspects.any() and cells.matches(text.filter(suspects), r"^\d+$").any())


def sample_of(text: pa.Array | pa.ChunkedArray) -> pa.Array:
    """The distinct texts of a fixed random sample of the filled cells."""
    filled = text.drop_null() if text.null_count else text
    if len(filled) > _SAMPLE:
        filled = filled.take(np.random.default_rng(0).integers(len(filled), size=_SAMPLE))
    return filled.unique()


def _without_listed(values: Floats, spelling: Spelling) -> Floats:
    """The values, with NaN for any number that the user listed as missing, such as −999."""
    if not spelling.missing:
        return values
    codes = pd.to_numeric(pd.Series(spelling.missing), errors="coerce").dropna().to_numpy()
    listed = np.isin(values, codes.astype(values.dtype) if values.dtype.kind == "f" else codes)
    return np.where(listed, np.nan, values) if listed.any() else values


def _ambiguity(kind: Quantity, name: str, row: object, cell: str, readings: Readings) -> AmbiguousError:
    key = f"data.read.{SETTINGS[kind]}"
    why = "the column mixes both ways" if readings.shown else "nothing else in the table tells which"
    if kind == "number":
        doubt, fix = "its mark may be a decimal mark or may group thousands", 'the decimal mark, "." or ","'
    else:
        doubt, fix = "the day or the month may come first", "day_first or month_first"
    return AmbiguousError(
        f"Column {name!r} has {cell!r} in row {row}: {doubt}, and {why}. Set {key} to {fix}.", key
    )
