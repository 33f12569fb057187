"""The whole table's figures, where the true label is known only for the rows that were investigated.

A row counts as labelled positive if it was found to be, so ρ₊ is the share of the cases that were not found.
Any total is estimated as in `from_checks`: Σ expectedᵢ + Σ_investigated weightᵢ·(outcomeᵢ − expectedᵢ). Here
the label depends on the draw, so the sum is taken row by row, and not within each label.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from corrpipe.contracts import Floats, Mask
from corrpipe.inference.estimate import Membership, NoiseEstimate, Suspicion, View
from corrpipe.inference.from_checks import FEWEST_SAMPLED, by_working_model, effective_groups
from corrpipe.inference.method import Method
from corrpipe.inference.posterior import Posterior
from corrpipe.inference.scenario import Scenario
from corrpipe.inference.summary import Resampled, Summary
from corrpipe.maths.bootstrap import BLOCKS, DRAWS, into_unit
from corrpipe.maths.calibration import Calibration, calibrate
from corrpipe.maths.mixture import TINY, positive_share, ratio
from corrpipe.maths.tally import ONE_BIN, Bins, Tally
from corrpipe.per_row import PerRow
from corrpipe.rows import ScoredRows


@dataclass(frozen=True)
class Weighting(PerRow):
    """How the answered rows represent the others."""

    #: Each answer's design weight, and 0 for a row with no answer.
    weights: Floats
    #: The part of that which is right only if the row could not also have been drawn at random.
    unplanned: Floats
    #: For how many rows this one leaves the true label open: itself, and any that it would have represented.
    unknown: Floats

    @property
    def sampled(self) -> Mask:
        """Which answered rows represent others too."""
        return self.weights > 1 + TINY


@dataclass(frozen=True)
class SelectedEstimate(NoiseEstimate):
    """The estimate from all the `rows` of a table, of which some have an answer. `select` completes it."""

    method: Method
    rows: ScoredRows
    weighting: Weighting

    assumes_shared_noise = False

    @property
    def units(self) -> float:
        return effective_groups(self.rows.groups, self.weighting.sampled)

    @property
    def for_other_rows(self) -> NoiseEstimate:
        """Which cases were found depends on the alerts, so these rates hold for no other rows."""
        return self.doubted()

    def select(self, keep: Mask, name: str = "") -> "SelectedEstimate":
        """The estimate for some of the rows. Each `name` gets its own draws of the pseudo-counts."""
        own = replace(self, rows=self.rows.take(keep), weighting=self.weighting.take(keep))
        weights, rows = self.method.weights.copy(), own.rows
        if name:
            np.random.default_rng([self.method.seed, 4, *name.encode()]).shuffle(weights[DRAWS, BLOCKS:])
        mass, found, confirmed = (
            weights @ own._tally(ONE_BIN, each)[:, 0]
            for each in (1.0, rows.labels, rows.labels * (rows.answers != 0))
        )
        rate = np.clip(ratio(found, mass), TINY, 1 - TINY)
        alpha = np.minimum(ratio(found - confirmed, found), 1 - TINY)
        scenarios = []
        for true in own._true_masses(ONE_BIN):
            beta = np.minimum(into_unit(ratio(weights @ true[:, 0] - confirmed, mass - found)), 1 - TINY)
            scenarios.append(
                Scenario(self.method.noise, rate, alpha, beta, positive_share(rate, alpha, beta))
            )
        return replace(own, scenarios=scenarios)

    def within(self, summary: Summary, labels: Resampled, members: Membership) -> "SelectedEstimate":
        part = self.select(members(self.rows), repr(members))
        is_known = part.rows.checked.all() or part.weighting.sampled.sum() >= FEWEST_SAMPLED
        return part if is_known else part.doubted()

    def views(self, summary: Summary, labels: Resampled, same_rows: bool = True) -> list[View]:
        """Tallies of the estimated true classes of this estimate's own rows, with no noise left to undo."""
        mass = self._tally(summary.bins, 1.0)
        return [
            View(
                Resampled(Tally(true, mass - true), self.method.weights),
                replace(each, alpha=0 * each.alpha, beta=0 * each.beta),
            )
            for true, each in zip(self._true_masses(summary.bins), self.scenarios, strict=True)
        ]

    def posteriors(
        self, summary: Summary, labels: Resampled, replicate: int
    ) -> tuple[Calibration, list[Posterior]]:
        """The model learned from true labels, so its score and its probability follow one curve."""
        best = np.where(self.rows.checked, self.rows.answers, self.rows.expected)
        true, false = (
            labels.weights[replicate] @ self._tally(summary.bins, each) for each in (best, 1 - best)
        )
        curve = calibrate(summary.margins, true, false, 0.0, 1.0)
        share = float(np.clip(true.sum() / (true + false).sum(), TINY, 1 - TINY))
        return curve, [Posterior(curve, 0.0, 1.0, share, share)]

    def suspicion(self, summary: Summary, labels: Resampled, posterior: Posterior) -> Suspicion:
        return by_working_model

    @cached_property
    def _residuals(self) -> Floats:
        return np.nan_to_num(self.rows.answers - self.rows.expected)

    def _tally(self, bins: Bins, shares: Floats | float) -> Floats:
        """By block and bin, the sum of these shares of the rows' weights."""
        mass = self.rows.weight * shares
        return Tally.count(bins, bins.of(self.rows.scores), self.rows.blocks, mass, mass).pos

    def _true_masses(self, bins: Bins) -> list[Floats]:
        """Estimates of the truly positive mass, each by block and bin.

        The first three differ only in their pseudo-counts. If some true labels are open, four more take them
        to be all positive, all negative, all as expected, and all the opposite. If some answers were
        unplanned, two more leave those out.
        """
        expected, weighting = self.rows.expected, self.weighting
        central, likely = expected + weighting.weights * self._residuals, expected > 0.5
        high, low, favourable = self._pseudo_counts(bins, likely)
        found = [(central, high), (central, low), (central, favourable)]
        if weighting.unknown.any():
            extremes = (1, low), (0, high), (likely, favourable), (~likely, low)
            found += [(central + weighting.unknown * (end - expected), extra) for end, extra in extremes]
        if weighting.unplanned.any():
            found += [(central - weighting.unplanned * self._residuals, extra) for extra in (high, low)]
        return [self._tally(bins, shares) + extra for shares, extra in found]

    def _pseudo_counts(self, bins: Bins, likely: Mask) -> Floats:
        """Masses for the bootstrap's extra blocks, which allow for errors that the sample missed by chance.

        Among the unanswered rows that are `likely` positive, one block turns the share that one more check
        would represent positive, and another turns it negative. Two more do so among the other rows. The
        three arrays have the first two blocks, the last two, and the two that favour the working model.
        """
        rows, weighting = self.rows, self.weighting
        represented = ~rows.checked * np.maximum(1 - weighting.unknown, 0)
        counts = np.zeros((3, *self._tally(bins, 0.0).shape))
        for cell, inside in enumerate((likely, ~likely)):
            others = (rows.weight * (weighting.weights - 1))[inside & weighting.sampled]
            size = represented * inside / (1 + ratio(others.sum() ** 2, others @ others))
            for side, change in enumerate((1 - rows.expected, -rows.expected)):
                arrays = [cell, 2] if side == cell else [cell]
                counts[arrays, BLOCKS + 2 * cell + side] = self._tally(bins, size * change).sum(axis=0)
        return counts
