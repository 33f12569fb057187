"""What a training column holds, and whether a model can learn from it."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from corrpipe.contracts.types import Floats, Ints, Mask
from corrpipe.errors import InputError, Notice
from corrpipe.tables.features.columns import CUT_SHORT, DATE_PARTS, Column, date_part
from corrpipe.tables.names import counted, listed
from corrpipe.tables.values import cells
from corrpipe.tables.values.dates import DAY
from corrpipe.tables.values.letter_case import merge_cases
from corrpipe.tables.values.numbers import plain_numbers
from corrpipe.tables.values.parsing import (
    READERS,
    Quantity,
    Values,
    comma_notice,
    is_blank,
    parse,
    read_values,
    sample_of,
    spelt_kind,
)
from corrpipe.tables.values.spelling import Spelling
from corrpipe.tables.values.units import Units, without_unit
from corrpipe.tables.values.variety import FEWEST_IDS, too_varied
from corrpipe.tables.values.vectors import MOST_SHOWN, Vectors, holds_vectors

#: Why a column is left out: the code of the notice, and the reason in words.
REASONS = {
    "constant_columns": "the same in every row",
    "id_columns": "an id or a row number",
    "text_columns": "free text",
    "mixed_units": "numbers in several units",
    "uneven_lists": "lists that are not all whole and of one length",
}
_INDEX_NAME = re.compile(r"Unnamed: 0(\.\d+)*|__index_level_\d+__")
_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uid|key|no|nr|number|code)\W*$|^id[\W_])|[a-z](Id|ID)$")


@dataclass(frozen=True)
class ColumnChoice:
    """A column's encoding, and any warning. If it should be left out, `useless` is a key of `REASONS`."""

    column: Column
    useless: str | None = None
    notice: Notice | None = None


def choose_column(
    column: pd.Series, name: str, spelling: Spelling, declared: str | None = None
) -> ColumnChoice:
    """Choose a column's encoding, from its cells and its name alone."""
    if column.dtype.kind == "c":
        raise InputError(f"Complex data not supported: column {name!r}. Split it into two real columns.")
    if declared == "category":
        return _words(cells.to_text(column), name, spelling, booleans=False)
    if declared != "date" and holds_vectors(column):
        return _vector(column, name, spelling)
    if declared == "number" and column.dtype.kind == "O":
        text = cells.to_text(column)
        if units := Units.of(text, spelling):
            return _measurements(column, text, units, name, spelling)
    if declared or column.dtype.kind in "biufmM":
        kind: Quantity = (
            "date" if declared == "date" or (not declared and column.dtype.kind == "M") else "number"
        )
        return _quantity(column, kind, read_values(column, kind, spelling, name), name)
    text = cells.to_text(column)
    if not isinstance(column.dtype, pd.CategoricalDtype) and (spelt := spelt_kind(text, spelling)):
        return _quantity(column, spelt, parse(text, spelt, spelling, name, column.index), name)
    units = None if column.dtype == "category" else Units.of(text, spelling)
    if units and units.is_one:
        return _measurements(column, text, units, name, spelling)
    choice = _words(text, name, spelling)
    if units and units.is_mixed:
        message = (
            f"Column {name!r} mixes units, as in {listed(units.examples, 3)}, so it was taken as categories. "
            "Put it in one unit to have it read as numbers."
        )
        return ColumnChoice(choice.column, choice.useless and "mixed_units", Notice("mixed_units", message))
    if column.dtype == "category" or len(sample := sample_of(text)) <= FEWEST_IDS:
        return choice
    return replace(choice, notice=_why_categories(sample, name, spelling) or choice.notice)


def _vector(column: pd.Series, name: str, spelling: Spelling) -> ColumnChoice:
    """The encoding of a column of lists of numbers.

    Short lists that repeat are categories if they look like tags or bands: they have several lengths, hold
    one number each, or stand among words.
    """
    read = Vectors.of(column)
    length = read.usual_length
    odd = np.flatnonzero(read.cut | ((read.lengths > 0) & (read.lengths != length)))
    like_tags = length <= MOST_SHOWN and not read.cut.any() and (len(odd) or length == 1 or read.stray.any())
    if like_tags and not (choice := _words(cells.to_text(column), name, spelling)).useless:
        mostly_repeats = 2 * len(choice.column.categories) <= column.count()
        if mostly_repeats or len(odd):
            return choice
    if not len(odd):
        first = read.lists[read.lengths.argmax()]
        varies = any(not np.array_equal(cell, first) for cell in read.lists)
        useless = None if length and varies else "constant_columns"
        return ColumnChoice(Column(name, "vector", length=max(length, 1)), useless)
    fault = (
        f"has {counted(read.lengths[odd[0]], 'number')}, where most have {length:,}. Give every list the "
        "same length, or leave its cell blank."
    )
    message = f"Row {column.index[odd[0]]} of column {name!r} {CUT_SHORT if read.cut[odd[0]] else fault}"
    return ColumnChoice(Column(name, "category"), "uneven_lists", Notice("uneven_lists", message))


def _why_categories(sample: pa.Array, name: str, spelling: Spelling) -> Notice | None:
    """A warning if many of these distinct texts look like quantities. Whole numbers among words are codes."""
    if plain_numbers(sample) is not None:
        return Notice(
            "code_column",
            f"Column {name!r} was taken as categories, since its numbers look like codes (such as 007). "
            "If they are quantities, set its type to number in data.read.types.",
        )
    filled = sample.filter(~is_blank(sample, spelling))
    for kind, telling in (("date", r"\d"), ("number", r"\d[.,]\d")):
        readable = READERS[kind](filled, spelling).readable
        count = (readable & cells.matches(filled, telling)).sum()
        if count >= max(FEWEST_IDS / 2, len(filled) / 10) and not readable.all():
            return Notice(
                "mixed_kinds",
                f"Column {name!r} mixes {kind}s with values such as "
                f"{listed(filled.filter(~readable).to_pylist()[:3])}, so it was not read as {kind}s. Correct "
                f"those cells, or set its type to {kind} in data.read.types, and they count as missing. "
                "If they are all codes, set it to category.",
            )
    return None


def _quantity(column: pd.Series, kind: Quantity, read: Values, name: str) -> ColumnChoice:
    """The encoding of a column that was read as numbers or dates."""
    values, notice = read.values, None
    if read.stray.any():
        strays = column[read.stray]
        notice = Notice(
            "stray_values",
            f"Column {name!r} holds {kind}s, but for {counted(len(strays), 'row')} "
            f"({listed(strays.astype(str).unique(), 3)}; the first is row {strays.index[0]}), where it "
            "counts as missing. If it holds categories, say so in data.read.types.",
        )
    elif read.mixed_units:
        notice = Notice(
            "mixed_units",
            f"Column {name!r} mixes units, as in {listed(read.mixed_units, 3)}. Currencies are not "
            "converted, and 5% is 0.05. Put the column in one unit if that is wrong.",
        )
    useless = "constant_columns" if _is_constant(values) else None
    if kind == "date":
        known = values[~np.isnan(values)]
        epoch = float(np.floor(np.median(known) / DAY) * DAY) if len(known) else 0.0
        parts = tuple(part for part in DATE_PARTS if not _is_constant(date_part(known, part)))
        return ColumnChoice(Column(name, "date", read.spelling, epoch=epoch, parts=parts), useless, notice)
    if not useless and _is_running_number(values, name):
        useless = "id_columns"
    is_boolean = column.dtype.kind == "b"
    return ColumnChoice(Column(name, "boolean" if is_boolean else "number", read.spelling), useless, notice)


def _measurements(
    column: pd.Series, text: pa.Array, units: Units, name: str, spelling: Spelling
) -> ColumnChoice:
    """The encoding of a column of numbers with a unit. Cells in another unit than its main one are
    missing.
    """
    read = parse(without_unit(text, units.main), "number", spelling, name, column.index)
    choice, notice = _quantity(column, "number", read, name), None
    if read.presumed and "," in read.presumed:
        notice = comma_notice(name, read.presumed)
    elif units.bare:
        message = f"In column {name!r}, {counted(units.bare, 'number')} had no unit, and got {units.main!r}."
        notice = Notice("assumed_unit", message)
    return ColumnChoice(replace(choice.column, unit=units.main), choice.useless, choice.notice or notice)


def _sample(values: Floats) -> Floats:
    """A few thousand of the values, evenly spaced, on which most columns fail a test quickly."""
    return values[:: max(len(values) // 2000, 1)]


def _is_constant(values: Floats) -> bool:
    """Whether all values are equal, or all missing. One value among blanks is informative, so not
    constant.
    """

    def same(part: Floats) -> bool:
        finite = np.isfinite(part)
        return not finite.any() or bool(finite.all() and (part == part[0]).all())

    return same(_sample(values)) and same(values)


def _is_running_number(values: Floats, name: str) -> bool:
    """Whether a column is an id: whole numbers that are named as one, or that repeat too seldom.

    Drawn from a range of width w, n measurements give about n² / 2w equal pairs. Serial numbers give none.
    """
    sample = _sample(values)
    sample = sample[np.isfinite(sample)]
    if values.dtype.kind == "b" or not len(sample) or (sample != np.round(sample)).any():
        return False
    if _INDEX_NAME.fullmatch(name):
        return True
    if len(sample) < FEWEST_IDS or len(np.unique(sample)) < 0.95 * len(sample):
        return False
    ordered = np.sort(values[np.isfinite(values)]).astype(np.float64)
    steps = np.diff(ordered)
    count, repeats = len(ordered), int((steps == 0).sum())
    if repeats > 0.05 * count or (steps != np.round(steps)).any():
        return False
    expected = count**2 / (4 * (ordered[3 * count // 4] - ordered[count // 4]))
    return bool(_ID_NAME.search(name) or expected >= 9 + 8 * repeats or (steps == steps[0]).all())


def _words(text: pa.Array, name: str, spelling: Spelling, booleans: bool = True) -> ColumnChoice:
    """The encoding of a column of words: yes/no if `booleans` allows it and they are such, else
    categories.
    """
    codes, texts = cells.distinct_words(text)
    counts: Ints = np.bincount(codes[codes >= 0], minlength=len(texts))
    kept = ~_means_missing(texts, spelling)
    texts, counts = texts.filter(kept), counts[kept]
    notice = None
    if booleans and _are_yes_no(texts):
        column = Column(name, "boolean", spelling)
        distinct = len({cells.YES_NO[word.lower()] for word in texts.to_pylist()})
    else:
        texts, counts, notice = merge_cases(texts, counts, name, spelling.letter_case)
        order = pc.sort_indices(
            pa.table({"count": counts, "text": texts}), [("count", "descending"), ("text", "ascending")]
        )
        column = Column(name, "category", spelling, tuple(texts.take(order).to_pylist()))
        distinct = len(texts)
    if distinct == 0 or (distinct == 1 and counts.sum() == len(text)):
        return ColumnChoice(column, "constant_columns")
    return ColumnChoice(column, too_varied(texts, counts), notice)


def _means_missing(texts: pa.Array, spelling: Spelling) -> Mask:
    if spelling.missing is not None:
        return cells.is_among(texts, spelling.missing)
    missing = cells.is_among(texts, cells.MISSING)
    others = texts.filter(~missing)
    # NA is North America beside EU, Na is sodium beside Fe, and a minus is a sign beside a plus.
    for word, company in (("NA", r"^[A-Z]{2,5}$"), ("Na", r"^[A-Z][a-z]?$"), ("-", r"^\++$")):
        if missing.any() and len(others) and cells.matches(others, company).mean() >= 0.5:
            missing &= ~cells.as_mask(pc.equal(texts, word))
    return missing


def _are_yes_no(texts: pa.Array) -> bool:
    """Whether the texts are words for yes and no. Letters count only as a pair, as `n` or `f` may be a
    code.
    """
    if not 0 < len(texts) <= 20:
        return False
    words = {word.lower() for word in texts.to_pylist()}
    letters = {word for word in words if len(word) == 1 and word.isalpha()}
    if not words <= cells.YES_NO.keys() or words <= {"0", "1"}:
        return False
    if len({cells.YES_NO[word] for word in words}) == 1:
        return words <= {"yes", "no", "true", "false"}
    return letters <= {"y", "n"} or letters <= {"t", "f"}
