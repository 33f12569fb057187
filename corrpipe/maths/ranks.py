"""What the ranking alone says about the ceiling. Masses come in order of rising score."""

import numpy as np

from corrpipe.contracts.types import Floats
from corrpipe.maths.mixture import TINY


def wilson_lower(share: Floats, count: Floats, z: float) -> Floats:
    """The lower end of Wilson's interval for a share of `count` trials."""
    count = np.maximum(count, TINY)
    spread = z * np.sqrt(np.maximum(count * share * (1 - share), 0) + z * z / 4)
    lower: Floats = (count * share + z * z / 2 - spread) / (count + z * z)
    return lower


def top_shares(pos: Floats, neg: Floats) -> tuple[Floats, Floats]:
    """For each k: the positive share of the top k entries, and their mass."""
    count = np.cumsum((pos + neg)[::-1])
    return np.cumsum(pos[::-1]) / np.maximum(count, TINY), count


def top_bin(pos: Floats, neg: Floats, z: float) -> float:
    """The positive share of the top set whose Wilson lower bound is highest."""
    share, count = top_shares(pos, neg)
    return float(share[np.argmax(wilson_lower(share, count, z))])


def ceiling_bound(pos: Floats, neg: Floats, z: float = 3.0) -> float:
    """A value that the ceiling is very unlikely to be under, whether or not the classes overlap.

    No set of rows chosen by their features has a positive share above the ceiling. z = 3 allows for
    the search over all top sets.
    """
    return float(wilson_lower(*top_shares(pos, neg), z).max())
