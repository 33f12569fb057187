"""How the labels of training were written, which a model keeps so that it can read those of a new batch."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import pandas as pd

from corrpipe.contracts import Floats
from corrpipe.contracts.varying import ColumnKind
from corrpipe.errors import InputError
from corrpipe.learning.model import Predictor
from corrpipe.tables.labels.conditions import read_conditions
from corrpipe.tables.labels.folding import Folding
from corrpipe.tables.labels.vocabulary import Vocabulary
from corrpipe.tables.names import match_columns


@dataclass(frozen=True)
class LabelMemory:
    """The labels' vocabulary as text, and `data.blank`. `columns` has the table's name for each column that
    the noise model calls otherwise or alike.
    """

    spelling: Sequence[str] = ()
    positive: str | Sequence[str] | None = None
    classes: Sequence[str] = ()
    abstain: Sequence[str] = ()
    blank: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, model: Predictor) -> "LabelMemory":
        return cls(**model.extras.get("labels", {}))

    def read(self, column: pd.Series) -> Floats:
        """A column of labels as 1 and 0, with NaN for a blank. One class, or none, will do."""
        return self._words.read(column, str(column.name), None)

    @property
    def positive_label(self) -> str | None:
        return self._words.positive_label

    @property
    def _words(self) -> Vocabulary:
        spelling = tuple(self.spelling) or None
        return Vocabulary(spelling, self.positive, tuple(self.classes), tuple(self.abstain))

    def conditions(self, table: Any, names: Sequence[str], kind: ColumnKind) -> pd.DataFrame:
        """The noise model's columns of these `names`. The table must have the first."""
        wanted = [self.columns.get(name, name) for name in names]
        found = match_columns(wanted, table.columns) if isinstance(table, pd.DataFrame) else {}
        if wanted[0] not in found:
            raise InputError(
                f"The labels' noise depends on the column {wanted[0]!r}, which the batch lacks. Add it, or "
                "monitor the batch without labels."
            )
        columns = {name: (found.get(own, own), kind) for name, own in zip(names, wanted, strict=True)}
        return read_conditions(table, columns, Folding())


def remember_labels(
    model: Predictor, words: Vocabulary, columns: Mapping[str, str], blank: str | None = None
) -> None:
    """Keep the memory among the extras of a model whose labels are yes/no."""
    if getattr(model, "reference", None) is None or words.spelling is None:
        return
    named = words.positive
    positive = (
        None if named is None else list(map(str, named)) if pd.api.types.is_list_like(named) else str(named)
    )
    texts = (list(map(str, each)) for each in (words.spelling, words.classes, words.abstain))
    memory = LabelMemory(next(texts), positive, *texts, blank, dict(columns))
    model.extras = {**model.extras, "labels": asdict(memory)}
