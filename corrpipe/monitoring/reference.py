"""What a model remembers of its training rows, so that a new batch can be compared with them."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corrpipe.contracts import Floats


@dataclass(frozen=True, eq=False)
class LabelRates:
    """The floor and the ceiling of the labels: for all rows, for each source, or at each age."""

    #: The noise model's names for the column of sources, or of start dates and any report dates; or none.
    reads: NDArray[np.str_]
    #: Each stratum's name, or its age. Labels that all share their rates have one stratum, with no name.
    strata: NDArray[Any]
    #: The floor and the ceiling that were fitted to each stratum, and the rows that each rests on.
    fitted: Floats
    sizes: Floats
    #: By end, scenario and replicate: where it lies, from 0 at the fitted floor to 1 at the fitted ceiling.
    places: Floats
    #: Whether no positive label is wrong, and whether the rates may be carried over to other rows.
    only_positives: bool
    carry_over: bool

    @property
    def by_age(self) -> bool:
        return self.strata.dtype.kind == "f"


@dataclass(frozen=True, eq=False)
class Reference:
    """The out-of-fold scores of the two true classes, and their columns, as counts that show no single row.

    The bins of the margin lie between the `edges`, and those from `cut` up are predicted positive.
    """

    edges: Floats
    cut: int
    #: By bin, a smooth curve of the probability of being truly positive, in the central scenario.
    curve: Floats
    #: By scenario, replicate and bin: the mass of the rows, and the part of it that is truly positive. The
    #: noise is undone in the latter without clipping, so it may be negative, or more than the whole.
    mass: Floats
    positive: Floats
    #: By scenario and replicate, the population's true share of positives. It is NaN if that is unknown.
    prior: Floats
    #: By side of the threshold and profiled column, the edges of the column's bins.
    column_edges: Floats
    #: By true class (negative first), side, column and bin: counts that sum to an effective sample size.
    columns: Floats
    is_uncertain: bool
    #: How many independent units the figures of training rest on.
    units: float
    #: Whether margins tie so seldom by chance that rows with one margin are copies of each other.
    ties_are_copies: bool
    #: None if the noise model's rates do not describe one column of labels on a new batch.
    rates: LabelRates | None = None

    def save(self, path: Path) -> None:
        parts = {**vars(self), **(vars(self.rates) if self.rates else {})}
        parts = {name: each for name, each in parts.items() if name != "rates"}
        np.savez_compressed(path, **parts)

    @classmethod
    def load(cls, path: Path) -> "Reference":
        with np.load(path, allow_pickle=False) as saved:
            parts = {name: each if each.ndim else each.item() for name, each in saved.items()}
        rates = {each.name: parts.pop(each.name) for each in fields(LabelRates) if each.name in parts}
        return cls(**parts, rates=LabelRates(**rates) if rates else None)
