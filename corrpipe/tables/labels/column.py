"""Reading the label column as 1 and 0 or as soft labels, and columns of true labels as 1 and 0."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import Any

import numpy as np
import pandas as pd

from corrpipe.contracts.noise import LabelKind, is_yes_no
from corrpipe.contracts.types import Floats, Ints
from corrpipe.errors import InputError, Notice, did_you_mean
from corrpipe.tables.labels.distinct import LabelValues, Value, as_column, blanked, key_of, meaning
from corrpipe.tables.names import counted, listed
from corrpipe.tables.values.parsing import read_numbers

#: A value in at most this share of the rows is taken for a stray, beside two classes.
RARE = 0.02
_LISTS = (list, tuple, set, frozenset, np.ndarray)
#: Values that are seldom a class, so that nobody should be advised to make them negative.
ABSTENTIONS = frozenset(
    {"-1", "-9", "-99", "-999", "abstain", "unsure", "not sure", "uncertain", "unclear", "unknown", "skip"}
)
#: Words that share this much of their letters are taken for one, misspelt: "spma" and "spam", but not "ham".
ALIKE = 0.75
OFFER = 'means "no label", name it in data.abstain, or blank those cells (from Python, with NaN).'
KEEP_ALL = (
    'To keep more than two classes, set data.classes to all (from Python, classes="all"), under the noise '
    "model ccn or labellers."
)


@dataclass(frozen=True)
class Labels:
    """A label column as numbers. `values` is NaN for a row that is left out.

    `spelling` is each label as the caller wrote it, in the order of their numbers: negative, then positive.
    `classes` lists the column's distinct values, for `read_truth`.
    """

    values: Floats
    spelling: tuple[Any, ...]
    notices: list[Notice] = field(default_factory=list)
    classes: tuple[str, ...] = ()


def read_labels(
    column: Any,
    kind: LabelKind,
    *,
    positive: object = None,
    blank: str | None = None,
    abstain: Sequence[Any] = (),
    name: str = "label",
    rows: pd.Index | Ints | None = None,
    need_both: bool = True,
    repeats: Ints | None = None,
) -> Labels:
    """Read the column that a noise model learns from.

    `positive` is a value, or a list of values against all the rest. `blank` says what a blank label is:
    `unlabelled` (the same as 0) or `skip`. A cell that is one of `abstain` is a blank. `rows` numbers the
    rows in messages. `need_both` is False for held-out rows, which may be of one class or have no label.
    `repeats` gives the number of rows that each cell represents, if that is not 1.
    """
    if blank not in (None, "unlabelled", "skip"):
        raise InputError(f"data.blank must be unlabelled or skip, not {blank!r}.", "data.blank")
    series, named = blanked(as_column(column, name, rows), abstain), _as_list(positive)
    if both := [value for value in named if key_of(value) in map(key_of, abstain)]:
        raise InputError(
            f"{listed(both)} is in both data.positive and data.abstain. Keep it in one.", "data.abstain"
        )
    or_abstain = f" or {listed(abstain)}" if abstain else ""
    if not is_yes_no(kind):
        if any(meaning(key_of(value)) == 0 for value in named):
            raise InputError(
                f"data.positive would reverse the true labels, but not {name!r}, which is always the "
                "probability of a positive. Remove it, and write both for the class that you mean.",
                "data.positive",
            )
        return _soft_labels(series, name, kind, need_both, repeats, or_abstain)
    found = LabelValues.of(series, keep=named, repeats=repeats)
    is_pu = kind == "positive_unlabelled"
    notices: list[Notice] = []
    if named:
        positives = _named_positives(found, positive, name, need_both, notices)
    elif is_pu and found.blanks and len(found.values) == 1 and meaning(found.values[0].key) is None:
        positives = found.values
    else:
        positives = _familiar_positives(found, name, need_both)
    negatives = [value for value in found.values if value not in positives]

    if is_pu and blank is None and found.blanks and negatives and positives and need_both:
        raise InputError(
            f"Column {name!r} has {positives[0].text!r}, {negatives[0].text!r} and "
            f"{counted(found.blanks, 'blank')}{or_abstain} (the first is row {found.first_blank}), so it is "
            "unclear what a blank means. Set data.blank to unlabelled to count those rows among the "
            "unlabelled, or to skip to leave them out.",
            "data.blank",
        )
    # Where held-out rows have no label at all, their blanks say nothing.
    only_positives = is_pu and bool(positives) and not negatives
    blank_is_zero = blank == "unlabelled" or (blank is None and only_positives)
    if need_both and not (positives and (negatives or (blank_is_zero and found.blanks))):
        raise _one_class(found, name, is_pu)
    if found.blanks and not blank_is_zero and kind != "selected":
        notices.append(blanks_notice(found.blanks, found.first_blank, name, or_abstain))
    values = found.spread([value in positives for value in found.values], 0.0 if blank_is_zero else np.nan)
    yes = positives[0].written if positives else 1
    spelling = (negatives[0].written if negatives else _opposite(yes), yes)
    return Labels(values, spelling, notices, tuple(value.key for value in found.values))


def read_truth(
    column: Any,
    *,
    positive: object = None,
    spelling: tuple[Any, ...] | None = None,
    classes: Collection[Any] | None = None,
    name: str = "truth",
    rows: pd.Index | Ints | None = None,
    key: str | None = "data.truth",
) -> Floats:
    """Read true labels as 1 and 0, with NaN for blanks. One class, or none, will do.

    A value is read as the label column has it, else by its usual meaning. `positive`, `spelling` and
    `classes` (all its values) describe that column. Without `classes`, all but a listed positive is negative.
    If that column has no word of its own for a negative, any one word will do here.
    """
    named = _as_list(positive)
    # Among only yes and no, every spelling of a class has that class's meaning; `spelling` says which.
    others = () if all(meaning(key_of(value)) is not None for value in classes or ()) else classes
    own = dict.fromkeys(map(key_of, [*(others or ()), *(spelling or ())[:1]]), 0.0)
    own |= dict.fromkeys(map(key_of, [*named, *(spelling or ())[1:]]), 1.0)
    found = LabelValues.of(as_column(column, name, rows), keep=[*named, *(spelling or ())])
    # Where the label calls 0 positive, 1 and 0 lose their usual meanings, though yes and no keep theirs.
    reversed_words = [word for word, truth in own.items() if meaning(word) not in (None, truth)]

    def usual(word: str) -> float | None:
        is_safe = not reversed_words or (word.isalpha() and not any(map(str.isalpha, reversed_words)))
        return meaning(word) if is_safe else None

    truths = [own.get(value.key, usual(value.key)) for value in found.values]
    unknown = [value for value, truth in zip(found.values, truths, strict=True) if truth is None]
    is_the_other_class = spelling is None and len(unknown) == 1 and 0.0 not in truths
    if named and not classes and (isinstance(positive, _LISTS) or is_the_other_class):
        return found.spread([truth or 0.0 for truth in truths], np.nan)
    if spelling and len(unknown) == 1 and 0.0 not in truths and _may_be_negative(unknown[0].key, spelling):
        return found.spread([truth or 0.0 for truth in truths], np.nan)
    if unknown:
        no, yes = spelling or (0, named[0] if named else 1)
        raise InputError(
            f"Column {name!r} has {unknown[-1].text!r} in row {unknown[-1].row}, which is not a true label. "
            f"Write {yes} for a positive and {no} for a negative, or leave the cell blank.",
            key,
        )
    return found.spread(truths, np.nan)


def _may_be_negative(word: str, spelling: tuple[Any, ...]) -> bool:
    """Whether the labels leave the negatives unnamed, and the word is no abstention or misspelt positive."""
    no, yes = map(key_of, spelling)
    is_slip = word in {*ABSTENTIONS, "maybe", "?"} or SequenceMatcher(None, word, yes).ratio() >= ALIKE
    is_negated = word.endswith(yes) and word.startswith(("no", "un", "in", "ir"))
    return no in ("unlabelled", "unlabeled", f"not {yes}") and (is_negated or not is_slip)


def _as_list(positive: Any) -> list[Any]:
    if isinstance(positive, _LISTS):
        return list(positive)
    return [] if positive is None else [positive]


def _familiar_positives(found: LabelValues, name: str, need_both: bool) -> list[Value]:
    """The positives of a column that is spelt 1/0, 1/−1, yes/no or the like."""
    strays = [value for value in found.values if meaning(value.key) is None]
    numeric_negatives = [value for value in found.values if value.key in ("0", "-1")]
    if len(numeric_negatives) == 2:  # Beside 0, −1 is the usual "no label", however many rows have it.
        common, rarer = numeric_negatives
        strays.append(rarer if rarer.key == "-1" or found.is_rare(rarer, RARE) else common)
    if not strays or (need_both and len(found.values) == 1):
        return [value for value in found.values if meaning(value.key) == 1]
    texts = [value.text for value in found.values]
    meanings = {meaning(value.key) for value in found.values if value not in strays}
    if len(texts) > 2 and len(strays) <= 5 and meanings == {0, 1}:
        raise _stray(strays, name, "list the positive values in data.positive", f" {KEEP_ALL}")
    if len(texts) == 3 and found.is_rare(found.values[2], RARE):
        raise _stray(found.values[2:], name, "list the positive values in data.positive", f" {KEEP_ALL}")
    if len(texts) <= 2:
        advice = "Set data.positive to the one that is positive."
    elif all(value.key.startswith("0.") or value.key in ("0", "1") for value in found.values):
        advice = (
            "They look continuous. If they are probabilities, use the noise model soft; or pconf, if all "
            "rows are positives."
        )
    elif found.is_continuous:
        advice = f"They look continuous, and a label holds classes. Name another column. {KEEP_ALL}"
    else:
        advice = f"{KEEP_ALL} For two, list the positive values in data.positive. If a value {OFFER}"
    raise InputError(
        f"Column {name!r} holds {listed(texts)}, and it is unclear which is positive. {advice}",
        "data.positive",
    )


def _named_positives(
    found: LabelValues, positive: Any, name: str, need_both: bool, notices: list[Notice]
) -> list[Value]:
    """The column's values that `data.positive` names. Warnings about the others are added to `notices`."""
    named = _as_list(positive)
    keys = {key_of(value) for value in named}
    # `yes`, `true` and 1 are one value, unless the column has classes beyond yes and no.
    meanings = {meaning(key) for key in keys} - {None}
    familiar = all(meaning(value.key) is not None for value in found.values)
    synonyms = familiar and not {"0", "-1"} <= {value.key for value in found.values}
    positives = [v for v in found.values if v.key in keys or (synonyms and meaning(v.key) in meanings)]
    positives = positives or [value for value in found.values if meaning(value.key) in meanings]
    spelt_otherwise = any(meaning(value.key) == 1 for value in found.values) and not meanings
    if not positives and found.values and (need_both or spelt_otherwise):
        hint = did_you_mean(str(named[0]), [value.text for value in found.values])
        raise InputError(
            f"Column {name!r} never holds the positive value {listed(named)}. {hint}", "data.positive"
        )
    present = {value.key for value in found.values}
    absent = [value for value in named if key_of(value) not in present and meaning(key_of(value)) is None]
    if absent and need_both:
        notices.append(Notice("absent_positive", f"Column {name!r} never holds {listed(absent)}."))

    rest = [value for value in found.values if value not in positives]
    if len(rest) < 2 or (synonyms and len({meaning(value.key) for value in rest}) == 1):
        return positives
    if not isinstance(positive, _LISTS):
        strays = [value for value in rest[1:] if found.is_rare(value, RARE)]
        if any(meaning(value.key) == 0 and value.key.isalpha() for value in rest):
            strays = [value for value in rest if meaning(value.key) != 0]
        if strays:
            raise _stray(
                strays, name, f"write data.positive as a list, [{positive}], to make the rest negative"
            )
    shown = [f"{value.text!r} ({counted(value.count, 'row')}, first row {value.row})" for value in rest[:10]]
    more = f" and {len(rest) - 10:,} more" if len(rest) > 10 else ""
    message = f"In {name!r}, these count as negative: {', '.join(shown)}{more}. If one of them {OFFER}"
    notices.append(Notice("several_negatives", message))
    return positives


def _stray(strays: list[Value], name: str, alternative: str, more: str = "") -> InputError:
    shown = [
        f"{value.text!r} in row {value.row} ({counted(value.count, 'row')} in all)" for value in strays[:5]
    ]
    may_be_class = not any(value.key in ABSTENTIONS for value in strays)
    return InputError(
        f"Column {name!r} should hold two classes, but also has {', '.join(shown)}. If such a value {OFFER} "
        f"If it is a slip, correct it.{f' If it is a class, {alternative}.' * may_be_class}{more}",
        "data.abstain",
    )


def _one_class(found: LabelValues, name: str, is_pu: bool) -> InputError:
    if not found.values:
        return InputError(f"Column {name!r} has no labels. Name the column that holds them.", "data.label")
    if found.blanks and not is_pu:
        fix = "If the blank rows are unlabelled, use the noise model pu_censoring or pu_case_control."
    else:
        fix = f"Learning needs both positive and {'unlabelled' if is_pu else 'negative'} rows."
    held = listed(value.text for value in found.values)
    return InputError(f"Column {name!r} has only one class: {held}. {fix}", "data.label")


def _soft_labels(
    column: pd.Series, name: str, kind: LabelKind, need_any: bool, repeats: Ints | None, or_abstain: str
) -> Labels:
    """A column of confidences or probabilities, checked to lie between 0 and 1."""
    try:
        values = read_numbers(column, name, "data.label")
    except InputError as error:
        offer = f" If that value {OFFER}" if error.key == "data.label" else ""
        raise InputError(f"{error}{offer}", error.key) from None
    with_zero = kind == "probability"
    outside = np.flatnonzero((values < 0 if with_zero else values <= 0) | (values > 1))
    if len(outside):
        in_percent = values[outside].min() > 0 and values[outside].max() <= 100
        fix = "Divide percentages by 100." if in_percent else "Correct those rows, or leave them out."
        if np.ptp(values[outside]) == 0:
            fix += f" If that value {OFFER}"
        if not values[outside].any():
            fix += " If every row has a probability, positive or not, use the noise model soft."
        raise InputError(
            f"A {kind} must lie in {'[0, 1]' if with_zero else '(0, 1]'}, but column {name!r} has "
            f"{values[outside[0]]:g} in row "
            f"{column.index[outside[0]]} ({counted(len(outside), 'such row')} in all). {fix}",
            "data.label",
        )
    blank = np.isnan(values)
    if need_any and not (values < 1).any():
        raise InputError(
            f"Column {name!r} has no confidence below 1, so it says nothing about the negatives. "
            "Name the column that holds each row's chance of being positive.",
            "data.label",
        )
    blanks = int(blank.sum() if repeats is None else repeats[blank].sum())
    notices = [blanks_notice(blanks, column.index[blank.argmax()], name, or_abstain)] if blank.any() else []
    return Labels(values, (0, 1), notices)


def blanks_notice(count: int, first: Any, name: str, or_abstain: str) -> Notice:
    rows = counted(count, "row")
    message = f"Left out {rows} with a blank label{or_abstain} in {name!r} (the first is row {first})."
    return Notice("blank_labels", message)


def _opposite(positive: Any) -> Any:
    """A spelling for the other class, where the column has only blanks for it."""
    if not isinstance(positive, str):
        return (
            type(positive)(positive == 0) if isinstance(positive, int | float | np.number | np.bool_) else 0
        )
    pairs = {"1": "0", "yes": "no", "y": "n", "true": "false", "t": "f"}
    word = pairs.get(key_of(positive), "unlabelled")
    return word.upper() if positive.isupper() else word.title() if positive.istitle() else word
