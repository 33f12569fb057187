"""Whether a batch is a mixture of the two true classes of training, by its scores and by its columns.

A misfit counts only if it is both large and beyond chance, so that neither many rows nor few raise an alarm.
"""

import numpy as np
from scipy.special import betainc, ndtri

from corrpipe.contracts import Floats, Mask
from corrpipe.maths.bootstrap import DRAW_COUNT, DRAWS, POINT
from corrpipe.maths.mixture import ratio
from corrpipe.monitoring.readings import Curves
from corrpipe.monitoring.tally import BatchTally
from corrpipe.tables.features.profile import BINNED

#: How often each of the two tests may fault a batch by chance, before its tolerance is added.
FALSE_ALARMS = 0.01
#: The scores may be off by as much as this shift of their log-odds would move them, and by this share of the
#: positives. The saved model's scores differ that much from the out-of-fold ones.
SHIFT_TOLERATED, SHARE_TOLERATED = 0.3, 0.03
#: The share of the rows that may lie in another part of a column's range than the mixture would have them.
COLUMN_TOLERATED = 0.05
#: How far the columns' mixture may leave [0, 1], since the classes' columns are known only roughly.
OVERSHOOT = 0.1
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


def column_misfits(by_class: Floats, tally: BatchTally, counted: Mask) -> Floats:
    """For each column, its distance from a mixture of the classes, as a multiple of what is tolerated.

    The distance is the largest gap in the share of one bin, or of all the bins up to one. The mixture is the
    one nearest in all the columns together. Only the columns that `counted` marks have a part.
    """
    counts = np.array([*by_class, tally.census.effective])[:, counted, : BINNED.stop]
    sizes = counts.sum(axis=-1, keepdims=True)
    negative, positive, batch = ratio(np.concatenate([counts, counts.cumsum(axis=-1)], axis=-1), sizes)
    step = positive - negative
    share = ratio(np.vdot(batch - negative, step), np.vdot(step, step)).clip(-OVERSHOOT, 1 + OVERSHOOT)
    fitted = negative + share * step
    middle = np.clip((fitted + batch) / 2, 0, 1)
    spread = (1 - share) ** 2 / sizes[0] + share**2 / sizes[1] + 1 / np.minimum(sizes[2], tally.units)
    chance = -ndtri(FALSE_ALARMS / 2 / len(batch)) * np.sqrt(middle * (1 - middle) * spread)
    misfits = np.zeros(len(counted))
    misfits[counted] = (np.abs(batch - fitted) / (chance + COLUMN_TOLERATED)).max(axis=1)
    return misfits
