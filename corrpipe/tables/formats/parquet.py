"""Parquet: one file, or several parts, which may be partitioned as `key=value`."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from corrpipe.errors import InputError
from corrpipe.redaction import redact
from corrpipe.tables.formats.raw_table import check_width
from corrpipe.tables.matrices import interleave
from corrpipe.tables.names import tidy, unique_names
from corrpipe.tables.places import Files
from corrpipe.tables.values.vectors import is_list_type

#: From this many cells, a table of over `_FEW_COLUMNS` is held as float32, as its features will be.
COMPACT_CELLS = 10_000_000
_FEW_COLUMNS = 8
_GROUP_CELLS = 1 << 23
_BATCH_CELLS = 1 << 22


class Parquet:
    """Parquet files, as one table. Opening it reads only their footers."""

    def __init__(self, files: Files) -> None:
        self._files, self.notices = files.paths, list(files.notices)
        self._path = redact(str(files.home or f"{files.paths[0]} and the files with it"))
        with self._explaining():
            schemas = [_schema_of(file) for file in self._files]
            self._check_alike(schemas)
            self._schema = pa.unify_schemas(schemas, promote_options="permissive")
        self._keys = files.folder_columns(self._schema.names)
        stored = [name for name in self._schema.names if not re.fullmatch(r"__\w*index\w*__", name)]
        stored += self._keys
        self._stored = dict(zip(unique_names(map(tidy, stored)), stored, strict=True))
        self.names = list(self._stored)
        check_width(len(self.names), files.home or files.paths[0])
        with self._explaining():
            self._lengths = self._list_lengths()

    def width(self, names: Collection[str]) -> int:
        """How many values a row has in these columns, where each number of a list counts."""
        return sum(self._lengths.get(name, 1) for name in names)

    def read(self, exact: Collection[str]) -> pd.DataFrame:
        """The whole table, read in pieces so that it is never held twice. `exact` columns lose no digit."""
        with self._explaining():
            footers = [_footer_of(file) for file in self._files]
            rows = sum(footer.num_rows for footer in footers)
            self._check_size(rows, footers)
            compact = rows * len(self.names) >= COMPACT_CELLS and len(self.names) > _FEW_COLUMNS
            types = {field.name: field.type for field in self._schema}
            narrow = {name for name, kind in types.items() if kind == pa.float32()}
            narrow |= {name for name, kind in types.items() if compact and pa.types.is_floating(kind)}
            floats = [name for name, stored in self._stored.items() if stored in narrow and name not in exact]
            columns = self._as_matrix(floats, rows) if floats else {}
            others = [name for name in self.names if name not in columns]
            step = max(_GROUP_CELLS // max(rows, 1), 1)
            for start in range(0, len(others), step):
                table = self._whole(others[start : start + step], footers)
                for name in table.column_names:
                    columns[name] = _series(table[name], name in exact, compact)
        pa.default_memory_pool().release_unused()
        return pd.DataFrame({name: columns[name] for name in self.names}, pd.RangeIndex(rows), copy=False)

    def batches(self, names: list[str]) -> Iterator[pd.DataFrame]:
        """These columns, a batch of rows at a time. A table without rows gives one empty batch."""
        with self._explaining():
            tables, exact = self._pieces(names), set(names)
            yield _frame(next(tables, self._completed(self._schema.empty_table(), 0, names)), exact)
            yield from (_frame(table, exact) for table in tables)

    def as_stored(self) -> Iterator[pa.Table]:
        """Every column under its stored name and type, a batch of rows at a time, with the first part's
        metadata.
        """
        size = max(_BATCH_CELLS // max(self.width(self.names), 16), 1000)
        with self._explaining():
            with _open(self._files[0]) as file:
                metadata = file.schema_arrow.metadata
            for part, path in enumerate(self._files):
                with _open(path, buffer_size=1 << 16, pre_buffer=False) as file:
                    for batch in file.iter_batches(size):
                        table = pa.Table.from_batches([batch]).select(self._schema.names).cast(self._schema)
                        for key, values in self._keys.items():
                            cells = pa.repeat(pa.scalar(values[part], pa.string()), len(table))
                            table = table.append_column(key, cells)
                        yield table.replace_schema_metadata(metadata)

    def row_groups(self) -> Iterator[list[int]]:
        """For each part, the rows in each of its row groups."""
        with self._explaining():
            for footer in map(_footer_of, self._files):
                yield [footer.row_group(j).num_rows for j in range(footer.num_row_groups)]

    def int96_columns(self) -> set[str]:
        """The columns of times that are stored as Spark and Hive store them."""
        with self._explaining():
            columns = _footer_of(self._files[0]).schema
        stored = {column.path for column in columns if column.physical_type == "INT96"}
        return {name for name in self.names if self._stored[name] in stored}

    def read_groups(self, part: int, groups: range, names: list[str], exact: Collection[str]) -> pd.DataFrame:
        """These columns of some row groups of one part, read on one thread."""
        with self._explaining(), _open(self._files[part], pre_buffer=False) as file:
            table = file.read_row_groups(groups, self._in_file(names), use_threads=False)
            table = self._completed(table, part, names)
        return _frame(table, exact)

    def _list_lengths(self) -> dict[str, int]:
        """For each column of lists of numbers, their mean length in the first part."""
        stored = {field.name for field in self._schema if is_list_type(field.type)}
        if not stored:
            return {}
        footer = _footer_of(self._files[0])
        groups = [footer.row_group(j) for j in range(footer.num_row_groups)]
        values = {  # The path of a list's values is `NAME.list.element`.
            column.path.rsplit(".", 2)[0]: sum(group.column(j).num_values for group in groups)
            for j, column in enumerate(footer.schema)
            if column.max_repetition_level
        }
        means = {own: max(values.get(own, 0) // max(footer.num_rows, 1), 1) for own in stored}
        return {name: means[own] for name, own in self._stored.items() if own in means}

    def _as_matrix(self, names: list[str], rows: int) -> dict[str, pd.Series]:
        """Columns that are views of one float32 matrix, which the encoder can then use without a copy."""
        matrix, start = np.empty((rows, len(names)), dtype=np.float32), 0
        for table in self._pieces(names):
            interleave([column.to_numpy() for column in table.columns], matrix[start : start + len(table)])
            start += len(table)
        return {name: pd.Series(matrix[:, j], copy=False) for j, name in enumerate(names)}

    def _pieces(self, names: list[str]) -> Iterator[pa.Table]:
        size = max(_BATCH_CELLS // max(self.width(names), 16), 1000)
        for part, path in enumerate(self._files):
            with _open(path, buffer_size=1 << 16, pre_buffer=False) as file:
                for batch in file.iter_batches(size, columns=self._in_file(names)):
                    yield self._completed(pa.Table.from_batches([batch]), part, names)

    def _whole(self, names: list[str], footers: list[pq.FileMetaData]) -> pa.Table:
        parts = []
        for part, footer in enumerate(footers):
            with _open(self._files[part], metadata=footer) as file:
                parts.append(self._completed(file.read(self._in_file(names)), part, names))
        return pa.concat_tables(parts)

    def _in_file(self, names: list[str]) -> list[str]:
        return [self._stored[name] for name in names if self._stored[name] not in self._keys]

    def _completed(self, table: pa.Table, part: int, names: list[str]) -> pa.Table:
        """One part's columns under their tidy names, in the folder's common types, with its partition."""
        columns = []
        for stored in (self._stored[name] for name in names):
            if stored in self._keys:
                columns.append(pa.repeat(pa.scalar(self._keys[stored][part], pa.string()), len(table)))
            else:
                columns.append(table[stored].cast(self._schema.field(stored).type))
        return pa.table(columns, names) if names else table.select([])

    def _check_alike(self, schemas: list[pa.Schema]) -> None:
        for file, schema in zip(self._files, schemas, strict=True):
            if odd := sorted(set(schema.names) ^ set(schemas[0].names)):
                raise InputError(
                    f"The parts of {self._path} differ: only one of {self._files[0].name} and {file.name} "
                    f"has the column {odd[0]!r}. Keep the parts of one table alone in their folder."
                )

    def _check_size(self, rows: int, footers: list[pq.FileMetaData]) -> None:
        groups = (footer.row_group(j) for footer in footers for j in range(footer.num_row_groups))
        needed = max(4 * rows * len(self.names), sum(group.total_byte_size for group in groups) // 3)
        if hasattr(os, "sysconf") and needed > os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"):
            raise InputError(
                f"{self._path} needs at least {needed / 2**30:,.0f} GiB once decompressed, which is more "
                "than this machine's memory. Use fewer rows or columns, or train on a cluster (compute.dask)."
            )

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except (OSError, pa.ArrowInvalid, pa.ArrowTypeError, pa.ArrowNotImplementedError) as error:
            raise InputError(f"{self._path} cannot be read as Parquet ({error}). Export it again.") from error


@contextmanager
def _open(file: Path, **how: Any) -> Iterator[pq.ParquetFile]:
    """Open a part. INT96 times are read in microseconds, since in nanoseconds those after 2262 wrap round."""
    with (
        nullcontext(file) if isinstance(file, Path) else file.open("rb", cache_type="none") as source,
        pq.ParquetFile(source, coerce_int96_timestamp_unit="us", **how) as opened,
    ):
        yield opened


def _footer_of(file: Path) -> pq.FileMetaData:
    with _open(file) as opened:
        return opened.metadata


def _schema_of(file: Path) -> pa.Schema:
    with _open(file) as opened:
        return opened.schema_arrow.remove_metadata()


def _frame(table: pa.Table, exact: Collection[str]) -> pd.DataFrame:
    columns = {name: _series(table[name], name in exact, compact=False) for name in table.column_names}
    return pd.DataFrame(columns, index=pd.RangeIndex(len(table)), copy=False)


def _series(column: pa.ChunkedArray, exact: bool, compact: bool) -> pd.Series:
    """An Arrow column as a Series: with every digit if `exact`, or else in a smaller type if `compact`."""
    if not pa.types.is_primitive(column.type):
        column.validate(full=True)  # Parquet's reader does not check that text is UTF-8
    if pa.types.is_decimal(column.type):
        column = column.cast(pa.string())
        column = column if exact else column.cast(pa.float64())
    no_lists = is_list_type(column.type) and column.null_count == len(column)  # They keep their type.
    if exact and (no_lists or (pa.types.is_integer(column.type) and column.null_count)):
        return column.to_pandas(types_mapper=pd.ArrowDtype)
    series = column.to_pandas(date_as_object=False)
    if exact or not compact or series.dtype.kind not in "if":
        return series
    return (
        pd.to_numeric(series, downcast="integer") if series.dtype.kind == "i" else series.astype(np.float32)
    )
