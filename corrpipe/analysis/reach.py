"""Whether a sample of checks reaches all parts of the table, as a random one would.

Checks that cover only last year's rows, or one site's, may have the table's labels and scores, and yet
another noise.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import ndtr, ndtri

from corrpipe.analysis.scored import SCREENED_ROWS, Scored, screening_sample
from corrpipe.contracts import Floats, Mask
from corrpipe.errors import Notice
from corrpipe.inference.sampling import MOST_DEVIATION
from corrpipe.rows import ScoredRows

#: A part is tested only if it, and the rest, each hold this share of the unchecked rows. A column that merely
#: records the check, such as the checker's name, makes no such part.
SMALLEST_PART = 0.05


def uneven_reach(scored: Scored) -> Notice | None:
    """A warning if the sample of checks misses a part of the table."""
    if (name := least_reached(scored)) is None:
        return None
    return Notice(
        "not_a_random_sample",
        f"The checked rows differ from the others in {name} by far more than a random sample "
        "would, so they verify no figure. Were they taken from only a part of the table, or before it grew? "
        "Draw a sheet with `corrpipe review`.",
    )


def least_reached(scored: Scored) -> str | None:
    """The name of a column, if some part's share of the weighted sample is far from its share of the rows.

    The parts are the subgroups, and the rows up to each quartile of the time and of any other column. All
    together fault an honest sample as seldom as one test at `MOST_DEVIATION` standard errors would.
    """
    share = SCREENED_ROWS / scored.counts[1]
    rows = scored.sample or scored.total(partial(screening_sample, share=share, seed=scored.seed))
    known_before = rows.checked & ~rows.sampled & (rows.checks.design_weights > 0)
    labelled = ~np.isnan(rows.labels)
    table, sample = rows.measured & labelled & ~rows.checks.unsampled & ~known_before, rows.sampled & labelled
    if not (unchecked := table & ~rows.checked).any():
        return None
    weights = rows.checks.design_weights[sample] / rows.checks.design_weights[sample].sum()
    units = np.arange(len(weights)) if rows.groups is None else pd.factorize(rows.groups[sample])[0] + 1
    spread = np.sum(np.bincount(units, weights) ** 2) + 1 / table.sum()
    deviations = []
    for name, inside in _parts(rows, scored, unchecked):
        if SMALLEST_PART <= inside[unchecked].mean() <= 1 - SMALLEST_PART:
            leads = inside[sample] - (whole := inside[table].mean())
            error = np.sqrt(max(whole * (1 - whole) * spread, weights**2 @ leads**2))
            deviations.append((abs(weights @ leads) / error, name))
    if not deviations or max(deviations)[0] <= -ndtri(ndtr(-MOST_DEVIATION) / len(deviations)):
        return None
    return max(deviations)[1]


def _parts(rows: ScoredRows, scored: Scored, unchecked: Mask) -> Iterator[tuple[str, Mask]]:
    """Each part of the rows, with the name of the column that makes it."""
    numbers: dict[str, Floats] = {} if rows.times is None else {"data.time": rows.times.astype(float)}
    for name, column in (*rows.subgroups.items(), *rows.conditions.items()):
        if column.dtype.kind == "f":
            numbers[repr(name)] = column.to_numpy()
        else:
            shares = column.value_counts(normalize=True)
            for value in shares.index[shares >= SMALLEST_PART]:
                yield repr(name), column.isin([value]).to_numpy()
    if rows.features is not None and not sparse.issparse(rows.features.values):
        # A text's topics come last, and have no names. One of a vector's numbers stands for them all.
        numbers |= zip(map(repr, scored.names), np.asarray(rows.features.values).T, strict=False)
    for name, values in numbers.items():
        ordered = np.sort(values[unchecked])
        for quartile in np.unique(ordered[np.arange(1, 4) * len(ordered) // 4]):
            yield name, np.isnan(values) if np.isnan(quartile) else values <= quartile
