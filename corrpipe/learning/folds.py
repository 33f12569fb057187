"""Splitting the rows into the parts that cross-fitting holds out."""

import numpy as np

from corrpipe.contracts import Floats, Folds, Ints
from corrpipe.errors import InputError

PARTS = 5
FEWEST_OF_A_CLASS = PARTS
HOLDOUT_FROM_ROWS = 200_000
#: A hold-out is the smallest share, from a tenth up, that has this many rows of the rarer label.
HOLDOUT_RARE_ROWS = 2_000
MOST_SPARE_ROWS = 15_000


def make_folds(pos: Floats, neg: Floats, groups: Ints | None, seed: int) -> Folds:
    """Five held-out parts, with every group within one part.

    The parts cover the table, with even shares of each label. A large table gets a hold-out instead: the
    parts then cover a random tenth or more, and one model is trained on the rest.
    """
    generator = np.random.default_rng([seed, 1])
    share = _holdout_share(pos, neg)
    if share is not None:
        folds = held_out(len(pos), share, groups, generator)
        if _every_part_has_both(folds, pos, neg):
            return folds

    groups = np.arange(len(pos)) if groups is None else groups
    group_pos, group_neg = np.bincount(groups, pos), np.bincount(groups, neg)
    _require_enough(group_pos, group_neg, "rows" if len(group_pos) == len(pos) else "groups or distinct rows")
    # Dealing in turn, with the groups that hold the rarer label first, spreads both labels and the sizes.
    rare, common = sorted((group_pos, group_neg), key=np.count_nonzero)
    return dealt(np.lexsort((generator.random(len(rare)), -rare - common, common > 0, rare == 0)), groups)


def held_out(rows: int, share: float, groups: Ints | None, generator: np.random.Generator) -> Folds:
    """Parts that cover a random `share` of the rows, whole groups at a time."""
    chance = generator.random(rows if groups is None else int(groups.max()) + 1, dtype=np.float32)
    chance = chance if groups is None else chance[groups]
    part = np.where(chance < share, (chance * (PARTS / share)).astype(np.int8) % PARTS, np.int8(-1))
    return Folds(part, PARTS, chance > 1 - min(1 / 7, max(MOST_SPARE_ROWS / rows, share / 4)))


def dealt(order: Ints, groups: Ints) -> Folds:
    """Parts that cover the table, to which the groups are dealt in this order."""
    turn = np.empty(len(order), dtype=int)
    turn[order] = np.arange(len(order))
    return Folds((turn % PARTS).astype(np.int8)[groups], PARTS, (turn % 7 == 0)[groups])


def _holdout_share(pos: Floats, neg: Floats) -> float | None:
    """The share of the rows to hold out, or None: for a small table, a rare label, or rows with no label."""
    share = max(0.1, HOLDOUT_RARE_ROWS / max(int(min(np.count_nonzero(pos), np.count_nonzero(neg))), 1))
    return share if len(pos) >= HOLDOUT_FROM_ROWS and share <= 0.3 and (pos + neg).all() else None


def _every_part_has_both(folds: Folds, pos: Floats, neg: Floats) -> bool:
    """Whether the training rows, spare rows and each part have both labels. Huge groups can prevent it."""
    sets = [folds.spare, *(folds.part == k for k in range(-1, PARTS))]
    return all(pos[rows].any() and neg[rows].any() for rows in sets)


def _require_enough(pos: Floats | Ints, neg: Floats | Ints, units: str) -> None:
    for side, mass in (("positive", pos), ("negative or unlabelled", neg)):
        if (count := np.count_nonzero(mass)) < FEWEST_OF_A_CLASS:
            raise InputError(
                f"Too few samples of one class: {count} {units} count as {side}, and at least "
                f"{FEWEST_OF_A_CLASS} are needed. Add rows of that class: estimating the noise takes a few "
                "hundred.",
                "data.label",
            )
