"""The rows that `corrpipe predict` writes for each batch; or the best rows of all, and some at random."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from corrpipe.contracts import Floats, Ints, Mask
from corrpipe.errors import Notice
from corrpipe.learning.model import Predictor
from corrpipe.learning.reasons import reasons
from corrpipe.monitoring.tally import checksum_of
from corrpipe.tables.features.encoder import Encoder
from corrpipe.tables.features.profile import Census
from corrpipe.tables.features.unreadable import merge_notices
from corrpipe.tables.hashing import Purpose, uniform
from corrpipe.tables.labels.chances import CHANCE
from corrpipe.tables.names import beside
from corrpipe.tables.reading.reader import Table

#: So many leading rows tell apart two tables of one length, and cost little to encode twice.
HASHED_ROWS = 1_000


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
class OutputBatch:
    """A batch of output rows. Under `--top`, it also keeps their input to explain, their margins to rank by,
    and their `lots`: random numbers, of which the lowest are explored.
    """

    rows: pd.DataFrame
    counts: Counted
    margins: Floats = field(default_factory=lambda: np.empty(0))
    source: pd.DataFrame = field(default_factory=pd.DataFrame)
    lots: Floats = field(default_factory=lambda: np.empty(0))

    def take(self, keep: Mask | Ints) -> "OutputBatch":
        return OutputBatch(
            self.rows.iloc[keep], Counted(), self.margins[keep], self.source.iloc[keep], self.lots[keep]
        )


@dataclass(frozen=True)
class Scoring:
    """Scores one batch of a table. `ids` and `kept` are the input columns to write before and after the
    scores. `seed` decides which rows are explored.
    """

    model: Predictor
    ids: list[str]
    kept: list[str]
    top: int | None
    explain: int
    explore: int = 0
    seed: int = 0

    def __call__(self, batch: Table) -> OutputBatch:
        outputs, names = self.model.outputs, {}
        taken = ["row", *outputs, *(f"reason_{rank + 1}" for rank in range(self.explain))]
        taken += [CHANCE] * bool(self.explore)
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
            return OutputBatch(self._explained(rows, frame), counts)
        source = frame if self.explain else frame[[]]
        lots = uniform(frame.index, self.seed, Purpose.EXPLORE) if self.explore else np.zeros(len(frame))
        whole = OutputBatch(rows, counts, predicted["margin"].to_numpy(), source, lots)
        return replace(_only([whole], self._may_be_written([whole]))[0], counts=counts)

    def output(self, batches: Iterable[OutputBatch]) -> Iterator[pd.DataFrame]:
        """The frames to write: every batch in order, or the `top` rows and the explored ones, best first.

        Rows are ranked by margin, since scores tie at their ceiling. Equal margins keep the table's order.
        """
        if self.top is None:
            yield from (batch.rows for batch in batches)
            return
        best: list[OutputBatch] = []
        rest = -self.top
        for batch in batches:
            best, rest = [*best, batch], rest + batch.counts.rows
            best = _only(best, self._may_be_written(best))
        written, lots = self._is_top(best), np.concatenate([batch.lots for batch in best])
        others = np.flatnonzero(~written)
        written[others[_lowest(lots[others], self.explore)]] = True
        best = _only(best, written)
        rows, source = (pd.concat([getattr(batch, part) for batch in best]) for part in ("rows", "source"))
        if all(batch.source.attrs == best[0].source.attrs for batch in best):
            rows = self._explained(rows, source)
        else:  # Files that are spelt differently are read apart.
            rows = pd.concat([self._explained(batch.rows, batch.source) for batch in best])
        if self.explore:
            rows = rows.assign(
                **{CHANCE: np.where(self._is_top(best), 1, self.explore / max(rest, self.explore))}
            )
        yield rows.iloc[np.argsort(-np.concatenate([batch.margins for batch in best]), kind="stable")]

    def _is_top(self, batches: list[OutputBatch]) -> Mask:
        return _lowest(-np.concatenate([batch.margins for batch in batches]), self.top or 0)

    def _may_be_written(self, batches: list[OutputBatch]) -> Mask:
        """Which rows are the top ones so far, or could be explored whichever rows end up at the top."""
        spare = self.explore and self.explore + (self.top or 0)
        return self._is_top(batches) | _lowest(np.concatenate([batch.lots for batch in batches]), spare)

    def _explained(self, rows: pd.DataFrame, source: pd.DataFrame) -> pd.DataFrame:
        return pd.concat([rows, reasons(self.model, source, self.explain)], axis=1) if self.explain else rows


def seed_part(encoder: Encoder, batch: Table) -> int:
    """This batch's term in the seed of the explored rows: its length, and a hash of any leading rows.

    The sum is the same however a table is batched or saved. It is new for a table that has only grown.
    """
    if not len(leading := batch.frame[batch.frame.index < HASHED_ROWS]):
        return len(batch.frame)
    return len(batch.frame) + checksum_of(encoder, encoder.transform(leading))


def _lowest(values: Floats, count: int) -> Mask:
    """Marks the `count` lowest values. Of equal ones, the first are taken."""
    marks = np.zeros(len(values), dtype=bool)
    marks[np.argsort(values, kind="stable")[:count]] = True
    return marks


def _only(batches: list[OutputBatch], keep: Mask) -> list[OutputBatch]:
    """The batches, at least one, with only the rows to `keep` among them."""
    parts = np.split(keep, np.cumsum([len(batch.margins) for batch in batches])[:-1])
    kept = [batch if part.all() else batch.take(part) for batch, part in zip(batches, parts, strict=True)]
    return [batch for batch in kept if len(batch.margins)] or kept[:1]
