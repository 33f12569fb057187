"""Which classes have a plateau from which their noise can be read, and in words, why the others do not."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from corrpipe.classes.joint import HIDING, excess_leaks
from corrpipe.classes.plateaus import JointRows
from corrpipe.contracts import Mask
from corrpipe.inference.plateaus import LEAST_PLATEAU_SHARE
from corrpipe.maths.mixture import TINY, ratio
from corrpipe.tables.names import listed

#: Noise that follows the features sits in the rows that are not near-certain, where no plateau shows it. So
#: unless this share of the table is near-certain, a class must stand apart, with the second share of its own.
MOSTLY_CLEAR, APART = 0.5, 0.8


@dataclass(frozen=True)
class Clarity:
    """For each class, whether it fails each test. A class fails at most one, and is `clear` if none."""

    #: Too small a share of it is near-certain.
    overlapping: Mask
    #: The share is enough, but the rows are too few.
    few: Mask
    #: It has a plateau, but that may hold the rows of a `placeless` class too.
    hiding: Mask
    #: Among the first two kinds: no rows are clearly richer in its label than another class's plateau is.
    placeless: Mask

    @classmethod
    def of(cls, fitted: JointRows) -> "Clarity":
        plateaus = fitted.plateaus
        share, members, bounds = np.array([(each.share, each.members, each.bound) for each in plateaus]).T
        least = LEAST_PLATEAU_SHARE if share @ members >= MOSTLY_CLEAR * members.sum() else APART
        overlapping = (share < least) | [not each.has_signal for each in plateaus]
        few = ~overlapping & [each.rows < each.needed_rows for each in plateaus]
        level = ~overlapping & ~few
        counts = np.array([fitted.label_weights(each.clearest) for each in plateaus])
        rates = ratio(counts, counts.sum(axis=1, keepdims=True))
        placeless = ~level & (bounds < rates[level].max(axis=0, initial=0) + TINY)
        hiding = level & (excess_leaks(rates)[:, placeless] > HIDING).any(axis=1)
        return cls(overlapping, few, hiding, placeless)

    @property
    def clear(self) -> Mask:
        return ~(self.overlapping | self.few | self.hiding)

    def reasons(self, names: Sequence[str]) -> list[str]:
        """A sentence for each test that some classes fail, and one for the classes that pass them all."""

        def named(which: Mask) -> str:
            return "each class" if which.all() else listed(names[at] for at in np.flatnonzero(which).tolist())

        sentences = [
            (
                self.overlapping,
                f"Too little of {named(self.overlapping)} looks near-certain to tell wrong labels from "
                "overlap between the classes.",
            ),
            (
                self.few,
                f"Too few independent rows of {named(self.few)} are near-certain to read a noise rate.",
            ),
            (
                self.hiding,
                f"The features do not set {named(self.placeless)} apart from {named(self.hiding)}, so those "
                "labels may as well be right as wrong.",
            ),
            (self.clear, f"Enough of {named(self.clear)} looks near-certain for its noise to be read."),
        ]
        return [sentence for which, sentence in sentences if which.any()]
