"""The three columns that `corrpipe clean` adds to each batch of a table."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corrpipe.contracts import Ints
from corrpipe.data.cleaned import CLEAN_COLUMNS
from corrpipe.errors import Notice
from corrpipe.review.cleaning import BLANK, SOURCES, CleanLabels
from corrpipe.tables.labels.distinct import key_of
from corrpipe.tables.labels.vocabulary import Vocabulary
from corrpipe.tables.names import beside, listed, match_column, match_columns
from corrpipe.tables.values.cells import spell


@dataclass
class CleanColumns:
    """Adds the columns to each batch in turn. It counts the `rows` so far, and notes what it has `renamed`.

    `label` names the column of given labels, if there is one that holds classes. `items` has the run's row
    for each line of an export of votes.
    """

    labels: CleanLabels
    label: str | None
    vocabulary: Vocabulary
    items: Ints | None
    rows: int = 0
    renamed: tuple[str, ...] = ()

    def added_to(self, batch: pa.Table) -> pa.Table:
        lines, names = np.arange(self.rows, self.rows + len(batch)), batch.column_names
        self.rows, self.renamed = self.rows + len(batch), tuple(match_columns(CLEAN_COLUMNS, names).values())
        own = self.labels.at(lines if self.items is None else self.items[lines])
        given = None if self.label is None else match_column(self.label, names)
        added = [
            self._spelt(own) if given is None else self._spelt_like(batch[given].combine_chunks(), own),
            pa.array(SOURCES, pa.large_string()).take(own.sources),
            pa.array(own.probability.astype(float).round(6), from_pandas=True),
        ]
        names = [beside(name, names) if name in self.renamed else name for name in names]
        metadata = None if self.renamed else batch.schema.metadata  # It describes the columns by name.
        return pa.table([*batch.columns, *added], [*names, *CLEAN_COLUMNS], metadata=metadata)

    @property
    def notices(self) -> list[Notice]:
        message = f"The table already has {listed(self.renamed)}. In the copy, each name ends in _input."
        return [Notice("columns_renamed", message)] if self.renamed else []

    def _spelt(self, own: CleanLabels) -> pa.Array:
        """The best labels in the run's words for the classes."""
        words = self.vocabulary.spelling or (0, 1)
        return _picked(pa.array(words if len(set(map(type, words))) == 1 else map(spell, words)), own)

    def _spelt_like(self, cells: pa.Array, own: CleanLabels) -> pa.Array:
        """The best labels in the type and the words of the given `cells`.

        A cell that holds a class stays as it is unless its label changed, even if the run left its row out.
        """
        cells = cells.dictionary_decode() if pa.types.is_dictionary(cells.type) else cells
        distinct = cells.drop_null().unique()
        texts = [spell(each) for each in distinct.to_pylist()]
        keys = [key_of(text) for text in texts]
        # The run may have read the text `1.0` or `+1` as the number 1.
        written = dict(zip(keys, texts, strict=True))
        words = [spell(each) for each in self.vocabulary.spelling or (0, 1)]
        words = [word if word in texts else written.get(key_of(word), word) for word in words]
        classes = distinct.filter(pa.array([key in self.vocabulary.classes for key in keys], pa.bool_()))
        stays = pc.and_(pc.is_in(cells, classes), own.labels == own.given)
        return pc.if_else(stays, cells, _picked(pa.array(words).cast(cells.type), own))


def _picked(words: pa.Array, own: CleanLabels) -> pa.Array:
    return words.take(pa.array(own.labels, mask=own.labels == BLANK))
