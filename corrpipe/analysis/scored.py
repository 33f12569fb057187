"""A scored table as pieces, and the sums over them. A table in memory is one piece."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial, reduce
from typing import Any, TypeVar

import numpy as np

from corrpipe.contracts import Floats, Ints, NoiseModel
from corrpipe.errors import Notice
from corrpipe.inference.estimate import Members
from corrpipe.inference.from_checks import FEWEST_SAMPLED
from corrpipe.inference.summary import Scale, Summary, summarise
from corrpipe.maths.tally import MOST_SORTED, ONE_BIN, Bins, Tally
from corrpipe.rows import ScoredRows, Taught
from corrpipe.structure.base import FittedStructure
from corrpipe.tables.hashing import Purpose, uniform

T = TypeVar("T")
Change = Callable[[ScoredRows], ScoredRows]
RowValues = Callable[[ScoredRows], Floats]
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
        """The sum of `function` over the items, in their order. If `then` is given, what it makes of that
        sum.
        """
        total = reduce(add, map(function, items))
        return total if then is None else then(total)


@dataclass(frozen=True)
class Scored:
    """A scored table. Each of `pieces` is `ScoredRows`, in this process or wherever `workers` keep it."""

    pieces: Sequence[Any]
    seed: int
    workers: Serial = field(default_factory=Serial)
    #: Some of the measured rows and the random sample of checks, with their features, which have these names.
    sample: ScoredRows | None = None
    names: Sequence[str] = ()
    notices: Sequence[Notice] = ()
    scale: Scale = "margin"
    #: Whether the scores are known to be cross-validated predictions of the labels, which show the noise.
    out_of_fold: bool = True
    structure: FittedStructure | None = None
    #: Why the checked rows that claim to be a random sample are none.
    flaw: Notice | None = None

    @classmethod
    def whole(
        cls, rows: ScoredRows, seed: int, names: Sequence[str], change: Change, **details: Any
    ) -> "Scored":
        """Rows in memory as one piece, after applying `change` to them.

        If their features have `names`, a sample of the rows keeps its features, for the screens.
        """
        rows, sample = change(rows), None
        if names:
            share = screened_rows(np.mean(rows.labels == 1), len(names)) / np.count_nonzero(rows.measured)
            sample = screening_sample(rows, share, seed)
        return cls([rows.without_columns()], seed, sample=sample, names=names, **details)

    def total(self, function: Callable[[ScoredRows], T], add: Callable[[T, T], T] = operator.add) -> T:
        """The sum of `function` over all the pieces, each worked on where it is kept."""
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
        """The total weight of the labelled rows, which is their number if they have no weights."""
        return self.total(_weight)

    @cached_property
    def checked(self) -> ScoredRows:
        """All the checked rows that have a label, gathered in this process."""
        return self.total(_checked)

    @property
    def is_sampled(self) -> bool:
        """Whether enough of the checks are a random sample of these rows to verify their figures."""
        return self.flaw is None and int(self.checked.sampled.sum()) >= FEWEST_SAMPLED

    @cached_property
    def for_structure(self) -> ScoredRows:
        """The rows that a structure is fitted to: a bounded random sample, or every row if there are
        votes.
        """
        return self.total(partial(_for_structure, MOST_FITTED / len(self), self.seed))

    def in_margins(self, rows: ScoredRows, noise: NoiseModel) -> ScoredRows:
        """The given rows of this table, with a caller's scores turned to a scale like log-odds."""
        if self.scale != "other":
            return rows
        summary = self.summary(noise)
        return replace(rows, scores=np.interp(rows.scores, summary.bins.centres, summary.margins))

    def summary(self, noise: NoiseModel, edge: float | None = None, change: Change = replace) -> Summary:
        """Tally the measured rows by block and by bin of the score, after applying `change` to them.

        If `edge` is given, it is made an edge of the bins, so that a threshold there is exact.
        """
        share = 1.0 if self.workers.is_local else MOST_SORTED / 2 / max(self.counts[1], 1)
        scores = self.total(partial(_after, change, partial(_some_scores, share, self.seed)), np.append)
        bins = Bins.fit(scores, edge)
        summary = self._tallied(noise, bins, change)
        if self.workers.is_local:
            return summary
        # A sum of tallies has no exact AUC. Nor may one piece, or partitioning would move the figures.
        return replace(
            summary, labels=replace(summary.labels, auc=None), truth=replace(summary.truth, auc=None)
        )

    def summary_of(self, members: Members, noise: NoiseModel, bins: Bins, posterior: RowValues) -> Summary:
        """Tally only the measured rows that `members` picks, on those of the given bins that they fill.

        Where there is no working model, `posterior` gives each row's expected true label.
        """
        filled = self.total(partial(_filled_bins, members, bins), np.union1d)
        return self._tallied(noise, bins.only(filled), partial(_expecting, members, posterior))

    def _tallied(self, noise: NoiseModel, bins: Bins, change: Change) -> Summary:
        tally = partial(_summarise, noise, self.structure, bins, self.scale)
        return self.total(partial(_after, change, tally))

    def doubts(self, noise: NoiseModel) -> list[str]:
        """The noise model's reasons to doubt that the table shows the negatives, from all the rows'
        masses.
        """
        masses, ask = partial(_masses, noise), partial(_doubts, noise)
        return list(self.workers.total(masses, self.pieces, partial(np.append, axis=1), ask))


def screened_rows(base_rate: float, columns: int) -> int:
    """How many rows the screens get, for this share of positive labels and this number of columns."""
    wanted = max(SCREENED_ROWS, SCREENED_RARE_ROWS / max(min(base_rate, 1 - base_rate), 1e-9))
    return int(max(min(wanted, SCREENED_CELLS / columns), FEWEST_SCREENED))


def screening_sample(rows: ScoredRows, share: float, seed: int) -> ScoredRows:
    """A random `share` of the measured rows, together with the random sample of checks.

    Only the former are still marked as measured, so that the two can be told apart.
    """
    chosen = rows.measured & (uniform(rows.positions, seed, Purpose.SEARCH) < share)
    return replace(rows, columns=None, measured=chosen).take(chosen | rows.sampled)


def _counts(rows: ScoredRows) -> Ints:
    return np.array([len(rows), np.count_nonzero(rows.measured), np.count_nonzero(rows.labels == 1)])


def _weight(rows: ScoredRows) -> float:
    return float(rows.weight[~np.isnan(rows.labels)].sum())


def _checked(rows: ScoredRows) -> ScoredRows:
    return rows.without_columns().take(rows.checked & ~np.isnan(rows.labels))


def _measured(rows: ScoredRows) -> ScoredRows:
    return rows.without_columns().take(rows.measured)


def _some_scores(share: float, seed: int, rows: ScoredRows) -> Floats:
    kept = share >= 1 or uniform(rows.positions, seed, Purpose.BINS) < share
    return rows.scores[rows.measured & kept]


def _for_structure(share: float, seed: int, rows: ScoredRows) -> ScoredRows:
    kept = (uniform(rows.positions, seed, Purpose.FIT) < share) | (rows.votes is not None)
    return rows.without_columns().take(kept)


def _summarise(
    noise: NoiseModel, structure: FittedStructure | None, bins: Bins, scale: Scale, rows: ScoredRows
) -> Summary:
    rows = _measured(rows)
    summary = _tallies(noise, structure, bins, scale, rows)
    if rows.taught is None:
        return summary
    return replace(summary, unscored=_tallies(noise, None, ONE_BIN, "none", rows.unscored()))


def _tallies(
    noise: NoiseModel, structure: FittedStructure | None, bins: Bins, scale: Scale, rows: ScoredRows
) -> Summary:
    pos, neg = rows.masses(noise)
    summary = replace(summarise(rows.scores, pos, neg, rows.blocks, rows.true_masses(), bins), scale=scale)

    def tally(pos: Floats, neg: Floats) -> Tally:
        return Tally.count(bins, bins.of(rows.scores), rows.blocks, pos, neg)

    if rows.taught is not None:
        expected, posterior = (
            tally(pos * each, neg * each) for each in (rows.expected, rows.taught.posterior)
        )
        summary = replace(summary, taught_expected=expected, taught_posterior=posterior)
    if (unsampled := rows.checks.unsampled).any():
        summary = replace(summary, unsampled=tally(pos * unsampled, neg * unsampled))
    if structure is None:
        return summary
    own = structure.pseudo_labels(rows)
    pseudo = replace(
        summarise(rows.scores, *rows.weighted(*own.masses), rows.blocks, None, bins), scale=scale
    )
    return replace(summary, pseudo_summary=pseudo, pseudo_shares=tally(*rows.weighted(*own.shares)))


def _after(change: Change, function: Callable[[ScoredRows], T], rows: ScoredRows) -> T:
    return function(change(rows))


def _filled_bins(members: Members, bins: Bins, rows: ScoredRows) -> Ints:
    return np.flatnonzero(np.bincount(bins.of(rows.scores[members(rows)])))


def _expecting(members: Members, posterior: RowValues, rows: ScoredRows) -> ScoredRows:
    rows = rows.without_columns().take(members(rows))
    return rows if rows.taught else replace(rows, taught=Taught(own := posterior(rows), own))


def _masses(noise: NoiseModel, rows: ScoredRows) -> Floats:
    return np.array(replace(_measured(rows), weights=None).masses(noise))


def _doubts(noise: NoiseModel, masses: Floats) -> list[str]:
    return noise.doubts(*masses)
