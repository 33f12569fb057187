"""Reading true labels in the words of the label column."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from corrpipe.contracts import Floats
from corrpipe.tables.labels.column import read_truth
from corrpipe.tables.labels.distinct import key_of, meaning
from corrpipe.tables.values.cells import NO_VALUE


@dataclass(frozen=True)
class Vocabulary:
    """How the label column spells its classes. A column of confidences has no `spelling`."""

    spelling: tuple[Any, Any] | None
    positive: Any = None
    classes: tuple[str, ...] = ()

    @property
    def advice(self) -> str:
        """How to write a true label."""
        no, yes = (0, 1) if self._has_many_classes or self.spelling is None else self.spelling
        return f"{yes} for a positive and {no} for a negative"

    def read(self, column: pd.Series, name: str, key: str) -> Floats:
        """True labels, spelt as the label is. Beside a label of many classes, 1 and 0 are yes and no."""
        own: dict[str, Any] = {"positive": self.positive, "spelling": self.spelling, "classes": self.classes}
        if self._has_many_classes:
            written = {key_of(value) for value in column.dropna().unique()} - NO_VALUE
            own = {} if written <= {"0", "1", ""} else own
        return read_truth(column, name=name, rows=column.index, key=key, **own)

    @property
    def _has_many_classes(self) -> bool:
        return len(self.classes) > 2 and any(meaning(key_of(value)) is None for value in self.classes)
