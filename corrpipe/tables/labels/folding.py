"""One name for all the spellings of a source, a subgroup or a labeller, by the rules for categories."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa

from corrpipe.errors import Notice
from corrpipe.tables.names import match_columns
from corrpipe.tables.values.cells import distinct_words, to_text
from corrpipe.tables.values.letter_case import merge_cases
from corrpipe.tables.values.spelling import Origin

#: How many rows have each pair of a column and a text. The counts of a table's pieces can be added.
TextCounts = Counter[tuple[str, str]]


def count_texts(frame: pd.DataFrame, columns: Sequence[str]) -> TextCounts:
    """The counts of the texts in those of `columns` that the frame has."""
    counts = TextCounts()
    for name, found in match_columns(columns, frame.columns).items():
        codes, words = distinct_words(to_text(frame[found]))
        rows = np.bincount(codes[codes >= 0], minlength=len(words)).tolist()
        counts.update({(name, word): count for word, count in zip(words.to_pylist(), rows, strict=True)})
    return counts


@dataclass(frozen=True)
class Folding:
    """For each column, the spellings that give way to a more frequent one, such as `CLINIC` to `Clinic`.

    It is settled once for a whole table and its test rows, so that every piece uses the same names.
    """

    renamed: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    notices: tuple[Notice, ...] = ()

    @classmethod
    def of(cls, counts: TextCounts, setting: str | None) -> "Folding":
        """`setting` is `data.read.letter_case`."""
        renamed, notices = {}, []
        for name in dict.fromkeys(column for column, _ in counts):
            rows = {text: count for (column, text), count in counts.items() if column == name}
            kept, _, notice = merge_cases(pa.array(list(rows)), np.array(list(rows.values())), name, setting)
            if notice is not None:
                usual = {text.casefold(): text for text in kept.to_pylist()}
                renamed[name] = {text: usual[text.casefold()] for text in rows.keys() - set(kept.to_pylist())}
                notices.append(notice)
        return cls(renamed, tuple(notices))

    @classmethod
    def of_frame(cls, frame: pd.DataFrame, columns: Sequence[str]) -> "Folding":
        return cls.of(count_texts(frame, columns), Origin.of(frame).spelling.letter_case)

    @classmethod
    def of_earlier(cls, earlier: TextCounts, later: TextCounts, setting: str | None) -> "Folding":
        """The folding that the `earlier` rows settle alone. Spellings that come only `later` join theirs."""
        own, joint = cls.of(earlier, setting), cls.of(earlier + later, setting)
        renamed = dict(own.renamed)
        for name, merged in joint.renamed.items():
            first = own.renamed.get(name, {})
            usual = {text.casefold(): first.get(text, text) for column, text in earlier if column == name}
            new = [text for column, text in later if column == name and (column, text) not in earlier]
            renamed[name] = {
                **first,
                **{each: usual.get(each.casefold(), merged.get(each, each)) for each in new},
            }
        return cls(renamed, own.notices or joint.notices)

    def texts(self, column: pd.Series) -> pa.Array:
        """Each cell as text in its usual spelling, or null where it is blank."""
        codes, words = distinct_words(to_text(column))
        renamed = self.renamed.get(str(column.name), {})
        usual = pa.array([renamed.get(word, word) for word in words.to_pylist()], words.type)
        return usual.take(pa.array(codes, mask=codes < 0))
