"""Fetching only some rows of a partitioned table: those for a review sheet, and those that sheets name."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from corrpipe.analysis.scored import Serial
from corrpipe.cluster.client import LOCAL
from corrpipe.cluster.pieces import Piece
from corrpipe.cluster.row_scan import RowScan, excerpts, scan_parts
from corrpipe.cluster.table import Part, Partitioned, open_partitioned
from corrpipe.cluster.workers import open_workers
from corrpipe.contracts import Ints
from corrpipe.data.cleaned import refuse_checks_in_pieces, refuse_unmarked_checks
from corrpipe.data.labelling import column_checks
from corrpipe.data.preparing import Prepared, open_sheets
from corrpipe.data.sources import blaming
from corrpipe.errors import InputError
from corrpipe.review.identity import Identity
from corrpipe.review.routing import LABELLED, TEST, RowSet, answers_by_set, with_answers
from corrpipe.review.sheets import Sheet
from corrpipe.review.tickets import Ticket
from corrpipe.rows import Rows
from corrpipe.spec.reading import Reading
from corrpipe.spec.settings import Settings
from corrpipe.tables.values.cells import exact_keys, loose_keys


def assemble_rows(wanted: Mapping[str, Ints] | None, settings: Settings, reading: Reading) -> Prepared:
    """Only the rows that are `wanted` of each set, or else those with checks, with the fingerprint of all."""
    with ExitStack() as stack:
        # The run's cluster, if it is still there. A review may come weeks later, and needs only one pass.
        workers, address = Serial(), settings.config.compute.dask
        if address not in (None, LOCAL):
            with suppress(InputError):
                workers = stack.enter_context(open_workers(str(address), 1))
        table = open_partitioned(settings, reading, workers)
        scans = scan_parts(table, workers, dict.fromkeys(table.parts, np.empty(0, int)) | dict(wanted or {}))
        sets = excerpts(table, scans) if wanted else _checked_sets(settings, table, scans, workers)[1]
    return table.excerpt(sets, sets[LABELLED].rows.columns)


def read_checked(
    settings: Settings, table: Partitioned, scans: Mapping[str, RowScan], workers: Serial
) -> tuple[Partitioned, Rows]:
    """The table with its answers, and the checked training rows."""
    sample, parts = scans[LABELLED].sample, table.parts
    if not settings.config.data.verified:
        return table, sample.take(sample.checked)
    refuse_checks_in_pieces(table.train.pieces.columns, table.train.roles.label)
    sheets, sets = _checked_sets(settings, table, scans, workers)
    with blaming("data.verified"):
        answers = answers_by_set(sheets, sets)
    answers = {
        name: replace(own, positions=sets[name].rows.positions[own.positions])
        for name, own in answers.items()
    }
    parts |= {name: replace(parts[name], checks=own) for name, own in answers.items()}
    sets, notices = with_answers(sets, answers)
    refuse_unmarked_checks(table.train.roles.label, sets.values(), sheets)
    table = replace(table, train=parts[LABELLED], test=parts.get(TEST), notices=(*table.notices, *notices))
    return table, sets[LABELLED].rows.take(sets[LABELLED].rows.checked)


def _checked_sets(
    settings: Settings, table: Partitioned, scans: Mapping[str, RowScan], workers: Serial
) -> tuple[list[Sheet], dict[str, RowSet]]:
    """The sheets, and of each set the rows that they may name or that have an answer in a column."""
    sample, sets = scans[LABELLED].sample, {}
    identity = scans[LABELLED].excerpt(table.train, sample).identity
    sheets = open_sheets(settings, identity, table.vocabulary)
    numbers, ids = _named(sheets, identity, None if identity.ids is None else identity.ids.name)
    numbers.update(sample.positions[:1].tolist())  # so that there is a row to compare with, whatever is named
    for name, part in table.parts.items():
        rows = workers.total(partial(_fetch, part, numbers, ids), part.pieces.each)
        columns = column_checks(rows.columns, part.roles, table.vocabulary)
        sets[name] = replace(scans[name].excerpt(part, rows), columns=columns)
    return sheets, sets


def _named(sheets: Sequence[Sheet], identity: Identity, id_name: str | None) -> tuple[set[float], set[str]]:
    """The row numbers and the loose ids by which the answers may be matched."""
    numbers: set[float] = set()
    ids: set[str] = set()
    for sheet in sheets:
        frame = sheet.frame[~np.isnan(sheet.verified)]
        texts = exact_keys(frame["ticket"]) if "ticket" in frame else [None] * len(frame)
        tickets = [Ticket.parse(text or "") for text in texts]
        ours = np.array([each is not None and identity.is_named(each.table) for each in tickets], bool)
        numbers |= {each.row for each in tickets if each is not None}
        if id_name in frame:
            ids |= set(loose_keys(frame[id_name][~ours])) - {None}
        elif "row" in frame:
            numbers |= set(pd.to_numeric(frame["row"], errors="coerce").dropna())
    return numbers, ids


def _fetch(part: Part, numbers: Collection[float], ids: Collection[str], piece: Piece) -> Rows:
    rows = part.read(piece, (*part.roles.features, *part.roles.show, *part.roles.checks))
    wanted = rows.columns.index.isin(numbers)
    for name in rows.columns.columns.intersection(list(part.roles.checks)):
        wanted |= pd.notna(exact_keys(rows.columns[name]))
    if ids and part.roles.id in rows.columns:
        column = rows.columns[part.roles.id]
        named = np.flatnonzero(pd.Series(loose_keys(column)).isin(ids))
        # Two rows are enough to show that an id is not unique.
        texts = pd.Series(exact_keys(column.iloc[named]))
        wanted[named[texts.groupby(texts).cumcount() < 2]] = True
    return rows.take(wanted)
