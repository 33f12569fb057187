"""Which of a training table's columns a model learns from, and what the user is told of the others."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from corrpipe.errors import AUDIT_INSTEAD, NoFeaturesError, Notice
from corrpipe.tables.features.columns import Column
from corrpipe.tables.features.kinds import REASONS, ColumnChoice, choose_column
from corrpipe.tables.names import find_column, listed
from corrpipe.tables.values.spelling import Origin

#: A column with no more different phrases than this is a category, such as a stated reason.
MOST_PHRASES = 100
_AS_TEXT = " To learn from it, name it in data.text (in Python, text=[...])."


def select_columns(
    frame: pd.DataFrame, names: Sequence[str], text: Sequence[str], keep_all: bool
) -> tuple[list[Column], list[Notice]]:
    """The encodings of the columns to learn from, and warnings about them and about those left out.

    Unless `keep_all`, ids, constants and free text that `text` does not name are left out. Free text is
    kept if there is nothing else.
    """
    choices = _choices(frame, names, {find_column(name, names, "the table", "data.text") for name in text})
    kept = [each for each in choices if keep_all or not each.useless]
    columns, notices = [each.column for each in kept], [each.notice for each in kept if each.notice]
    left_out: dict[str, list[str]] = {}
    remedies = {"text_columns": _AS_TEXT, "id_columns": " To name the rows by it, make it data.id."}
    for each in choices:
        if each.useless and not keep_all:
            left_out.setdefault(each.useless, []).append(each.column.name)
            if each.notice and each.notice.code == "mixed_kinds":  # It may only look like an id.
                notices.append(each.notice)
            elif each.notice and each.notice.code == "uneven_lists":
                remedies.setdefault("uneven_lists", f" {each.notice.message}")
    if not columns and (texts := free_text(frame.set_axis(names, axis="columns"), 1)):
        left_out = {
            code: rest for code, found in left_out.items() if (rest := sorted(set(found) - set(texts)))
        }
        columns = [Column(name, "text") for name in texts]
        notices = [Notice("text_only", f"The table has only free text, so {listed(texts)} was read as text.")]
    omissions = [
        Notice(code, f"Left out as {REASONS[code]}: {listed(found)}.{remedies.get(code, '')}")
        for code, found in left_out.items()
    ]
    if not columns:
        why = " ".join(notice.message for notice in omissions)
        raise NoFeaturesError(
            f"No column is left to learn from. {why} Add feature columns, or keep one of these by giving its "
            f"type in data.read.types, or by naming it in data.text. {AUDIT_INSTEAD}"
        )
    return columns, omissions + notices


def free_text(frame: pd.DataFrame, spaces: float = 3) -> list[str]:
    """The columns of many different phrases, with this many spaces on average or in a script with none."""
    choices = _choices(frame, list(frame.columns), set())
    return [
        each.column.name
        for each in choices
        if each.column.name not in Origin.of(frame).types and _is_text(each, spaces)
    ]


def _is_text(choice: ColumnChoice, spaces: float) -> bool:
    values = choice.column.categories
    is_varied = choice.useless == "id_columns" or len(values) > MOST_PHRASES
    has_words = sum(value.count(" ") for value in values) >= spaces * max(len(values), 1)
    return choice.useless == "text_columns" or (is_varied and has_words)


def _choices(frame: pd.DataFrame, names: Sequence[str], text: set[str]) -> list[ColumnChoice]:
    """Each column's encoding. One that is named in `text`, or whose type was declared, is never useless."""
    origin, choices = Origin.of(frame), []
    for name, (_, column) in zip(names, frame.items(), strict=True):
        if name in text:
            choices.append(ColumnChoice(Column(name, "text")))
        else:
            choice = choose_column(column, name, origin.spelling_of(name), origin.types.get(name))
            choices.append(replace(choice, useless=None) if name in origin.types else choice)
    return choices
