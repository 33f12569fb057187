"""Which rows to check."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from corrpipe.contracts import Floats, Ints
from corrpipe.errors import InputError
from corrpipe.inference.sampling import FEWEST_SAMPLED
from corrpipe.review import allocation
from corrpipe.review.pool import ALL_POSITIVE, Pool

Pick = Literal["informative", "likeliest", "both"]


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
    if pick not in get_args(Pick):
        raise InputError(f"pick is {pick!r}. Choose informative, likeliest or both.")
    if rows < 1:
        raise InputError(f"Cannot review {rows} rows. Ask for at least 1; 300 is a usual start.")
    if not len(pool.positions):
        raise InputError("Every row has been checked already.")
    if pick == "likeliest":
        return _likeliest(pool, rows)
    return _sample(pool, min(rows, len(pool.positions)), pick, seed)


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


def _sample(pool: Pool, rows: int, pick: Pick, seed: int) -> Draw:
    """Systematic sampling along subgroup, label and score, which stratifies the draw. Then a random order."""
    generator = np.random.default_rng([seed, 5, pool.checked, rows])
    chances = (allocation.both if pick == "both" else allocation.informative)(pool, rows)
    order = np.arange(len(chances)) if pool.subgroups is None else np.lexsort(pool.subgroups.T)
    picks = np.searchsorted(np.cumsum(chances[order]), generator.random() + np.arange(rows), side="right")
    picks = order[generator.permutation(np.unique(np.minimum(picks, len(chances) - 1)))]
    expectation = _expectation(pool, chances, rows)
    if pick == "both":
        expectation += f" Expect about {chances @ pool.expected_wrong:.0f} wrong labels among them."
    return Draw(pool.positions[picks], (chances * pool.entered)[picks], pool.checked, expectation)


def _expectation(pool: Pool, chances: Floats, rows: int) -> str:
    if rows + pool.sampled < FEWEST_SAMPLED:
        return f"{rows} rows are too few to verify any figure. At least {FEWEST_SAMPLED} are needed."
    shares = ("true positives that are not labelled positive", "rows that are truly positive")
    if pool.design == "two_samples":
        shares = ("positive labels that are wrong", "the other rows that are truly positive")
    first, second = (
        f"±{100 * width:.1f} points on the share of {share}"
        for width, share in zip(allocation.half_widths(pool, chances, rows), shares, strict=True)
    )
    return f"With these {rows:,} rows checked, expect 95% intervals of roughly {first}, and {second}."
