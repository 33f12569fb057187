"""The columns of a batch that have moved since training, each with the size of its move."""

import numpy as np
from scipy.special import ndtri

from corrpipe.contracts import Floats, Ints
from corrpipe.maths.mixture import ratio
from corrpipe.monitoring.misfit import column_misfits
from corrpipe.monitoring.reference import Reference
from corrpipe.monitoring.tally import BatchTally
from corrpipe.result import Figure, Move
from corrpipe.tables.features.drift import how_moved
from corrpipe.tables.features.encoder import Encoder
from corrpipe.tables.features.profile import BINNED

#: A column is listed if surely this share of its values has moved. A normal one has then moved by a quarter
#: of a deviation.
NOTICEABLE = 0.1


def moved_columns(
    encoder: Encoder, reference: Reference, tally: BatchTally
) -> tuple[tuple[Move, ...], float]:
    """The columns that fit no mixture of the classes, then others that have moved; and the worst misfit.

    Dates are left out, since they always move on. A vector is listed once, for its most moved number.
    """
    counted = np.array([column.kind != "date" for column in encoder.profiled], dtype=bool)
    if encoder.profile is None or not counted.any():
        return (), 0.0
    old, new = encoder.profile.counts, tally.census.effective
    is_tested = reference.columns.size > 0
    misfits = column_misfits(reference.columns, tally, counted) if is_tested else np.zeros(len(counted))
    lengths = np.array([[column.length] for column in encoder.profiled])
    sizes = _distances(old[:, : BINNED.stop], new[:, : BINNED.stop], tally.units, lengths)
    listed = np.flatnonzero(counted & ((sizes[:, 1] >= NOTICEABLE) | (misfits > 1)))
    worst: dict[str, int] = {}
    for at in sorted(listed.tolist(), key=lambda at: (misfits[at] <= 1, -sizes[at, 0])):
        worst.setdefault(encoder.profiled[at].name, at)
    moves = tuple(
        Move(
            name,
            Figure(*sizes[at].round(4).tolist()),
            how_moved(encoder.profiled[at], encoder.profile.edges[at], old[at], new[at]),
            bool(misfits[at] <= 1) if is_tested else None,
        )
        for name, at in worst.items()
    )
    return moves, float(misfits.max())


def _distances(old: Floats, new: Floats, units: float, lengths: Ints) -> Floats:
    """For each row of counts, the total variation distance, and the low and the high end of its interval.

    Chance alone makes two samples differ, so the low end also allows for the distance that it would give.
    The intervals of a vector's numbers, which are `lengths` many, hold all at once (Bonferroni).
    """
    sizes = old.sum(axis=1, keepdims=True), new.sum(axis=1, keepdims=True)
    before, now = ratio(old, sizes[0]), ratio(new, sizes[1])

    def error(first: Floats, second: Floats) -> Floats:
        middle = np.clip((first + second) / 2, 0, 1)
        return np.asarray(np.sqrt(middle * (1 - middle) * (1 / sizes[0] + 1 / np.minimum(sizes[1], units))))

    less, more = ((each * (now > before)).sum(axis=1, keepdims=True) for each in (before, now))
    by_chance = error(before, now).sum(axis=1, keepdims=True) / np.sqrt(2 * np.pi)
    distance, reach = more - less, ndtri(1 - 0.025 / lengths) * error(less, more)
    return np.asarray(np.hstack([distance, distance - reach - by_chance, distance + reach]).clip(0, 1))
