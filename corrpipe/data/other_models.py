"""The scores that a saved model, ours or anyone's, gives to a table's rows."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from corrpipe.analysis.contenders import SEEN_SHARE
from corrpipe.contracts import Floats
from corrpipe.data.foreign_inputs import may_be_decimal, plain_table
from corrpipe.data.foreign_outputs import positive_scores
from corrpipe.data.trained_on import seen_by
from corrpipe.errors import ForeignModelError, InputError, Notice
from corrpipe.learning import storage
from corrpipe.learning.class_limits import PREDICT_FIRST
from corrpipe.learning.model import Model
from corrpipe.redaction import redact
from corrpipe.tables.features.profile import Census
from corrpipe.tables.features.unreadable import merge_notices, unreadable
from corrpipe.tables.labels.vocabulary import Vocabulary
from corrpipe.tables.names import listed, match_columns
from corrpipe.tracking.boosters import unseen_in
from corrpipe.tracking.foreign import Foreign
from corrpipe.tracking.serving import plugin_files

#: Warnings of the cells that a model could not read, and the counts for drift.
Survey = tuple[list[Notice], Census]


@dataclass(frozen=True)
class OtherModel:
    """A saved model to evaluate or to beat: one of corrpipe's, or any other MLflow model.

    `features` are the columns to give a model that does not name its own. `written` holds the columns of
    `text_columns` as the file spells them.
    """

    name: str
    model: Model | Foreign
    features: Sequence[str]
    vocabulary: Vocabulary
    written: Mapping[str, pd.Series] = field(default_factory=dict)

    @classmethod
    def open(cls, name: str, folder: Path, features: Sequence[str], vocabulary: Vocabulary) -> "OtherModel":
        name = redact(name)
        with suppress(ForeignModelError):
            if isinstance(model := storage.load(folder, plugin_files(folder)), Model):
                return cls(name, model, features, vocabulary)
            raise InputError(
                f"{name} predicts more than two classes, so it gives no single score to judge or to beat. "
                + PREDICT_FIRST
            )
        try:
            return cls(name, Foreign.load(folder), features, vocabulary)
        except Exception as error:
            raise InputError(
                f"MLflow cannot load {name}: {_said(error)}. Install what its requirements.txt lists."
            ) from None

    @property
    def text_columns(self) -> list[str]:
        """The columns that the model takes as strings, which must not be parsed: `1.10` must not become
        1.1.
        """
        return [] if isinstance(self.model, Model) else self.model.text_columns

    def scores(self, frame: pd.DataFrame, ours: Literal["score", "margin"] = "score") -> Floats:
        """A score for each row, higher for positives. `ours` names the output to take from a corrpipe
        model.
        """
        with self._refusing():
            if isinstance(self.model, Model):
                return np.asarray(self.model.predict_batch(frame, with_margins=True)[0][ours])
            scores = positive_scores(self.model.outputs(self._inputs(frame, self.model)), self.vocabulary)
        if len(scores) != len(frame) or not np.isfinite(scores).all():
            raise InputError(f"{self.name} did not give a finite score for each row. Check the model.")
        return scores

    def survey(self, frame: pd.DataFrame) -> Survey:
        """The cells of this frame that the model cannot read and, for a corrpipe model, the counts that
        detect drift.
        """
        if frame.empty:
            return [], Census()
        if isinstance(self.model, Foreign):
            with self._refusing():
                return self._doubts(frame, self.model), Census()
        encoder = replace(self.model.encoder, text=None)
        features, notices = encoder.transform_noting(frame)
        return notices, encoder.census(features)

    def notices(self, columns: Sequence[str], surveys: Iterable[Survey]) -> list[Notice]:
        """Warnings that the model may be misreading the table, and so look worse than it is.

        `surveys` are those of all the table's parts, and `columns` are its column names.
        """
        notices, census = list[Notice](), Census()
        for more, counted in surveys:
            notices, census = merge_notices(notices + more), census + counted
        if isinstance(self.model, Model):
            notices += self.model.encoder.drift(census, notices)
        notices = [Notice(each.code, f"For {self.name}: {each.message}") for each in notices]
        if isinstance(self.model, Model) or _named(self.model, columns):
            return notices
        message = (
            f"{self.name} does not name this table's columns, so it was given those without a role, by "
            f"position: {listed(self.features)}. Its figures are wrong unless it was trained on just those, "
            "in that order. Save it with a signature to be sure."
        )
        return [*notices, Notice("columns_by_position", message)]

    def familiarity(self, frame: pd.DataFrame) -> list[Notice]:
        """A warning if the model is known to have been trained on these rows."""
        seen = min(float(np.sum(seen_by(self.model, frame))), len(frame))
        message = (
            f"{self.name} was trained on about {seen:,.0f} of these {len(frame):,} rows, or on others with "
            "the same ids. That would flatter it: judge it on rows that are new to it."
        )
        return [Notice("model_trained_on_rows", message)] if seen > SEEN_SHARE * len(frame) else []

    @contextmanager
    def _refusing(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            raise InputError(f"{self.name} cannot score these rows. {_said(error)}.") from None

    def _found(self, frame: pd.DataFrame, model: Foreign) -> dict[str, str]:
        """The table's name for each of the model's columns, in the model's order."""
        wanted = _named(model, frame.columns) or list(self.features)
        found = match_columns(wanted, frame.columns)
        if absent := [name for name in wanted if name not in found]:
            raise InputError(f"The table lacks {listed(absent)}, which its signature names")
        return {name: found[name] for name in wanted}

    def _inputs(self, frame: pd.DataFrame, model: Foreign) -> pd.DataFrame:
        """The model's columns, under its names and in its types."""
        found = self._found(frame, model)
        table = frame.assign(**self.written)[list(found.values())]
        return plain_table(table, model.takes_text(len(found))).set_axis(list(found), axis="columns")

    def _doubts(self, frame: pd.DataFrame, model: Foreign) -> list[Notice]:
        """Warnings of categories that the model never saw, and of a query's text that it got as numbers."""
        found, table = self._found(frame, model), self._inputs(frame, model)
        unseen = {name: unseen_in(table[name], each) for name, each in model.categories(table).items()}
        counts = {name: (len(cells), str(cells.iloc[0])) for name, cells in unseen.items() if len(cells)}
        notices = [unreadable("unseen_categories", counts)] if counts else []
        parsed = [
            name
            for (name, ours), as_text in zip(found.items(), model.takes_text(len(found)), strict=True)
            if as_text is None and may_be_decimal(frame[ours])
            if table[name].dtype.kind != "O" and table[name].notna().any()
        ]
        message = (
            f"It has no types for {listed(parsed)}, which it was given as numbers or booleans. Its "
            "figures are wrong if it was trained on them as text. Save it with a signature to be sure."
        )
        return [*notices, Notice("types_assumed", message)] if parsed else notices


def _named(model: Foreign, columns: Sequence[str]) -> list[str]:
    """The model's input columns: those of its signature, or else those of its training, if the table has
    all.
    """
    own = model.own_columns
    return model.columns or (own if len(match_columns(own, columns)) == len(own) else [])


def _said(error: Exception) -> str:
    return redact(" ".join(str(error).split()))[:500].rstrip(".") or type(error).__name__
