"""Which texts are one word: `PARIS` and `Paris` are, but not the genotypes `AA` and `Aa`."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa

from corrpipe.contracts.types import Ints

#: No three letters in a row (`aa`, `a1b`), only doubled letters (`aabb`), or short with a digit (`baa1`).
_CODE = re.compile(r"(?!no$)(?!.*[^\W\d_]{3}).*|(?:(\w)\1+(?!\1))+|(?=.*\d)\w{,4}")


def merge_cases(texts: pa.Array, counts: Ints, setting: str | None) -> tuple[pa.Array, Ints, list[str]]:
    """The most frequent spelling of each word, its count in all spellings, and one word's spellings.

    `setting` is `data.read.letter_case`.
    """
    words = pd.DataFrame({"text": texts.to_pylist(), "count": counts})
    words["key"] = [text.casefold() for text in words["text"]]
    shared = words["key"][words["key"].duplicated()].unique()
    merged = [key for key in shared if setting == "merge" or (setting is None and not _CODE.fullmatch(key))]
    if not merged:
        return texts, counts, []
    words["key"] = words["key"].where(words["key"].isin(merged), words["text"])
    words = words.sort_values(["count", "text"], ascending=[False, True])
    totals = words.groupby("key").agg({"text": "first", "count": "sum"})
    spellings = words["text"][words["key"] == min(merged)].tolist()
    return pa.array(totals["text"].tolist(), texts.type), np.asarray(totals["count"]), spellings
