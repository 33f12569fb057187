"""A scored table as pieces, and the sums over them. A table in memory is one piece."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial, reduce
from typing import Any, Literal, TypeVar

import numpy as np

from corrpipe.contracts import Floats, Ints, NoiseModel
from corrpipe.errors import Notice
from corrpipe.inference.summary import Summary, summarise
from corrpipe.maths.bootstrap import random_blocks
from corrpipe.maths.tally import MOST_SORTED, Bins, Tally
from corrpipe.rows import Rows
from corrpipe.structure.channel import Channel
from corrpipe.tables.hashing import Purpose, uniform

T = TypeVar("T")
#: Enough rows to show a column that the noise follows, at a cost that does not grow with the table. A rare
#: label takes more rows, and a wide table gets fewer.
SCREENED_ROWS, SCREENED_RARE_ROWS, SCREENED_CELLS, FEWEST_SCREENED = 20_000, 300, 4_000_000, 3_000
#: Enough rows to fix how the strata differ to a few tenths of a point, at a bounded cost.
MOST_FITTED = 300_000


class Serial:
    """Works through pieces in this process. `cluster.workers.Workers` does the same on a cluster."""

    is_local = True

    def total(
        self,
        function: Callable[[Any], T],
        items: Sequence[Any],
        add: Callable[[T, T], T] = operator.add,
        then: Callable[[T], Any] | None = None,
    ) -> Any:
        """The sum of `function` over the items in their order, or what `then` makes of that sum."""
        total = reduce(add, map(function, items))
        return total if then is None else then(total)


@dataclass(frozen=True)
class Scored:
    """Each of `pieces` is `Rows` with scores and blocks, wherever `workers` keep it.

    `sample` has the encoded features, called `names`, of some measured rows and of the checked rows.
    """

    pieces: Sequence[Any]
    seed: int
    workers: Serial = field(default_factory=Serial)
    sample: Rows | None = None
    names: Sequence[str] = ()
    notices: Sequence[Notice] = ()
    scale: Literal["margin", "caller"] = "margin"
    channel: Channel | None = None

    @classmethod
    def whole(cls, rows: Rows, seed: int, names: Sequence[str] = (), **details: Any) -> "Scored":
        """Rows in memory. With `names`, a sample of them keeps its features."""
        rows, sample = replace(rows, blocks=random_blocks(len(rows), rows.units, seed)), None
        if names:
            measured = np.count_nonzero(rows.measured)
            share = screened_rows(np.mean(rows.labels == 1), len(names)) / measured
            sample = screening_sample(rows, share, seed)
        return cls([rows.without_columns()], seed, sample=sample, names=names, **details)

    def total(self, function: Callable[[Rows], T], add: Callable[[T, T], T] = operator.add) -> T:
        total: T = self.workers.total(function, self.pieces, add)
        return total

    @cached_property
    def counts(self) -> tuple[int, int, int]:
        """How many rows there are, how many are measured, and how many are labelled positive."""
        rows, measured, positives = self.total(_counts).tolist()
        return rows, measured, positives

    def __len__(self) -> int:
        return self.counts[0]

    @cached_property
    def checked(self) -> Rows:
        return self.total(_checked)

    @cached_property
    def fitted(self) -> Rows:
        """The rows that a channel is fitted to. All votes are needed, since a labeller may have cast few."""
        return self.total(partial(_fitted, MOST_FITTED / len(self), self.seed))

    def summary(self, noise: NoiseModel, edge: float | None = None) -> Summary:
        """The measured rows, tallied on bins that have `edge` among their edges."""
        share = 1.0 if self.workers.is_local else MOST_SORTED / 2 / max(self.counts[1], 1)
        bins = Bins.fit(self.total(partial(_some_scores, share, self.seed), np.append), edge)
        summary = replace(self.total(partial(_summarise, noise, self.channel, bins)), scale=self.scale)
        summary = replace(summary, evened=summary.evened and replace(summary.evened, scale=self.scale))
        if self.workers.is_local:
            return summary
        # A sum of tallies has no exact AUC. Nor may one piece, or partitioning would move the figures.
        return replace(
            summary, labels=replace(summary.labels, auc=None), truth=replace(summary.truth, auc=None)
        )

    def doubts(self, noise: NoiseModel) -> list[str]:
        """The noise model sees the masses of all the measured rows at once, in one place."""
        masses, ask = partial(_masses, noise), partial(_doubts, noise)
        return list(self.workers.total(masses, self.pieces, partial(np.append, axis=1), ask))


def screened_rows(base_rate: float, columns: int) -> int:
    wanted = max(SCREENED_ROWS, SCREENED_RARE_ROWS / max(min(base_rate, 1 - base_rate), 1e-9))
    return int(max(min(wanted, SCREENED_CELLS / columns), FEWEST_SCREENED))


def screening_sample(rows: Rows, share: float, seed: int) -> Rows:
    """This share of the measured rows, which alone count as measured, and the random sample of checks."""
    chosen = rows.measured & (uniform(rows.positions, seed, Purpose.SEARCH) < share)
    return replace(rows, columns=None, measured=chosen).take(chosen | rows.sampled)


def _counts(rows: Rows) -> Ints:
    return np.array([len(rows), np.count_nonzero(rows.measured), np.count_nonzero(rows.labels == 1)])


def _checked(rows: Rows) -> Rows:
    return rows.without_columns().take(rows.checked)


def _measured(rows: Rows) -> Rows:
    return rows.without_columns().take(rows.measured)


def _some_scores(share: float, seed: int, rows: Rows) -> Floats:
    kept = (
        rows.measured if share >= 1 else rows.measured & (uniform(rows.positions, seed, Purpose.BINS) < share)
    )
    return rows.scores[kept]


def _fitted(share: float, seed: int, rows: Rows) -> Rows:
    kept = (uniform(rows.positions, seed, Purpose.FIT) < share) | (rows.votes is not None)
    return rows.without_columns().take(kept)


def _summarise(noise: NoiseModel, channel: Channel | None, bins: Bins, rows: Rows) -> Summary:
    rows = _measured(rows)
    summary = summarise(rows.scores, *rows.masses(noise), rows.blocks, rows.true_masses(), bins)
    if channel is None:
        return summary
    evened = channel.evened(rows)
    shares = Tally.count(bins, bins.of(rows.scores), rows.blocks, *evened.shares)
    return replace(
        summary, evened=summarise(rows.scores, *evened.masses, rows.blocks, None, bins), shares=shares
    )


def _masses(noise: NoiseModel, rows: Rows) -> Floats:
    return np.array(_measured(rows).masses(noise))


def _doubts(noise: NoiseModel, masses: Floats) -> list[str]:
    return noise.doubts(*masses)
