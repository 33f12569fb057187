"""From a table as people have it to a matrix of features, the same way at training and at prediction."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from corrpipe.contracts.backend import Features
from corrpipe.contracts.types import Floats, Ints
from corrpipe.errors import AUDIT_INSTEAD, InputError, NoFeaturesError, Notice, did_you_mean
from corrpipe.tables import matrices
from corrpipe.tables.features.columns import FEW_ROWS, Column
from corrpipe.tables.features.drift import find_drift
from corrpipe.tables.features.profile import Census, Profile, training_sample
from corrpipe.tables.features.selection import select_columns
from corrpipe.tables.features.unreadable import merge_notices, unread_cells, unreadable
from corrpipe.tables.names import counted, listed, match_columns, unique_names
from corrpipe.tables.text.columns import NO_TEXT, TextColumns, TextSpec
from corrpipe.tables.text.embedding import ALONE, Effort
from corrpipe.tables.text.pretrained import PACKAGES
from corrpipe.tables.text.tokens import texts_of
from corrpipe.tables.values.spelling import Origin

#: An encoding with no vector is written in the version before this, which more releases can read.
FORMAT_VERSION = 3


@dataclass(frozen=True)
class Encoder:
    """The encoding of each feature column.

    `inputs` names all the columns of the training table, also those left out. A table with named columns is
    matched to them by name, if the encoder was fitted on one; anything else is matched by position.
    """

    encodings: tuple[Column, ...]
    inputs: tuple[str, ...]
    by_name: bool
    notices: list[Notice] = field(default_factory=list, compare=False)
    profile: Profile | None = field(default=None, compare=False, repr=False)
    text: TextColumns | None = field(default=None, compare=False, repr=False)

    @classmethod
    def fit(cls, X: Any, text: TextSpec = NO_TEXT, effort: Effort = ALONE) -> "Encoder":
        """Choose each column's encoding, and summarise its values so that drift can be detected later."""
        if X is None:
            raise NoFeaturesError(f"There is no column to learn from. Give some features. {AUDIT_INSTEAD}")
        table = matrices.as_frame(X)
        table = table if isinstance(table, pd.DataFrame) else matrices.as_matrix(table)
        encoder = cls._choose(table, text)
        is_sparse = sparse.issparse(table)
        rows = training_sample(table.shape[0], len(encoder.names), is_sparse)
        sample = table.iloc[rows] if encoder.by_name else (table.tocsr() if is_sparse else table)[rows]
        values = encoder.transform(sample).values
        profile = Profile.fit(values, encoder._watched, encoder.levels, table.shape[0])
        columns = TextColumns.fit(encoder.texts(table), text.model, effort) if encoder.text_names else None
        return replace(encoder, profile=profile, text=columns)

    @classmethod
    def _choose(cls, table: Any, text: TextSpec) -> "Encoder":
        by_name = isinstance(table, pd.DataFrame)
        for size, what in zip(table.shape, ("sample(s)", "feature(s)"), strict=True):
            if size == 0:
                raise NoFeaturesError(
                    f"The table has 0 {what} (shape={table.shape}) while a minimum of 1 is required. "
                    "Give it rows, and a column besides the label."
                )
        inputs = tuple(_names(table) if by_name else (f"x{j}" for j in range(table.shape[1])))
        if text.columns and not by_name:
            raise InputError("text names columns, so the features must be a DataFrame.", "data.text")
        if not by_name and table.dtype.kind in "biuf":
            return cls(tuple(Column(name, "number") for name in inputs), inputs, by_name)
        frame = table if by_name else pd.DataFrame(table)
        encodings, notices = select_columns(frame, inputs, text.columns, keep_all=not by_name)
        return cls(tuple(encodings), inputs, by_name, notices)

    @property
    def columns(self) -> list[str]:
        """The input columns that `transform` needs."""
        return [column.name for column in self.encodings]

    @cached_property
    def names(self) -> list[str]:
        """The name of each feature. Those of a vector share one. Text topics come last, and have none."""
        return [name for column in self.encodings for name in column.names]

    @cached_property
    def levels(self) -> tuple[int, ...]:
        return tuple(len(column.categories) for column in self.encodings for _ in column.names)

    @property
    def text_names(self) -> list[str]:
        return [column.name for column in self.encodings if column.kind == "text"]

    @property
    def packages(self) -> tuple[str, ...]:
        """The packages that this encoder needs beyond corrpipe's own dependencies."""
        return PACKAGES if self.text is not None and self.text.pretrained is not None else ()

    def texts(self, X: Any) -> dict[str, list[str]]:
        frame = self.table_of(X)
        frame = frame if isinstance(frame, pd.DataFrame) else pd.DataFrame(frame, columns=self.inputs)
        picked = zip(self.encodings, self.pick(frame), strict=True)
        return {column.name: texts_of(cells) for column, cells in picked if column.kind == "text"}

    def table_of(self, X: Any) -> Any:
        """`X` as a DataFrame if its columns are to be matched by name, and otherwise as it is."""
        return X if not self.by_name and hasattr(X, "__array__") else matrices.as_frame(X)

    def transform(self, X: Any) -> Features:
        return self.transform_noting(X)[0]

    def transform_noting(self, X: Any, effort: Effort = ALONE) -> tuple[Features, list[Notice]]:
        """The features, and warnings that count the cells that had to be taken as missing."""
        X = self.table_of(X)
        if not isinstance(X, pd.DataFrame):
            X = matrices.as_matrix(X)
            self._check_width(X.shape[1])
            if self._is_plain and X.dtype.kind in "biuf":
                values, infinities = matrices.from_numbers(X)
                return Features(values, self.levels), self._infinite(infinities)
            X = pd.DataFrame(X.toarray() if sparse.issparse(X) else X, columns=self.inputs, copy=False)

        origin = Origin.of(X)
        if len(X) <= FEW_ROWS and (numbers := self._as_numbers(X, origin)) is not None:
            values, infinities = matrices.from_numbers(numbers)
            return Features(values, self.levels), self._infinite(infinities)
        arrays: list[Floats] = []
        notices: list[Notice] = []
        for encoding, column in zip(self.encodings, self.pick(X), strict=True):
            encoded, failed = encoding.encode(column, origin.spelling_of(column.name))
            arrays += encoded
            if failed is not None and failed.any():
                is_word = encoding.kind in ("category", "boolean")
                code = "unseen_categories" if is_word else "unreadable_values"
                example = str(column.iloc[int(failed.argmax())])
                notices.append(unreadable(code, {encoding.name: (int(failed.sum()), example)}))
        values, infinities = matrices.from_columns(arrays, len(X))
        features = Features(values, self.levels)
        if self.text is not None:
            features = self.text.added_to(features, self.texts(X), effort)
        return features, merge_notices(notices + self._infinite(infinities))

    def census(self, features: Features) -> Census:
        """The counts of a batch that `drift` compares with training. Those of several batches add up."""
        return Census() if self.profile is None else self.profile.census(features.values)

    def drift(
        self, census: Census, notices: Iterable[Notice], expected: Collection[str] = ()
    ) -> list[Notice]:
        """Warnings of how the counted rows differ from those of training, but for the `expected` columns.

        `notices` are from encoding the rows.
        """
        if self.profile is None:
            return []
        return find_drift(self.profile, self.profiled, census, unread_cells(notices), expected)

    def to_dict(self) -> dict[str, Any]:
        return {
            "format_version": FORMAT_VERSION - all(each.kind != "vector" for each in self.encodings),
            "inputs": list(self.inputs),
            "by_name": self.by_name,
            "columns": [column.to_dict() for column in self.encodings],
            "profile": self.profile and self.profile.to_dict(),
        }

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "Encoder":
        try:
            if saved["format_version"] <= FORMAT_VERSION:
                encodings = tuple(map(Column.from_dict, saved["columns"]))
                profile = Profile.from_dict(saved["profile"]) if saved.get("profile") else None
                return cls(encodings, tuple(saved["inputs"]), saved["by_name"], profile=profile)
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise InputError(
                f"The model's feature encoding is damaged ({error!r}). Train it again."
            ) from error
        raise InputError("The model's feature encoding is from a newer corrpipe. Upgrade corrpipe to use it.")

    @cached_property
    def _is_plain(self) -> bool:
        """Whether an array of numbers is its own encoding."""
        return len(self.encodings) == len(self.inputs) and all(
            column.kind in ("number", "boolean") and not column.spelling.missing for column in self.encodings
        )

    @property
    def starts(self) -> Ints:
        """The position of each column's first feature."""
        return np.cumsum([0, *(len(column.names) for column in self.encodings[:-1])])

    @property
    def _watched(self) -> Ints:
        """The features that may show drift: each column's first, and then the rest of each vector."""
        lengths = np.array([column.length for column in self.encodings])
        rests = (self.starts[j] + np.arange(1, lengths[j]) for j in np.flatnonzero(lengths > 1))
        return np.concatenate([self.starts, *rests])

    @cached_property
    def profiled(self) -> list[Column]:
        """The columns that the profile describes, in its order."""
        positions = np.empty(0, int) if self.profile is None else self.profile.positions
        return [self.encodings[j] for j in np.searchsorted(self.starts, positions, "right") - 1]

    def _as_numbers(self, frame: pd.DataFrame, origin: Origin) -> Floats | None:
        """The feature columns as one array, if all hold plain numbers; otherwise None. It is a fast path."""
        if origin != Origin() or any(
            each.kind != "number" or each.spelling.missing for each in self.encodings
        ):
            return None
        chosen = frame.take(self._positions(frame), axis=1)
        is_plain = all(isinstance(dtype, np.dtype) and dtype.kind in "iuf" for dtype in set(chosen.dtypes))
        return chosen.to_numpy(float) if is_plain else None

    def pick(self, frame: pd.DataFrame) -> list[pd.Series]:
        """The frame's column for each of `columns`."""
        return [frame.iloc[:, j] for j in self._positions(frame)]

    def _positions(self, frame: pd.DataFrame) -> list[int]:
        """The position in the frame of each of `columns`. A frame that lacks one is refused."""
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
        return [position[found[name]] for name in self.columns]

    def _check_width(self, width: int) -> None:
        if width != len(self.inputs):
            raise InputError(
                f"X has {width} features, but the model is expecting {len(self.inputs)} features as input. "
                "Give the columns that it was trained on, in the same order."
            )

    def _infinite(self, counts: Ints) -> list[Notice]:
        found = {self.names[j]: (int(counts[j]), "") for j in np.flatnonzero(counts)}
        return [unreadable("infinite_values", found)] if found else []


def _names(frame: pd.DataFrame) -> list[str]:
    return unique_names(map(str, frame.columns.tolist()))
