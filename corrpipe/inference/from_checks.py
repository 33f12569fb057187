"""The noise as a random sample of checked rows shows it, however it arose.

Any total is estimated as Σ expectedᵢ + Σ_checked weightᵢ·(truthᵢ − expectedᵢ), which is unbiased whatever is
expected of each row (Horvitz and Thompson), so long as that was not learned from the row's own answer.
"""

import itertools
from dataclasses import dataclass, fields, replace

import numpy as np

from corrpipe.contracts import Floats, Ints, Mask
from corrpipe.inference import messages
from corrpipe.inference.estimate import NoiseEstimate, View
from corrpipe.inference.method import Method
from corrpipe.inference.posterior import Posterior
from corrpipe.inference.scenario import Scenario, priors
from corrpipe.inference.summary import Resampled, Summary
from corrpipe.maths.bootstrap import BLOCKS, GHOSTS, into_unit
from corrpipe.maths.calibration import Calibration, calibrate, fit_sigmoid
from corrpipe.maths.mixture import ratio
from corrpipe.maths.tally import Tally
from corrpipe.result import RATES, Verdict

#: By label: whether rows that nobody answered for are all positive, all negative, all wrong or all right.
_EXTREMES = np.array([[1, 1], [0, 0], [0, 1], [1, 0]])[:, :, None, None]


@dataclass(frozen=True)
class CheckedRows:
    """Rows whose truth is known. Each has its own share of the table, its `size`, and stands for a
    `weight`."""

    values: Floats
    labels: Floats
    truth: Floats
    expected: Floats
    sizes: Floats
    weights: Floats
    sampled: Mask
    blocks: Ints
    #: The number of each sampled row's round, and the share of that round that got no answer.
    rounds: Ints
    skipped: Floats

    def take(self, keep: Mask) -> "CheckedRows":
        return CheckedRows(*(getattr(self, field.name)[keep] for field in fields(self)))


@dataclass(frozen=True)
class CheckedEstimate(NoiseEstimate):
    """`mass_of_table` turns the rows' shares into the tallies' units. With `trusts_positives`, the sample is
    not taken to have missed a wrong positive label."""

    method: Method
    rows: CheckedRows
    mass_of_table: float
    contradicts: bool = False
    trusts_positives: bool = False
    #: For a subgroup, whose prior is not the one that was given.
    is_part: bool = False

    def of(self, summary: Summary, labels: Resampled) -> "CheckedEstimate":
        """With the scenarios of these rows."""
        masses = self._true_masses(summary)
        return replace(self, scenarios=[s for true in masses for s in self._scenarios(true, summary, labels)])

    def within(self, summary: Summary, labels: Resampled) -> "CheckedEstimate":
        return replace(self, is_part=True).of(summary, labels)

    def views(self, summary: Summary, labels: Resampled, same_rows: bool = True) -> list[View]:
        """The estimated truth itself, with no mixture left to undo.

        No other rows were sampled. Their own labels are corrected with the verified rates, and if the noise
        model does not hold, the checked rows' pattern of errors, carried over to them, comes first.
        """
        undone = [] if same_rows else [View(labels, each.at(labels.base_rate)) for each in self.scenarios]
        if undone and not self.contradicts:
            return undone
        mass = self._population(summary.labels.pos, summary.labels.neg)
        rows = self if same_rows else replace(self, mass_of_table=summary.labels.mass)
        found = []
        for masses in rows._true_masses(summary):
            true = self._population(*masses)
            sample = Resampled(Tally(true, mass - true), self.method.weights)
            for each in self._scenarios(masses, summary, labels):
                found.append(View(sample, replace(each, alpha=0 * each.alpha, beta=0 * each.beta)))
        return [*found, *undone]

    def mass(self, labels: Resampled, row: int) -> Floats:
        return self._population(labels.pos[row], labels.neg[row])

    def posteriors(
        self, summary: Summary, labels: Resampled, row: int
    ) -> tuple[Calibration, list[Posterior]]:
        assert summary.expected is not None
        mass, weights = self.mass(labels, row), labels.weights[row]
        totals = (weights @ each for each in (summary.labels.pos, summary.labels.neg))
        rates = map(ratio, (weights @ summary.expected.pos, weights @ summary.expected.neg), totals)
        true = self._population(*map(np.multiply, (labels.pos[row], labels.neg[row]), rates))
        curve = calibrate(summary.margins, true, np.maximum(mass - true, 0), 0.0, 1.0)
        share = float(np.clip(true.sum() / mass.sum(), 1e-9, 1 - 1e-9))
        priors = [None if each.prior is None else float(each.prior[row]) for each in self.scenarios]
        posteriors = [
            Posterior(curve, 0.0, 1.0, share, prior if self.method.noise.two_samples else share)
            for prior in (priors if self.method.noise.two_samples else priors[:1])
        ]
        ends = self.method.noise.traits.ends
        return calibrate(summary.margins, labels.pos[row], labels.neg[row], *ends), posteriors

    def _scenarios(self, masses: Floats, summary: Summary, labels: Resampled) -> list[Scenario]:
        found = _scenarios(self.method, masses, summary, labels)
        borrowed = self.is_part and self.method.noise.without_rates().traits.prior == "given"
        return [replace(each, prior=None) for each in found] if borrowed else found

    def _population(self, labelled: Floats, other: Floats) -> Floats:
        """Where the second sample is the population, the first may be a biased pick of its positives."""
        return other if self.method.noise.traits.prior == "unlabelled" else labelled + other

    def _true_masses(self, summary: Summary) -> list[Floats]:
        """By label (1, then 0), block and bin: the truly positive mass.

        The first is the estimate. In the second, all that the sample missed is in the scores' favour. The
        rest are what it would be if the rows that were skipped, or that no sample could draw, were all of a
        kind.
        """
        assert summary.expected is not None
        rows, masses = self.rows, np.array([summary.labels.pos, summary.labels.neg])
        seen = np.array([summary.expected.pos, summary.expected.neg])
        rates = ratio(seen.sum(axis=1), masses.sum(axis=1))
        places = (1 - rows.labels).astype(int), rows.blocks, summary.bins.of(rows.values)
        np.add.at(seen, places, rows.weights * self.mass_of_table * (rows.truth - rows.expected))
        found = list(seen + self._ghosts(summary, masses.sum(axis=1), rates))
        share = float(rows.skipped[rows.sampled].mean()) if rows.sampled.any() else 0.0
        new = (
            0 * masses
            if summary.unsampled is None
            else np.array([summary.unsampled.pos, summary.unsampled.neg])
        )
        if share or new.any():
            known = found[0] - rates[:, None] * new
            found += list((1 - share) * known + _EXTREMES * (share * (masses - new) + new))
        return found

    def _ghosts(self, summary: Summary, masses: Floats, rates: Floats) -> Floats:
        """For each label, and each side of even odds: one more check's worth of rows, each way.

        Checks count by their effective number, since a miss is likeliest where the chances were lowest.
        """
        curve = fit_sigmoid(summary.margins, masses[0], masses[1], *self.method.noise.traits.ends)
        likely = np.count_nonzero((masses * rates).sum(axis=0) > masses.sum(axis=0) / 2)
        upper = np.arange(len(rates[0]))[::-1] < max(likely, np.count_nonzero(curve.z(summary.margins) > 0))
        rows, ghosts = self.rows, np.zeros((2, 2, BLOCKS + GHOSTS, len(upper)))
        for cell, (side, high) in enumerate(itertools.product((0, 1), (True, False))):
            inside = rows.sampled & (rows.labels == 1 - side) & (upper[summary.bins.of(rows.values)] == high)
            checks = rows.weights[inside].sum() ** 2 / max((rows.weights[inside] ** 2).sum(), 1e-300)
            size = masses[side] * (upper == high) / (checks + 1) * (side or not self.trusts_positives)
            more, fewer = BLOCKS + 2 * cell, BLOCKS + 2 * cell + 1
            ghosts[:, side, more], ghosts[:, side, fewer] = (1 - rates[side]) * size, -rates[side] * size
            ghosts[1, side, fewer if high else more] = 0
        return ghosts


def estimate_from_checks(
    method: Method, summary: Summary, labels: Resampled, rows: CheckedRows
) -> CheckedEstimate:
    sources: dict[str, Verdict] = dict.fromkeys(RATES, "verified")
    if method.noise.without_rates().traits.prior == "given":
        sources["prior"] = "given"
    estimate = CheckedEstimate([], sources, [messages.CHECKED], [], method, rows, summary.labels.mass)
    return estimate.of(summary, labels)


def _scenarios(method: Method, true_masses: Floats, summary: Summary, labels: Resampled) -> list[Scenario]:
    """One for each end of a given range too, since checks say nothing of a prior that they cannot see."""
    totals = (method.weights @ mass.sum(axis=1) for mass in (summary.labels.pos, summary.labels.neg))
    true_pos, true_neg = (
        into_unit(ratio(method.weights @ true.sum(axis=1), total))
        for true, total in zip(true_masses, totals, strict=True)
    )
    alpha, beta = np.minimum(1 - true_pos, 1 - 1e-9), np.minimum(true_neg, 1 - 1e-9)
    models = (noise.without_rates() for noise in (method.noise, *method.corners))
    # Checked labels may be worse than chance, so the mixture is kept as it is: it is never inverted here.
    return [
        Scenario(noise, labels.base_rate, alpha, beta, priors(noise, labels.base_rate, alpha, beta))
        for noise in models
    ]
