"""What each class's clearest rows say about its row of the noise matrix, and whether they form a plateau.

The test is that of `inference.plateaus`, made for each class by itself.
"""

from dataclasses import dataclass

import numpy as np

from corrpipe.contracts import Floats, Ints
from corrpipe.inference.plateaus import (
    LEAST_DESIGN_EFFECT,
    LEAST_PLATEAU_ROWS,
    LEAST_PLATEAU_SHARE,
    MOST_BLUR,
    NEAR_CERTAIN,
    PEAK_Z,
    SUMMIT,
)
from corrpipe.maths.bootstrap import BLOCKS
from corrpipe.maths.ranks import wilson_lower


@dataclass(frozen=True)
class Plateau:
    """The evidence on one class. Its rows are ranked by their probability of being of the class."""

    #: The share of the class that is near-certain, and how many independent rows that is worth.
    share: float
    rows: float
    #: How many such rows it takes to read the rate of right labels.
    needed_rows: float
    #: A value that the rate of right labels is very unlikely to be under, even if the classes overlap.
    bound: float
    #: Whether some top set is clearly richer in the class's label than the table is.
    has_signal: bool
    #: The weight of each label in the top set that gives the bound.
    top_labels: Floats
    #: The positions of the top rows: as many as `SUMMIT` of the class, and all that are near-certain.
    summit: Ints
    clearest: Ints

    @classmethod
    def of(
        cls, code: int, eta: Floats, matrix: Floats, labels: Ints, weights: Floats, blocks: Ints
    ) -> "Plateau":
        """`eta` is rows by classes, the probability of each true class, and `matrix` the noise matrix."""
        own, hits, expected = eta[:, code], labels == code, eta @ matrix[:, code]
        # Rows that tie must not be ranked by their place, since a table may be sorted by its label.
        order = np.lexsort((blocks, -own))
        residuals = np.bincount(blocks, weights * (hits - expected), BLOCKS)
        effect = residuals @ residuals / (weights @ (expected * (1 - expected)) + 1)
        effect = effect if effect > LEAST_DESIGN_EFFECT else 1.0
        mass = np.cumsum(weights[order])
        rates = np.cumsum((weights * hits)[order]) / np.maximum(mass, 1e-9)
        bounds = wilson_lower(rates, mass / effect, PEAK_Z)
        top, certain, members = order[: bounds.argmax() + 1], own > NEAR_CERTAIN, weights @ own
        summit = np.searchsorted(mass, max(SUMMIT * members, min(LEAST_PLATEAU_ROWS, members))) + 1
        ceiling = matrix[code, code]
        span = max(
            ceiling
            - (weights * (1 - own)) @ (expected - own * ceiling) / max(weights @ (1 - own) ** 2, 1e-9),
            1e-3,
        )
        return cls(
            share=float((weights * own)[certain].sum() / max(members, 1e-9)),
            rows=float(weights[certain].sum() / effect),
            needed_rows=max(LEAST_PLATEAU_ROWS, float(ceiling * (1 - ceiling) / (MOST_BLUR * span) ** 2)),
            bound=float(bounds.max()),
            has_signal=bool(bounds.max() > rates[-1]),
            top_labels=np.bincount(labels[top], weights[top], len(matrix)) / effect,
            summit=order[:summit].copy(),
            clearest=order[: max(summit, int(certain.sum()))].copy(),
        )

    @property
    def is_clear(self) -> bool:
        """Whether enough rows, and enough of the class, are near-certain for its rates to be believed."""
        return self.has_signal and self.rows >= self.needed_rows and self.share >= LEAST_PLATEAU_SHARE
