"""The folds that the models of all the classes share."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from corrpipe.contracts import Floats, Folds, Ints, Mask
from corrpipe.errors import InputError
from corrpipe.learning.folds import HOLDOUT_FROM_ROWS, PARTS, dealt, held_out
from corrpipe.tables.names import listed

#: One may be held out and one spare, which leaves one to learn from.
FEWEST_UNITS = 3
#: A model for each class costs as much as one model of this many times the rows, so a hold-out comes sooner.
HOLDOUT_FROM_CELLS = 3 * HOLDOUT_FROM_ROWS
#: A hold-out is the smallest of these shares that has `HOLDOUT_ROWS` rows, and `HOLDOUT_RARE_ROWS` of the
#: rarest class. Those fix the error to about half a point, and that class's rates to about five.
SHARES, HOLDOUT_ROWS, HOLDOUT_RARE_ROWS = (0.1, 0.2, 0.3), 18_000, 300


def class_folds(targets: Floats, units: Ints | None, names: Sequence[Any], seed: int) -> Folds:
    """Five held-out parts with even shares of each class, and every unit within one part.

    `targets` is rows by classes. A large table gets a hold-out instead, as in `make_folds`.
    """
    generator, has = np.random.default_rng([seed, 1]), targets > 0
    labels, (rows, count) = targets.argmax(axis=1), targets.shape
    sizes = np.bincount(labels, minlength=count)
    least = max(HOLDOUT_ROWS / rows, HOLDOUT_RARE_ROWS / max(sizes.min(), 1))
    if targets.size >= HOLDOUT_FROM_CELLS and least <= SHARES[-1]:
        folds = held_out(rows, next(share for share in SHARES if share >= least), units, generator)
        sets = [folds.spare, *(folds.part == k for k in range(-1, PARTS))]
        if all(has[each].any(axis=0).all() for each in sets):
            return folds

    kind = "rows" if units is None else "groups or distinct rows"
    units = np.arange(rows) if units is None else units
    # Each unit is dealt with the rarest class that it holds, and the large units of a class first.
    rarest = np.full(int(units.max()) + 1, count)
    np.minimum.at(rarest, units, np.argsort(np.argsort(sizes, kind="stable"))[labels])
    folds = dealt(np.lexsort((generator.random(len(rarest)), -np.bincount(units), rarest)), units)
    _require_enough(has, folds, names, kind)
    return folds


def _require_enough(has: Mask, folds: Folds, names: Sequence[Any], kind: str) -> None:
    """Raise unless every model has a row of its class to learn from."""
    learned = np.all([has[train[~folds.spare[train]]].any(axis=0) for train, _ in folds.splits()], axis=0)
    if few := [name for name, enough in zip(names, learned, strict=True) if not enough]:
        raise InputError(
            f"Too few samples of {listed(few)}: to be learned and tested, a class needs at least "
            f"{FEWEST_UNITS} {kind}. Add some, merge the class with another, or leave its rows out.",
            "data.label",
        )
