"""The classes of a label that has more than two. A class's *code* is its place among the names."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from corrpipe.contracts import Floats
from corrpipe.errors import InputError, did_you_mean
from corrpipe.tables.labels.distinct import LabelValues, as_column, blanked, key_of
from corrpipe.tables.labels.vocabulary import Vocabulary
from corrpipe.tables.names import counted, listed


@dataclass(frozen=True)
class ClassVocabulary(Vocabulary):
    """The classes, as the label column spells them. `ClassVocabulary.of` makes one."""

    names: tuple[Any, ...] = ()

    @classmethod
    def of(cls, names: Iterable[Any], abstain: Sequence[Any] = ()) -> "ClassVocabulary":
        own = tuple(names)
        return cls(own, None, tuple(map(key_of, own)), tuple(abstain), own)

    @property
    def answers(self) -> tuple[Any, ...]:
        return self.names

    @property
    def words(self) -> tuple[str, ...]:
        return tuple(str(name).strip() for name in self.names)

    @property
    def in_messages(self) -> tuple[str, ...]:
        return tuple(map(repr, self.words))

    @property
    def shortcuts(self) -> dict[str, int]:
        """Each class has a number, of one digit if that is enough and else of two.

        A class that is itself named by such a number keeps it, so that the key 1 never answers 0 or −1.
        """
        words = self.words
        keys = list("1234567890") if len(words) <= 10 else [f"{at % 100:02}" for at in range(1, 101)]
        own = {word: key for word in words if (key := word.zfill(len(keys[0]))) in keys}
        free = (key for key in keys if key not in own.values())
        return {own.get(word) or next(free): code for code, word in enumerate(words)}

    @property
    def advice(self) -> str:
        return f"one of {', '.join(self.words)}"

    @property
    def positive_label(self) -> None:
        return None

    def read(self, column: pd.Series, name: str, key: str | None) -> Floats:
        """Each cell's code, or NaN for a blank or an abstention. A value that is no class is refused."""
        return self.codes_of(LabelValues.of(blanked(column, self.abstain), keep=self.names), name, key)

    def read_argument(self, column: Any, name: str, key: str | None = None) -> Floats:
        return self.read(as_column(column, name, None), name, key)

    def codes_of(self, found: LabelValues, name: str, key: str | None) -> Floats:
        """The codes of the column `name`, whose distinct values were `found`."""
        codes = {key_of(each): code for code, each in enumerate(self.names)}
        if unknown := [value for value in found.values if value.key not in codes]:
            value, more = unknown[0], f" So are {listed(each.text for each in unknown[1:])}."
            raise InputError(
                f"Column {name!r} has {value.text!r} in row {value.row} ({counted(value.count, 'row')} in "
                f"all), which is none of the classes.{more * bool(unknown[1:])} "
                f'{did_you_mean(value.text, self.words)} If it means "no label", name it in data.abstain, '
                "or blank those cells. If it is a class, list it last in data.classes; a model also needs "
                "training rows with that label.",
                key,
            )
        return found.spread([codes[value.key] for value in found.values], np.nan)


def stored_vocabulary(fields: Mapping[str, Any]) -> Vocabulary:
    """The vocabulary whose fields a run stored."""
    return ClassVocabulary(**fields) if "names" in fields else Vocabulary(**fields)
