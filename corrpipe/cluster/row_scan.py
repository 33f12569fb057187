"""One pass over the training rows: their count, their fingerprint, and a bounded sample of them."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from corrpipe.analysis.scored import Serial
from corrpipe.cluster.pieces import Piece
from corrpipe.cluster.table import Part, Partitioned
from corrpipe.contracts import Floats, Ints
from corrpipe.per_row import stacked
from corrpipe.review.identity import Identity, marked
from corrpipe.review.routing import RowSet
from corrpipe.review.sheets import sheet_name
from corrpipe.rows import Rows
from corrpipe.tables.hashing import Purpose, cell_hashes, mixed, text_hashes, uniform
from corrpipe.tables.labels.weights import weight_sums
from corrpipe.tables.values.vectors import holds_lists, list_hashes

#: A sample has up to this many rows and cells, but a very wide table still gives the fewest rows.
SAMPLE_ROWS, SAMPLE_CELLS, FEWEST_SAMPLE_ROWS = 100_000, 4_000_000, 5_000


@dataclass(frozen=True)
class RowScan:
    """What a pass over some pieces finds. Scans add up."""

    rows: int
    #: How many of the labels are 1.
    positives: int
    #: For each column, the label's first: a sum of hashes of its cells and their rows, modulo 2⁶⁴.
    checksums: tuple[int, ...]
    sample: Rows
    #: For all the rows of a random sample of the ids: a hash of the id, and one of the whole row.
    hashed: pd.DataFrame
    #: Whether some column holds lists of numbers, and they count in its checksum as numbers.
    has_lists: bool = False

    def __add__(self, other: "RowScan") -> "RowScan":
        sums = tuple((mine + its) % 2**64 for mine, its in zip(self.checksums, other.checksums, strict=True))
        counts = self.rows + other.rows, self.positives + other.positives
        hashed, has_lists = stacked(self.hashed, other.hashed), self.has_lists or other.has_lists
        return RowScan(*counts, sums, self.sample + other.sample, hashed, has_lists)

    @property
    def fingerprint(self) -> str:
        """A digest of the values, row by row. The partitioning and the columns' names do not count."""
        parts = [self.rows, self.checksums[0], sorted(self.checksums[1:])]
        return marked(hashlib.sha256(repr(parts).encode()).hexdigest()[:32], self.has_lists)

    def excerpt(self, part: Part, rows: Rows) -> RowSet:
        """Some of the scanned rows, with the fingerprint and the count of them all."""
        name, frame = part.roles.id, rows.columns
        ids = frame[name].rename(sheet_name(str(name))) if name in frame else None
        own_file = part.is_test and not part.roles.where
        numbers = frame.index.to_numpy()
        as_text = partial(_with_lists_as_text, part) if self.has_lists else None
        identity = Identity(
            self.fingerprint, numbers, ids, self.rows, self.positives, rows.labels, as_text=as_text
        )
        return RowSet(rows, identity, own_file, shown=part.roles.on_sheets(frame))


def scan_rows(part: Part, workers: Serial, wanted: Ints | None = None) -> RowScan:
    """The sample is the `wanted` rows, or else a random one from all pieces, which ignores the labels."""
    scan: RowScan = workers.total(partial(_count, part, wanted), part.pieces.each)
    return scan


def scan_parts(table: Partitioned, workers: Serial, wanted: Mapping[str, Ints]) -> dict[str, RowScan]:
    """A scan of each set of the table's rows. Its sample is the rows `wanted` of that set, or a random
    one.
    """
    return {name: scan_rows(part, workers, wanted.get(name)) for name, part in table.parts.items()}


def excerpts(table: Partitioned, scans: Mapping[str, RowScan]) -> dict[str, RowSet]:
    """Each scan's sample, as an excerpt of its set."""
    return {name: scans[name].excerpt(part, scans[name].sample) for name, part in table.parts.items()}


def _with_lists_as_text(part: Part) -> tuple[str, tuple[int, ...]]:
    """The table's `Identity.as_text`. It is made on the driver, since the cluster may be closed by then."""
    scan: RowScan = Serial().total(partial(_count, part, np.empty(0, int), as_text=True), part.pieces.each)
    return scan.fingerprint, ()


def _count(part: Part, wanted: Ints | None, piece: Piece, as_text: bool = False) -> RowScan:
    # All columns count, so that a review sheet outlives a change of their roles.
    rows = part.read(piece, part.roles.others)
    keys = mixed(rows.positions)
    frame = part.pieces.as_fingerprinted(rows.columns)
    width = part.pieces.width(part.roles.features)
    share = max(min(SAMPLE_ROWS, SAMPLE_CELLS // width), FEWEST_SAMPLE_ROWS) / part.rows
    checksums, whole, lists = [], np.zeros(len(rows), np.uint64), []
    for column in (pd.Series(rows.labels), *(frame[name] for name in part.roles.others if name in frame)):
        lists.append(not as_text and holds_lists(column))
        hashes = list_hashes(column) if lists[-1] else cell_hashes(column)
        checksums.append(int(mixed(hashes ^ keys).sum()))
        whole = whole if part.roles.id is None else mixed(whole ^ hashes)
    ids = text_hashes(frame[part.roles.id]) if part.roles.id in frame else np.zeros_like(whole)
    hashed = pd.DataFrame({part.roles.id: ids, "": whole}, frame.index)
    hashed = hashed[(ids != 0) & (uniform(ids, part.config.seed, Purpose.SAMPLE) < share)]
    if wanted is None:
        chosen = uniform(rows.positions, part.config.seed, Purpose.SAMPLE) < share
    else:
        chosen = rows.columns.index.isin(wanted)
    kept = part.roles.features if wanted is None else part.roles.on_sheets(rows.columns)
    ignored = list(set(part.roles.others) - {*kept, part.roles.id, part.roles.group})
    sample = replace(rows, columns=rows.columns.drop(columns=ignored, errors="ignore")).take(chosen)
    return RowScan(len(rows), int((rows.labels == 1).sum()), tuple(checksums), sample, hashed, any(lists))


def sample_conditions(part: Part, workers: Serial) -> Rows:
    """A sample of the rows with no features, in which every category and each latest date is found."""
    rows: Rows = workers.total(partial(_conditions, part), part.pieces.each)
    return rows


def _conditions(part: Part, piece: Piece) -> Rows:
    rows = replace(part.read(piece, ()), columns=None)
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
