"""The sets of rows that can be checked, and sharing the lines of review sheets out among them.

The labelled training rows, the test rows and the training rows with no label are sampled apart. Each set has
its own fingerprint, pool and rounds, and one sheet may list rows of several.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from corrpipe.contracts import Ints
from corrpipe.errors import InputError, Notice
from corrpipe.review.frames import Frames
from corrpipe.review.identity import Identity
from corrpipe.review.rounds import KEY, Answers, Rounds
from corrpipe.review.sheets import Sheet, gather
from corrpipe.review.tickets import Ticket
from corrpipe.rows import Rows
from corrpipe.tables.labels.ids import find_ids
from corrpipe.tables.values.cells import exact_keys

LABELLED, TEST, UNLABELLED = "labelled", "test", "unlabelled"
#: In a backtest, the rows that are in no other set. Their checks serve only `corrpipe clean`.
OUTSIDE = "outside"


@dataclass(frozen=True)
class RowSet:
    """Some rows, and how a sheet knows them. With `own_file`, their numbers are not those of the table."""

    rows: Rows
    identity: Identity
    own_file: bool = False
    #: The answers that these rows hold in the table's own columns of checks.
    columns: Sequence[Sheet] = ()
    #: The columns that a sheet shows of these rows, indexed by their numbers.
    shown: pd.DataFrame | None = None


def answers_by_set(
    sheets: Sequence[Sheet], sets: Mapping[str, RowSet], drawn: Path | None = None
) -> dict[str, Answers]:
    """The answers for each set that has any, added up."""
    return {name: rounds.checks() for name, rounds in rounds_by_set(sheets, sets, drawn).items()}


def rounds_by_set(
    sheets: Sequence[Sheet], sets: Mapping[str, RowSet], drawn: Path | None = None
) -> dict[str, Rounds]:
    """The answers for each set that has any. The first set is that of the labelled training rows.

    `drawn` is the folder that remembers the tables which earlier sheets were drawn from.
    """
    frames = None if drawn is None else Frames(drawn)
    parts = {name: [own for own in each.columns if len(own.frame)] for name, each in sets.items()}
    filled = {own.name for each in parts.values() for own in each}
    if blank := [own.name for each in sets.values() for own in each.columns if own.name not in filled]:
        raise InputError(f"{blank[0]} is blank in every row. Fill it in where a row was checked.", KEY)
    for sheet in sheets:
        owners, answered = _owners(sheet, sets, frames), ~np.isnan(sheet.verified)
        for at in np.unique(owners[answered]) if answered.any() else [0]:
            own = owners == at
            parts[list(sets)[at]].append(replace(sheet, frame=sheet.frame[own], verified=sheet.verified[own]))
    return {name: gather(own, sets[name].identity, frames) for name, own in parts.items() if own}


def with_answers(
    sets: Mapping[str, RowSet], answers: Mapping[str, Answers]
) -> tuple[dict[str, RowSet], list[Notice]]:
    """The sets with their checks on their rows, and the warnings about the sheets."""
    checked = {name: replace(sets[name], rows=own.onto(sets[name].rows)) for name, own in answers.items()}
    notices = [notice for name, own in answers.items() if name != OUTSIDE for notice in own.notices]
    return {**sets, **checked}, notices


def _owners(sheet: Sheet, by_name: Mapping[str, RowSet], frames: Frames | None) -> Ints:
    """For each line of a sheet, the place among `sets` of the one that it belongs to, or else 0.

    A ticket names its set. Any other line goes to the first set that has its id or its row. A draw from an
    earlier table stays whole, in the set that has most of its rows.
    """
    frame, owners, sets = sheet.frame, np.zeros(len(sheet.frame), int), list(by_name.values())
    if not any(each.identity.size for each in sets[1:]):
        return owners
    for at, each in reversed(list(enumerate(sets))):
        ids = each.identity.ids
        if ids is not None and ids.name in frame:
            owners[find_ids(frame[ids.name], ids)[0] >= 0] = at
        elif "row" in frame and not each.own_file:
            owners[np.isin(pd.to_numeric(frame["row"], errors="coerce"), each.identity.rows)] = at
    tickets = [Ticket.parse(text or "") for text in exact_keys(frame["ticket"])] if "ticket" in frame else []
    tables = np.array([ticket.table if ticket else "" for ticket in tickets], dtype=str)
    for table in filter(None, np.unique(tables)):
        named = [at for at, each in enumerate(sets) if each.identity.is_named(table)]
        if not named and frames is not None:
            earlier = [frames.find(table, each.identity) for name, each in by_name.items() if name != OUTSIDE]
            shared = [0 if each is None else each.covered.sum() for each in earlier]
            named = [int(np.argmax(shared))] if any(shared) else []
        owners[tables == table] = named[0] if named else np.bincount(owners[tables == table]).argmax()
    return owners
