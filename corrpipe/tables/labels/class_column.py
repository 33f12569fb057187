"""Telling a column of more than two classes from a yes/no one, and finding its classes."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from difflib import get_close_matches
from typing import Any, Literal

import numpy as np
import pandas as pd

from corrpipe.errors import InputError, Notice
from corrpipe.tables.labels.class_votes import ClassVotes, read_class_votes
from corrpipe.tables.labels.classes import ClassVocabulary
from corrpipe.tables.labels.column import ABSTENTIONS, ALIKE, OFFER, RARE, Labels, blanks_notice
from corrpipe.tables.labels.distinct import LabelValues, Value, as_column, blanked, key_of, meaning
from corrpipe.tables.labels.votes import Cast
from corrpipe.tables.names import counted, listed
from corrpipe.tables.values.cells import YES_NO, distinct_values, spell

#: The classes in their order, or "all" for the column's own values, sorted.
Classes = Literal["all"] | Sequence[Any]
#: The noise matrix has the square of this many cells, and a model is trained for each class.
MOST_CLASSES = 50
#: A rare value in fewer rows is more often a slip than a class, and cannot be in each of five folds.
FEWEST_ROWS = 5
#: Beside yes and no, these are a checker's doubt or a survey's code for no answer, more often than a class.
_DOUBTS = ABSTENTIONS | {"maybe", "don't know", "dont know", "9", "99", "999"}
#: In codes up to this long, such as the genotypes Aa and AA, the case may be what tells classes apart.
_SHORT_CODE = 2


def holds_classes(column: Any, abstain: Sequence[Any] = ()) -> bool:
    """Whether the column plainly has more than two classes, once the spellings of each are taken as one.

    It does not if it is continuous, or may be a yes/no pair with strays, as are −1, 0 and 1.
    """
    try:
        found = LabelValues.of(blanked(as_column(column, "label", None), abstain))
    except InputError:
        return False
    values = found.values
    if len(values) <= 2 or found.is_continuous:
        return False
    others = [value for value in values if meaning(value.key) is None]
    if {meaning(value.key) for value in values} - {None} != {0, 1}:
        return bool(others) and not (len(values) == 3 and _is_slip(values[2], found))
    firm = [value for value in others if not found.is_rare(value, RARE) and value.key not in _DOUBTS]
    is_numbered = {value.key for value in values} == set(map(str, range(len(values))))
    if len(firm) > 1 or len(others) > FEWEST_ROWS or (is_numbered and len(others) > 1):
        return True
    # A third class is believed beside 0 and 1 if it is a number, and beside positive and negative.
    pair = {value.key for value in values if value not in others}
    return bool(firm) and (pair.isdisjoint(YES_NO) or all(map(_is_whole, [*pair, firm[0].key])))


def _is_slip(value: Value, found: LabelValues) -> bool:
    """Whether a rare value is a word for no label, or a misspelling of a more frequent one."""
    commoner = [each.key for each in found.values if each.count > value.count]
    is_misspelt = get_close_matches(value.key, commoner, cutoff=ALIKE) and not value.key[-1].isdigit()
    return found.is_rare(value, RARE) and bool(value.key in _DOUBTS or is_misspelt)


def _is_whole(key: str) -> bool:
    return re.fullmatch(r"-?\d+", key, re.ASCII) is not None


def read_classes(
    column: pd.Series,
    classes: Classes,
    name: str,
    abstain: Sequence[Any] = (),
    *,
    trains: bool = True,
    from_file: bool = False,
    unit: str = "row",
) -> tuple[ClassVocabulary, Labels]:
    """The classes of the training labels, and each cell's code. `unit` is what messages call a cell.

    Unless a model `trains` on them, a class that is listed may have any number of rows. In a column
    `from_file`, whole numbers are numbers, even if they were read as text.
    """
    wanted = [] if isinstance(classes, str) else list(classes)
    _check_list(classes, abstain)
    column = blanked(column, abstain)
    found = LabelValues.of(column, keep=wanted)
    written = {value.key: value.written for value in found.values}
    names = [plain_name(written.get(key_of(each), each)) for each in wanted or written.values()]
    if from_file and all(re.fullmatch(r"(0|-?[1-9]\d{0,14})(\.0)?", str(each)) for each in names):
        names = [int(float(each)) for each in names]
    vocabulary = ClassVocabulary.of(names if wanted else sorted_names(names), abstain)
    codes = vocabulary.codes_of(found, name, "data.classes")
    _check_count(found, len(names), name, unit)
    if trains or not wanted:
        _check_sizes(found, vocabulary, name, unit)
    notices = [*([] if wanted else _doubtful(found, name)), *_merged_codes(column, found, name)]
    if found.blanks:
        or_abstain = f" or {listed(abstain)}" if abstain else ""
        notices.append(blanks_notice(found.blanks, found.first_blank, name, or_abstain))
    return vocabulary, Labels(codes, vocabulary.names, notices, vocabulary.classes)


def read_voted_classes(
    cast: Cast, rows: int, classes: Classes, name: str, abstain: Sequence[Any] = (), **how: bool
) -> tuple[ClassVocabulary, Labels, ClassVotes]:
    """The classes of the votes on this many rows, each row's plurality, and the votes themselves."""
    vocabulary, read = read_classes(cast.cells, classes, name, abstain, unit="vote", **how)
    votes, told = read_class_votes(cast, read.values, rows, len(vocabulary.names))
    notices = [notice for notice in read.notices if notice.code != "blank_labels"]
    return vocabulary, replace(read, values=votes.majority(), notices=[*told, *notices]), votes


def _check_list(classes: Classes, abstain: Sequence[Any]) -> None:
    if isinstance(classes, str):
        if classes != "all":
            raise InputError(f'The classes are {classes!r}. Give "all", or a list.', "data.classes")
        return
    keys = [key_of(each) for each in classes]
    if twice := [each for each in classes if keys.count(key_of(each)) > 1]:
        raise InputError(f"data.classes has {listed(twice)}, which are one class. Keep one.", "data.classes")
    if both := [each for each in abstain if key_of(each) in keys]:
        raise InputError(
            f"{listed(both)} is in both data.classes and data.abstain. Keep it in one.", "data.abstain"
        )


def plain_name(name: Any) -> Any:
    """A class's name as JSON can hold it. Whole numbers are read as floats in a column with blanks."""
    name = name.item() if isinstance(name, np.generic) else name
    if isinstance(name, float) and name.is_integer():
        return int(name)
    return name if isinstance(name, str | int | float) else spell(name)


def sorted_names(names: list[Any]) -> list[Any]:
    with suppress(TypeError):
        return sorted(names)
    return sorted(names, key=str)


def _check_count(found: LabelValues, classes: int, name: str, unit: str) -> None:
    if not found.values:
        raise InputError(f"Column {name!r} has no labels. Name the column that holds them.", "data.label")
    if classes <= 2:
        raise InputError(
            f"data.classes is for more than two classes, and {name!r} has only "
            f"{listed(value.text for value in found.values)}. Remove it.",
            "data.classes",
        )
    if classes > MOST_CLASSES:
        rarest = [(value.text, value.count) for value in reversed(found.values)]
        raise InputError(
            f"Column {name!r} has {classes:,} {'continuous values' if found.is_continuous else 'classes'}, "
            f"and at most {MOST_CLASSES} classes are supported. The rarest are {_sizes(rarest, unit)}. Merge "
            "some, name them in data.abstain, or make two classes by listing some in data.positive.",
            "data.positive",
        )


def _check_sizes(found: LabelValues, vocabulary: ClassVocabulary, name: str, unit: str) -> None:
    """Refuse the classes that are both rare and in under `FEWEST_ROWS` cells, or in none."""
    present = {value.key for value in found.values}
    few = [value for value in found.values if value.count < FEWEST_ROWS and found.is_rare(value, RARE)]
    sizes = [(word, 0) for word in vocabulary.words if key_of(word) not in present]
    if sizes := sizes + [(value.text, value.count) for value in few]:
        first = f" The first is in row {few[0].row}." if few else ""
        raise InputError(
            f"In {name!r}, these classes have too few {unit}s: {_sizes(sizes, unit)}. Each needs at least "
            f"{FEWEST_ROWS}.{first} Add {unit}s, merge such a class with another, or correct it if it is a "
            "slip. To leave it out, name it in data.abstain and not in data.classes (from Python, use NaN).",
            "data.abstain",
        )


def _sizes(sizes: Sequence[tuple[str, int]], unit: str, most: int = 10) -> str:
    more = f" and {len(sizes) - most:,} more" if len(sizes) > most else ""
    return ", ".join(f"{listed([text])} ({counted(size, unit)})" for text, size in sizes[:most]) + more


def _doubtful(found: LabelValues, name: str) -> list[Notice]:
    """A warning if a class is a usual word for no label. On a scale that also has −2, −1 is not."""
    keys = {value.key for value in found.values}
    doubted = ABSTENTIONS - ({"-1"} if "-2" in keys else set())
    texts = [value.text for value in found.values if value.key in doubted]
    message = f"In {name!r}, {listed(texts)} counts as a class. If it {OFFER}"
    return [Notice("abstention_as_class", message)] if texts else []


def _merged_codes(column: pd.Series, found: LabelValues, name: str) -> list[Notice]:
    """A warning if short codes that differ only in case were taken as one class."""
    usual = {value.key: value.text for value in found.values if len(value.key) <= _SHORT_CODE}
    texts = sorted({each.strip() for each in distinct_values(column)[1] if isinstance(each, str)})
    pairs = [(text, usual[text.casefold()]) for text in texts if usual.get(text.casefold(), text) != text]
    merged = ", ".join(f"{text!r} as {own!r}" for text, own in pairs)
    message = f"In {name!r}, case does not count, so it reads {merged}. If they are different, rename them."
    return [Notice("classes_merged", message)] if pairs else []
