"""The columns of a batch that have moved since training, each with the size of its move."""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy.special import ndtri

from corrpipe.contracts import Floats, Ints
from corrpipe.maths.mixture import ratio
from corrpipe.monitoring.misfit import ColumnFit
from corrpipe.monitoring.reference import Reference
from corrpipe.monitoring.tally import BatchTally
from corrpipe.result import Figure, Move
from corrpipe.tables.features.columns import Column
from corrpipe.tables.features.drift import how_moved
from corrpipe.tables.features.encoder import Encoder
from corrpipe.tables.features.profile import BINNED

#: A column is listed if surely this share of its values has moved. A normal one has then moved by a quarter
#: of a deviation.
NOTICEABLE = 0.1
#: A column's lowest and highest bins. If over this share of a side is new there, the whole column has moved.
TAILS, LARGEST_CLUSTER = [BINNED.start, BINNED.stop - 1], 0.25


@dataclass(frozen=True)
class MovedColumns:
    """The columns that fit no mixture of the classes, and then others that have moved."""

    moves: tuple[Move, ...] = ()
    #: The largest misfit of any column, as a multiple of what is tolerated.
    worst: float = 0.0
    #: By side of the threshold, the share of the rows that form a new cluster in a column's tail.
    clustered: Floats = field(default_factory=lambda: np.zeros(2))


def moved_columns(encoder: Encoder, reference: Reference, tally: BatchTally) -> MovedColumns:
    """Dates are left out, since they always move on. A vector is listed once, for its most moved number."""
    columns, profile = encoder.profiled, encoder.profile
    counted = np.array([column.kind != "date" for column in columns], dtype=bool)
    if profile is None or not counted.any():
        return MovedColumns()
    old, new = profile.counts, tally.census.effective
    lengths = np.array([[column.length] for column in columns])
    sizes = _distances(old[:, : BINNED.stop], new[:, : BINNED.stop], tally.units, lengths)
    fit = ColumnFit.of(reference, tally) if reference.columns.size else None
    misfits = counted * (0.0 if fit is None else fit.misfits.max(axis=(0, 2)))
    is_noticeable, moves = counted & (sizes[:, 1] >= NOTICEABLE), dict[str, Move]()
    listed = np.flatnonzero(is_noticeable | (misfits > 1)).tolist()
    for at in sorted(listed, key=lambda at: (misfits[at] <= 1, -sizes[at, 0])):
        if fit is None or is_noticeable[at]:
            how = how_moved(columns[at], profile.edges[at], old[at], new[at])
        else:
            how = _how_on_a_side(fit, at, columns[at], reference.column_edges[:, at])
        name, explained = columns[at].name, None if fit is None else bool(misfits[at] <= 1)
        moves.setdefault(name, Move(name, Figure(*sizes[at].round(4).tolist()), how, explained))
    found = MovedColumns(tuple(moves.values()), float(misfits.max()))
    if fit is None:
        return found
    return replace(found, clustered=_clusters(fit)[:, counted].max(axis=(1, 2)))


def _clusters(fit: ColumnFit) -> Floats:
    """By side, column and tail: the share of the rows that form a new cluster there, or else 0."""
    excess = (fit.seen - fit.expected)[..., TAILS]
    return np.asarray(excess * ((fit.misfits[..., TAILS] > 1) & (excess > 0) & (excess <= LARGEST_CLUSTER)))


def _how_on_a_side(fit: ColumnFit, at: int, column: Column, edges: Floats) -> str:
    """What happened to a column on the side of the threshold where it fits worst."""
    side = int(fit.misfits[:, at].max(axis=1).argmax())
    seen, expected, clusters = fit.seen[side, at], fit.expected[side, at], _clusters(fit)[side, at]
    rows = ("the rows not flagged", "the flagged rows")[side]
    if column.kind != "number" or not clusters.any():
        return f"{how_moved(column, edges[side], expected, seen)} among {rows}"
    tail = int(clusters.argmax())
    where = (f"at most {edges[side, 0]:,g}", f"above {edges[side, -1]:,g}")[tail]
    return f"is {where} in {seen[TAILS[tail]]:.1%} of {rows}, against {expected[TAILS[tail]]:.1%} in training"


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
