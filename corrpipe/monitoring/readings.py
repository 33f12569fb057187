"""Two readings of a batch's scores: only the shares of the classes moved, or P(y | x) stayed as it was.

Each gives every row a posterior, in each scenario and replicate of the reference. The batch's own true labels
are then drawn from those posteriors, so the figures are of these rows, and not of a population behind them.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.special import expit, logit

from corrpipe.contracts import Floats, Ints
from corrpipe.maths.bootstrap import DRAW_COUNT, DRAWS
from corrpipe.monitoring.reference import Reference
from corrpipe.monitoring.tally import BatchTally

#: No score is taken as proof, so that labels can still overrule it.
SUREST = 1e-4
#: Standard deviations of an error in the curves' log-odds: of their level, and of the log of their slope. The
#: saved model is a mean of the folds' models, and scores new rows a little otherwise than those did.
AS_SAVED = (0.1, 0.1)
#: The same in a part of the population, for which a model is less well calibrated than for the whole.
IN_A_PART = (0.6, 0.2)
#: The standard deviation of the log-odds of an unknown prior, which then runs from 0.3% to 99.7%.
ANY_PRIOR = 3.0
#: Bisection of the share's log-odds, from this far either side of 0, ends within a ten-thousandth.
FARTHEST, HALVINGS = 20.0, 19


@dataclass(frozen=True)
class Curves:
    """By scenario, replicate and bin: the probability of being truly positive, and the bin's share of rows.

    The first scenario is the reference's smooth curve, which gives each figure's value.
    """

    probability: Floats
    mass: Floats
    prior: Floats

    @classmethod
    def of(cls, reference: Reference) -> "Curves":
        """The reference's curves, each made to rise with the score and to stay within 0 and 1."""
        mass = np.maximum(reference.mass.astype(float), 0) + 1e-6
        rates = (reference.positive + 1e-6 * reference.curve) / mass
        rising = [
            [isotonic_regression(each, weights=weights).x for each, weights in zip(*scenario, strict=True)]
            for scenario in zip(rates, mass, strict=True)
        ]
        probability = np.clip([np.broadcast_to(reference.curve, mass[0].shape), *rising], SUREST, 1 - SUREST)
        return cls(
            probability, with_smooth(mass / mass.sum(axis=-1, keepdims=True)), with_smooth(reference.prior)
        )

    @classmethod
    def smooth(cls, reference: Reference) -> "Curves":
        """The first scenario alone."""
        mass = np.maximum(reference.mass[:1].astype(float), 0) + 1e-6
        probability = np.broadcast_to(reference.curve.clip(SUREST, 1 - SUREST), mass.shape)
        return cls(probability, mass / mass.sum(axis=-1, keepdims=True), reference.prior[:1])

    @property
    def share(self) -> Floats:
        """The truly positive share of the reference's mass, with a last axis of one."""
        return np.asarray((self.mass * self.probability).sum(axis=-1, keepdims=True))

    @property
    def evidence(self) -> Floats:
        """The log likelihood ratio of each bin, true positive against true negative."""
        return np.asarray(logit(self.probability) - logit(self.share))

    def blurred(self, errors: tuple[float, float]) -> "Curves":
        """With random errors in the draws' log-odds, of these standard deviations in level and in slope."""
        level, slope = normals(0, 2)[..., None] * np.reshape(errors, (2, 1, 1))
        probability = expit(level + np.exp(slope) * logit(self.probability))
        blurred = replace(self, probability=np.clip(probability, SUREST, 1 - SUREST))
        return replace(
            blurred, prior=expit(logit(self.prior) + (logit(blurred.share) - logit(self.share))[..., 0])
        )


@dataclass(frozen=True)
class Cells:
    """Sets of rows that share a bin, and any label and stratum.

    `evidence` is the log likelihood ratio of each one's label, by scenario and replicate.
    """

    bins: Ints
    mass: Floats
    units: Floats
    evidence: Floats | float = 0.0

    @classmethod
    def of(cls, tally: BatchTally) -> "Cells":
        """A cell for each bin that holds a row, whatever its label."""
        bins = np.flatnonzero(tally.mass)
        return cls(bins, tally.mass[bins], (tally.mass / tally.unit_mass)[bins])

    def resampled(self) -> Floats:
        """The cells' masses in each replicate of a Bayesian bootstrap of the batch."""
        draws = np.random.default_rng(1).standard_gamma(self.units, (DRAW_COUNT, len(self.units)))
        return np.asarray(self.mass * np.vstack([np.ones((DRAWS.start, len(self.mass))), draws / self.units]))

    def by_bin(self, posterior: Floats, size: int) -> Floats:
        """The expected mass of true positives in each of `size` bins."""
        return np.asarray((posterior * self.mass) @ np.eye(size)[self.bins])

    def drawn(self, posterior: Floats) -> Floats:
        """The posteriors, replaced in the draws by the share of each cell that turns out truly positive.

        A trace of the posterior stays, so that a draw with no positive still has a recall.
        """
        units, found = np.maximum(self.units.round(), 1).astype(int), posterior.copy()
        lucky = np.random.default_rng(2).binomial(units, posterior[:, DRAWS]) / units
        found[:, DRAWS] = lucky + 1e-12 * (posterior[:, DRAWS] - lucky)
        return found


def shares_moved(curves: Curves, cells: Cells) -> Floats:
    """Each cell's posterior, if each true class scores as in training and only their shares have changed.

    The share is that of greatest likelihood, at which it equals the mean posterior (Saerens et al. 2002).
    Half a row of each class is added, as Jeffreys's prior, so that a small batch leaves the share open.
    """
    ratios, mass = np.exp(curves.evidence[..., cells.bins] + cells.evidence), cells.resampled()
    halves = np.full((2, len(mass)), 0.5)
    halves[:, DRAWS] = np.random.default_rng(3).standard_gamma(0.5, (2, DRAW_COUNT))
    yes, no = halves * cells.mass.sum() / cells.units.sum()
    odds, total = np.zeros(ratios.shape[:-1]), mass.sum(axis=1)
    for halving in range(1, HALVINGS + 1):
        negatives = (mass / (1 + ratios * np.exp(odds)[..., None])).sum(axis=-1)
        odds += np.sign(np.log((total - negatives + yes) / (negatives + no)) - odds) * FARTHEST / 2**halving
    return np.asarray(expit(np.log(ratios) + odds[..., None]))


def probabilities_stayed(curves: Curves, cells: Cells) -> Floats:
    """Each cell's posterior, if a score means what it did in the population of training.

    Where that population's prior is unknown, the draws try all priors.
    """
    odds = np.where(np.isnan(curves.prior), ANY_PRIOR * normals(4, 1), logit(curves.prior))
    return np.asarray(expit(curves.evidence[..., cells.bins] + odds[..., None] + cells.evidence))


def with_smooth(by_scenario: Floats) -> Floats:
    """The scenarios, after one more for the smooth curve, which shares the central scenario's values."""
    return np.concatenate([by_scenario[:1], by_scenario])


def normals(seed: int, count: int) -> Floats:
    """`count` sets of replicates, each standard normal in the draws and 0 elsewhere."""
    draws = np.random.default_rng([seed, 5]).standard_normal((count, DRAW_COUNT))
    return np.pad(draws, ((0, 0), (DRAWS.start, 0)))
