"""Running on a table that `corrpipe clean` wrote, whose added columns were made from the labels."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence

import numpy as np
import pandas as pd

from corrpipe.contracts import Mask
from corrpipe.errors import InputError, Notice
from corrpipe.review.cleaning import CHECKED, SOURCES
from corrpipe.review.routing import RowSet
from corrpipe.review.sheets import Sheet
from corrpipe.review.tickets import Ticket
from corrpipe.tables.names import listed

CLEAN_LABEL, CLEAN_SOURCE = "clean_label", "clean_source"
CLEAN_COLUMNS = CLEAN_LABEL, CLEAN_SOURCE, "clean_probability"
#: A table that is cleaned again keeps its earlier columns, with `_input` added.
_ADDED = re.compile(f"({'|'.join(CLEAN_COLUMNS)})(_input)*")
_CIRCULAR = Notice(
    "cleaned_labels",
    f"{CLEAN_LABEL!r} was corrected by a model, so the errors that are left are those that a model cannot "
    "see, and the labels look better than they are. Only a new review sheet can measure them. List the "
    "original label under data.ignore.",
)


def added_columns(columns: Sequence[str]) -> list[str]:
    """The columns that `clean` added. One such name alone may be the user's own, so it takes two."""
    found = [name for name in columns if _ADDED.fullmatch(name)]
    return found if len(found) > 1 else []


def about_added_columns(added: Sequence[str], label: str, used: Collection[str]) -> list[Notice]:
    """A warning that the label is one of the `added` columns, or else of those that are left out."""
    if label == CLEAN_LABEL and added:
        return [_CIRCULAR]
    left_out = [name for name in added if name not in used]
    message = f"Left out of the features, as corrpipe clean made them from the labels: {listed(left_out)}."
    return [Notice("clean_columns", message)] if left_out else []


def refuse_as_checks(added: Sequence[str], checks: Collection[str]) -> None:
    """Raise if one of the `added` columns is named as a column of checks."""
    if named := [name for name in added if name in checks]:
        raise InputError(
            f"{named[0]!r} was written by corrpipe clean, so it holds a model's guesses. Give data.verified "
            "only true labels that someone checked.",
            "data.verified",
        )


def refuse_spent_checks(
    frame: pd.DataFrame, label: str, sets: Collection[RowSet], sheets: Sequence[Sheet]
) -> None:
    """Raise if the label is one that `clean` wrote, and the answers of a random round of checks went into it.

    Nearly all the rows of such a round are marked as checked. A new round has about the table's share of
    those, or a few times that if it leans toward the same suspects: the root of the share divides the two.
    If the marks are there and `clean_label` is not, the label is taken for it when it agrees with that round.
    """
    marks, is_named = _like(CLEAN_SOURCE, frame.columns), bool(_like(CLEAN_LABEL, [label]))
    if not marks:
        refuse_unmarked_checks(label, sets, sheets)
    elif is_named or CLEAN_LABEL not in frame:
        for each, own, agrees in _rounds(sets):
            marked = frame[marks].loc[each.identity.rows].isin([SOURCES[CHECKED]]).to_numpy().any(axis=1)
            if (is_named or agrees) and marked[own].mean() > np.sqrt(marked.mean()):
                raise InputError(
                    f"The answers in data.verified were written into {label!r}, so their rows are all right "
                    "and say nothing of the others. Remove those checks and draw a new sheet, or run on the "
                    "original label.",
                    "data.verified",
                )


def refuse_unmarked_checks(label: str, sets: Collection[RowSet], sheets: Sequence[Sheet]) -> None:
    """Raise if `clean_label` agrees with a whole random round that was not drawn from this very table.

    It is for a table with no `clean_source`, in which nothing else tells old checks from new ones.
    """
    if not _like(CLEAN_LABEL, [label]):
        return
    texts = (text for sheet in sheets if "ticket" in sheet.frame for text in sheet.frame["ticket"].dropna())
    tickets = [ticket for text in texts if (ticket := Ticket.parse(text))]
    for each, own, agrees in _rounds(sets):
        drawn = [ticket.row for ticket in tickets if each.identity.is_named(ticket.table)]
        if agrees and own.sum() < each.identity.size and not np.isin(each.identity.rows[own], drawn).all():
            raise InputError(
                f"{label!r} agrees with all {own.sum():,} answers of a random sample. If corrpipe clean "
                "wrote those answers into it, they verify nothing: remove them from data.verified, and draw "
                "a new sheet. If it did not, give the column another name.",
                "data.verified",
            )


def refuse_checks_in_pieces(columns: Collection[str], label: str) -> None:
    """Raise if the label is `clean_label`, for a run with checks that cannot tell old ones from new."""
    if _like(CLEAN_LABEL, [label]) and (marks := _like(CLEAN_SOURCE, columns)):
        raise InputError(
            f"A cluster cannot tell whether the answers in data.verified were written into {label!r}. "
            f"Remove compute.dask; or, if they are all new, remove {listed(marks)} from the table.",
            "data.verified",
        )


def _like(added: str, columns: Iterable[str]) -> list[str]:
    """Those of the `columns` that are this added column, from the last cleaning or from an earlier one."""
    return [name for name in columns if (found := _ADDED.fullmatch(name)) and found[1] == added]


def _rounds(sets: Iterable[RowSet]) -> Iterator[tuple[RowSet, Mask, bool]]:
    """For each random round in the table: its set, its rows, and whether each answer equals its label."""
    for each in (each for each in sets if not each.own_file):
        rows, rounds = each.rows, each.rows.checks.rounds
        for own in (rounds == at for at in np.unique(rounds[rounds > 0])):
            yield each, own, np.array_equal(rows.answers[own], rows.labels[own])
