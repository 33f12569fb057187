"""Which texts are one word: `PARIS` and `Paris` are, but not the genotypes `AA` and `Aa`."""

import re
from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa

from corrpipe.contracts.types import Ints
from corrpipe.errors import Notice
from corrpipe.tables.names import listed
from corrpipe.tables.values.variety import too_varied

#: No three letters in a row (`aa`, `a1b`), only doubled letters (`aabb`), or short with a digit (`baa1`).
_CODE = re.compile(r"(?!no$)(?!.*[^\W\d_]{3}).*|(?:(\w)\1+(?!\1))+|(?=.*\d)\w{,4}")


def merge_cases(
    texts: pa.Array, counts: Ints, name: str, setting: str | None
) -> tuple[pa.Array, Ints, Notice | None]:
    """The most frequent spelling of each word, its count in all spellings, and a note if any merged.

    `name` is the column's, and `setting` is `data.read.letter_case`. Ids and free text are never merged.
    """
    if too_varied(texts, counts):
        return texts, counts, None
    keys = [text.casefold() for text in texts.to_pylist()]
    shared = [key for key, count in Counter(keys).items() if count > 1]
    merged = [key for key in shared if setting == "merge" or (setting is None and not _CODE.fullmatch(key))]
    if not merged:
        return texts, counts, None
    words = pd.DataFrame({"text": texts.to_pylist(), "count": counts, "key": keys})
    words["key"] = words["key"].where(words["key"].isin(merged), words["text"])
    words = words.sort_values(["count", "text"], ascending=[False, True])
    totals = words.groupby("key").agg({"text": "first", "count": "sum"})
    spellings = listed(sorted(words["text"][words["key"] == min(merged)]), 3)
    notice = Notice(
        "letter_case",
        f"In column {name!r}, values that differ only in case, such as {spellings}, were taken as one "
        "category. To tell them apart, set data.read.letter_case to keep.",
    )
    return pa.array(totals["text"].tolist(), texts.type), np.asarray(totals["count"]), notice
