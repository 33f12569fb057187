"""The intervals that a draw is expected to give, for each design of a table."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from corrpipe.contracts import Floats
from corrpipe.review.pool import CLASSES, Pool


class _Expected(NamedTuple):
    """For each label, from the highest down: the weight of its rows, that of the wrong ones among them, and
    the variance with which the checks will estimate the latter.

    `total` is the weight of all rows, and `effect` the factor by which weights raise a count's variance.
    """

    counts: Floats
    wrongs: Floats
    variances: Floats
    total: float
    effect: float


def _one_sample(expected: _Expected) -> Floats:
    """The variances of ρ₊ and of the prior."""
    counts, wrongs, variances, total, effect = expected
    positives = max(counts[0] - wrongs[0] + wrongs[1], 1e-9)
    missed, prior = wrongs[1] / positives, positives / total
    by_missed = (
        missed**2 * variances[0]
        + (1 - missed) ** 2 * variances[1]
        + effect * positives * missed * (1 - missed)
    )
    by_prior = variances.sum() + effect * positives * (1 - prior)
    return np.array([by_missed / positives**2, by_prior / total**2])


def _two_samples(expected: _Expected) -> Floats:
    """The variances of α and of β."""
    counts, wrongs, variances, _, effect = expected
    return np.asarray((variances + effect * wrongs * (1 - wrongs / counts)) / counts**2)


def _classes(expected: _Expected) -> Floats:
    """The mean variance of a class's true share, and the variance of the share of wrong labels.

    A wrong label moves two classes: the one that it names, and the true one.
    """
    counts, wrongs, variances, total, effect = expected
    by_share = 2 * variances.mean() + effect * np.mean(counts * (1 - counts / total))
    by_wrong = variances.sum() + effect * wrongs.sum() * (1 - wrongs.sum() / total)
    return np.asarray(np.array([by_share, by_wrong]) / total**2)


@dataclass(frozen=True)
class Forecast:
    """The `variances` of two figures, of which the second is the main one, and what each is the share of.

    `main` names the main figure for a checker, with a place for the positive class's name.
    """

    variances: Callable[[_Expected], Floats]
    shares: tuple[str, str]
    main: str


FORECASTS = {
    "one_sample": Forecast(
        _one_sample,
        ("true positives that the labels miss", "rows that are truly positive"),
        "the true share of “{}”",
    ),
    "two_samples": Forecast(
        _two_samples,
        ("positive labels that are wrong", "the other rows that are truly positive"),
        "the true share of “{}”",
    ),
    CLASSES: Forecast(
        _classes,
        ("rows that are truly of a typical class", "labels that are wrong"),
        "the share of wrong labels",
    ),
}


def half_widths(pool: Pool, inclusion: Floats, rows: int) -> Floats:
    """The expected half-widths of the two 95% intervals of the pool's `Forecast`, after `rows` more checks.

    Each label is taken to be wrong with probability `pool.wrong`, and the checks of earlier rounds count too.
    """
    codes = pool.labels.astype(int)
    labels = range(codes.max(initial=1), -1, -1)
    counts, wrongs, variances = np.zeros((3, len(labels)))
    weights, total = pool.row_weights, float(pool.row_weights @ (1 / pool.entered))
    for side, among in enumerate(codes == label for label in labels):
        wrong, weight, included = pool.wrong[among], weights[among], inclusion[among]
        represented = weight / pool.entered[among]
        counts[side], wrongs[side] = max(represented.sum(), 1e-9), represented @ wrong
        effective = counts[side] ** 2 / max((represented**2 / included).sum(), 1e-300)
        unseen = (counts[side] / (effective * (rows + pool.sampled) / rows + 1)) ** 2
        drawn = (represented**2 / included) @ (wrong * (1 - wrong))
        variances[side] = drawn * rows / (rows + pool.sampled) + unseen
    expected = _Expected(counts, wrongs, variances, total, float(weights**2 @ (1 / pool.entered)) / total)
    return np.asarray(1.96 * np.sqrt(FORECASTS[pool.design].variances(expected)))
