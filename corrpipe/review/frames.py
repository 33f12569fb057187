"""The ids of each table that a sheet was drawn from, so that its sample outlives changes to the table."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from corrpipe.contracts import Mask
from corrpipe.files import atomic_path
from corrpipe.review.identity import Identity
from corrpipe.tables.hashing import text_hashes


@dataclass(frozen=True)
class Frames:
    """A folder with a file for each table, named as tickets name it. It holds a 64-bit hash of each id."""

    folder: Path

    def remember(self, identity: Identity) -> None:
        if identity.ids is not None and identity.total is None:
            with atomic_path(self._file(identity.fingerprint)) as draft, draft.open("wb") as file:
                np.save(file, text_hashes(identity.ids))

    def covered(self, table: str, identity: Identity) -> Mask | None:
        """Which of today's rows were in that table. None if that cannot be told."""
        if identity.ids is None or identity.total is not None or not self._file(table).is_file():
            return None
        return np.asarray(np.isin(text_hashes(identity.ids), np.load(self._file(table), allow_pickle=False)))

    def _file(self, fingerprint: str) -> Path:
        return self.folder / f"ids-1-{fingerprint[:10]}.npy"
