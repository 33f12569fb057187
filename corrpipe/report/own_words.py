"""The table's own word for a positive, so that a summary can say "truly 'churned'"."""

import re
from typing import Any

from corrpipe.report.formatting import Json, abridged, quoted
from corrpipe.tables.labels.distinct import key_of, meaning

POSITIVE = "positive"
#: A column with one of these words in its name is called after its role, and not after what it records.
_ROLE = re.compile(
    r"(?i)(^|[^a-z])(y|p|labels?|target|class|truth|outcome|result|status|confidence|chance|prob[a-z]*)($|[^a-z])"
)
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
    is_one_column = isinstance(column, str) and not set(column) & set(",*?")
    if any(meaning(key_of(each)) is None and re.search(r"[^\W\d]", each) for each in values):
        return quoted(" or ".join(values))
    if not is_one_column or _ROLE.search(column):
        return POSITIVE
    return abridged(f"{column} = {' or '.join(values)}", 32) if values else quoted(column)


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
