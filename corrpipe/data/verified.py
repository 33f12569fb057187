"""True labels: a truth column, and the sheets of `data.verified`."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from corrpipe.contracts import Floats
from corrpipe.data.roles import beside
from corrpipe.data.sources import blaming, existing
from corrpipe.errors import InputError
from corrpipe.review.sheets import Checks, Identity, Sheet, read_sheets
from corrpipe.spec.schema import Verified
from corrpipe.spec.settings import Settings
from corrpipe.tables.labels.column import read_truth
from corrpipe.tables.labels.distinct import key_of, meaning
from corrpipe.tables.names import listed, match_column
from corrpipe.tables.reading.reader import read_table
from corrpipe.tables.values.cells import NO_VALUE

#: The columns of a review sheet that are corrpipe's own.
SHEET_COLUMNS = ("row", "verified", "ticket")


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


def read_checks(settings: Settings, identity: Identity, vocabulary: Vocabulary) -> Checks | None:
    """The checked rows of all the sheets, matched to the training rows."""
    sheets = open_sheets(settings, identity, vocabulary)
    with blaming("data.verified"):
        return read_sheets(sheets, identity) if sheets else None


def open_sheets(settings: Settings, identity: Identity, vocabulary: Vocabulary) -> list[Sheet]:
    sheets = []
    for number, entry in enumerate(settings.config.data.verified):
        with blaming(key := f"data.verified.{number}"):
            sheets.append(_sheet(settings, entry, identity, vocabulary, key))
    return sheets


def _sheet(
    settings: Settings, entry: Verified, identity: Identity, vocabulary: Vocabulary, key: str
) -> Sheet:
    frame = read_table(existing(settings, entry.path), as_text=True).frame
    answers = match_column("verified", frame.columns)
    if answers is None:
        raise InputError(
            f"{entry.path} has no column 'verified', only {listed(frame.columns)}. "
            "Give that name to the column of true labels."
        )
    try:
        verified = vocabulary.read(frame[answers], answers, key)
    except InputError as error:
        raise InputError(f"In {entry.path}: {error}", key) from None
    names = ["row", "ticket"] + ([] if identity.ids is None else [str(identity.ids.name)])
    found = {name: match_column(name, frame.columns) for name in names}
    keys = pd.DataFrame({name: frame[column] for name, column in found.items() if column}, index=frame.index)
    return Sheet(entry.path, keys, verified, entry.random)


def sheet_name(column: str) -> str:
    """What a review sheet calls a column of the table."""
    return beside(column, SHEET_COLUMNS)
