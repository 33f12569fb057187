"""The noise matrices that an interval must span. Each is replicates by true classes by labels."""

from collections.abc import Sequence

import numpy as np

from corrpipe.classes.plateaus import Plateau
from corrpipe.contracts import Floats, Ints, Mask
from corrpipe.inference.bounds import ODD_ROWS
from corrpipe.maths.bootstrap import BLOCKS, DRAWS, block_weights


def resampled(groups: Ints, labels: Ints, weights: Floats, blocks: Ints, count: int, seed: int) -> Floats:
    """[replicate, group, label]: the rows' weight in each replicate of the bootstrap."""
    cells = (blocks.astype(int) * count + groups) * count + labels
    tally = np.bincount(cells, weights, BLOCKS * count**2).reshape(BLOCKS, -1)
    return np.asarray(block_weights(seed)[:, :BLOCKS] @ tally).reshape(-1, count, count)


def label_rates(sets: Sequence[Ints], labels: Ints, weights: Floats, blocks: Ints, seed: int) -> Floats:
    """The share of each label in one set of rows for each class.

    Each draw adds about one wrong label to each set, so that seeing none never gives an interval of no width.
    """
    count, at = len(sets), np.concatenate(sets)
    groups = np.repeat(np.arange(count), [len(each) for each in sets])
    counts = resampled(groups, labels[at], weights[at], blocks[at], count, seed)
    missed = np.random.default_rng([seed, 5]).standard_gamma(1 / count, counts[DRAWS].shape)
    counts[DRAWS] += missed
    return as_rates(counts)


def as_rates(counts: Floats) -> Floats:
    """Counts by true class and label, as rates that sum to 1 for each class. An empty class has no noise."""
    counts = np.maximum(counts, 0) + 1e-9 * np.eye(counts.shape[-1])
    return np.asarray(counts / counts.sum(axis=-1, keepdims=True))


def less_noisy(matrices: Floats) -> Floats:
    """The matrices with each class's rate of wrong labels lowered by `ODD_ROWS`, if it has that much."""
    same = np.eye(matrices.shape[-1])
    wrong = 1 - np.einsum("rkk->rk", matrices)[..., None]
    return np.asarray(same + (matrices - same) * (1 - ODD_ROWS / np.maximum(wrong, ODD_ROWS)))


def noisiest(bounds: Floats, seen: Floats, replicates: int, seed: int) -> Floats:
    """Matrices whose diagonal is as low as the `bounds` allow, while it stays the largest of its row.

    Each replicate draws where a class's wrong labels go from a Dirichlet posterior, given the labels `seen`
    among its clearest rows. With none seen, they may all go to any one class.
    """
    count = len(bounds)
    same = np.eye(count)
    where = np.random.default_rng([seed, 6]).standard_gamma(seen + 1 / count, (replicates, count, count))
    where = (where + 1e-300) * (1 - same)
    where /= where.sum(axis=2, keepdims=True)
    largest = where.max(axis=2, keepdims=True)
    right = np.maximum(bounds[:, None], largest / (1 + largest))
    return np.asarray(right * same + (1 - right) * where)


def ranges(central: Floats, unclear: Mask, plateaus: Sequence[Plateau] | None, seed: int) -> list[Floats]:
    """The `central` matrices with the `unclear` classes' rows replaced: all by no noise, all by the most that
    their `plateaus` allow, and each by either at random, which gives a class its least and greatest share.
    """
    replicates, count = central.shape[:2]
    bounds, seen = np.zeros(count), np.zeros((count, count))
    for code, plateau in enumerate(plateaus or ()):
        if plateau.has_signal:
            bounds[code], seen[code] = plateau.bound, plateau.top_labels
    most, generator = noisiest(bounds, seen, replicates, seed), np.random.default_rng([seed, 7])
    coins = generator.random((replicates, count, 1)) < generator.random((replicates, 1, 1))
    options = np.eye(count), most, np.where(coins, most, np.eye(count))
    return [np.where(unclear[:, None], each, central) for each in options]
