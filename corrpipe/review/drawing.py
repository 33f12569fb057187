"""Which rows to check."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from corrpipe.contracts import Floats, Ints
from corrpipe.errors import InputError
from corrpipe.inference.assessment import FEWEST_SAMPLED
from corrpipe.review.pool import ALL_POSITIVE, Pool

Pick = Literal["informative", "likeliest"]


@dataclass(frozen=True)
class Draw:
    """Rows in the order to check them. `chances` are their inclusion probabilities, if the draw was random.

    `known` is how many rows had been checked before, and so could not be drawn.
    """

    positions: Ints
    chances: Floats | None
    known: int
    expectation: str


def draw(pool: Pool, rows: int, pick: Pick, seed: int) -> Draw:
    if pool.design == ALL_POSITIVE:
        raise InputError(
            "Under positive-confidence data every row is a known positive, so none needs checking."
        )
    if pick not in ("informative", "likeliest"):
        raise InputError(f"pick is {pick!r}. Choose informative or likeliest.")
    if rows < 1:
        raise InputError(f"Cannot review {rows} rows. Ask for at least 1; 300 is a usual start.")
    if not len(pool.positions):
        raise InputError("Every row has been checked already.")
    return (
        _likeliest(pool, rows)
        if pick == "likeliest"
        else _informative(pool, min(rows, len(pool.positions)), seed)
    )


def _likeliest(pool: Pool, rows: int) -> Draw:
    if not len(pool.likeliest):
        raise InputError(
            "Under this run's noise model no unchecked label can be wrong, so no row is a suspect."
        )
    positions = pool.likeliest[:rows]
    caution = " That is a rough guess, since the noise is uncertain." if pool.verdict == "uncertain" else ""
    expectation = (
        f"Expect about {pool.suspicion[:rows].sum():.0f} wrong labels among these {len(positions):,} rows."
        f"{caution} They are no random sample: the answers correct those labels, and verify no figure."
    )
    return Draw(positions, None, pool.checked, expectation)


def _informative(pool: Pool, rows: int, seed: int) -> Draw:
    """Systematic sampling along label and score, which stratifies the draw. Then a random order."""
    generator = np.random.default_rng([seed, 5, pool.checked, rows])
    chances = _capped(pool.priority / pool.entered, rows)
    picks = np.searchsorted(np.cumsum(chances), generator.random() + np.arange(rows), side="right")
    picks = generator.permutation(np.unique(np.minimum(picks, len(chances) - 1)))
    chances = chances * pool.entered
    return Draw(pool.positions[picks], chances[picks], pool.checked, _expectation(pool, chances, rows))


def _capped(sizes: Floats, total: int) -> Floats:
    """Probabilities in proportion to `sizes`, none above 1, that sum to `total`."""
    certain = np.zeros(len(sizes), dtype=bool)
    while not certain.all():
        chances = np.where(certain, 1, sizes * (total - certain.sum()) / sizes[~certain].sum())
        if chances.max() <= 1:
            return chances
        certain |= chances >= 1
    return np.ones(len(sizes))


def _expectation(pool: Pool, chances: Floats, rows: int) -> str:
    """The half-widths that the intervals would have if `wrong` were right, earlier rounds included."""
    if rows + pool.sampled < FEWEST_SAMPLED:
        return f"{rows} rows are too few to verify any figure. At least {FEWEST_SAMPLED} are needed."
    counts, wrongs, variances = np.zeros((3, 2))
    for side, among in enumerate((pool.labels == 1, pool.labels != 1)):
        wrong, stands_for = pool.wrong[among], 1 / pool.entered[among]
        counts[side], wrongs[side] = max(stands_for.sum(), 1), stands_for @ wrong
        unseen = (counts[side] / (stands_for @ chances[among] + 1)) ** 2 / 2
        variances[side] = (
            (stands_for @ (wrong * (1 - wrong) / chances[among]) + unseen) * rows / (rows + pool.sampled)
        )
    if pool.design == "two_samples":
        shares = ("positive labels that are wrong", "the other rows that are truly positive")
        errors = np.sqrt(variances + wrongs * (1 - wrongs / counts)) / counts
    else:
        shares = ("true positives that are not labelled positive", "rows that are truly positive")
        positives = max(counts[0] - wrongs[0] + wrongs[1], 1)
        missed, prior = wrongs[1] / positives, positives / counts.sum()
        by_missed = (
            missed**2 * variances[0] + (1 - missed) ** 2 * variances[1] + positives * missed * (1 - missed)
        )
        errors = np.sqrt(
            [by_missed / positives**2, (variances.sum() + positives * (1 - prior)) / counts.sum() ** 2]
        )
    first, second = (
        f"±{196 * error:.1f} points on the share of {share}"
        for error, share in zip(errors, shares, strict=True)
    )
    return f"With these {rows:,} rows checked, expect 95% intervals of roughly {first}, and {second}."
