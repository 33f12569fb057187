"""Drawing whole items, so that the subgroups are checked on the same ones and their luck cancels in a gap."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from corrpipe.contracts import Floats, Ints
from corrpipe.inference.from_checks import FEWEST_SAMPLED
from corrpipe.review.allocation import capped, systematic
from corrpipe.review.pool import Pool

#: The share of a gap's variance that whole items must be expected to save. They widen the overall prior's
#: interval, and a smaller saving is within the error of the forecast.
LEAST_SAVING = 0.1


@dataclass(frozen=True)
class ItemDraw:
    """A plan to draw `count` items. `items` numbers each candidate's, and `inclusion` has each item's."""

    items: Ints
    inclusion: Floats
    count: int

    def picks(self, pool: Pool, rows: int, generator: np.random.Generator) -> tuple[Ints, Floats]:
        """Up to `rows` candidates, item by item in a random order, with their inclusion probabilities.

        The draw is systematic along the items' sizes and their likely true labels. Rows beyond `rows` are
        cut from the end, and the probabilities shrink in step, as those of a partly answered sheet do.
        """
        sizes = np.bincount(self.items)
        positive = np.bincount(self.items, np.abs(pool.labels - pool.wrong))
        order = np.lexsort((generator.random(len(sizes)), positive, sizes))
        drawn = systematic(self.inclusion, order, self.count, generator)
        places = np.full(len(sizes), -1)
        places[drawn] = np.arange(len(drawn))
        picks = generator.permutation(np.flatnonzero(places[self.items] >= 0))
        picks = picks[np.argsort(places[self.items[picks]], kind="stable")]
        return picks[:rows], self.inclusion[self.items[picks[:rows]]] * min(rows / len(picks), 1)


def whole_items(pool: Pool, by_row: Floats, rows: int) -> ItemDraw | None:
    """The plan for about `rows` rows in whole items, or None unless it narrows the gaps in some column.

    `by_row` are the inclusion probabilities of a draw of single rows. An item's is in proportion to the root
    of their mean square, which is Neyman's allocation where each row costs the same.
    """
    if pool.items is None or pool.subgroups is None or rows >= len(by_row):
        return None
    items = np.unique(pool.items, return_inverse=True)[1]
    sizes = np.bincount(items)
    wanted = np.sqrt(np.bincount(items, by_row**2) / sizes)
    size = wanted @ sizes / wanted.sum()
    if (rows + pool.sampled) / size < FEWEST_SAMPLED:
        return None
    count = min(int(np.ceil(rows / size - 1e-9)) + (sizes.min() < sizes.max()), len(sizes))
    plan = ItemDraw(items, capped(wanted, count), count)
    by_item = plan.inclusion * rows / (plan.inclusion @ sizes)
    saves = (_variance_ratio(pool, codes, items, by_item, by_row) for codes in pool.subgroups.T)
    return plan if min(saves) < 1 - LEAST_SAVING else None


def _variance_ratio(pool: Pool, codes: Ints, items: Ints, by_item: Floats, by_row: Floats) -> float:
    """The mean variance of the gaps between these subgroups with whole items, over that with single rows.

    The checks' residuals are taken to be as correlated within an item as the labels are.
    """
    if (others := codes.max()) == 0:
        return 1.0
    weights = pool.row_weights / pool.entered
    spread = pool.priority / pool.entered / np.maximum(np.bincount(codes, weights), 1e-300)[codes]
    totals = sparse.csr_matrix((spread, (items, codes)))
    squares = np.asarray(totals.power(2).sum(axis=1)).ravel()
    shared = ((others + 1) * squares - np.bincount(items, spread) ** 2) @ (1 / by_item) / others
    correlation = _correlation(pool.labels, codes, items)
    whole = (1 - correlation) * spread**2 @ (1 / by_item[items]) + correlation * shared
    return float(whole / max(spread**2 @ (1 / by_row), 1e-300))


def _correlation(labels: Floats, codes: Ints, items: Ints) -> float:
    """The correlation between two rows of one item in having a label, less its share of their subgroups."""
    sizes, covariance, variance = np.bincount(items), 0.0, 0.0
    for label in np.unique(labels):
        centred = (labels == label) - (np.bincount(codes, labels == label) / np.bincount(codes))[codes]
        sums = np.bincount(items, centred)
        covariance += (sums @ sums - centred @ centred) / max(sizes @ (sizes - 1), 1)
        variance += centred.var()
    return float(np.clip(covariance / max(variance, 1e-9), 0, 1))
