"""What the label and truth columns hold, so that every piece reads them as the whole table would be read.

A piece may hold one class, or only blanks, and cannot tell on its own what its cells mean. So each gives its
distinct cells with their counts, and the ordinary readers judge those.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from corrpipe.cluster.pieces import Piece, Pieces
from corrpipe.contracts import Floats, Ints, LabelKind, Mask
from corrpipe.data.heldout import picked_rows, wanted_values
from corrpipe.data.labelling import Labelled
from corrpipe.data.roles import Roles
from corrpipe.errors import InputError
from corrpipe.per_row import stacked
from corrpipe.spec.schema import Data
from corrpipe.tables.labels.column import read_labels
from corrpipe.tables.values.cells import distinct_texts, exact_keys, loose_keys, to_text
from corrpipe.tables.values.matching import rows_holding

MOST_DISTINCT = 10_000
_WHERE_EXAMPLES = 1_000


@dataclass(frozen=True)
class Digest:
    """The first row of each kind, indexed by `row`, and how many rows are of that kind."""

    frame: pd.DataFrame
    kinds: pd.DataFrame
    repeats: Ints

    @classmethod
    def of(cls, frame: pd.DataFrame, kinds: pd.DataFrame, repeats: Ints) -> "Digest":
        codes = np.zeros(len(frame), dtype=int)
        for _, column in kinds.items():
            own, distinct = pd.factorize(column, use_na_sentinel=False)
            codes = pd.factorize(codes * len(distinct) + own)[0]
        first = np.flatnonzero(~pd.Series(codes).duplicated())
        if len(first) > MOST_DISTINCT:
            raise InputError(
                f"{' and '.join(map(repr, kinds))}: over {MOST_DISTINCT:,} different values, where two "
                "classes are needed. Name another column, or use the noise model pconf for confidences.",
                "data.label",
            )
        return cls(frame.iloc[first], kinds.iloc[first], np.bincount(codes, repeats).astype(int))

    def __add__(self, other: "Digest") -> "Digest":
        repeats = np.append(self.repeats, other.repeats)
        return Digest.of(stacked(self.frame, other.frame), pd.concat([self.kinds, other.kinds]), repeats)


@dataclass(frozen=True)
class LabelScan:
    """`where` has enough rows to tell whether `data.test.where` names values that exist, and picks a part."""

    train: Digest
    test: Digest
    where: pd.DataFrame

    def __add__(self, other: "LabelScan") -> "LabelScan":
        return LabelScan(self.train + other.train, self.test + other.test, stacked(self.where, other.where))


def scan_labels(
    pieces: Pieces, data: Data, roles: Roles, degrees: LabelKind | None, piece: Piece
) -> LabelScan:
    """With no label column at all, as in a test file, the first feature serves to count the rows."""
    named = [name for name in (roles.label, roles.truth) if name in pieces.columns]
    frame = pieces.read(piece, [*filter(None, named), *roles.where] or roles.features[:1])
    kinds = pd.DataFrame(index=frame.index)
    for name in filter(None, named):
        if degrees and name == roles.label:
            kinds[name] = np.sign(1 - _degrees(frame[name], name, degrees, data.abstain))
        else:
            kinds[name] = to_text(frame[name]).to_pandas().array
    picked = picked_rows(frame, data, roles) if roles.where else np.zeros(len(frame), dtype=bool)
    train, test = (
        Digest.of(frame[rows], kinds[rows], np.ones(rows.sum(), int)) for rows in (~picked, picked)
    )
    return LabelScan(train, test, _where_examples(frame, picked, data, roles, len(pieces.each)))


def _where_examples(frame: pd.DataFrame, picked: Mask, data: Data, roles: Roles, pieces: int) -> pd.DataFrame:
    if not roles.where:
        return frame[:0]
    shown = ~pd.Series(picked).duplicated().to_numpy()
    for column, values in wanted_values(data, roles):
        new = ~pd.Series(loose_keys(frame[column])).duplicated().to_numpy()
        shown |= new & (new.cumsum() <= _WHERE_EXAMPLES // pieces)
        for rows in rows_holding(frame[column], values):
            shown[np.flatnonzero(rows)[:1]] = True
    return frame.loc[shown, list(roles.where)]


@dataclass(frozen=True)
class Codebook:
    """The label and the truth that each cell's text stands for. With no `labels`, they are degrees."""

    labels: Mapping[str | None, float] | None
    truth: Mapping[str | None, float] | None
    abstain: tuple[Any, ...]
    degrees: LabelKind | None

    @classmethod
    def of(cls, read: Labelled, roles: Roles, degrees: LabelKind | None) -> "Codebook":
        def meanings(name: str | None, values: Floats) -> dict[str | None, float]:
            keys: Sequence[str | None] = list(exact_keys(read.frame[name])) if name in read.frame else []
            return dict(zip(keys, values.tolist(), strict=False))

        return cls(
            None if degrees and roles.label in read.frame else meanings(roles.label, read.labels),
            None if read.truth is None else meanings(roles.truth, read.truth),
            read.vocabulary.abstain,
            degrees,
        )

    def read(self, frame: pd.DataFrame, roles: Roles) -> tuple[Floats, Floats]:
        """Each row's label and truth, or NaN."""
        truth = _looked_up(frame, roles.truth, self.truth)
        if self.degrees and self.labels is None:
            return _degrees(frame[roles.label], roles.label, self.degrees, self.abstain), truth
        return _looked_up(frame, roles.label, self.labels), truth


def _looked_up(frame: pd.DataFrame, name: str | None, meanings: Mapping[str | None, float] | None) -> Floats:
    if not meanings:
        return np.full(len(frame), np.nan)
    codes, texts = distinct_texts(to_text(frame[name]))
    return np.array([meanings.get(text, np.nan) for text in (*texts.to_pylist(), None)])[codes]


def _degrees(column: pd.Series, name: str, kind: LabelKind, abstain: Sequence[Any]) -> Floats:
    return read_labels(column, kind, abstain=abstain, name=name, rows=column.index, need_both=False).values
