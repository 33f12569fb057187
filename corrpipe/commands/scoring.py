"""The rows that `corrpipe predict` writes for each batch, and the best rows of them all."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from corrpipe.contracts import Floats, Ints, Mask
from corrpipe.errors import Notice
from corrpipe.learning.model import Predictor
from corrpipe.learning.reasons import reasons
from corrpipe.tables.features.profile import Census
from corrpipe.tables.features.unreadable import merge_notices
from corrpipe.tables.names import beside
from corrpipe.tables.reading.reader import Table


@dataclass
class Counted:
    """Totals over the rows scored so far: rows, predictions, warnings, and the counts that detect drift."""

    rows: int = 0
    #: The rows with each prediction, by its name in a sentence. Negatives are not counted.
    predicted: Counter[str] = field(default_factory=Counter)
    notices: list[Notice] = field(default_factory=list)
    census: Census = field(default_factory=Census)

    def add(self, other: "Counted") -> None:
        self.rows += other.rows
        self.predicted.update(other.predicted)
        self.census += other.census
        self.notices = merge_notices([*self.notices, *other.notices])


@dataclass(frozen=True)
class Batch:
    """A batch of output rows. Under `--top`, it also keeps their margins to rank by, and their input to
    explain.
    """

    rows: pd.DataFrame
    counts: Counted
    margins: Floats = field(default_factory=lambda: np.empty(0))
    source: pd.DataFrame = field(default_factory=pd.DataFrame)

    def take(self, keep: Mask | Ints) -> "Batch":
        return Batch(self.rows.iloc[keep], Counted(), self.margins[keep], self.source.iloc[keep])


@dataclass(frozen=True)
class Scoring:
    """Scores one batch of a table. `ids` and `kept` are the input columns to write before and after the
    scores.
    """

    model: Predictor
    ids: list[str]
    kept: list[str]
    top: int | None
    explain: int

    def __call__(self, batch: Table) -> Batch:
        outputs, names = self.model.outputs, {}
        taken = ["row", *outputs, *(f"reason_{rank + 1}" for rank in range(self.explain))]
        for column in (*self.ids, *self.kept):
            taken.append(beside(column, taken))
            names[column] = taken[-1]
        frame = batch.frame
        predicted, notices, census = self.model.predict_batch(frame, with_margins=True)
        columns = {
            "row": frame.index.to_numpy(),
            **{names[column]: frame[column] for column in self.ids},
            **{name: predicted[name] for name in outputs},
            **{names[column]: frame[column] for column in self.kept},
        }
        rows = pd.DataFrame(columns, index=frame.index, copy=False)
        sizes = predicted["prediction"].value_counts().to_dict()
        named = {name: sizes.get(value, 0) for value, name in self.model.counted_predictions.items()}
        counts = Counted(len(frame), Counter(named), [*batch.notices, *notices], census)
        if self.top is None:
            return Batch(self._explained(rows, frame), counts)
        whole = Batch(rows, counts, predicted["margin"].to_numpy(), frame if self.explain else frame[[]])
        return replace(_best([whole], self.top)[0], counts=counts)

    def output(self, batches: Iterable[Batch]) -> Iterator[pd.DataFrame]:
        """The frames to write: every batch in order, or only the `top` rows, best first.

        Rows are ranked by margin, since scores tie at their ceiling. Equal margins keep the table's order.
        """
        if self.top is None:
            yield from (batch.rows for batch in batches)
            return
        best: list[Batch] = []
        for batch in batches:
            best = _best([*best, batch], self.top)
        rows, source = (pd.concat([getattr(batch, part) for batch in best]) for part in ("rows", "source"))
        if all(batch.source.attrs == best[0].source.attrs for batch in best):
            rows = self._explained(rows, source)
        else:  # Files that are spelt differently are read apart.
            rows = pd.concat([self._explained(batch.rows, batch.source) for batch in best])
        yield rows.iloc[np.argsort(-np.concatenate([batch.margins for batch in best]), kind="stable")]

    def _explained(self, rows: pd.DataFrame, source: pd.DataFrame) -> pd.DataFrame:
        return pd.concat([rows, reasons(self.model, source, self.explain)], axis=1) if self.explain else rows


def _best(batches: list[Batch], count: int) -> list[Batch]:
    """The batches, at least one, with only the `count` best rows among them."""
    margins = np.concatenate([batch.margins for batch in batches])
    keep = np.zeros(len(margins), dtype=bool)
    keep[np.argsort(-margins, kind="stable")[:count]] = True
    parts = np.split(keep, np.cumsum([len(batch.margins) for batch in batches])[:-1])
    kept = [batch if part.all() else batch.take(part) for batch, part in zip(batches, parts, strict=True)]
    return [batch for batch in kept if len(batch.margins)] or kept[:1]
