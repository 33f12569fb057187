"""The rows as review sheets show them, and the copy that is kept if the table cannot be read again."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from corrpipe.review.identity import Identity
from corrpipe.review.routing import RowSet
from corrpipe.review.sheets import sheet_name
from corrpipe.tables.names import match_columns
from corrpipe.tables.values.vectors import without_long_lists
from corrpipe.tables.writing import write_table


@dataclass(frozen=True)
class ShownRows:
    """All that is needed to write a review sheet of some rows.

    `features` has every column that the checker sees, so also those that nothing is learned from.
    """

    identity: Identity
    features: pd.DataFrame | None

    @classmethod
    def of(cls, rows: RowSet) -> "ShownRows":
        return cls(rows.identity, None if rows.shown is None else without_long_lists(rows.shown))

    def keep(self, path: Path) -> None:
        """Write the rows as a table whose columns are the row's number, label and id, and then the
        features.
        """
        ids = self.identity.ids
        own = pd.DataFrame({"row": self.identity.rows, "label": self.identity.given})
        own["id"] = None if ids is None else ids.array
        own.columns = pd.Index(
            ["corrpipe:row", "corrpipe:label", f"corrpipe id:{'' if ids is None else ids.name}"]
        )
        features = [] if self.features is None else [self.features.reset_index(drop=True)]
        write_table(pd.concat([own, *features], axis="columns"), path)

    @classmethod
    def load(cls, path: Path, fingerprint: str) -> "ShownRows":
        kept = pd.read_parquet(path, dtype_backend="pyarrow")
        rows, labels = kept.iloc[:, 0].to_numpy(int), kept.iloc[:, 1].to_numpy(float)
        kept.index = pd.Index(rows)
        name = kept.columns[2].partition(":")[2]
        ids = kept.iloc[:, 2].rename(name) if name else None
        return cls(Identity(fingerprint, rows, ids, labels=labels), kept.iloc[:, 3:])


def show_columns(show: Sequence[str], columns: Iterable[str]) -> list[str]:
    """Those of a sheet's `columns` that `data.show` names. Only their cells may name images."""
    return list(match_columns([sheet_name(name) for name in show], list(columns)).values())
