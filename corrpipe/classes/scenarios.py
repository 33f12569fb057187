"""The noise matrices that an interval must span. Each is replicates by true classes by labels."""

from collections.abc import Sequence

import numpy as np

from corrpipe.classes.joint import Z
from corrpipe.classes.plateaus import ClassPlateau, JointRows
from corrpipe.contracts import Floats, Ints, Mask
from corrpipe.inference.bounds import ODD_ROWS
from corrpipe.maths.bootstrap import BLOCKS, DRAWS, POINT, block_weights
from corrpipe.maths.ranks import wilson_lower

#: The less of a class is on its plateau, the more odd rows that may hold: this many more, if none of it were.
#: With less, the intervals of small classes with clean labels do not reach 0.
ODD_IF_UNCLEAR = 0.1


def resampled(groups: Ints, labels: Ints, weights: Floats, blocks: Ints, count: int, seed: int) -> Floats:
    """[replicate, group, label]: the rows' weight in each replicate of the bootstrap."""
    cells = (blocks.astype(int) * count + groups) * count + labels
    tally = np.bincount(cells, weights, BLOCKS * count**2).reshape(BLOCKS, -1)
    return np.asarray(block_weights(seed)[:, :BLOCKS] @ tally).reshape(-1, count, count)


def label_counts(sets: Sequence[Ints], fitted: JointRows, seed: int) -> Floats:
    """[replicate, class, label]: the weight of each label in one set of rows for each class."""
    at, groups = np.concatenate(sets), np.repeat(np.arange(len(sets)), [len(each) for each in sets])
    return resampled(groups, fitted.labels[at], fitted.weights[at], fitted.blocks[at], len(sets), seed)


def from_plateaus(fitted: JointRows, clear: Mask, seed: int) -> list[Floats]:
    """The fitted matrix, varying as the labels on the plateaus do; a second reading of the `clear` classes
    from their summits; and the first with less noise, for a plateau's odd rows that are rightly labelled.

    The first two add about one wrong label to each class in each draw, so that seeing none never gives an
    interval of no width.
    """
    matrix, plateaus = fitted.joint.matrix, fitted.plateaus
    clearest = label_counts([each.clearest for each in plateaus], fitted, seed)
    summit = label_counts([each.summit for each in plateaus], fitted, seed)
    missed, offset = np.zeros(summit.shape), matrix - as_rates(clearest[POINT])
    missed[DRAWS] = np.random.default_rng([seed, 5]).standard_gamma(1 / len(matrix), missed[DRAWS].shape)
    central = as_rates(as_rates(clearest + missed) + offset)
    odd = np.array(
        [[ODD_ROWS + ODD_IF_UNCLEAR * (1 - each.share) + 1 / len(each.clearest)] for each in plateaus]
    )
    purer = _less_noisy(as_rates(as_rates(clearest) + offset), odd)
    return [central, np.where(clear[:, None], as_rates(summit + missed), central), purer]


def as_rates(counts: Floats) -> Floats:
    """Counts by true class and label, as rates that sum to 1 for each class. An empty class has no noise."""
    counts = np.maximum(counts, 0) + 1e-9 * np.eye(counts.shape[-1])
    return np.asarray(counts / counts.sum(axis=-1, keepdims=True))


def _less_noisy(matrices: Floats, by: Floats) -> Floats:
    """The matrices with each class's rate of wrong labels lowered `by` this much, or to 0."""
    same, wrong = np.eye(len(by)), 1 - np.einsum("rkk->rk", matrices)[..., None]
    return np.asarray(same + (matrices - same) * (1 - by / np.maximum(wrong, by)))


def _noisiest(bounds: Floats, seen: Floats, replicates: int, seed: int) -> Floats:
    """Matrices whose diagonal is as low as the `bounds` allow, while it stays the largest of its row.

    Each replicate draws where a class's wrong labels go from a Dirichlet posterior, given the labels `seen`
    among its rows. With none seen, they may all go to any one class.
    """
    count = len(bounds)
    same = np.eye(count)
    where = np.random.default_rng([seed, 6]).standard_gamma(seen + 1 / count, (replicates, count, count))
    where = (where + 1e-300) * (1 - same)
    where /= where.sum(axis=2, keepdims=True)
    largest = where.max(axis=2, keepdims=True)
    right = np.maximum(bounds[:, None], largest / (1 + largest))
    return np.asarray(right * same + (1 - right) * where)


def without_noise_into(matrices: Floats, labels: Mask) -> Floats:
    """The matrices if every row with one of these `labels` were truly of that class."""
    same = np.eye(len(labels))
    return as_rates(np.where(labels | labels[:, None], same, matrices))


def ranges(central: Floats, unclear: Mask, plateaus: Sequence[ClassPlateau], seed: int) -> list[Floats]:
    """The `central` matrices with the `unclear` classes' rows replaced: all by no noise, all by the most, and
    each by either at random, which gives a class its least and its greatest share.

    The most is what a class's plateau allows, or what there would be if the model were always right, since
    noise may follow the features. With no `plateaus`, it is any under which a label is likeliest right.
    """
    replicates, count = central.shape[:2]
    bounds, seen = np.zeros(count), np.zeros((count, count))
    for code, plateau in enumerate(plateaus):
        if plateau.has_signal:
            seen[code] = plateau.label_counts
            if_right = wilson_lower(as_rates(seen)[code, code], seen[code].sum(), Z)
            bounds[code] = np.minimum(plateau.bound, if_right)
    most, generator = _noisiest(bounds, seen, replicates, seed), np.random.default_rng([seed, 7])
    coins = generator.random((replicates, count, 1)) < generator.random((replicates, 1, 1))
    options = np.eye(count), most, np.where(coins, most, np.eye(count))
    return [np.where(unclear[:, None], each, central) for each in options]
