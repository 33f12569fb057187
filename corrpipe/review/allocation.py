"""Choosing each unchecked row's inclusion probability."""

import numpy as np

from corrpipe.contracts import Floats, Ints
from corrpipe.inference.from_checks import FEWEST_SAMPLED
from corrpipe.review.pool import Pool
from corrpipe.review.widths import half_widths

#: The least share of a sample that each label gets. With less, what a noise model assumes of a rare label
#: cannot be tested, and its few checks widen every interval.
LABEL_SHARE = 0.15
#: The most of a sample that all the labels' quotas may take, so that the rest can follow the priorities.
ALL_LABELS_SHARE = 0.6
#: Each subgroup's quota of checks, and the largest share of a sample that one column's quotas may take.
GROUP_ROWS, GROUP_SHARE = 1.25 * FEWEST_SAMPLED, 0.9
#: Under `both`, the main figure's interval may be this many times as wide as an informative sample's.
MOST_WIDENING = 1.35
#: Under `both`, this share of the sample is drawn as an informative one. With less, intervals miss too often.
INFORMATIVE_SHARE = 0.35


def informative(pool: Pool, rows: int) -> Floats:
    """Inclusion probabilities that sum to `rows`, chosen to measure the noise as precisely as possible.

    They are in proportion to `pool.priority` (Neyman allocation), and are then raised for any label or
    subgroup that would get too few checks. Rows that no earlier round could draw get more, to catch up.
    """
    sizes = pool.priority / pool.entered
    if pool.unsampled is not None and pool.unsampled.any():
        wanted = capped(sizes, min(rows + pool.sampled, len(sizes)))
        had = sizes * ~pool.unsampled * pool.sampled / (sizes[~pool.unsampled].sum() + 1e-9)
        sizes = np.maximum(wanted - had, wanted / 10)
    return _with_quotas(pool, sizes, rows)


def both(pool: Pool, rows: int) -> Floats:
    """Inclusion probabilities that find the most wrong labels, while the main figure's interval stays
    narrow enough.

    To find the most for a given variance, a row's probability must be proportional to its informative one
    over √(price − P(its label is wrong)). The Lagrange multiplier `price` is found by bisection, so that
    the interval is at most `MOST_WIDENING` times as wide as an informative sample's.
    """
    plain = informative(pool, rows)
    inclusion, allowed, low, high = plain, MOST_WIDENING * half_widths(pool, plain, rows)[1], 0.0, 3.0
    for _ in range(14):
        price = (low + high) / 2
        leaning = capped(plain / np.sqrt(np.maximum(price - pool.expected_wrong, 1e-6)), rows)
        tried = _with_quotas(pool, INFORMATIVE_SHARE * plain + (1 - INFORMATIVE_SHARE) * leaning, rows, 1 / 3)
        if half_widths(pool, tried, rows)[1] <= allowed:
            inclusion, high = tried, price
        else:
            low = price
    return inclusion


def _with_quotas(pool: Pool, sizes: Floats, rows: int, strictness: float = 1.0) -> Floats:
    """Inclusion probabilities in proportion to `sizes`, raised until each label and subgroup gets its
    quota.

    `strictness` scales the labels' quota.
    """
    labels = pool.labels.astype(int)
    quotas = [(labels, strictness * min(LABEL_SHARE, ALL_LABELS_SHARE / (labels.max() + 1)) * rows)]
    for codes in () if pool.subgroups is None else pool.subgroups.T:
        quotas.append((codes, min(GROUP_ROWS, GROUP_SHARE * rows / (codes.max() + 1))))
    inclusion = capped(sizes, rows)
    for _ in range(10):
        before = sizes
        for codes, least in quotas:
            drawn = np.bincount(codes, inclusion)
            short = np.minimum(least, 0.999 * np.bincount(codes)) / np.maximum(drawn, 1e-9)
            if short.max() > 1.01:
                sizes = sizes * np.maximum(short, 1)[codes]
                inclusion = capped(sizes, rows)
        if sizes is before:
            break
    return inclusion


def systematic(inclusion: Floats, order: Ints, count: int, generator: np.random.Generator) -> Ints:
    """The indices of `count` units, taken at even steps along `order` from a random start, and shuffled."""
    picks = np.searchsorted(np.cumsum(inclusion[order]), generator.random() + np.arange(count), side="right")
    return np.asarray(order[generator.permutation(np.unique(np.minimum(picks, len(inclusion) - 1)))])


def capped(sizes: Floats, total: int) -> Floats:
    """Probabilities in proportion to `sizes`, none above 1, that sum to `total`."""
    certain = np.zeros(len(sizes), dtype=bool)
    while not certain.all():
        inclusion = np.where(certain, 1, sizes * (total - certain.sum()) / sizes[~certain].sum())
        if inclusion.max() <= 1:
            return np.maximum(inclusion, 1e-9)
        certain |= inclusion >= 1
    return np.ones(len(sizes))
