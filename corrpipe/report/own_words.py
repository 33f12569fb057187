"""The table's own word for a positive, so that a summary can say "truly 'churned'"."""

import re
from typing import Any

from corrpipe.report.formatting import Json, abridged, quoted
from corrpipe.tables.labels.distinct import key_of, meaning

POSITIVE = "positive"
#: A column with one of these words in its name is called after its role, and not after what it records.
_ROLES = {
    *("y", "p", "label", "labels", "target", "class", "truth", "outcome", "result", "status", "noisy"),
    *("confidence", "chance", "prob", "proba", "probability", "score", "judge", "verdict", "prediction"),
}
#: These say that a case was noticed. A row that nobody reported cannot be "truly 'reported'".
_NOTICED = {
    "reported",
    "diagnosed",
    "flagged",
    "detected",
    "confirmed",
    "labelled",
    "labeled",
    "observed",
    "known",
}
#: How the messages of the statistics speak of the classes, and how to say that with the table's word.
_PHRASES = {
    r"true positives": "truly {} rows",
    r"true negatives": "rows that are not {}",
    r"near-certain positives": "near-certain to be {}",
    r"near-certain negatives": "near-certain not to be {}",
    r"Positives and negatives each": "Rows that are {} and the others each",
    r"kind of positive that scores like a negative": "kind of {} row that scores like the others",
    r"share of positives": "share of {}",
    r"(?<=truly )positive|(?<=labelled )positive|(?<=often )positive|(?<=are )positive": "{}",
    r"(?<=truly )negative|(?<=labelled )negative|(?<=often )negative": "not {}",
}


def word_for(column: Any, positive: Any) -> str:
    """The word for a row that has the value or values `positive` in the label's `column`. Both may be None.

    It is the value if that is a word, as 'churned' in a column 'status'; or else the name of the column, as
    'churned' for one of 1 and 0; or else just "positive".
    """
    values = [] if positive is None else [*map(str, positive if isinstance(positive, list) else [positive])]
    named = " or ".join(values)
    if any(meaning(key_of(each)) is None and re.search(r"[^\W\d]", each) for each in values):
        return POSITIVE if _words(named) & _NOTICED else quoted(named)
    is_one_column = isinstance(column, str) and not set(column) & set(",*?")
    if any(meaning(key_of(each)) != 1 for each in values):  # "Positive" could be taken for the other class.
        return abridged(f"{column if is_one_column else 'label'} = {named}", 32)
    if not is_one_column or _words(column) & (_ROLES | _NOTICED):
        return POSITIVE
    return abridged(f"{column} = {named}", 32) if values else quoted(column)


def labels_of(result: Json) -> str:
    """What to call the labels. They go by their column, if its name says only that a case was noticed."""
    column = result["params"].get("data.label")
    return (
        f"labels in {quoted(column)}" if isinstance(column, str) and _words(column) & _NOTICED else "labels"
    )


def _words(name: str) -> set[str]:
    return {each.lower() for each in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)}


def of_result(result: Json) -> str:
    params = result["params"]
    return word_for(params.get("data.label"), result.get("positive_label") or params.get("data.positive"))


def in_own_words(sentence: str, word: str) -> str:
    """One of the statistics' sentences, with `word` in place of "positive". Quoted names stay as they are."""
    if word == POSITIVE:
        return sentence
    phrases, pattern = list(_PHRASES.values()), "|".join(f"({each})" for each in _PHRASES)
    return re.sub(
        rf"(?<!\w)'[^']*'|(?:{pattern})\b",
        lambda found: phrases[found.lastindex - 1].format(word) if found.lastindex else found[0],
        sentence,
    )
