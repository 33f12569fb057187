"""What every kind of structure does: turn each row's record into a label whose noise all rows share.

A backend learns from such *evened* labels, and the figures undo their noise, as they do for plain labels. An
evened label depends on its row's record alone, never on a score, so no model is judged against itself.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from corrpipe.contracts import Floats, NoiseModel
from corrpipe.inference.from_labels import Doubts
from corrpipe.inference.from_structure import StructuredEstimate
from corrpipe.inference.method import Method
from corrpipe.inference.summary import Summary
from corrpipe.rows import Rows

#: The correlation from which another pass of training would gain under 4% of the rows' worth.
ALIKE = 0.98


@dataclass(frozen=True)
class Evened:
    """Each row's `target` has the same expectation, given its true class, as every other row's.

    `mass` is what it is worth in plain labels. `share` is 1, or less if it is too poor to stand for its row.
    """

    target: Floats
    mass: Floats
    share: Floats

    @property
    def masses(self) -> tuple[Floats, Floats]:
        """To learn from. Only a label of next to no mass lies outside [0, 1]."""
        target = np.clip(self.target, 0, 1)
        return self.mass * target, self.mass * (1 - target)

    @property
    def shares(self) -> tuple[Floats, Floats]:
        """To take figures from."""
        return self.share * self.target, self.share * (1 - self.target)


class Channel(ABC):
    """How the records came from the true labels, as far as that is known."""

    #: Whether the given labels' own noise is meant to differ between kinds of row.
    varies = False

    @abstractmethod
    def evened(self, rows: Rows) -> Evened:
        """A row with no record has no mass and no share."""

    @abstractmethod
    def odds(self, rows: Rows, from_features: Floats) -> Floats:
        """Each row's log-odds of being truly positive, given its record and those of its features alone."""

    def refitted(self, rows: Rows) -> "Channel":
        """With what these rows' out-of-fold margins show."""
        return self

    def sizes(self, rows: Rows) -> Floats:
        """How many labels each stratum gave. They add up over the pieces of a table."""
        return np.zeros(0)

    @abstractmethod
    def estimate(
        self, method: Method, rows: Rows, sizes: Floats, summary: Summary, doubts: Doubts
    ) -> StructuredEstimate:
        """`rows` are those of the last refit, and `sizes` those of the whole table."""


def training_masses(rows: Rows, noise: NoiseModel, channel: Channel | None) -> tuple[Floats, Floats]:
    """Checks correct the labels, but a random sample only judges the model."""
    if channel is None:
        return rows.corrected().masses(noise)
    evened, chosen = channel.evened(rows), rows.checked & ~rows.sampled
    mass = np.maximum(evened.mass, chosen)
    return rows.weighted(*Evened(np.where(chosen, rows.answers, evened.target), mass, evened.share).masses)


def has_settled(before: Evened, after: Evened) -> bool:
    """Whether the two would teach a backend the same."""
    one, two = (
        each.mass * (each.target - np.average(each.target, weights=each.mass)) for each in (before, after)
    )
    return bool(one @ two >= ALIKE * np.linalg.norm(one) * np.linalg.norm(two))
