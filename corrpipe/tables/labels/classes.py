"""Reading a label that has more than two classes. A class's *code* is its place among the names."""

from dataclasses import dataclass
from typing import Any

from corrpipe.tables.labels.vocabulary import Vocabulary


@dataclass(frozen=True)
class ClassVocabulary(Vocabulary):
    """The classes, as the label column spells them."""

    names: tuple[Any, ...] = ()
