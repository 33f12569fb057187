"""What each class's clearest rows say about its row of the noise matrix.

The measures are those of `inference.plateaus`, taken for each class by itself.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from corrpipe.classes.joint import Joint
from corrpipe.contracts import Floats, Ints
from corrpipe.inference.plateaus import (
    LEAST_DESIGN_EFFECT,
    LEAST_PLATEAU_ROWS,
    MOST_BLUR,
    NEAR_CERTAIN,
    PEAK_Z,
    SUMMIT,
)
from corrpipe.maths.mixture import TINY
from corrpipe.maths.ranks import wilson_lower


@dataclass(frozen=True)
class JointRows:
    """Labelled rows with their `joint` fit. `eta` is rows by classes: the probability of each true class."""

    joint: Joint
    eta: Floats
    labels: Ints
    weights: Floats
    blocks: Ints

    @cached_property
    def plateaus(self) -> list["ClassPlateau"]:
        return [ClassPlateau.of(code, self) for code in range(self.eta.shape[1])]

    def label_weights(self, at: Ints) -> Floats:
        """The weight of each label among the rows at these positions."""
        return np.asarray(np.bincount(self.labels[at], self.weights[at], self.eta.shape[1]), dtype=float)


@dataclass(frozen=True)
class ClassPlateau:
    """The evidence on one class. A top set is the rows with the highest probability of being of the class."""

    #: The weight of the class, the share of it that is near-certain, and how many independent rows that is.
    members: float
    share: float
    rows: float
    #: How many such rows it takes to read the rate of right labels.
    needed_rows: float
    #: A value that the rate of right labels is very unlikely to be under, even if the classes overlap.
    bound: float
    #: Whether some top set is clearly richer in the class's label than the table is.
    has_signal: bool
    #: How many independent rows have each label, in the top set that is as large as the class.
    label_counts: Floats
    #: The positions of two top sets: the summit, and the one that also has all the near-certain rows.
    summit: Ints
    clearest: Ints

    @classmethod
    def of(cls, code: int, fitted: JointRows) -> "ClassPlateau":
        own, hits, weights = fitted.eta[:, code], fitted.labels == code, fitted.weights
        column = fitted.joint.matrix[:, code]
        effect = _design_effect(hits, fitted.eta @ column, fitted)
        # Rows that tie must not be ranked by their place, since a table may be sorted by its label.
        order = np.lexsort((fitted.blocks, -own))
        mass = np.cumsum(weights[order])
        rates = np.cumsum((weights * hits)[order]) / np.maximum(mass, TINY)
        bounds = wilson_lower(rates, mass / effect, PEAK_Z)

        def top(weight: float) -> Ints:
            return order[: np.searchsorted(mass, weight) + 1].copy()

        certain, members = own > NEAR_CERTAIN, float(weights @ own)
        share = float((weights * own)[certain].sum() / max(members, TINY))
        summit = max(max(SUMMIT, share**2) * members, min(LEAST_PLATEAU_ROWS, members))
        others = np.delete(weights @ fitted.eta, code) + TINY
        span = max(column[code] - np.average(np.delete(column, code), weights=others), TINY)
        return cls(
            members=members,
            share=share,
            rows=float(weights[certain].sum() / effect),
            needed_rows=max(LEAST_PLATEAU_ROWS, column[code] * (1 - column[code]) / (MOST_BLUR * span) ** 2),
            bound=float(bounds.max()),
            has_signal=bool(bounds.max() > rates[-1]),
            label_counts=fitted.label_weights(top(max(members, mass[bounds.argmax()]))) / effect,
            summit=top(summit),
            clearest=top(max(summit, weights[certain].sum())),
        )


def _design_effect(hits: Floats, expected: Floats, fitted: JointRows) -> float:
    """The variance of the blocks' counts of a label, over what it would be for independent rows."""
    residuals = np.bincount(fitted.blocks, fitted.weights * (hits - expected))
    effect = float(residuals @ residuals / (fitted.weights @ (expected * (1 - expected)) + 1))
    return effect if effect > LEAST_DESIGN_EFFECT else 1.0
