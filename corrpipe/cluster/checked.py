"""`data.verified`: fetching only the rows that the sheets name."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from corrpipe.analysis.scored import Serial
from corrpipe.cluster.pieces import Piece
from corrpipe.cluster.row_scan import RowScan
from corrpipe.cluster.table import Part, Partitioned
from corrpipe.data.sources import blaming
from corrpipe.data.verified import open_sheets
from corrpipe.review.sheets import Sheet, read_sheets
from corrpipe.review.tickets import Ticket
from corrpipe.rows import Rows
from corrpipe.spec.settings import Settings
from corrpipe.tables.values.cells import exact_keys, loose_keys


def read_checked(
    settings: Settings, table: Partitioned, scan: RowScan, workers: Serial
) -> tuple[Partitioned, Rows]:
    """The table with its answers, and the checked rows."""
    if not settings.config.data.verified:
        return table, scan.sample.take(scan.sample.checked)
    identity = table.identity(scan.sample.columns, scan.fingerprint, scan.rows)
    sheets = open_sheets(settings, identity, table.vocabulary)
    numbers, ids = _named(sheets, scan.fingerprint, None if identity.ids is None else identity.ids.name)
    numbers.add(int(scan.sample.positions[0]))  # so that there is a row to compare with, whatever is named
    rows = workers.total(partial(_fetch, table.train, numbers, ids), table.train.pieces.each)
    with blaming("data.verified"):
        checks = read_sheets(sheets, table.identity(rows.columns, scan.fingerprint, scan.rows))
    rows = rows.take(checks.positions)
    checks = replace(checks, positions=rows.positions)
    train = replace(table.train, checks=checks)
    return replace(table, train=train, notices=(*table.notices, *checks.notices)), checks.onto(rows)


def _named(sheets: Sequence[Sheet], fingerprint: str, id_name: str | None) -> tuple[set[float], set[str]]:
    """The row numbers and the loose ids by which the answers may be matched."""
    numbers: set[float] = set()
    ids: set[str] = set()
    for sheet in sheets:
        frame = sheet.frame[~np.isnan(sheet.verified)]
        texts = exact_keys(frame["ticket"]) if "ticket" in frame else [None] * len(frame)
        tickets = [Ticket.parse(text or "") for text in texts]
        ours = np.array([each is not None and fingerprint.startswith(each.table) for each in tickets], bool)
        numbers |= {each.row for each in tickets if each is not None}
        if id_name in frame:
            ids |= set(loose_keys(frame[id_name][~ours])) - {None}
        elif "row" in frame:
            numbers |= set(pd.to_numeric(frame["row"], errors="coerce").dropna())
    return numbers, ids


def _fetch(side: Part, numbers: Collection[float], ids: Collection[str], piece: Piece) -> Rows:
    rows = side.read(piece, side.roles.features)
    wanted = rows.columns.index.isin(numbers)
    if ids:
        column = rows.columns[side.roles.id]
        named = np.flatnonzero(pd.Series(loose_keys(column)).isin(ids))
        # Two rows are enough to show that an id is not unique.
        texts = pd.Series(exact_keys(column.iloc[named]))
        wanted[named[texts.groupby(texts).cumcount() < 2]] = True
    return rows.take(wanted)
