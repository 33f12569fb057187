"""A batch of scored rows as counts, which add up over its pieces and do not grow with its rows."""

import hashlib
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from corrpipe.contracts import Features, Floats, Ints
from corrpipe.errors import Notice
from corrpipe.tables.features.copies import row_hashes
from corrpipe.tables.features.encoder import Encoder
from corrpipe.tables.features.profile import Census
from corrpipe.tables.features.unreadable import merge_notices
from corrpipe.tables.hashing import mixed

#: Copies are counted among this many rows of each piece, since sorting all of them would be slow.
SEARCHED_ROWS = 4_000
#: The order of the labels in `BatchTally.labels`.
NEGATIVE, POSITIVE, BLANK = range(3)


@dataclass(frozen=True)
class BatchTally:
    """`BatchTally()` is that of no rows. `mass` and `squares` have an entry for each bin of the reference."""

    rows: int = 0
    #: How many rows are predicted positive, whatever their weights.
    flagged: int = 0
    mass: Floats = field(default_factory=lambda: np.zeros(1))
    #: The sum of the squared weights, in which the copies of a row count as one row with all their weight.
    squares: Floats = field(default_factory=lambda: np.zeros(1))
    census: Census = field(default_factory=Census)
    notices: tuple[Notice, ...] = ()
    #: If the batch has labels: the mass by label and bin, with a line for each source or start date.
    labels: pd.DataFrame | None = None
    #: Where reports come late: the latest date in the batch, and whether its times are plain numbers.
    last_day: float = -np.inf
    plain_times: bool = False
    #: The sum of a hash of each row's features, modulo 2⁶⁴.
    checksum: int = 0
    #: The columns on each side of the threshold, as `side_counts` gives them.
    side_counts: Floats = field(default_factory=lambda: np.zeros(1))
    side_squares: Floats = field(default_factory=lambda: np.zeros(2))

    def __add__(self, other: "BatchTally") -> "BatchTally":
        labels = [each for each in (self.labels, other.labels) if each is not None]
        return BatchTally(
            self.rows + other.rows,
            self.flagged + other.flagged,
            self.mass + other.mass,
            self.squares + other.squares,
            self.census + other.census,
            tuple(merge_notices([*self.notices, *other.notices])),
            pd.concat(labels).groupby(level=0).sum() if labels else None,
            max(self.last_day, other.last_day),
            self.plain_times or other.plain_times,
            (self.checksum + other.checksum) % 2**64,
            self.side_counts + other.side_counts,
            self.side_squares + other.side_squares,
        )

    @property
    def fingerprint(self) -> str:
        """A digest of the rows as the model reads them, whatever their order, file format and labels."""
        return hashlib.sha256(repr([self.rows, self.checksum]).encode()).hexdigest()[:32]

    @property
    def unit_mass(self) -> Floats:
        """By bin, the mass of one independent row."""
        return np.asarray(np.where(self.mass > 0, self.squares / np.maximum(self.mass, 1e-300), 1))

    @property
    def units(self) -> float:
        """Kish's effective number of independent rows."""
        return float(self.mass.sum() ** 2 / self.squares.sum())


def checksum_of(encoder: Encoder, features: Features) -> int:
    """The `BatchTally.checksum` of these rows, less a text's topics, whose rounding depends on the piece."""
    return int(mixed(row_hashes(features.values[:, : len(encoder.names)])).sum())


def copy_products(margins: Floats, bins: Ints, weights: Floats, size: int) -> Floats:
    """By bin, the sum of wᵢ·wⱼ over the pairs of rows that share a margin. A long piece is sampled."""
    rows = len(margins)
    some = np.random.default_rng(0).choice(rows, min(rows, SEARCHED_ROWS), replace=False)
    copies, own = np.unique(margins[some].astype(np.float32), return_inverse=True)[1], weights[some]
    products = np.bincount(bins[some], own * (np.bincount(copies, own)[copies] - own), size)
    return np.asarray(products * (rows / len(some)) ** 2)


def label_masses(keys: pd.Series, labels: Floats, bins: Ints, weights: Floats, size: int) -> pd.DataFrame:
    """The `BatchTally.labels` of rows that each have a source or a start date as their key."""
    codes, distinct = pd.factorize(keys)
    cells = (3 * codes + np.nan_to_num(labels, nan=BLANK).astype(int)) * size + bins
    return pd.DataFrame(np.bincount(cells, weights, 3 * size * len(distinct)).reshape(-1, 3 * size), distinct)
