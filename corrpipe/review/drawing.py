"""Drawing the rows that a person should check."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from corrpipe.contracts import Floats, Ints
from corrpipe.errors import InputError
from corrpipe.inference.from_checks import FEWEST_SAMPLED
from corrpipe.review import allocation
from corrpipe.review.pool import ALL_POSITIVE, Pool
from corrpipe.review.whole_items import whole_items
from corrpipe.review.widths import FORECASTS, half_widths

Pick = Literal["informative", "likeliest", "both"]


@dataclass(frozen=True)
class Draw:
    """The positions of the drawn rows, in the order to check them.

    `inclusion` has their inclusion probabilities, or None if the draw was not random. `known` is how
    many rows had been checked before, and so could not be drawn. `expectation` tells the user what the
    checks should achieve.
    """

    positions: Ints
    inclusion: Floats | None
    known: int
    expectation: str


def draw(pool: Pool, rows: int, pick: Pick, seed: int) -> Draw:
    """Up to `rows` unchecked rows: a random sample, or the most suspect ones if `pick` is `likeliest`."""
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
    """A random sample with unequal probabilities, in a random order.

    It is a systematic sample of the rows sorted by subgroup, label and score, which stratifies it by all
    three. An informative one takes whole items instead, if that narrows the gaps between subgroups.
    """
    generator = np.random.default_rng([seed, 5, pool.checked, rows])
    inclusion = (allocation.both if pick == "both" else allocation.informative)(pool, rows)
    if pick == "informative" and (plan := whole_items(pool, inclusion, rows)):
        picks, inclusion = plan.picks(pool, rows, generator)
        expectation = (
            f"These {len(picks):,} rows are {len(set(plan.items[picks])):,} items, across the subgroups. "
            "That narrows the intervals of the gaps between the subgroups."
        )
        return Draw(pool.positions[picks], inclusion * pool.entered[picks], pool.checked, expectation)
    order = np.arange(len(inclusion)) if pool.subgroups is None else np.lexsort(pool.subgroups.T)
    picks = allocation.systematic(inclusion, order, rows, generator)
    expectation = _expectation(pool, inclusion, rows)
    if pick == "both":
        expectation += f" Expect about {inclusion @ pool.expected_wrong:.0f} wrong labels among them."
    return Draw(pool.positions[picks], (inclusion * pool.entered)[picks], pool.checked, expectation)


def _expectation(pool: Pool, inclusion: Floats, rows: int) -> str:
    """A sentence on how wide the intervals will be once the sample is checked."""
    if rows + pool.sampled < FEWEST_SAMPLED:
        return f"{rows} rows are too few to verify any figure. At least {FEWEST_SAMPLED} are needed."
    first, second = (
        f"±{100 * width:.1f} points on the share of {share}"
        for width, share in zip(
            half_widths(pool, inclusion, rows), FORECASTS[pool.design].shares, strict=True
        )
    )
    return f"With these {rows:,} rows checked, expect 95% intervals of roughly {first}, and {second}."
