"""Tables with one line a vote, as labelling tools export them: their votes, and the items voted on."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from corrpipe.contracts import Ints
from corrpipe.data.sources import Source
from corrpipe.errors import InputError, Notice
from corrpipe.spec.schema import VotesFile
from corrpipe.tables.hashing import cell_codes
from corrpipe.tables.names import find_column, listed
from corrpipe.tables.values.cells import exact_keys

#: A column still describes items if it differs within one of them, or this share, among at least this many.
#: More, and it might be a second answer on which the labellers agree, which would give the label away.
MOST_SLIPS, FEWEST_TO_TELL = 0.01, 20


def vote_lines(table: Source, file: VotesFile) -> tuple[pd.DataFrame, pd.Series, pd.Series]:
    """The columns that name each line's item, its labeller and its vote. A vote needs the first two."""

    def find(name: str, key: str) -> str:
        return find_column(name, list(table.frame), table.name, f"data.votes.{key}")

    ids = [find(name, "id") for name in file.ids]
    labeller, label = find(file.labeller, "labeller"), find(file.label, "label")
    if len({*ids, labeller, label}) < len(ids) + 2:
        raise InputError("The id, the labeller and the label need a column each.", "data.votes")
    for names in (ids, [labeller]):
        if (blank := (item_numbers(table.frame[names]) < 0) & table.frame[label].notna().to_numpy()).any():
            raise InputError(
                f"Row {blank.argmax()} of {table.name} has a vote, but no {listed(names)}. Fill it in.",
                "data.votes",
            )
    return table.frame[ids], table.frame[labeller], table.frame[label]


def item_numbers(ids: pd.DataFrame) -> Ints:
    """The number of each line's item, in order of first appearance. It is −1 where all of `ids` are blank."""
    keys = pd.DataFrame({name: exact_keys(column) for name, column in ids.items()})
    named, numbers = keys.dropna(how="all"), np.full(len(ids), -1)
    numbers[named.index] = named.groupby(list(named), sort=False, dropna=False).ngroup()
    return numbers


def differing_columns(
    frame: pd.DataFrame, items: Ints, columns: Sequence[str]
) -> tuple[list[str], list[str]]:
    """Of the `columns` that differ between an item's lines: those of the votes, and those with a few slips.

    A blank differs from any value. Only the items that have several lines and some value can show a slip.
    """
    lines = np.flatnonzero(items >= 0)
    items, sizes = items[lines], np.bincount(items[lines])
    first = np.unique(items, return_index=True)[1][items]
    of_votes, slipped = list[str](), list[str]()
    for name in columns:
        codes = cell_codes(frame[name])[lines]
        if differing := len(np.unique(items[codes != codes[first]])):
            shown = int((sizes[np.unique(items[codes >= 0])] > 1).sum())
            is_rare = shown >= FEWEST_TO_TELL and differing <= max(1, MOST_SLIPS * shown)
            (slipped if is_rare else of_votes).append(name)
    return of_votes, slipped


def by_item(table: Source, file: VotesFile) -> tuple[Source, Ints]:
    """The table with one row an item and only the columns that describe items; and each line's row in it."""
    ids, labellers, cells = vote_lines(table, file)
    items, own = item_numbers(ids), [str(labellers.name), str(cells.name)]
    others = [name for name in table.frame if name not in (*own, *ids)]
    of_votes, slipped = differing_columns(table.frame, items, others)
    notices = list(table.notices)
    if of_votes:
        message = f"Left out of {table.name}, as differing between the votes on an item: {listed(of_votes)}."
        notices.append(Notice("vote_columns", message))
    if slipped:
        message = (
            f"A few items of {table.name} have two values of {listed(slipped)}. The more frequent counts."
        )
        notices.append(Notice("conflicting_items", message))
    lines = _usual_lines(table.frame[slipped], items)
    frame = table.frame.drop(columns=[*own, *of_votes]).iloc[lines].reset_index(drop=True)
    return replace(table, frame=frame, notices=notices, lines=lines, per_vote=(*own, *of_votes)), items


def _usual_lines(frame: pd.DataFrame, items: Ints) -> Ints:
    """For each item, the position of the first of its lines whose values most of its others share."""
    support = pd.Series(np.zeros(len(items)))
    for _, column in frame.items():
        codes = cell_codes(column)
        support += pd.Series(codes >= 0).groupby([items, codes]).transform("sum")
    return np.asarray(support[items >= 0].groupby(items[items >= 0]).idxmax(), dtype=int)
