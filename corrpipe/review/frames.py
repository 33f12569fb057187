"""Sampling frames: the ids and labels of each table that a sheet was drawn from.

With them, a sheet is still a random sample of known rows after the table has grown or changed.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from corrpipe.contracts import Floats, Ints, Mask
from corrpipe.files import atomic_path
from corrpipe.review.identity import Identity
from corrpipe.tables.hashing import Hashes, text_hashes

#: A file of version 1 has no row numbers, and says only whether each label was positive.
FORMAT_VERSION = 2
#: The least mean, over the labels, of the share of their ids that still have that label. It is 1 if no label
#: changed, and about a half at most if the ids were given to other rows.
KEPT_LABELS = 0.75


@dataclass(frozen=True)
class Frame:
    """A table that a sheet was drawn from, set beside the current one. A *place* counts its rows from 0."""

    #: For each place: the row's number, the hash of its id, and its label, as they were at the draw.
    rows: Ints | None
    ids: Hashes | None
    labels: Floats
    #: For each place: the row's position in the current table, or −1 if it has left.
    positions: Ints
    #: For each place: whether its id is that of several rows, then or now.
    repeated: Mask
    #: For each row of the current table: whether it was in this one.
    covered: Mask

    def changed(self, labels: Floats) -> Mask:
        """For each place: whether the row is still there, and has another label in `labels`."""
        return (self.positions >= 0) & ~np.isclose(self.labels, labels[self.positions], equal_nan=True)

    def names_the_same_rows(self, labels: Floats, drawn: Ints) -> bool:
        """False if no row is left, or so many labels changed that the ids must now name other rows.

        The places `drawn` do not count, since their answers may have been written over their labels.
        """
        stayed, kept = self.positions >= 0, ~self.changed(labels)
        stayed[drawn] = False
        codes = self.labels.round()
        sides = [stayed & (codes == code) for code in range(int(np.nanmax(codes, initial=1)) + 1)]
        shares = [kept[side].mean() if side.any() else 1 for side in sides]
        return bool(self.covered.any() and np.mean(shares) >= KEPT_LABELS)


@dataclass(frozen=True)
class Frames:
    """A folder with one file for each table, named by the start of the table's fingerprint."""

    folder: Path

    def remember(self, identity: Identity) -> None:
        """Store the current table's frame, if its rows are all in memory."""
        if identity.total is None:
            ids: dict[str, Any] = {} if identity.ids is None else {"ids": text_hashes(identity.ids)}
            with atomic_path(self._file(identity.fingerprint)) as draft, draft.open("wb") as file:
                np.savez(file, rows=identity.rows, labels=identity.given.astype(np.float32), **ids)

    def find(self, table: str, identity: Identity) -> Frame | None:
        """The earlier table whose fingerprint starts with `table`, if its rows can be found in this one.

        They are found by their ids, or by their order if nothing but labels has changed.
        """
        files = [file for version in (FORMAT_VERSION, 1) if (file := self._file(table, version)).is_file()]
        if identity.total is not None or not files:
            return None
        with np.load(files[0], allow_pickle=False) as saved:
            rows, ids = saved.get("rows"), saved.get("ids")
            labels = saved["positive" if rows is None else "labels"].astype(float)
        identity = identity.known_as(table)
        if len(labels) == identity.size and identity.fingerprint_with(labels).startswith(table):
            every = np.ones(len(labels), bool)
            return Frame(rows, ids, labels, np.arange(len(labels)), ~every, every)
        if ids is None or identity.ids is None:
            return None
        today = text_hashes(identity.ids)
        repeated = np.isin(ids, np.append(_repeats(ids), _repeats(today)))
        return Frame(rows, ids, labels, places_among(ids, today), repeated, np.isin(today, ids))

    def _file(self, fingerprint: str, version: int = FORMAT_VERSION) -> Path:
        return self.folder / f"ids-{version}-{fingerprint[:10]}.npz"


def places_among(wanted: Hashes, ids: Hashes) -> Ints:
    """Where each wanted hash first stands in `ids`, or −1. That of a blank id stands nowhere."""
    distinct, first = np.unique(ids, return_index=True)
    return np.where(wanted == 0, -1, np.append(first, -1)[pd.Index(distinct).get_indexer(pd.Index(wanted))])


def _repeats(ids: Hashes) -> Hashes:
    return np.asarray(ids[pd.Index(ids).duplicated() & (ids != 0)])
