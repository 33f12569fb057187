"""Reading true labels in the words of the label column."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from corrpipe.contracts import Floats
from corrpipe.tables.labels.column import read_truth
from corrpipe.tables.labels.distinct import blanked, key_of, meaning
from corrpipe.tables.values.cells import NO_VALUE, distinct_values

YES_NO_NAMES = ("negative", "positive")


@dataclass(frozen=True)
class Vocabulary:
    """How the label column spells its classes. A column of confidences has no `spelling`."""

    spelling: tuple[Any, ...] | None
    positive: object = None
    classes: tuple[str, ...] = ()
    abstain: tuple[Any, ...] = ()

    @property
    def answers(self) -> tuple[Any, ...]:
        """How a checker writes each label, in the order of their numbers: a negative, then a positive."""
        no, yes = (0, 1) if self._has_many_classes or self.spelling is None else self.spelling
        return no, yes

    @property
    def words(self) -> tuple[str, ...]:
        """What to call each label. Where `positive` makes two classes of many, those are named."""
        if self._has_many_classes:
            named = self.positive if isinstance(self.positive, list | tuple) else [self.positive]
            return "anything else", " or ".join(map(str, named))
        no, yes = self.spelling or YES_NO_NAMES
        return str(no), str(yes)

    @property
    def in_messages(self) -> tuple[str, ...]:
        """What a warning calls each label."""
        return YES_NO_NAMES

    @property
    def shortcuts(self) -> dict[str, int]:
        """The keys that a checker presses, in the order in which they are offered, with each one's label."""
        return {"y": 1, "n": 0}

    @property
    def advice(self) -> str:
        """A phrase that tells a checker how to write a true label."""
        no, yes = self.answers
        if no == "unlabelled" and meaning(key_of(yes)) != 0:  # A row that was checked is not unlabelled.
            no = "no"
        return f"{yes} for a positive and {no} for a negative"

    @property
    def positive_label(self) -> str | None:
        """The one word for a positive, unless it is 1, "yes" or the like, which say no more than that."""
        if self.spelling is None or self._has_many_classes or meaning(key_of(self.spelling[1])) == 1:
            return None
        return str(self.spelling[1])

    def read(self, column: pd.Series, name: str, key: str | None) -> Floats:
        """True labels, spelt as the label is.

        A column of only 1 and 0 is yes and no, if the label has many classes or abstains with one of these.
        """
        own: dict[str, Any] = {"positive": self.positive, "spelling": self.spelling, "classes": self.classes}
        digits = [value for value in self.abstain if key_of(value) in ("0", "1")]
        column = blanked(column, [value for value in self.abstain if value not in digits])
        if self._has_many_classes or digits:
            written = {key_of(value) for value in distinct_values(column)[1]} - NO_VALUE
            if written <= {"0", "1", ""}:
                own, digits = {}, []
        return read_truth(blanked(column, digits), name=name, rows=column.index, key=key, **own)

    def read_argument(self, column: Any, name: str, key: str | None = None) -> Floats:
        """True labels from a Python caller, in any container. Rows are numbered by their position."""
        return read_truth(
            column, positive=self.positive, spelling=self.spelling, classes=self.classes, name=name, key=key
        )

    @property
    def _has_many_classes(self) -> bool:
        return len(self.classes) > 2 and any(meaning(key_of(value)) is None for value in self.classes)
