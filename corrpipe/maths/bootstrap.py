"""A Bayesian bootstrap over random blocks of rows, so that its cost does not grow with the table.

Every quantity is computed once for each row of `weights`. Row POINT is the data as they are, the rows
LEFT_OUT each drop one part, for cross-fitting, and the rows DRAWS are the bootstrap. Whatever shares
the blocks and the weights is paired.
"""

import numpy as np

from corrpipe.contracts.types import Floats, Ints

BLOCKS = 500
#: Extra blocks for mistakes that the sample may have missed by chance. They count only in the draws, with
#: the Gamma(1/2) weight of Jeffreys's prior, so that seeing no mistake never gives an interval of no width.
PSEUDO_BLOCKS = 8
PARTS = 5
PART_OF_BLOCK = np.arange(BLOCKS + PSEUDO_BLOCKS) % PARTS

POINT = 0
LEFT_OUT = range(1, PARTS + 1)
DRAWS = slice(PARTS + 1, None)
DRAW_COUNT = 240


def random_blocks(rows: int, groups: Ints | None, seed: int) -> Ints:
    """A block for each row. A group takes that of its first row, so other groupings stay mostly paired."""
    blocks = np.random.default_rng([seed, 2]).integers(BLOCKS, size=rows, dtype=np.int16)
    if groups is None:
        return blocks
    first = np.full(int(groups.max()) + 1, rows - 1)
    np.minimum.at(first, groups, np.arange(rows))
    return np.asarray(blocks[first[groups]])


def block_weights(seed: int) -> Floats:
    """One row a replicate, and one column a block."""
    generator = np.random.default_rng([seed, 3])
    weights = np.zeros((DRAWS.start + DRAW_COUNT, BLOCKS + PSEUDO_BLOCKS))
    weights[: DRAWS.start, :BLOCKS] = 1
    for part, row in enumerate(LEFT_OUT):
        weights[row, part:BLOCKS:PARTS] = 1e-9  # not 0, which could leave a rare class with no mass
    weights[DRAWS, :BLOCKS] = generator.standard_exponential((DRAW_COUNT, BLOCKS))
    weights[DRAWS, BLOCKS:] = np.hstack(
        list(generator.standard_gamma(0.5, (2, DRAW_COUNT, PSEUDO_BLOCKS // 2)))
    )
    return weights


def interval(*replicates: Floats) -> tuple[float, float]:
    """The smallest interval that holds each quantity's value, and the central 95% of its draws."""
    stacked = np.array(replicates)
    ordered = np.sort(stacked[:, DRAWS], axis=1)
    if np.isnan(ordered[:, -1]).any():
        return np.nan, np.nan
    low, high = (_quantile(ordered, share) for share in (0.025, 0.975))
    points = stacked[:, POINT]
    return float(min(low.min(), points.min())), float(max(high.max(), points.max()))


def _quantile(ordered: Floats, share: float) -> Floats:
    """Weibull's quantile of each sorted row. A run takes thousands, and `np.quantile` is slow to call."""
    count = ordered.shape[1]
    below, part = divmod(min(max(share * (count + 1), 1), count) - 1, 1)
    first, second = ordered[:, int(below)], ordered[:, min(int(below) + 1, count - 1)]
    return first + part * (second - first)


def into_unit(replicates: Floats) -> Floats:
    """Clip the replicates to [0, 1]. A value outside first moves in with all its draws, which keep their
    spread.
    """
    point = replicates[POINT]
    inside = min(max(point, 0), 1)
    moved: Floats = (replicates + (inside - point)).clip(0, 1)
    moved[POINT] = inside
    return moved
