"""One pass over the training rows: their count, their fingerprint, and a bounded sample of them."""

import hashlib
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from corrpipe.analysis.scored import Serial
from corrpipe.cluster.pieces import Piece
from corrpipe.cluster.table import Part
from corrpipe.contracts import Floats, Ints
from corrpipe.rows import Rows
from corrpipe.tables.hashing import Purpose, checksum, mixed, uniform
from corrpipe.tables.labels.weights import weight_sums

#: A sample has up to this many rows and cells, but a very wide table still gives the fewest rows.
SAMPLE_ROWS, SAMPLE_CELLS, FEWEST_SAMPLE_ROWS = 100_000, 4_000_000, 5_000


@dataclass(frozen=True)
class RowScan:
    """`positives` counts the labels that are 1. `checksums` has one entry a column, the label's first."""

    rows: int
    positives: int
    checksums: tuple[int, ...]
    sample: Rows

    def __add__(self, other: "RowScan") -> "RowScan":
        sums = tuple((mine + its) % 2**64 for mine, its in zip(self.checksums, other.checksums, strict=True))
        return RowScan(
            self.rows + other.rows, self.positives + other.positives, sums, self.sample + other.sample
        )

    @property
    def fingerprint(self) -> str:
        """A digest of the values, row by row. The partitioning and the columns' names do not count."""
        parts = [self.rows, self.checksums[0], sorted(self.checksums[1:])]
        return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


def sample_size(part: Part) -> int:
    return max(min(SAMPLE_ROWS, SAMPLE_CELLS // len(part.roles.features)), FEWEST_SAMPLE_ROWS)


def scan_rows(part: Part, workers: Serial, wanted: Ints | None = None) -> RowScan:
    """The sample is the `wanted` rows, or else a random one from all pieces, which ignores the labels."""
    scan: RowScan = workers.total(partial(_count, part, wanted), part.pieces.each)
    return scan


def _count(part: Part, wanted: Ints | None, piece: Piece) -> RowScan:
    # All columns count, so that a review sheet outlives a change of their roles.
    rows = part.read(piece, part.roles.others)
    keys = mixed(rows.positions)
    frame = part.pieces.as_fingerprinted(rows.columns)
    columns = [pd.Series(rows.labels), *(frame[name] for name in part.roles.others)]
    if wanted is None:
        chosen = uniform(rows.positions, part.config.seed, Purpose.SAMPLE) < sample_size(part) / part.rows
    else:
        chosen = rows.columns.index.isin(wanted)
    ignored = list(set(part.roles.others) - {*part.roles.features, part.roles.id, part.roles.group})
    sample = replace(rows, columns=rows.columns.drop(columns=ignored)).take(chosen)
    return RowScan(
        len(rows), int((rows.labels == 1).sum()), tuple(checksum(each, keys) for each in columns), sample
    )


def sample_conditions(part: Part, workers: Serial) -> Rows:
    """A sample of the rows with no features, in which every category and each latest date is found."""
    rows: Rows = workers.total(partial(_conditions, part), part.pieces.each)
    return rows


def _conditions(part: Part, piece: Piece) -> Rows:
    rows = part.read(piece, ()).without_columns()
    chosen = uniform(rows.positions, part.config.seed, Purpose.SAMPLE) < SAMPLE_ROWS / part.rows
    for _, column in rows.conditions.items():
        chosen |= ~column.duplicated() & (column == column.max() if column.dtype.kind == "f" else True)
    return rows.take(np.asarray(chosen))


def with_weight_sums(part: Part, workers: Serial) -> Part:
    if part.roles.weight not in part.pieces.columns:
        return part
    return replace(part, weight_sums=workers.total(partial(_weight_sums, part), part.pieces.each))


def _weight_sums(part: Part, piece: Piece) -> Floats:
    rows = part.read(piece, ())
    return weight_sums(rows.weights, rows.labels)
