"""Review sheets: listing the drawn rows for a checker, and matching the answers to the table's rows."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from corrpipe.contracts import Floats, Ints, Mask
from corrpipe.contracts.arguments import AtRandom
from corrpipe.errors import InputError, Notice
from corrpipe.review.drawing import Draw
from corrpipe.review.frames import Frame, Frames, places_among
from corrpipe.review.identity import Identity
from corrpipe.review.rounds import KEY, MOST_SKIPPED, Answers, Rounds, Times
from corrpipe.review.skips import SKIPPED, marked
from corrpipe.review.tickets import BILLION, Ticket
from corrpipe.rows import Rows
from corrpipe.tables.hashing import text_hashes
from corrpipe.tables.labels.ids import find_ids
from corrpipe.tables.names import beside, counted
from corrpipe.tables.values.cells import exact_keys, loose_keys
from corrpipe.tables.values.vectors import without_long_lists

#: The columns of a review sheet that are corrpipe's own.
SHEET_COLUMNS = ("row", "verified", "ticket", SKIPPED)
#: In the sheet of an export: when each answer was given, by which it is known if another export has it too.
ANSWERED_AT = "corrpipe:answered_at"


@dataclass(frozen=True)
class Sheet:
    """A filled-in review sheet. `verified` holds the answers, with NaN where there is none.

    `frame` has any of `row`, `ticket`, `skipped`, `ANSWERED_AT` and the id. `random` is the user's
    declaration that the rows with no valid ticket are a simple random sample: of the table, or of the rows
    of each label.
    """

    name: str
    frame: pd.DataFrame
    verified: Floats
    random: AtRandom = False

    @classmethod
    def of_column(
        cls, name: str, rows: Ints, answers: Floats, random: AtRandom, skipped: Mask | None = None
    ) -> "Sheet":
        """The sheet of a column that has, for each of these `rows`, a true label or a blank.

        Rows that the checker `skipped` are listed before the answers, so that they count as skipped.
        """
        lines = np.flatnonzero(~np.isnan(answers))
        if skipped is not None and len(lines):
            lines = np.append(np.flatnonzero(skipped & np.isnan(answers)), lines)
        return cls(name, pd.DataFrame({"row": rows[lines]}), answers[lines], random)


def outcome_sheets(name: str, numbers: Ints, rows: Rows) -> list[Sheet]:
    """The outcomes of any investigated rows, as a sheet of answers that were known before any review."""
    return [] if rows.selection is None else [Sheet.of_column(name, numbers, rows.selection.outcomes, False)]


def sheet_name(column: str) -> str:
    """What a review sheet calls a column of the table."""
    return beside(column, SHEET_COLUMNS)


def make_sheet(drawn: Draw, identity: Identity, features: pd.DataFrame | None = None) -> pd.DataFrame:
    """A sheet with each drawn row's number, id, features and ticket, and an empty column for the answer.

    The label is left out, so that it cannot sway the checker. So are long lists of numbers.
    """
    columns = {} if identity.ids is None else {identity.ids.name: identity.ids}
    taken = [*SHEET_COLUMNS, *columns]
    legible = () if features is None else without_long_lists(features).items()
    columns |= {beside(name, taken): column for name, column in legible}
    shown = pd.DataFrame(columns, index=identity.rows, copy=False)
    rows = identity.rows[drawn.positions]
    billionths = np.zeros(len(rows)) if drawn.inclusion is None else np.maximum(drawn.inclusion * BILLION, 1)
    described = repr([rows.tolist(), billionths.round().tolist(), drawn.known])
    table, name = identity.fingerprint[:10], hashlib.sha256(described.encode()).hexdigest()[:6]
    sheet = shown.iloc[drawn.positions].copy()
    sheet.insert(0, "row", rows)
    sheet["verified"] = pd.Series(None, index=sheet.index, dtype=object)
    sheet["ticket"] = [
        str(Ticket(table, name, order, len(rows), drawn.known, int(row), round(inclusion)))
        for order, (row, inclusion) in enumerate(zip(rows, billionths, strict=True))
    ]
    return sheet


def read_sheets(sheets: Sequence[Sheet], identity: Identity, frames: Frames | None = None) -> Answers:
    """The answers of all the sheets, matched to the table's rows, with how each row came to be checked."""
    return gather(sheets, identity, frames).checks()


def gather(sheets: Sequence[Sheet], identity: Identity, frames: Frames | None = None) -> Rounds:
    """Match every answer of the sheets to its row of the table.

    A row with a ticket of this table, or of an earlier one that `frames` knows, was drawn by corrpipe. Any
    other row counts as chosen by the user.
    """
    rounds = Rounds(identity)
    for sheet in sheets:
        answered = np.flatnonzero(~np.isnan(sheet.verified))
        if not len(answered):
            raise InputError(
                f"{sheet.name} has no answer yet. Fill in its `verified` column with the true labels.", KEY
            )
        frame, answers = sheet.frame.iloc[answered], sheet.verified[answered]
        tickets = _tickets(sheet.name, frame)
        tables = np.array(["" if each is None else each.table for each in tickets])
        ours = np.zeros(len(frame), bool)
        for table in filter(None, dict.fromkeys(tables.tolist())):
            own, valid = tables == table, [each for each in tickets if each and each.table == table]
            if identity.is_named(table):
                _check_aligned(sheet.name, frame[own], valid, identity)
                places = identity.rows.searchsorted([each.row for each in valid])
                rounds.add_drawn(sheet.name, valid, places, answers[own], _times(frame[own]))
                ours |= own
            elif frames is not None and (earlier := frames.find(table, identity)) is not None:
                ours |= own & _add_older(rounds, sheet.name, frame[own], answers[own], valid, earlier)
        skipped = marked(sheet.frame) & np.isnan(sheet.verified)
        rounds.add_skipped([each for each in _tickets(sheet.name, sheet.frame[skipped]) if each])
        if not ours.all():
            foreign = bool((tables[~ours] != "").any())
            positions = _match(sheet.name, frame[~ours], identity, foreign, rounds.notices)
            # A sheet that lists the whole table leaves blank the rows that are not in the sample.
            is_part = len(sheet.frame) < identity.size and not ours.any()
            last = max([answered[-1], *np.flatnonzero(skipped)])
            blanks, found = (int(last) + 1 - len(answered)) * is_part, positions >= 0
            given, times = answers[~ours][found], _times(frame[~ours][found])
            rounds.add_chosen(sheet.name, positions[found], given, times, sheet.random, blanks)
    return rounds


def _times(lines: pd.DataFrame) -> Times:
    return exact_keys(lines[ANSWERED_AT]) if ANSWERED_AT in lines else np.full(len(lines), None)


def _add_older(
    rounds: Rounds, name: str, lines: pd.DataFrame, answers: Floats, tickets: Sequence[Ticket], frame: Frame
) -> bool:
    """Add the `lines` that were drawn from the earlier table `frame`, unless its rows are not those of today.

    Returns whether they were added. A ticket says which row its answer is for, whatever id stands beside it.
    """
    ids, rows = rounds.identity.ids, np.array([each.row for each in tickets])
    shown = lines[ids.name] if ids is not None and ids.name in lines else None
    if frame.rows is not None:
        places: Ints = frame.rows.searchsorted(rows)
    elif ids is not None and shown is not None:
        places = _places_by_id(name, shown, ids, rows, frame)
    else:
        return False
    if not frame.names_the_same_rows(rounds.identity.given, places[places >= 0]):
        return False
    _check_aligned(name, lines, tickets, None)
    if (repeated := frame.repeated[places] & (places >= 0)).any():
        raise InputError(
            f"{name} names row {rows[repeated][0]}, whose id several rows have. Make data.id unique.", KEY
        )
    positions = rounds.add_drawn(name, tickets, places, answers, _times(lines), frame)
    if (gone := positions < 0).any():
        message = (
            f"{name} was drawn from an earlier table, and {gone.sum()} of its {len(lines)} answers "
            "are not used: their rows have left the table, or are now in data.test."
        )
        rounds.notices.append(Notice("checks_left_out", message))
    if ids is not None and shown is not None:
        rounds.notices += _altered_ids(name, shown[~gone], ids.iloc[positions[~gone]])
    return True


def _altered_ids(name: str, shown: pd.Series, ids: pd.Series) -> list[Notice]:
    """A warning if a sheet shows other ids than its tickets' rows have."""
    altered = int((loose_keys(shown) != loose_keys(ids)).sum())
    message = (
        f"In {name}, the id in {counted(altered, 'line')} is not that of the ticket's row, as when a "
        "spreadsheet cuts long numbers or one column is sorted alone. Each answer goes to its ticket's row."
    )
    return [Notice("sheet_ids_altered", message)] if altered else []


def _places_by_id(name: str, shown: pd.Series, ids: pd.Series, rows: Ints, frame: Frame) -> Ints:
    """The place, or −1, of each id that a sheet shows, in a frame that was stored without row numbers.

    The ids must stand in the order of their tickets' `rows`, and nearly all be found.
    """
    positions, hashes = _match_ids(name, shown, ids), text_hashes(shown)
    hashes[positions >= 0] = text_hashes(ids.iloc[positions[positions >= 0]])
    places = places_among(hashes, hashes[:0] if frame.ids is None else frame.ids)
    left_out = (rows - places)[places >= 0][np.argsort(rows[places >= 0])]
    if (places < 0).mean() > MOST_SKIPPED or (np.diff(left_out, prepend=0) < 0).any():
        raise InputError(
            f"{name} does not match the data: its ids are not those of its tickets' rows. Did a spreadsheet "
            "cut long ids, or was one column sorted on its own? Restore the sheet's ids.",
            KEY,
        )
    return places


def _tickets(name: str, frame: pd.DataFrame) -> list[Ticket | None]:
    """Each row's ticket, or None where the cell is blank. An altered ticket is refused."""
    if "ticket" not in frame:
        return [None] * len(frame)
    texts = exact_keys(frame["ticket"])
    tickets = [None if text is None else Ticket.parse(text) for text in texts]
    if spoilt := [text for text, ticket in zip(texts, tickets, strict=True) if text and ticket is None]:
        raise InputError(
            f"{name} has the ticket {spoilt[0][:70]!r}, which was altered, or written by a newer corrpipe. "
            "Restore it, or empty that cell to count the row as one that you chose yourself.",
            KEY,
        )
    return tickets


def _check_aligned(
    name: str, frame: pd.DataFrame, tickets: Sequence[Ticket], identity: Identity | None
) -> None:
    """Raise if a ticket stands beside another row's number or id, as when one column was sorted alone."""
    rows = np.array([ticket.row for ticket in tickets], dtype=int)
    expected = {"row": pd.Series(rows)}
    if identity is not None and identity.ids is not None and "row" not in frame:
        expected[str(identity.ids.name)] = identity.ids.iloc[np.searchsorted(identity.rows, rows)]
    for column, values in expected.items():
        if column in frame and (wrong := loose_keys(frame[column]) != loose_keys(values)).any():
            raise InputError(
                f"{name} does not match the data: the ticket of row {rows[wrong][0]} stands beside another "
                f"{column}. Was one column sorted or edited on its own? Restore the sheet.",
                KEY,
            )


def _match(name: str, frame: pd.DataFrame, identity: Identity, foreign: bool, notices: list[Notice]) -> Ints:
    """The position in the table, or −1, of each sheet row that has no ticket of this table.

    Rows are matched by id, or else by number. `foreign` says that some have the ticket of another table.
    """
    if identity.ids is not None and identity.ids.name in frame:
        positions = _match_ids(name, frame[identity.ids.name], identity.ids)
        if (positions < 0).all():
            raise InputError(f"{name} does not match the data: none of its ids is in the table.", KEY)
        if foreign or (positions < 0).any():
            other = "was drawn from other data, so it " * foreign
            found = f"{(positions >= 0).sum()} of its {len(frame)} answers"
            message = f"{name} {other}was matched by id: {found} apply." + foreign * (
                " After a change of rows or labels, it stays a sample only if mlruns/drawn knows that table, "
                "the ids name the same rows, and the run is not on a cluster."
            )
            notices.append(Notice("sheet_matched_by_id", message))
        return positions
    if foreign:
        raise InputError(
            f"{name} does not match the data: it was drawn from a table with other rows or labels. Use that "
            "table, with no answer written into its labels and no row deleted. Or set data.id to match by "
            "id, if the sheet has that column.",
            KEY,
        )
    if "row" not in frame:
        raise InputError(f"{name} has neither a `row` column nor the data.id column. Add one of them.", KEY)
    rows = pd.to_numeric(frame["row"], errors="coerce").to_numpy(float, na_value=np.nan)
    positions = np.array(np.minimum(np.searchsorted(identity.rows, rows), len(identity.rows) - 1))
    if (absent := identity.rows[positions] != rows).any():
        example = frame["row"].iloc[int(absent.argmax())]
        raise InputError(f"{name} does not match the data: row {example} is not a training row.", KEY)
    return positions


def _match_ids(name: str, wanted: pd.Series, ids: pd.Series) -> Ints:
    """The position of each wanted id among `ids`, or −1. An id that several rows have is refused."""
    positions, repeated = find_ids(wanted, ids)
    if repeated:
        raise InputError(
            f"{name} names the id {repeated[0]!r}, which several rows have. Make data.id unique.", KEY
        )
    return positions
