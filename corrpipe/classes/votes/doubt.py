"""How far the posteriors from votes may be off, in the manner of Rosenbaum's sensitivity analysis."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from corrpipe.contracts import Floats, Mask
from corrpipe.structure.latent import EDGE


@dataclass(frozen=True)
class Allowance:
    """This `share` of a posterior may belong to any class, and the odds of any class may then be higher or
    lower by this `factor`.
    """

    share: float
    factor: float

    def bounds(self, probabilities: Floats, count: int) -> tuple[Floats, Floats]:
        """The least and the most that these probabilities, each of one among `count` classes, may be."""
        softened = self._softened(probabilities, count)
        low, high = (softened * by / (1 + softened * (by - 1)) for by in (1 / self.factor, self.factor))
        return low, high

    def tilted(self, posterior: Floats, toward: Mask) -> Iterator[Floats]:
        """The posteriors that least and most favour the classes that `toward` marks, by row or for all."""
        softened = self._softened(posterior, posterior.shape[1])
        for by in (1 / self.factor, self.factor):
            odds = np.where(toward, by * softened, softened)
            yield odds / odds.sum(axis=1, keepdims=True)

    def utmost(self, posterior: Floats, toward: Mask) -> Floats:
        """The posterior if the whole share went to the class that `toward` marks in each row, from the rows
        that are now of another.
        """
        moved, elsewhere = self.share * len(posterior), float((posterior * ~toward).sum())
        return posterior + min(moved / (elsewhere + EDGE), 1) * (toward - posterior)

    def _softened(self, probabilities: Floats, count: int) -> Floats:
        return probabilities + self.share * (1 / count - probabilities)
