"""Rows that a table holds twice."""

import numpy as np
import pandas as pd

from corrpipe.errors import Notice
from corrpipe.tables.hashing import cell_codes
from corrpipe.tables.names import counted


def repeated_rows(frame: pd.DataFrame, id_column: str | None, is_sample: bool = False) -> list[Notice]:
    """A warning if some rows agree in every cell, id and all, as after overlapping exports or a join."""
    if id_column is None:
        return []
    # Column by column, among the rows that still agree: most tables are done after one or two.
    rows = np.flatnonzero(frame[id_column].notna())
    keys = np.zeros(len(rows), dtype=np.int64)
    for name in (id_column, *frame.columns):
        keys = pd.factorize(keys * (len(rows) + 1) + cell_codes(frame[name].iloc[rows]) + 1)[0]
        if not (shared := np.bincount(keys)[keys] > 1).any():
            return []
        rows, keys = rows[shared], keys[shared]
    again = frame.index[rows[pd.Index(keys).duplicated()]]
    message = (
        f"The table has {'at least ' * is_sample}{counted(len(again), 'exact repeat')} of an earlier row, "
        f"{id_column!r} and all (the first is row {again[0]}). Each counts as a row. Look for files that "
        "overlap, or a join that repeats rows."
    )
    return [Notice("repeated_rows", message)]
