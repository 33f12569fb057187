"""Which rows are trained on, tuned on and held out. Each piece works that out alone, from hashes."""

import math
from dataclasses import dataclass, field, replace
from enum import IntEnum

import numpy as np

from corrpipe.contracts import Features, Floats, Ints
from corrpipe.errors import InputError
from corrpipe.learning.folds import FEWEST_OF_A_CLASS, HOLDOUT_RARE_ROWS, MOST_SPARE_ROWS
from corrpipe.maths.bootstrap import BLOCKS, PART_OF_BLOCK, PARTS
from corrpipe.rows import Rows
from corrpipe.tables.features.copies import copy_groups, row_hashes
from corrpipe.tables.hashing import Hashes, Purpose, mixed, uniform

#: The hold-out is a tenth, or more if that has too few rows, or too few of the rarer label.
LEAST_HELD, MOST_HELD, HELD_ROWS = 0.1, 0.4, 20_000
#: The rows that are tuned on meet on one worker.
MOST_TUNING_ROWS = 1_000_000
#: A row that fills more than this share of the table would swamp the hold-out, so its copies are left free.
COMMON_SHARE = 0.002


class Use(IntEnum):
    """The held-out rows are MEASURED. Those set ASIDE, for a checked row, are neither that nor trained on."""

    TRAINED = 0
    TUNED = 1
    ASIDE = 2
    MEASURED = 3


def _nothing() -> Hashes:
    return np.empty(0, dtype=np.uint64)


@dataclass(frozen=True)
class Split:
    """Rows of one *unit* share their fate. A unit is a group; or else a row, with its copies if it is rare.

    `held` and `tuned` are shares of the units. `common` are hashes of features that repeat naturally, or
    None if all do.
    """

    seed: int
    held: float
    tuned: float
    common: Hashes | None
    aside_rows: Ints = field(default_factory=_nothing)
    aside_units: Hashes = field(default_factory=_nothing)

    def units(self, rows: Rows, features: Features) -> Hashes:
        alone = units = mixed(rows.positions)
        if self.common is not None:
            hashes = row_hashes(features.values).astype(np.uint64)
            units = np.where(np.isin(hashes, self.common), units, hashes)
        return units if rows.groups is None else np.where(rows.groups == alone, units, rows.groups)

    def uses(self, numbers: Ints, units: Hashes) -> Ints:
        fate = uniform(units, self.seed, Purpose.SPLIT)
        aside = np.isin(numbers, self.aside_rows) | np.isin(units, self.aside_units)
        cases = [fate < self.held, aside, fate >= 1 - self.tuned]
        return np.select(cases, [Use.MEASURED, Use.ASIDE, Use.TUNED], Use.TRAINED).astype(np.int8)

    def blocks(self, units: Hashes) -> Ints:
        """The bootstrap's block of each row."""
        return (uniform(units, self.seed, Purpose.BLOCK) * BLOCKS).astype(np.int16)

    def setting_aside(self, numbers: Ints, units: Hashes, sampled_units: Hashes) -> "Split":
        """These rows judge the model, so it learns neither from them nor, within reason, from their units."""
        affordable = np.isin(sampled_units, units).mean() < 0.3
        return replace(self, aside_rows=numbers, aside_units=units if affordable else _nothing())


def make_split(rows: int, rare: int, sample: Features, seed: int) -> Split:
    """`rare` counts the rows of the rarer label."""
    held = min(max(LEAST_HELD, HELD_ROWS / rows, HOLDOUT_RARE_ROWS / max(rare, 1)), MOST_HELD)
    wanted = max(MOST_SPARE_ROWS / rows, HOLDOUT_RARE_ROWS / 4 / max(rare, 1))
    return Split(seed, held, min(wanted, (1 - held) / 7, MOST_TUNING_ROWS / rows), _common(sample, rows))


def _common(sample: Features, rows: int) -> Hashes | None:
    if math.prod(len(np.unique(column)) for column in sample.values.T) <= rows:  # Rows are bound to repeat.
        return None
    hashes, first, counts = np.unique(row_hashes(sample.values), return_index=True, return_counts=True)
    codes = copy_groups(sample, None)
    together = np.ones(len(first)) if codes is None else np.bincount(codes)[codes[first]]
    return hashes[(counts > together) | (counts > max(10, COMMON_SHARE * len(sample)))].astype(np.uint64)


def class_counts(uses: Ints, blocks: Ints, pos: Floats, neg: Floats) -> Ints:
    """The rows with a positive and with a negative mass, by use. The hold-out has a column for each part."""
    cells = np.where(uses == Use.MEASURED, Use.MEASURED + PART_OF_BLOCK[blocks], uses)
    return np.array([np.bincount(cells[mass > 0], minlength=Use.MEASURED + PARTS) for mass in (pos, neg)])


def require_enough(counts: Ints, grouped: bool) -> None:
    needed = np.ones(counts.shape[1])
    needed[Use.TRAINED], needed[Use.ASIDE] = FEWEST_OF_A_CLASS, 0
    if (counts < needed).any():
        positives, negatives = counts.sum(axis=1)
        raise InputError(
            f"Too few {'groups' if grouped else 'rows'} of one class for the hold-out that a cluster uses: "
            f"{positives:,} rows count as positive and {negatives:,} as negative or unlabelled. "
            "Add some, or remove compute.dask to use five folds on one machine.",
            "data.group" if grouped else "data.label",
        )
