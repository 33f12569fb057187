"""The noise among more than two classes as a random sample of checked rows shows it, however it arose.

Each cell of a table is a total, and is estimated as in `inference.from_checks`:
Σ expectedᵢ + Σ_checked weightᵢ·(answerᵢ − expectedᵢ), with an answer of 1 for its class, and else 0.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from corrpipe.classes.crossing import as_shares, both_tables, crossed, one_hot
from corrpipe.classes.estimate import ClassEstimate, ClassTables, Unseen
from corrpipe.classes.working_model import ClassWorkingModel
from corrpipe.contracts import Floats, Ints, Mask
from corrpipe.inference import messages
from corrpipe.inference.from_checks import FEWEST_SAMPLED
from corrpipe.inference.totals import skipped_shares
from corrpipe.maths.bootstrap import BLOCKS, block_weights
from corrpipe.maths.mixture import ratio
from corrpipe.result import Result, Verdict
from corrpipe.rows import ScoredRows, Taught

#: A class is verified if the sampled checks found this many rows of it. With fewer, a share of its rows has
#: an interval of over ±30 points, which rests mostly on the pseudo-counts.
FEWEST_OF_A_CLASS = 10


@dataclass(frozen=True, kw_only=True)
class CheckedClasses(ClassEstimate):
    """The noise as the checks show it. Its `tables` need the sampled table's rows, with `taught`."""

    working_model: ClassWorkingModel
    seed: int
    #: Whether the rows have checks enough to verify their overall figures, whatever a rare class has.
    is_verified: bool = True

    @property
    def verdict(self) -> Verdict:
        return "verified" if self.is_verified else "uncertain"

    def probabilities(self, rows: ScoredRows) -> Floats:
        return self.working_model.probabilities(rows)

    def posterior(self, rows: ScoredRows) -> Floats:
        return self.working_model.posterior(rows)

    def tables(
        self, rows: ScoredRows, predictions: Ints | None, among: Mask | None = None
    ) -> Sequence[ClassTables]:
        return [checked_tables(rows, rows.expected, predictions, among, self.seed)]

    def within(self, rows: ScoredRows, among: Mask) -> "CheckedClasses":
        """A subgroup's figures come from its own checks alone, since the labels may favour it."""
        enough = bool(np.count_nonzero(rows.sampled & among) >= FEWEST_SAMPLED)
        verified = enough & well_checked(rows, among, len(self.sources))
        return replace(
            self, sources=tuple("verified" if each else "uncertain" for each in verified), is_verified=enough
        )

    def added_to(self, result: Result, rows: ScoredRows) -> Result:
        return self.working_model.predictors.unchecked.added_to(result, rows)


def estimate_from_checks(
    rows: ScoredRows, unchecked: ClassEstimate, seed: int, adjusts: bool
) -> tuple[CheckedClasses, ScoredRows]:
    """The estimate from a random sample of checks, and the rows with what its working model says of them."""
    model = ClassWorkingModel.fit(rows, unchecked, seed, adjusts)
    estimate = CheckedClasses(
        sources=unchecked.sources,
        link=unchecked.link,
        reasons=(messages.CHECKED,),
        notices=unchecked.notices,
        working_model=model,
        seed=seed,
    )
    taught = Taught(model.expected(rows), model.posterior(rows))
    return estimate.within(rows, np.ones(len(rows), bool)), replace(rows, taught=taught)


def checked_tables(
    rows: ScoredRows, expected: Floats, predictions: Ints | None, among: Mask | None, seed: int
) -> ClassTables:
    """The tables of the measured rows `among` these, from what is `expected` of each, and from the checks.

    The design weights are scaled to sum to the rows that could be drawn, in each replicate (Hájek's form).
    """
    inside, count = np.ones(len(rows), bool) if among is None else among, expected.shape[1]
    weight, at = rows.weight * (rows.measured & inside), np.flatnonzero(rows.checked & inside)
    drawable, checks = weight * ~rows.checks.unsampled, rows.without_columns().take(at)
    measured = ratio(weight.sum(), rows.weight[inside].sum())
    known, drawn = checks.represented * ~checks.sampled, checks.represented * checks.sampled
    represented = measured * known + drawn * ratio(drawable.sum() - measured * known.sum(), drawn.sum())
    residuals = one_hot(checks.answers, count) - expected[at]
    by_block = np.bincount(checks.blocks, represented, BLOCKS)
    scale = ratio(represented.sum() / weight.sum(), block_weights(seed)[:, :BLOCKS] @ by_block)

    def table(columns: Floats | Ints) -> tuple[Floats, Unseen]:
        codes = columns.astype(int)
        mass, reached = (np.bincount(codes, each, count) / weight.sum() for each in (weight, drawable))
        sums, squares = (np.bincount(codes[at], drawn**power, count) for power in (1, 2))
        unknown = 1 - (1 - _skipped(rows, codes, inside, count)) * (1 - ratio(mass - reached, mass))
        found = as_shares(crossed(expected, codes, weight, rows.blocks, seed))
        found += scale[:, None, None] * crossed(residuals, codes[at], represented, checks.blocks, seed)
        return found, Unseen(mass / (ratio(sums**2, squares) + 1), unknown)

    return both_tables(table, rows.labels, predictions)


def well_checked(rows: ScoredRows, among: Mask, count: int) -> Mask:
    """Which classes have checks enough `among` these rows. All do, if every row was checked."""
    found = np.bincount(rows.answers[rows.sampled & among].astype(int), minlength=count)
    return np.asarray((found >= FEWEST_OF_A_CLASS) | rows.checked[among].all())


def _skipped(rows: ScoredRows, columns: Ints, inside: Mask, count: int) -> Floats:
    """For each column of the rows `inside`, the share of its drawn rows that may have been skipped."""
    at, drawable = np.flatnonzero(rows.checked), rows.weight * ~rows.checks.unsampled
    cells = sparse.csr_matrix(one_hot(columns[at], count) * inside[at, None])
    parts = np.bincount(columns, drawable * inside, count) / drawable.sum()
    return skipped_shares(rows.without_columns().take(at), cells, parts)
