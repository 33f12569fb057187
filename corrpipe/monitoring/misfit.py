"""Whether a batch is a mixture of the two true classes of training, by its scores and by its columns.

A misfit counts only if it is both large and beyond chance, so that neither many rows nor few raise an alarm.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import betainc, ndtri

from corrpipe.contracts import Floats
from corrpipe.maths.bootstrap import DRAW_COUNT, DRAWS, POINT
from corrpipe.maths.mixture import ratio
from corrpipe.monitoring.readings import Cells, Curves, shares_moved
from corrpipe.monitoring.reference import Reference
from corrpipe.monitoring.tally import BatchTally
from corrpipe.tables.features.profile import BINNED

#: How often each of the two tests may fault a batch by chance, before its tolerance is added.
FALSE_ALARMS = 0.01
#: The scores may be off by as much as this shift of their log-odds would move them, and by this share of the
#: positives. The saved model's scores differ that much from the out-of-fold ones.
SHIFT_TOLERATED, SHARE_TOLERATED = 0.3, 0.03
#: How far the arcsine of the root of a share of a column's values may be from the mixture's. Half of them may
#: then become 55%, and a hundredth 2%.
COLUMN_TOLERATED = 0.05
#: A batch is purer than a class if it has under this share of that class's mistakes, with this p-value. The
#: level is lax, as only a batch with next to none of the other class can fail by chance.
PURER, PURER_LEVEL = 0.6, 0.1


def score_misfit(curves: Curves, tally: BatchTally) -> float:
    """The distance of the batch's scores from the nearest mixture, as a multiple of what is tolerated.

    It is the earth mover's distance on the scale of the probability. The mixture is the one with the same
    mean probability, and its weights may leave [0, 1], so that the test does not depend on the noise rates.
    """
    curve, mass = curves.probability[0, POINT], curves.mass[0]
    shares, positives = tally.mass / tally.mass.sum(), curves.probability[1] * mass
    step = ratio(positives, positives.sum(axis=1, keepdims=True)) - mass

    def mixture_like(batch: Floats, at: slice | int) -> Floats:
        return np.asarray(
            mass[at] + step[at] * ratio((batch - mass[at]) @ curve, step[at] @ curve)[..., None]
        )

    def distance(gaps: Floats) -> Floats:
        return np.asarray(np.abs(np.cumsum(gaps, axis=-1)[..., :-1]) @ np.diff(curve))

    fitted = mixture_like(shares, POINT)
    expected = np.maximum(fitted, 0) / np.maximum(fitted, 0).sum()
    unit = np.where(shares > 0, tally.unit_mass / tally.mass.sum(), 1 / tally.units)
    luck = unit * np.random.default_rng(4).poisson(expected / unit, (DRAW_COUNT, len(unit)))
    alike = ratio(luck, luck.sum(axis=1, keepdims=True)) + fitted - expected
    chance = np.quantile(distance(alike - mixture_like(alike, DRAWS)), 1 - FALSE_ALARMS)
    tolerated = expected @ (SHIFT_TOLERATED * curve * (1 - curve) + SHARE_TOLERATED * curve)
    return float(distance(shares - fitted) / (chance + tolerated))


def is_too_pure(curves: Curves, tally: BatchTally, cut: int) -> bool:
    """Whether fewer rows lie on one side of the threshold than even a batch of one class would have there.

    Rows that were picked by their score look so. Taken for a mixture, they would seem to hold no mistake.
    """
    curve, mass = curves.probability[0, POINT], curves.mass[0, POINT]
    for side, of_class in ((slice(cut, None), mass * (1 - curve)), (slice(cut), mass * curve)):
        least, seen = (each[side].sum() / each.sum() for each in (of_class, tally.mass))
        as_few = betainc((1 - seen) * tally.units + 1e-9, seen * tally.units + 1, 1 - least)
        if seen < PURER * least and as_few < PURER_LEVEL:
            return True
    return False


@dataclass(frozen=True)
class ColumnFit:
    """By side of the threshold, column and bin: the batch's shares, and those of the classes' mixture.

    `misfits` are their gaps as multiples of what is tolerated: in each bin, and then in all bins up to each.
    """

    seen: Floats
    expected: Floats
    misfits: Floats

    @classmethod
    def of(cls, reference: Reference, tally: BatchTally) -> "ColumnFit":
        """The mixture on each side is the one that the scores give, if only the classes' shares moved."""
        sides = np.eye(2)[1 * (np.arange(len(tally.mass)) >= reference.cut)]
        cells, mass = Cells.of(tally), tally.mass @ sides
        posterior = shares_moved(Curves.smooth(reference), cells)[0, POINT]
        share = ratio(cells.by_bin(posterior, len(sides)) @ sides, mass)
        sizes = reference.columns[..., :1, : BINNED.stop].sum(axis=-1, keepdims=True)
        parts = np.array([1 - share, share])[..., None, None] * (sizes > 0)
        expected = (parts * ratio(reference.columns, sizes)).sum(axis=0)
        seen = ratio(tally.side_counts, mass[:, None, None])
        own = ratio(mass**2, np.maximum(tally.side_squares, tally.squares @ sides))[:, None, None]
        theirs = ratio(parts.sum(axis=0), ratio(parts**2, sizes).sum(axis=0))
        size = ratio(own * theirs, own + theirs)
        gaps = np.abs(_angles(seen, size) - _angles(expected, size)) * 2 * np.sqrt(size)
        chance = -ndtri(FALSE_ALARMS / 4 / seen.shape[1])
        return cls(seen, expected, gaps / (chance + COLUMN_TOLERATED * 2 * np.sqrt(size)))


def _angles(shares: Floats, size: Floats) -> Floats:
    """Each bin's share and then each running total, on Anscombe's scale, where any share of so many rows has
    a standard error of 1 / (2·√size).
    """
    binned = shares[..., : BINNED.stop]
    both = np.concatenate([binned, binned.cumsum(axis=-1)], axis=-1).clip(0, 1)
    return np.asarray(np.arcsin(np.sqrt((both * size + 3 / 8) / (size + 3 / 4))))
