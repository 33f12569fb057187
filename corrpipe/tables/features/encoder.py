"""From a table as people have it to a matrix of features, the same way at training and at prediction."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from corrpipe.contracts.backend import Features
from corrpipe.contracts.types import Floats, Ints
from corrpipe.errors import InputError, Notice, did_you_mean
from corrpipe.tables import matrices
from corrpipe.tables.features.columns import Column
from corrpipe.tables.features.kinds import REASONS, choose_column
from corrpipe.tables.features.unreadable import merge_notices, unreadable
from corrpipe.tables.names import counted, listed, match_columns, unique_names
from corrpipe.tables.values.spelling import Origin

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Encoder:
    """The encoding of each feature column.

    `inputs` names all the columns of the training table, also those left out. A DataFrame is matched to them
    by name, if the encoder was fitted on one; anything else is matched by position.
    """

    encodings: tuple[Column, ...]
    inputs: tuple[str, ...]
    by_name: bool
    notices: list[Notice] = field(default_factory=list, compare=False)

    @classmethod
    def fit(cls, X: Any) -> "Encoder":
        """Choose each column's encoding. A DataFrame loses its ids, free text and constant columns."""
        by_name = isinstance(X, pd.DataFrame)
        table = X if by_name else matrices.as_matrix(X)
        for size, what in zip(table.shape, ("sample(s)", "feature(s)"), strict=True):
            if size == 0:
                raise InputError(
                    f"The table has 0 {what} (shape={table.shape}) while a minimum of 1 is required. "
                    "Give it rows, and a column besides the label."
                )
        inputs = tuple(_names(table) if by_name else (f"x{j}" for j in range(table.shape[1])))
        if not by_name and table.dtype.kind in "biuf":
            return cls(tuple(Column(name, "number") for name in inputs), inputs, by_name)

        frame = table if by_name else pd.DataFrame(table)
        origin = Origin.of(frame)
        encodings, notices = [], []
        left_out: dict[str, list[str]] = {}
        for name, (_, column) in zip(inputs, frame.items(), strict=True):
            declared = origin.types.get(name)
            choice = choose_column(column, name, origin.spelling_of(name), declared)
            if choice.useless and by_name and not declared:
                left_out.setdefault(choice.useless, []).append(name)
            else:
                encodings.append(choice.column)
                notices += [choice.notice] if choice.notice else []
        omissions = [
            Notice(code, f"Left out as {REASONS[code]}: {listed(names)}.") for code, names in left_out.items()
        ]
        if not encodings:
            why = " ".join(notice.message for notice in omissions)
            raise InputError(
                f"No column is left to learn from. {why} Add feature columns, or keep one of these by "
                "giving its type in data.read.types."
            )
        return cls(tuple(encodings), inputs, by_name, omissions + notices)

    @property
    def columns(self) -> list[str]:
        """The input columns that `transform` needs."""
        return [column.name for column in self.encodings]

    @property
    def names(self) -> list[str]:
        """A name for each encoded column. A date gives several."""
        return [name for column in self.encodings for name in column.names]

    @property
    def levels(self) -> tuple[int, ...]:
        return tuple(len(column.categories) for column in self.encodings for _ in column.names)

    def transform(self, X: Any) -> Features:
        return self.transform_noting(X)[0]

    def transform_noting(self, X: Any) -> tuple[Features, list[Notice]]:
        """The features, and a count of the cells that had to be taken as missing."""
        if not isinstance(X, pd.DataFrame):
            X = matrices.as_matrix(X)
            self._check_width(X.shape[1])
            plain = all(
                column.kind in ("number", "boolean") and not column.spelling.missing
                for column in self.encodings
            )
            if plain and X.dtype.kind in "biuf" and len(self.encodings) == len(self.inputs):
                values, infinities = matrices.from_numbers(X)
                return Features(values, self.levels), self._infinite(infinities)
            X = pd.DataFrame(X.toarray() if sparse.issparse(X) else X, columns=self.inputs, copy=False)

        origin = Origin.of(X)
        arrays: list[Floats] = []
        notices: list[Notice] = []
        for encoding, column in zip(self.encodings, self._pick(X), strict=True):
            encoded, failed = encoding.encode(column, origin.spelling_of(column.name))
            arrays += encoded
            if failed is not None and failed.any():
                code = "unreadable_values" if encoding.kind in ("number", "date") else "unseen_categories"
                example = str(column.iloc[int(failed.argmax())])
                notices.append(unreadable(code, {encoding.name: (int(failed.sum()), example)}))
        values, infinities = matrices.from_columns(arrays, len(X))
        return Features(values, self.levels), merge_notices(notices + self._infinite(infinities))

    def to_dict(self) -> dict[str, Any]:
        return {
            "format_version": FORMAT_VERSION,
            "inputs": list(self.inputs),
            "by_name": self.by_name,
            "columns": [column.to_dict() for column in self.encodings],
        }

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "Encoder":
        try:
            if saved["format_version"] <= FORMAT_VERSION:
                encodings = tuple(map(Column.from_dict, saved["columns"]))
                return cls(encodings, tuple(saved["inputs"]), saved["by_name"])
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise InputError(
                f"The model's feature encoding is damaged ({error!r}). Train it again."
            ) from error
        raise InputError("The model's feature encoding is from a newer corrpipe. Upgrade corrpipe to use it.")

    def _pick(self, frame: pd.DataFrame) -> list[pd.Series]:
        names = _names(frame)
        if not self.by_name and not set(self.inputs) <= set(names):
            self._check_width(len(names))
            names = list(self.inputs)
        found = match_columns(self.columns, names)
        if absent := [name for name in self.columns if name not in found]:
            spare = set(names) - set(found.values()) - set(self.inputs)
            hint = did_you_mean(absent[0], spare)
            raise InputError(
                f"The table lacks {counted(len(absent), 'column')} that the model needs: "
                f"{listed(absent, 20)}. "
                + (f"{hint} " if hint.endswith("?") else "")
                + "Add or rename what is missing; its cells may be blank."
            )
        position = {name: j for j, name in enumerate(names)}
        return [frame.iloc[:, position[found[name]]] for name in self.columns]

    def _check_width(self, width: int) -> None:
        if width != len(self.inputs):
            raise InputError(
                f"X has {width} features, but the model is expecting {len(self.inputs)} features as input. "
                "Give the columns that it was trained on, in the same order."
            )

    def _infinite(self, counts: Ints) -> list[Notice]:
        names = self.names
        found = {names[j]: (int(counts[j]), "") for j in np.flatnonzero(counts)}
        return [unreadable("infinite_values", found)] if found else []


def _names(frame: pd.DataFrame) -> list[str]:
    return unique_names(map(str, frame.columns))
