"""How the labels of training were written, which a model keeps so that it can read those of a new batch."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from corrpipe.builtin.report_dates import Moment, ReportDates
from corrpipe.contracts import Floats
from corrpipe.contracts.varying import PLAIN_NUMBERS, ColumnKind
from corrpipe.errors import InputError
from corrpipe.learning.model import Predictor
from corrpipe.monitoring.reference import LabelRates
from corrpipe.tables.labels.conditions import read_conditions
from corrpipe.tables.labels.folding import Folding
from corrpipe.tables.labels.vocabulary import Vocabulary
from corrpipe.tables.matrices import as_frame
from corrpipe.tables.names import match_columns

#: Start dates are tallied in steps of about this share of the oldest age in training.
FINEST_AGE = 1 / 2048


@dataclass(frozen=True)
class LabelMemory:
    """The labels' vocabulary as text, and `data.blank`.

    `columns` has the table's name for each of the noise model's columns, such as that of `data.time`.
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

    def keys(
        self, rates: LabelRates, table: Any, labels: Floats, as_of: Moment | None
    ) -> tuple[pd.Series, float, bool]:
        """Each row's source or start date, the last date, and whether the times are plain numbers.

        Ages are computed only once the whole batch is read, since by default they run to its last date.
        """
        if not (reads := rates.reads.tolist()):
            return pd.Series(pd.Categorical.from_codes(np.zeros(len(labels), int), [""])), -np.inf, False
        conditions = self._conditions(as_frame(table), reads, "date" if rates.by_age else "category")
        if not rates.by_age:
            return conditions[reads[0]], -np.inf, False
        dates = ReportDates(conditions, labels, reads[0], reads[1] if reads[1:] else None)
        # A positive needs no report date here, so one that has none is checked as a 0 would be.
        replace(dates, labels=np.where(np.isnan(dates.reports), 0 * labels, labels)).check(as_of)
        step = 2 ** np.floor(np.log2(max(rates.strata[-1], 1e-9) * FINEST_AGE))
        starts = ((conditions[reads[0]] / step).round() * step).fillna(np.inf)
        return starts, dates.last_day(), PLAIN_NUMBERS in conditions.attrs

    def _conditions(self, table: Any, names: Sequence[str], kind: ColumnKind) -> pd.DataFrame:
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
    """Store a `LabelMemory` in the model's extras, if its labels are yes/no."""
    if getattr(model, "reference", None) is None or words.spelling is None:
        return
    named: Any = words.positive
    positive = (
        [*map(str, named)] if pd.api.types.is_list_like(named) else None if named is None else str(named)
    )
    spelling, classes, abstain = (
        [*map(str, each)] for each in (words.spelling, words.classes, words.abstain)
    )
    memory = LabelMemory(spelling, positive, classes, abstain, blank, dict(columns))
    model.extras = {**model.extras, "labels": asdict(memory)}
