"""Fetching only some rows of a partitioned table: those for a review sheet, and those that sheets name."""

from collections.abc import Collection, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from corrpipe.analysis.scored import Serial
from corrpipe.cluster.client import LOCAL
from corrpipe.cluster.pieces import Piece
from corrpipe.cluster.row_scan import RowScan, scan_rows
from corrpipe.cluster.table import Part, Partitioned, open_partitioned
from corrpipe.cluster.workers import open_workers
from corrpipe.contracts import Ints
from corrpipe.data.preparing import Prepared, open_sheets
from corrpipe.data.sources import blaming
from corrpipe.errors import InputError
from corrpipe.review.sheets import Sheet, read_sheets
from corrpipe.review.tickets import Ticket
from corrpipe.rows import Rows
from corrpipe.spec.reading import Reading
from corrpipe.spec.settings import Settings
from corrpipe.tables.values.cells import exact_keys, loose_keys


def assemble_rows(wanted: Ints, settings: Settings, reading: Reading) -> Prepared:
    """The `wanted` training rows alone, with the fingerprint of them all."""
    with ExitStack() as stack:
        # The run's cluster, if it is still there. A review may come weeks later, and needs only one pass.
        workers, address = Serial(), settings.config.compute.dask
        if address not in (None, LOCAL):
            with suppress(InputError):
                workers = stack.enter_context(open_workers(str(address), 1))
        table = open_partitioned(settings, reading, workers)
        scan = scan_rows(table.train, workers, wanted)
    return table.excerpt(scan.sample, scan.fingerprint, scan.rows, scan.sample.columns)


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


def _fetch(part: Part, numbers: Collection[float], ids: Collection[str], piece: Piece) -> Rows:
    rows = part.read(piece, part.roles.features)
    wanted = rows.columns.index.isin(numbers)
    if ids:
        column = rows.columns[part.roles.id]
        named = np.flatnonzero(pd.Series(loose_keys(column)).isin(ids))
        # Two rows are enough to show that an id is not unique.
        texts = pd.Series(exact_keys(column.iloc[named]))
        wanted[named[texts.groupby(texts).cumcount() < 2]] = True
    return rows.take(wanted)
