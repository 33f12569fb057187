"""A scored table as pieces, and the sums over them. A table in memory is one piece."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial, reduce
from typing import Any, Literal, TypeVar

import numpy as np

from corrpipe.contracts import Floats, Ints, Mask, NoiseModel
from corrpipe.errors import Notice
from corrpipe.inference.summary import Summary, summarise
from corrpipe.maths.bootstrap import random_blocks
from corrpipe.maths.tally import MOST_SORTED, Bins, Tally
from corrpipe.rows import Rows
from corrpipe.structure.channel import Channel
from corrpipe.tables.hashing import Purpose, uniform

T = TypeVar("T")
Change = Callable[[Rows], Rows]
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
    #: Why the checked rows that claim to be a random sample are none.
    flaw: Notice | None = None

    @classmethod
    def whole(
        cls, rows: Rows, seed: int, names: Sequence[str] = (), change: Change = replace, **details: Any
    ) -> "Scored":
        """Rows in memory, after a `change` that needs their blocks. With `names`, a sample keeps its
        features."""
        rows, sample = change(replace(rows, blocks=random_blocks(len(rows), rows.units, seed))), None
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
    def weight(self) -> float:
        return self.total(_weight)

    @cached_property
    def checked(self) -> Rows:
        return self.total(_checked)

    @cached_property
    def fitted(self) -> Rows:
        """The rows that a channel is fitted to. All votes are needed, since a labeller may have cast few."""
        return self.total(partial(_fitted, MOST_FITTED / len(self), self.seed))

    def summary(self, noise: NoiseModel, edge: float | None = None, change: Change = replace) -> Summary:
        """The measured rows after a `change`, tallied on bins that have `edge` among their edges."""
        share = 1.0 if self.workers.is_local else MOST_SORTED / 2 / max(self.counts[1], 1)
        bins = Bins.fit(
            self.total(partial(_after, change, partial(_some_scores, share, self.seed)), np.append), edge
        )
        summary = self._tallied(noise, bins, change)
        if self.workers.is_local:
            return summary
        # A sum of tallies has no exact AUC. Nor may one piece, or partitioning would move the figures.
        return replace(
            summary, labels=replace(summary.labels, auc=None), truth=replace(summary.truth, auc=None)
        )

    def summary_of(
        self, members: Callable[[Rows], Mask], noise: NoiseModel, bins: Bins, truth: Callable[[Rows], Floats]
    ) -> Summary:
        """Some of the measured rows, with what `truth` expects of them."""
        return self._tallied(noise, bins, partial(_expecting, members, truth))

    def _tallied(self, noise: NoiseModel, bins: Bins, change: Change) -> Summary:
        summary: Summary = self.total(partial(_after, change, partial(_summarise, noise, self.channel, bins)))
        return replace(
            summary, scale=self.scale, evened=summary.evened and replace(summary.evened, scale=self.scale)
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


def _weight(rows: Rows) -> float:
    return float(rows.weight.sum())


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
    pos, neg = rows.masses(noise)
    summary = summarise(rows.scores, pos, neg, rows.blocks, rows.true_masses(), bins)

    def tally(pos: Floats, neg: Floats) -> Tally:
        return Tally.count(bins, bins.of(rows.scores), rows.blocks, pos, neg)

    if rows.expected is not None:
        summary = replace(summary, expected=tally(pos * rows.expected, neg * rows.expected))
    if rows.unsampled is not None:
        summary = replace(summary, unsampled=tally(pos * rows.unsampled, neg * rows.unsampled))
    if channel is None:
        return summary
    evened = channel.evened(rows)
    common = summarise(rows.scores, *rows.weighted(*evened.masses), rows.blocks, None, bins)
    return replace(summary, evened=common, shares=tally(*rows.weighted(*evened.shares)))


def _after(change: Change, function: Callable[[Rows], T], rows: Rows) -> T:
    return function(change(rows))


def _expecting(members: Callable[[Rows], Mask], truth: Callable[[Rows], Floats], rows: Rows) -> Rows:
    rows = rows.without_columns().take(members(rows))
    return replace(rows, expected=truth(rows)) if rows.expected is None else rows


def _masses(noise: NoiseModel, rows: Rows) -> Floats:
    return np.array(replace(_measured(rows), weights=None).masses(noise))


def _doubts(noise: NoiseModel, masses: Floats) -> list[str]:
    return noise.doubts(*masses)
