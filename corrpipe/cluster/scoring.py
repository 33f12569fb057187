"""Scoring every row in place, and the summaries of those scores that reach the driver."""

from dataclasses import dataclass, replace
from functools import partial
from operator import itemgetter
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from corrpipe.cluster.hashing import Purpose, uniform
from corrpipe.cluster.pieces import Piece
from corrpipe.cluster.split import Use
from corrpipe.cluster.table import Part
from corrpipe.cluster.training import Layout
from corrpipe.cluster.workers import Workers
from corrpipe.contracts import Floats, NoiseModel, Scorer
from corrpipe.errors import Notice
from corrpipe.inference.summary import Summary, summarise
from corrpipe.learning.fitting import masses_with_blanks
from corrpipe.maths.tally import MOST_SORTED, Bins
from corrpipe.tables.features.encoder import merge_notices
from corrpipe.threads import bounded

if TYPE_CHECKING:
    from distributed import Future


@dataclass(frozen=True)
class Scored:
    """One scored piece, as its worker keeps it.

    `rows` has the columns `margin`, `label`, `truth`, `unit`, `block` and `measured`, and `named` has the
    table's own label, id and group. Both are indexed by `row`. `searched` is the encoded features of a few
    of the measured rows.
    """

    rows: pd.DataFrame
    named: pd.DataFrame
    searched: pd.DataFrame
    notices: list[Notice]

    def __sizeof__(self) -> int:
        """Dask sends work to whichever of its inputs is the largest."""
        return sum(int(frame.memory_usage().sum()) for frame in (self.rows, self.named, self.searched))

    @property
    def measured(self) -> pd.DataFrame:
        return self.rows[self.rows["measured"]]


@dataclass(frozen=True)
class Scores:
    """A table's scored pieces, which stay on the workers. About `measured` of their rows give the figures."""

    pieces: list["Future[Scored]"]
    measured: int
    seed: int
    workers: Workers

    def summary(self, noise: NoiseModel, edge: float | None = None) -> Summary:
        """The measured rows, tallied on bins that are fitted to a sample of their margins."""
        some = partial(_some_margins, MOST_SORTED / 2 / self.measured, self.seed)
        bins = Bins.fit(self.workers.total(some, self.pieces, np.append), edge)
        return self.workers.total(partial(_summarise, noise, bins), self.pieces)

    def doubts(self, noise: NoiseModel) -> list[str]:
        """The noise model sees all the measured labels at once, on one worker."""
        labels = list(self.workers.map(_measured_labels, self.pieces))
        return self.workers.submit(partial(_doubts, noise), labels).result()

    def searched(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The features and the scores of a bounded sample of the measured rows."""
        found = self.workers.total(_searched, self.pieces)
        return pd.concat(map(itemgetter(0), found)), pd.concat(map(itemgetter(1), found))

    def notices(self) -> list[Notice]:
        return self.workers.total(_notices, self.pieces, _merged)


def score(side: Part, layout: Layout, scorer: Scorer, measured: int, search: int, workers: Workers) -> Scores:
    """`search` is how many of the measured rows should keep their features."""
    function = partial(_score, side, layout, scorer, search / measured)
    return Scores(list(workers.map(function, side.pieces.each)), measured, layout.split.seed, workers)


def _score(side: Part, layout: Layout, scorer: Scorer, search: float, piece: Piece) -> Scored:
    encoded, split, roles = layout.encode(side.read(piece, side.roles.features)), layout.split, side.roles
    rows, units = encoded.rows, encoded.units
    with bounded(1):
        margins = scorer.margin(encoded.features) if len(rows) else np.empty(0)
    measured = side.is_test | (split.uses(rows.numbers, units) == Use.MEASURED)
    columns: dict[str, Any] = {"margin": margins, "label": rows.labels, "truth": rows.truth, "unit": units}
    scores = pd.DataFrame({**columns, "block": split.blocks(units), "measured": measured}, rows.frame.index)
    named = [name for name in dict.fromkeys((roles.label, roles.id, roles.group)) if name in rows.frame]
    kept = measured & (uniform(rows.numbers, split.seed, Purpose.SEARCH) < search)
    searched = pd.DataFrame(encoded.features.values[kept], rows.frame.index[kept])
    return Scored(scores, rows.frame[named].copy(), searched, encoded.notices)


def _some_margins(share: float, seed: int, piece: Scored) -> Floats:
    rows = piece.measured
    return np.asarray(rows["margin"][uniform(rows.index, seed, Purpose.BINS) < share])


def _summarise(noise: NoiseModel, bins: Bins, piece: Scored) -> Summary:
    margins, labels, blocks, truth = (
        piece.measured[name].to_numpy() for name in ("margin", "label", "block", "truth")
    )
    summary = summarise(margins, *masses_with_blanks(noise, labels), blocks, truth, bins)
    # A sum of tallies has no exact AUC. Nor may a table of one piece, or partitioning would move the figures.
    return replace(summary, labels=replace(summary.labels, auc=None), truth=replace(summary.truth, auc=None))


def _measured_labels(piece: Scored) -> Floats:
    return np.asarray(piece.measured["label"])


def _doubts(noise: NoiseModel, labels: list[Floats]) -> list[str]:
    return noise.doubts(*noise.masses(np.concatenate(labels)))


def _searched(piece: Scored) -> list[tuple[pd.DataFrame, pd.DataFrame]]:
    return [(piece.searched, piece.rows.loc[piece.searched.index])]


def _notices(piece: Scored) -> list[Notice]:
    return piece.notices


def _merged(first: list[Notice], second: list[Notice]) -> list[Notice]:
    return merge_notices([*first, *second])
