"""The noise as a random sample of checked rows shows it, however it arose.

Any total is estimated as Σ modelᵢ + Σ_checked weightᵢ·(truthᵢ − modelᵢ), which is unbiased whatever the
model (Horvitz and Thompson). A part's model is fitted to the checked rows of the other parts.
"""

import itertools
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from corrpipe.contracts import Floats, Ints, Mask
from corrpipe.inference import messages
from corrpipe.inference.estimate import NoiseEstimate, View
from corrpipe.inference.method import Method
from corrpipe.inference.posterior import Posterior
from corrpipe.inference.scenario import Scenario, priors
from corrpipe.inference.summary import Resampled, Summary
from corrpipe.maths.bootstrap import BLOCKS, GHOSTS, PART_OF_BLOCK, PARTS, POINT, into_unit
from corrpipe.maths.calibration import Calibration, calibrate, fit_sigmoid
from corrpipe.maths.tally import Tally
from corrpipe.result import RATES, Verdict

#: The truth's log-odds are a₁·label + a₀·(1 − label) + b·z + d·z·(label − ½), where z is the log-odds that
#: the labels alone suggest. Class-conditional noise has b = 1 and d = 0; this prior leans that way.
#: Its spreads trade luck in a small sample against bias in a large one. They move the intervals' width and
#: the threshold, never a figure's expectation: a judgement, which the `natural` benchmark's widths show.
PRIOR_MEAN = np.array([2.0, -2.0, 1.0, 0.0])
PRIOR_PRECISION = 1 / np.array([2.5, 2.5, 0.7, 0.5]) ** 2


@dataclass(frozen=True)
class CheckedRows:
    """Rows whose truth is known, out of `population` rows. Each stands for `weights` rows."""

    values: Floats
    labels: Floats
    truth: Floats
    weights: Floats
    sampled: Mask
    blocks: Ints
    population: int
    #: The number of each sampled row's round, and the share of that round that got no answer.
    rounds: Ints
    skipped: Floats


class TruthModel:
    """The probability of being truly positive, given the label and the bin."""

    def __init__(self, method: Method, summary: Summary, labels: Resampled, rows: CheckedRows) -> None:
        self.rows, self.centres = rows, summary.bins.centres
        self.ends = method.noise.traits.ends
        curve = fit_sigmoid(summary.margins, labels.pos[POINT], labels.neg[POINT], *self.ends)
        self.z = np.clip(curve.z(summary.margins), -8, 8)
        self.checked_z = self.z[summary.bins.of(rows.values)]
        parts = PART_OF_BLOCK[rows.blocks]
        #: By row of the bootstrap's weights (all rows, then each part left out), label (1, then 0) and bin.
        self.table = np.array([self._fit(rows.sampled & (parts != left)) for left in range(-1, PARTS)])

    def _fit(self, used: Mask) -> Floats:
        labels, truth = self.rows.labels[used], self.rows.truth[used]
        design, theta = _design(labels, self.checked_z[used]), PRIOR_MEAN.copy()
        for _ in range(25):
            fitted = expit(design @ theta)
            gradient = design.T @ (fitted - truth) + PRIOR_PRECISION * (theta - PRIOR_MEAN)
            step = np.linalg.solve(
                (design.T * fitted * (1 - fitted)) @ design + np.diag(PRIOR_PRECISION), gradient
            )
            theta -= step / max(1, np.abs(step).max())
        table = np.array(
            [expit(_design(np.full(len(self.z), label), self.z) @ theta) for label in (1.0, 0.0)]
        )
        for at, (label, end) in enumerate(zip((1.0, 0.0), self.ends, strict=True)):
            if end is not None and (truth[labels == label] == label).all():
                table[at] = label  # the noise model rules out such errors, and none was seen
        return table

    def true_masses(self, summary: Summary) -> list[Floats]:
        """By label (1, then 0), block and bin: the truly positive mass.

        The first is the estimate. In the second, all that the sample missed is in the scores' favour. If rows
        were skipped, the rest are what it would be were those all of a kind.
        """
        masses = np.array([summary.labels.pos, summary.labels.neg])
        own = np.clip(np.searchsorted(self.centres, summary.bins.centres), 0, len(self.centres) - 1)
        seen = self._seen(summary, masses, own)
        missed, favourable = self._ghosts(summary, masses.sum(axis=1), own)
        found = [seen + missed, seen + favourable]
        if share := float(self.rows.skipped[self.rows.sampled].mean()):
            kinds = np.array([[1, 1], [0, 0], [0, 1], [1, 0]])[:, :, None, None]
            found += list((1 - share) * found[0] + share * kinds * masses)
        return found

    def _seen(self, summary: Summary, masses: Floats, own: Ints) -> Floats:
        rows, table = self.rows, self.table[1:][:, :, own]
        true = masses * table[PART_OF_BLOCK].transpose(1, 0, 2)
        side, at = (1 - rows.labels).astype(int), summary.bins.of(rows.values)
        residuals = rows.truth - table[PART_OF_BLOCK[rows.blocks], side, at]
        np.add.at(true, (side, rows.blocks, at), rows.weights * masses.sum() / rows.population * residuals)
        return np.asarray(true)

    def _ghosts(self, summary: Summary, masses: Floats, own: Ints) -> Floats:
        """For each label, and each side of even odds: one more check's worth of rows, each way."""
        rows, table = self.rows, self.table[POINT][:, own]
        likely = (masses * table).sum(axis=0) > masses.sum(axis=0) / 2
        upper = np.arange(len(own)) >= min(np.count_nonzero(~likely), np.count_nonzero(self.z[own] <= 0))
        ghosts = np.zeros((2, 2, BLOCKS + GHOSTS, len(own)))
        for cell, (side, high) in enumerate(itertools.product((0, 1), (True, False))):
            inside = rows.sampled & (rows.labels == 1 - side) & (upper[summary.bins.of(rows.values)] == high)
            size = masses[side] * (upper == high) / (inside.sum() + 1)
            more, fewer = BLOCKS + 2 * cell, BLOCKS + 2 * cell + 1
            ghosts[:, side, more], ghosts[:, side, fewer] = (1 - table[side]) * size, -table[side] * size
            ghosts[1, side, fewer if high else more] = 0
        return ghosts


def _design(labels: Floats, z: Floats) -> Floats:
    return np.column_stack([labels, 1 - labels, z, z * (labels - 0.5)])


@dataclass(frozen=True)
class CheckedEstimate(NoiseEstimate):
    method: Method
    model: TruthModel
    contradicts: bool = False

    def views(self, summary: Summary, labels: Resampled, same_rows: bool = True) -> list[View]:
        """The estimated truth itself, with no mixture left to undo.

        No other rows were sampled. Their own labels are corrected with the verified rates, and if the noise
        model does not hold, the checked rows' pattern of errors is also carried over to them.
        """
        undone = [] if same_rows else [View(labels, each.at(labels.base_rate)) for each in self.scenarios]
        if undone and not self.contradicts:
            return undone
        mass = self._population(summary.labels.pos, summary.labels.neg)
        for masses in self.model.true_masses(summary):
            true = self._population(*masses)
            sample = Resampled(Tally(true, mass - true), self.method.weights)
            for each in _scenarios(self.method, masses, summary, labels):
                undone.append(View(sample, replace(each, alpha=0 * each.alpha, beta=0 * each.beta)))
        return undone

    def mass(self, labels: Resampled, row: int) -> Floats:
        return self._population(labels.pos[row], labels.neg[row])

    def _population(self, labelled: Floats, other: Floats) -> Floats:
        """Where the second sample is the population, the first may be a biased pick of its positives."""
        return other if self.scenarios[0].noise.traits.prior == "unlabelled" else labelled + other

    def posteriors(
        self, summary: Summary, labels: Resampled, row: int
    ) -> tuple[Calibration, list[Posterior]]:
        pos, neg, mass = labels.pos[row], labels.neg[row], self.mass(labels, row)
        true = self._population(pos * self.model.table[row, 0], neg * self.model.table[row, 1])
        curve = calibrate(summary.margins, true, mass - true, 0.0, 1.0)
        share = float(np.clip(true.sum() / mass.sum(), 1e-9, 1 - 1e-9))
        priors = [None if each.prior is None else float(each.prior[row]) for each in self.scenarios]
        posteriors = [
            Posterior(curve, 0.0, 1.0, share, prior if self.method.noise.two_samples else share)
            for prior in priors
        ]
        return calibrate(summary.margins, pos, neg, *self.model.ends), posteriors

    def suspicion(self, summary: Summary, labels: Resampled) -> tuple[Floats, Floats]:
        return 1 - self.model.table[POINT, 0], self.model.table[POINT, 1]


def estimate_from_checks(
    method: Method, summary: Summary, labels: Resampled, rows: CheckedRows
) -> CheckedEstimate:
    model = TruthModel(method, summary, labels, rows)
    scenarios = [
        each for true in model.true_masses(summary) for each in _scenarios(method, true, summary, labels)
    ]
    sources: dict[str, Verdict] = dict.fromkeys(RATES, "verified")
    if scenarios[0].noise.traits.prior == "given":
        sources["prior"] = "given"
    return CheckedEstimate(scenarios, sources, [messages.CHECKED], [], method, model)


def _scenarios(method: Method, true_masses: Floats, summary: Summary, labels: Resampled) -> list[Scenario]:
    """One for each end of a given range too, since checks say nothing of a prior that they cannot see."""
    totals = (method.weights @ mass.sum(axis=1) for mass in (summary.labels.pos, summary.labels.neg))
    true_pos, true_neg = (
        into_unit(method.weights @ true.sum(axis=1) / total)
        for true, total in zip(true_masses, totals, strict=True)
    )
    alpha, beta = np.minimum(1 - true_pos, 1 - 1e-9), np.minimum(true_neg, 1 - 1e-9)
    models = (noise.without_rates() for noise in (method.noise, *method.corners))
    # Checked labels may be worse than chance, so the mixture is kept as it is: it is never inverted here.
    return [
        Scenario(noise, labels.base_rate, alpha, beta, priors(noise, labels.base_rate, alpha, beta))
        for noise in models
    ]
