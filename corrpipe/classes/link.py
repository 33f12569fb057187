"""From the margins of each class against the rest to the probability of each true class."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.special import softmax

from corrpipe.contracts import Floats

#: The largest margin that counts. A probability of exactly 0 or 1 has an infinite one.
REACH = 12.0


def clipped(margins: Floats) -> Floats:
    return np.clip(margins, -REACH, REACH)


@dataclass(frozen=True)
class ClassLink:
    """η(x) = softmax(margins · weights + bias). Where there is no model, the bias is the log prior."""

    weights: Floats
    bias: Floats

    def __call__(self, margins: Floats) -> Floats:
        return np.asarray(softmax(clipped(margins) @ self.weights + self.bias, axis=1))

    def save(self, path: Path) -> None:
        np.savez(path, **vars(self))

    @classmethod
    def load(cls, path: Path) -> "ClassLink":
        with np.load(path, allow_pickle=False) as saved:
            return cls(**saved)
