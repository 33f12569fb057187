"""How far probabilities are from the true label's frequencies: the expected calibration error, in bands.

The error is Σ |true mass − expected mass| over the bands, as a share of all the mass. Luck alone makes that
sum positive, so its interval rests on the triangle inequality: the true sum differs from the estimated one by
at most the sum of the bands' own errors. That holds even for probabilities that were fitted to the same rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from corrpipe.contracts import Floats, Ints
from corrpipe.inference import caveats
from corrpipe.inference.estimate import View
from corrpipe.maths.bootstrap import BLOCKS, DRAWS, POINT, PSEUDO_BLOCKS, interval
from corrpipe.maths.mixture import positive_share, ratio
from corrpipe.maths.ranks import wilson_lower
from corrpipe.result import Band, Figure, Reliability, Verdict

#: Narrow where most rows of a good model lie. More bands would widen the interval of a few hundred checks.
EDGES = np.array([0.05, 0.2, 0.5, 0.8, 0.95])
BANDS = len(EDGES) + 1
#: The error that counts as miscalibrated: 5 points, or this share of a rare class, for which 5 would allow a
#: model that never expects a case. Both are judgements, and move no figure.
TOLERANCE, SHARE_OF_RARER = 0.05, 0.25
NO_MODEL = "There is no model, and so no probability."
NO_EVIDENCE = "It takes a random sample of checks, or a truth for every row."


@dataclass(frozen=True)
class Banded:
    """Replicates by bands: all the mass, the mass that is truly positive, and what the model expects."""

    mass: Floats
    true: Floats
    expected: Floats

    @classmethod
    def of_view(cls, view: View, probabilities: Floats) -> Self:
        """The view's noise undone in each band, from the probability of each of its bins."""
        sample, scenario = view.sample, view.scenario
        pos, neg = (ratio(each, each.sum(axis=1, keepdims=True)) for each in (sample.pos, sample.neg))
        alpha, beta = scenario.alpha[:, None], scenario.beta[:, None]
        prior = positive_share(sample.base_rate[:, None], alpha, beta)
        if scenario.noise.two_samples and scenario.prior is not None:
            prior = scenario.prior[:, None]
        true = prior * ((1 - beta) * pos - alpha * neg) / (1 - alpha - beta)
        mass = true + (1 - prior) * ((1 - alpha) * neg - beta * pos) / (1 - alpha - beta)
        bands = np.eye(BANDS)[band_of(probabilities)]
        return cls(mass @ bands, true @ bands, (mass * probabilities) @ bands)

    @classmethod
    def of_blocks(cls, mass: Floats, true: Floats, expected: Floats, rows: Floats, weights: Floats) -> Self:
        """From sums by block and band, resampled by `weights`. `rows` counts the rows seen in each band.

        Pseudo-counts turn one more of those either way, so that a band with no surprise still has a spread.
        """
        true, total, bands = true.copy(), mass.sum(axis=0), np.arange(BANDS)
        rate, size = ratio(true.sum(axis=0), total).clip(0, 1), total / (rows + 1)
        true[BLOCKS + 2 * bands % PSEUDO_BLOCKS, bands] += (1 - rate) * size
        true[BLOCKS + 2 * bands % PSEUDO_BLOCKS + 1, bands] -= rate * size
        return cls(weights @ mass, weights @ true, weights @ expected)

    @property
    def gaps(self) -> Floats:
        return np.asarray((self.true - self.expected) / self.mass.sum(axis=1, keepdims=True))


def band_of(probabilities: Floats) -> Ints:
    return np.searchsorted(EDGES, probabilities, side="right")


def unknown(reason: str) -> Reliability:
    return Reliability("unknown", reason)


def reliability(
    readings: Sequence[Banded], rows: Floats, source: Verdict, among: str, basis: str, units: float
) -> Reliability:
    """The calibration by the first of the `readings`, with an interval that allows for all of them.

    `rows` counts the evidence in each band, and `units` the independent units of all of it.
    """
    first, gaps = readings[0], np.array([each.gaps for each in readings])
    points, errors = gaps[:, POINT], gaps[:, DRAWS] - gaps[:, [POINT]]
    least = np.abs(np.clip(0, points.min(axis=0), points.max(axis=0))).sum()
    luck = np.quantile(np.abs(errors).sum(axis=2), 0.975, axis=1).max()
    low, high = max(least - luck, 0), min(interval(*np.abs(gaps).sum(axis=2))[1], 1)
    value = np.sqrt(np.maximum(points[0] ** 2 - errors[0].var(axis=0), 0)).sum()  # Less what luck would add.
    error = Figure(float(np.clip(value, low, high)), float(low), float(high), source=source, among=among)
    error = caveats.widened(error, units, (0.0, 1.0))
    share = float(first.true[POINT].sum() / first.mass[POINT].sum())
    tolerance = float(min(TOLERANCE, SHARE_OF_RARER * max(min(share, 1 - share), 0)))
    bands = tuple(
        replace(band, rate=replace(band.rate, source=source, among=among))
        for at in np.flatnonzero((rows > 0) & (first.mass[POINT] > 0))
        for band in [_band(readings, int(at), float(rows[at]))]
    )
    found = Reliability("undecided", basis, error, round(rows.sum()), tolerance, bands)
    if error.low > tolerance:
        return replace(found, status="miscalibrated")
    # An estimate of the noise that is wrong would move the probabilities and the corrected labels alike.
    return replace(found, status="calibrated") if error.high < tolerance and source != "estimated" else found


def _band(readings: Sequence[Banded], at: int, rows: float) -> Band:
    """A band's true rate. Its interval is at least Wilson's, which holds for a handful of rows too."""
    first, rates = readings[0], [ratio(each.true[:, at], each.mass[:, at]).clip(0, 1) for each in readings]
    rate, (low, high), mass = float(rates[0][POINT]), interval(*rates), first.mass[POINT]
    least, least_of_rest = wilson_lower(np.array([rate, 1 - rate]), np.array(rows), 1.96)
    low, high = min(low, least), max(high, 1 - least_of_rest)
    probability = float(np.clip(first.expected[POINT, at] / mass[at], 0, 1))
    return Band(
        probability, float(mass[at] / mass.sum()), Figure(rate, max(float(low), 0), min(float(high), 1))
    )
