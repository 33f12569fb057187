"""A table as pieces that can be read apart, on any machine that sees its path."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from corrpipe.errors import InputError
from corrpipe.redaction import redact
from corrpipe.tables.formats.parquet import Parquet
from corrpipe.tables.options import ReadOptions
from corrpipe.tables.places import Files
from corrpipe.tables.reading.reader import Table, heading, read_batches, read_table
from corrpipe.tables.remote import is_on_the_web
from corrpipe.tables.values.spelling import Origin

#: Row groups of one file are read together up to these sizes.
PIECE_ROWS, PIECE_CELLS = 250_000, 1 << 24


@dataclass(frozen=True)
class Piece:
    """Some row groups of one file. The first of their rows is row `start` of the table."""

    part: int = 0
    groups: range = range(0)
    start: int = 0


@dataclass(frozen=True)
class Pieces:
    """`head` has the columns, and what was assumed of them. A table that is not Parquet is one piece.

    `spelt` maps the name that a column is asked for by to the table's own, where the two may differ.
    """

    files: Files
    head: Table
    each: tuple[Piece, ...]
    parquet: Parquet | None
    options: tuple[ReadOptions | None, ReadOptions | None]
    spelt: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def open(cls, files: Files, options: ReadOptions | None, usual: ReadOptions | None = None) -> "Pieces":
        """Reads no more than the footers of a Parquet table."""
        files = files.absolute()
        if not files.are_parquet:
            first = next(read_batches(files, options, usual=usual))
            head = replace(first, frame=first.frame[:0].copy())
            return cls(files, head, (Piece(),), None, (options, usual))
        source = Parquet(files)
        each = tuple(_cut(source)) or (Piece(),)
        return cls(files, heading(source, options, usual), each, source, (options, usual))

    @property
    def columns(self) -> list[str]:
        return list(self.spelt or self.head.frame.columns)

    def width(self, columns: Sequence[str]) -> int:
        """How many values a row has in these columns. In Parquet, each number of a list counts."""
        own = [self.spelt.get(name, name) for name in columns]
        return len(own) if self.parquet is None else self.parquet.width(own)

    def read(self, piece: Piece, columns: Sequence[str], exact: Sequence[str | None] = ()) -> pd.DataFrame:
        """Those of `columns` that the table has, indexed by `row`. `exact` ones lose no digit."""
        place = self.files.home or self.files.paths[0]
        if not is_on_the_web(place) and not place.exists():
            raise InputError(
                f"A Dask worker cannot see {redact(str(place))}. Put it on a disk that the "
                "driver and every worker have at that path, or in a store for which all have credentials.",
                "compute.dask",
            )
        present = set(self.columns)
        asked = [name for name in dict.fromkeys(columns) if name in present]
        names = [self.spelt.get(name, name) for name in asked]
        if self.parquet is None:
            options, usual = self.options
            frame = read_table(self.files, options, usual=usual, as_text=True).frame[names]
        else:
            verbatim = {self.spelt.get(name, name) for name in exact if name}
            verbatim |= set(Origin.of(self.head.frame).types)
            frame = self.parquet.read_groups(piece.part, piece.groups, names, verbatim)
            frame.attrs = self.head.frame.attrs
        frame.columns, frame.index = pd.Index(asked), pd.RangeIndex(piece.start, piece.start + len(frame))
        return frame

    def as_fingerprinted(self, frame: pd.DataFrame) -> pd.DataFrame:
        """A table's fingerprint counts INT96 times in nanoseconds, modulo 2⁶⁴."""
        names = set(frame) & (self.parquet.int96_columns() if self.parquet else set())
        times = {name: frame[name].to_numpy("datetime64[us]") for name in names}
        nanos = {name: np.where(np.isnat(at), 1, 1000) * at.view(np.int64) for name, at in times.items()}
        return frame.assign(**{name: count.view("datetime64[ns]") for name, count in nanos.items()})


def _cut(source: Parquet) -> Iterator[Piece]:
    most, start = min(PIECE_ROWS, PIECE_CELLS // source.width(source.names)), 0
    for part, sizes in enumerate(source.row_groups()):
        first = rows = 0
        for end, size in enumerate(sizes, 1):
            rows += size
            if rows and (end == len(sizes) or rows + sizes[end] > most):
                yield Piece(part, range(first, end), start)
                first, start, rows = end, start + rows, 0
