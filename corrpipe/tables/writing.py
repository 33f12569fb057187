"""Writing tables: atomically, a batch at a time, and with no text that a spreadsheet would run."""

import csv
import datetime
import gzip
import io
import math
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv
import pyarrow.parquet as pq

from corrpipe.errors import InputError
from corrpipe.files import atomic_path
from corrpipe.tables.names import unique_names
from corrpipe.tables.values import cells, formulas, vectors

SHEET_ROWS, SHEET_COLUMNS, CELL_CHARACTERS = 1_048_575, 16_384, 32_767
#: The most rows that are turned into text at a time, since text takes several times their memory.
TEXT_ROWS = 100_000
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
Writer = Callable[[pa.Table, Iterator[pa.Table], Path], None]


def write_table(table: pd.DataFrame | Iterable[pd.DataFrame], path: str | Path) -> None:
    """Write a frame, or batches with the same columns, in the format that the suffix names.

    The index is not written. If anything fails, an earlier file at `path` is left as it was.
    """
    write_batches(map(as_arrow, [table] if isinstance(table, pd.DataFrame) else table), path)


def write_batches(
    batches: Iterator[pa.Table], path: str | Path, separator: str = ",", verbatim: bool = False
) -> None:
    """As `write_table`, for Arrow tables. Only Parquet takes other types than `as_arrow` gives.

    `separator` is that of a CSV file. With `verbatim`, its cells get no apostrophe to guard a formula, which
    is for cells that come from such a file and must stay as they were.
    """
    writer = _writer(Path(path), separator, verbatim)
    with atomic_path(path) as draft:
        writer(next(batches, pa.table({})), batches, draft)


def _writer(path: Path, separator: str, verbatim: bool) -> Writer:
    name = path.name.lower()
    plain = Path(name.removesuffix(".gz"))
    if plain.suffix in (".csv", ".tsv", ".txt", ""):
        separator = "\t" if plain.suffix == ".tsv" else separator
        return partial(_write_text, separator=separator, packed=name.endswith(".gz"), verbatim=verbatim)
    if name.endswith(".parquet"):
        return _write_parquet
    if name.endswith(".xlsx"):
        return _write_workbook
    raise InputError(f"Cannot tell which format {path} should have. End it in .csv, .tsv, .xlsx or .parquet.")


def as_arrow(frame: pd.DataFrame) -> pa.Table:
    """The frame as an Arrow table of numbers, lists of them, booleans and dates. All else becomes text."""
    columns = []
    for _, series in frame.items():
        try:
            column = pa.array(series, from_pandas=True)
        except (pa.ArrowException, OverflowError, UnicodeError):
            column = cells.to_text(series)
        column = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
        column = column.dictionary_decode() if pa.types.is_dictionary(column.type) else column
        if pa.types.is_string(column.type) or pa.types.is_large_string(column.type):
            column = column.cast(pa.large_string())
        elif pa.types.is_null(column.type) or not (
            pa.types.is_primitive(column.type) or vectors.is_list_type(column.type)
        ):
            column = cells.to_text(series)
        columns.append(column)
    return pa.table(columns, names=unique_names(map(str, frame.columns)))


def _write_parquet(first: pa.Table, rest: Iterator[pa.Table], path: Path) -> None:
    texts = [field.name for field in first.schema if pa.types.is_large_string(field.type)]
    with pq.ParquetWriter(path, first.schema, use_dictionary=texts) as writer:
        for batch in chain([first], rest):
            writer.write_table(batch.cast(first.schema))


def _write_text(
    first: pa.Table, rest: Iterator[pa.Table], path: Path, separator: str, packed: bool, verbatim: bool
) -> None:
    names = _for_text(pa.array(first.column_names, pa.large_string()), verbatim)
    header = io.StringIO()
    csv.writer(header, delimiter=separator, lineterminator="\n").writerow(names.to_pylist())
    # Excel takes a file for UTF-8 only if it starts with a byte-order mark, which some programs trip on.
    texts = [names, *(column for column in first.columns if pa.types.is_large_string(column.type))]
    is_ascii = all(pc.all(pc.string_is_ascii(column), min_count=0).as_py() for column in texts)
    with gzip.open(path, "wb", compresslevel=6) if packed else path.open("wb") as file:
        file.write(header.getvalue().encode("ascii" if is_ascii else "utf-8-sig"))
        for batch in chain.from_iterable(map(_slices, chain([first], rest))):
            columns = [_for_text(column.combine_chunks(), verbatim) for column in batch.columns]
            needs_quotes = len(columns) == 1 or any(
                pa.types.is_large_string(column.type) and cells.matches(column, '[",;|\t\r\n]').any()
                for column in columns
            )
            style = "needed" if needs_quotes else "none"
            options = arrow_csv.WriteOptions(include_header=False, delimiter=separator, quoting_style=style)
            buffer = pa.BufferOutputStream()
            arrow_csv.write_csv(pa.table(columns, names=batch.column_names), buffer, options)
            file.write(buffer.getvalue())


def _slices(table: pa.Table) -> Iterator[pa.Table]:
    return (table.slice(start, TEXT_ROWS) for start in range(0, len(table), TEXT_ROWS))


def _for_text(column: pa.Array, verbatim: bool) -> pa.Array:
    column = _without_lists(column)
    if pa.types.is_timestamp(column.type):
        text = column.cast(pa.large_string())
        return pc.replace_substring_regex(text, r" 00:00:00(\.0+)?$|\.0+($|[Z+-])", r"\2")
    if pa.types.is_duration(column.type):
        return pa.array(column.to_pandas().dt.total_seconds())
    return formulas.escape(column) if pa.types.is_large_string(column.type) and not verbatim else column


def _without_lists(column: pa.Array) -> pa.Array:
    return vectors.written(column) if vectors.is_list_type(column.type) else column


def _write_workbook(first: pa.Table, rest: Iterator[pa.Table], path: Path) -> None:
    import openpyxl  # slow to import

    batches, rows = [], 0
    for batch in chain([first], rest):
        batches.append(batch)
        rows += len(batch)
        if rows > SHEET_ROWS or batch.num_columns > SHEET_COLUMNS:
            raise InputError(
                f"A worksheet holds at most {SHEET_ROWS:,} rows of {SHEET_COLUMNS:,} columns. "
                "Write a .csv or .parquet file instead."
            )
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("Sheet1")
    sheet.freeze_panes = "A2"
    sheet.append([_cell(name, sheet) for name in first.column_names])
    for batch in batches:
        columns = (_without_lists(column.combine_chunks()) for column in batch.columns)
        for row in zip(*(column.to_pylist() for column in columns), strict=True):
            sheet.append([_cell(value, sheet) for value in row])
    book.save(packed := io.BytesIO())  # On a full disk, openpyxl would leave its zip file open to fail again.
    path.write_bytes(packed.getbuffer())


def _cell(value: Any, sheet: Any) -> Any:
    """A value as a worksheet can hold it. Text is typed as such, so that `007` and `=1+1` stay text."""
    from openpyxl.cell import WriteOnlyCell

    if isinstance(value, datetime.datetime) and value.tzinfo:
        value = value.astimezone(datetime.UTC).replace(tzinfo=None)
    too_long = isinstance(value, int) and abs(value) >= 10**15
    too_early = isinstance(value, datetime.date) and value.year <= 1900
    if too_long or too_early or (isinstance(value, float) and not math.isfinite(value)):
        value = str(value)
    if not isinstance(value, str):
        return value
    text = _NOT_XML.sub("\ufffd", value)
    text = text if formulas.unescape_one(text) == text else f"'{text}"
    cell = WriteOnlyCell(sheet, text[:CELL_CHARACTERS])
    cell.data_type, cell.number_format, cell.quotePrefix = "s", "@", text.startswith(tuple("=+-@"))
    return cell
