"""The noise as a random sample of checked rows shows it, however it arose.

Any total is estimated as Σ expectedᵢ + Σ_checked weightᵢ·(answerᵢ − expectedᵢ), which is unbiased whatever is
expected of each row (Horvitz and Thompson), so long as that was not learned from the row's own answer.
"""

import itertools
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from corrpipe.contracts import Floats, Mask, NoiseModel
from corrpipe.inference import messages
from corrpipe.inference.estimate import Membership, NoiseEstimate, Suspicion, View
from corrpipe.inference.method import Method
from corrpipe.inference.posterior import Posterior
from corrpipe.inference.scenario import Scenario, priors
from corrpipe.inference.summary import Resampled, Summary, resample
from corrpipe.inference.totals import CellSums, positive_shares, skipped_shares
from corrpipe.maths.bootstrap import BLOCKS, PSEUDO_BLOCKS, into_unit
from corrpipe.maths.calibration import Calibration, calibrate, fit_sigmoid
from corrpipe.maths.mixture import ratio
from corrpipe.maths.tally import Tally
from corrpipe.result import RATES, Result, Verdict
from corrpipe.rows import ScoredRows

#: Fewer would verify sooner, with intervals that rest on a handful of answers. The usual size from which a
#: mean's spread can be read from its own sample.
FEWEST_SAMPLED = 30
#: By label: whether rows that nobody answered for are all positive, all negative, all wrong or all right.
_EXTREMES = np.array([[1, 1], [0, 0], [0, 1], [1, 0]])[:, :, None, None]


@dataclass(frozen=True)
class CheckedEstimate(NoiseEstimate):
    """The noise as the checks show it. `unchecked` is the estimate that the labels gave without them."""

    method: Method
    unchecked: NoiseEstimate
    #: The checked rows, each weighted by its share of the table. `mass_of_table` turns a share into a mass.
    rows: ScoredRows
    mass_of_table: float
    #: For positive labels, and for the others: whether to allow for wrong ones that the sample missed.
    allows_for_misses: tuple[bool, bool] = (True, True)
    #: Whether this is a subgroup, whose prior is not the one that was given.
    is_part: bool = False

    assumes_shared_noise = False

    @property
    def auc_within_strata(self) -> Floats | None:
        return self.unchecked.auc_within_strata

    @property
    def units(self) -> float:
        return checked_units(self.rows)

    @property
    def for_other_rows(self) -> NoiseEstimate:
        """No other row could be checked, so this holds for them only if the noise ignores the features.

        Where the rates vary by stratum the unchecked estimate serves, since other rows mix the strata
        otherwise.
        """
        carried = self.unchecked
        if self.auc_within_strata is None:
            sources = {
                name: "estimated" if each == "verified" else each for name, each in self.sources.items()
            }
            carried = replace(self, sources=sources)
        moved_scores = self.rows.taught is not None and self.rows.taught.untaught is not None
        return (
            carried.doubted()
            if self.conflicts or self.unchecked.follows_features or moved_scores
            else carried
        )

    def added_to(self, result: Result) -> Result:
        return self.unchecked.added_to(result)

    def suspicion(self, summary: Summary, labels: Resampled, posterior: Posterior) -> Suspicion:
        return by_working_model

    def if_no_wrong_positive(self, summary: Summary, labels: Resampled) -> "CheckedEstimate | None":
        if self.method.noise.traits.wrong_positives or (self.rows.answers < self.rows.labels).any():
            return None
        return replace(self, allows_for_misses=(False, True)).of(summary)

    def of(self, summary: Summary) -> "CheckedEstimate":
        """This estimate with its scenarios worked out for the summarised rows.

        The noise rates do not depend on the scores, so they are read without them. Their intervals are then
        the same whatever columns the table has, but for what the working model gains.
        """
        own = self if summary.unscored is None else replace(self, rows=self.rows.unscored())
        summary = summary.unscored or summary
        labels, masses = resample(self.method, summary), own._true_masses(summary)
        return replace(self, scenarios=[s for true in masses for s in self._scenarios(true, summary, labels)])

    def within(self, summary: Summary, labels: Resampled, members: Membership) -> "CheckedEstimate":
        """A subgroup's rates come from its own checks alone, since the labels may favour it."""
        method, summary = self.method, summary.unscored or summary
        sums = CellSums.by_label(summary)
        rows = self._checks_among(members, sums.drawable)
        cells = sparse.csr_matrix(np.column_stack([rows.labels, 1 - rows.labels]))
        shares = positive_shares(method, sums, rows, cells, repr(members))
        noise, rate = method.noise.without_rates(), resample(method, summary).base_rate
        scenarios = [
            _scenario(noise, rate, first[:, 0], second[:, 1])
            for first, second in [(shares[0], shares[0]), *itertools.product(shares[1:], repeat=2)]
        ]
        part = replace(self, rows=rows, is_part=True)
        part = replace(part, scenarios=part._without_given_prior(scenarios))
        return part.doubted() if rows.sampled.sum() < FEWEST_SAMPLED else part

    def views(self, summary: Summary, labels: Resampled, same_rows: bool = True) -> list[View]:
        """Tallies of the estimated true classes, which leave no noise to undo.

        For other rows, which had no chance of a check, the verified rates are undone in their own labels. If
        that is in doubt, what the working model expects of those rows comes first.
        """
        undone = [] if same_rows else [View(labels, each.at(labels.base_rate)) for each in self.scenarios]
        if undone and self.verdict != "uncertain":
            return undone
        mass, found = self._population(summary.labels.pos, summary.labels.neg), []
        modelled = np.array([summary.posterior.pos, summary.posterior.neg])
        for masses in self._true_masses(summary) if same_rows else [modelled]:
            true = self._population(*masses)
            sample = Resampled(Tally(true, mass - true), self.method.weights)
            for each in self._scenarios(masses, summary, labels):
                found.append(View(sample, replace(each, alpha=0 * each.alpha, beta=0 * each.beta)))
        return [*found, *undone]

    def mass(self, labels: Resampled, replicate: int) -> Floats:
        return self._population(labels.pos[replicate], labels.neg[replicate])

    def posteriors(
        self, summary: Summary, labels: Resampled, replicate: int
    ) -> tuple[Calibration, list[Posterior]]:
        mass, weights = self.mass(labels, replicate), labels.weights[replicate]
        totals = (weights @ each for each in (summary.labels.pos, summary.labels.neg))
        rates = map(ratio, (weights @ summary.posterior.pos, weights @ summary.posterior.neg), totals)
        true = self._population(*map(np.multiply, (labels.pos[replicate], labels.neg[replicate]), rates))
        curve = calibrate(summary.margins, true, np.maximum(mass - true, 0), 0.0, 1.0)
        share = float(np.clip(true.sum() / mass.sum(), 1e-9, 1 - 1e-9))
        priors = [None if each.prior is None else float(each.prior[replicate]) for each in self.scenarios]
        posteriors = [
            Posterior(curve, 0.0, 1.0, share, prior if self.method.noise.two_samples else share)
            for prior in (priors if self.method.noise.two_samples else priors[:1])
        ]
        ends = self.method.noise.traits.ends
        return calibrate(summary.margins, labels.pos[replicate], labels.neg[replicate], *ends), posteriors

    def _checks_among(self, members: Membership, mass: float) -> ScoredRows:
        """The checked rows of a subgroup of this `mass`, with the share of its own rows that were skipped."""
        inside, whole = members(self.rows), self.mass_of_table * self.rows.represented.sum()
        share = skipped_shares(self.rows, sparse.csr_matrix(1.0 * inside[:, None]), np.array([mass / whole]))
        rows = self.rows.take(inside)
        return replace(rows, checks=replace(rows.checks, skipped=share * rows.sampled))

    def _scenarios(self, masses: Floats, summary: Summary, labels: Resampled) -> list[Scenario]:
        return self._without_given_prior(_scenarios(self.method, masses, summary, labels))

    def _without_given_prior(self, found: list[Scenario]) -> list[Scenario]:
        """The scenarios, less a prior that was given for the whole population, if this is a subgroup."""
        borrowed = self.is_part and self.method.noise.without_rates().traits.prior == "given"
        return [replace(each, prior=None) for each in found] if borrowed else found

    def _population(self, labelled: Floats, other: Floats) -> Floats:
        """The mass that represents the population: that of both labels, or under case-control only the
        `other`.
        """
        return other if self.method.noise.traits.prior == "unlabelled" else labelled + other

    def _true_masses(self, summary: Summary) -> list[Floats]:
        """Estimates of the truly positive mass, each by label (1, then 0), block and bin.

        The first three differ only in their pseudo-counts. Any others take the rows that were skipped, or
        that no round could draw, to be all positive, negative, wrong or right.
        """
        rows, masses = self.rows, np.array([summary.labels.pos, summary.labels.neg])
        seen = np.array([summary.expected.pos, summary.expected.neg])
        rates = ratio(seen.sum(axis=1), by_bin := masses.sum(axis=1))
        places = (1 - rows.labels).astype(int), rows.blocks, summary.bins.of(rows.scores)
        np.add.at(seen, places, rows.represented * self.mass_of_table * (rows.answers - rows.expected))
        found = []
        for counts in self._pseudo_counts(summary, by_bin, rates):
            seen[:, BLOCKS:] = counts
            found.append(seen.copy())
        share = float(rows.checks.skipped[rows.sampled].mean()) if rows.sampled.any() else 0.0
        unsampled = summary.unsampled
        new = np.zeros((2, 1, 1)) if unsampled is None else np.array([unsampled.pos, unsampled.neg])
        if share or new.any():
            known = found[0] - rates[:, None] * new
            found += list((1 - share) * known + _EXTREMES * (share * (masses - new) + new))
        return found

    def _pseudo_counts(self, summary: Summary, masses: Floats, rates: Floats) -> Floats:
        """Masses for the bootstrap's extra blocks, which allow for errors that the sample missed by
        chance.

        The rows fall in four cells: by label, and by whether their score makes them likelier positive. In
        each cell, one block turns the share of rows that one more check would represent positive, and
        another turns it negative. The three arrays have those of the high scores, those of the low ones, and
        those that favour the scores. With all at once, a rare error's interval would be wider than Wilson's.
        Where there are no scores, they have all, those that turn rows negative, and those that turn them
        positive.
        """
        curve = fit_sigmoid(summary.margins, masses[0], masses[1], *self.method.noise.traits.ends)
        likely = np.count_nonzero((masses * rates).sum(axis=0) > masses.sum(axis=0) / 2)
        whole, places = summary.bins.origin
        upper = places >= len(whole) - max(likely, np.count_nonzero(curve.z(summary.origin_margins) > 0))
        rows, counts = self.rows, np.zeros((3, 2, PSEUDO_BLOCKS, len(upper)))
        for cell, (side, high) in enumerate(itertools.product((0, 1), (True, False))):
            inside = rows.sampled & (rows.labels == 1 - side) & (upper[summary.bins.of(rows.scores)] == high)
            checks = rows.represented[inside].sum() ** 2 / max((rows.represented[inside] ** 2).sum(), 1e-300)
            size = masses[side] * (upper == high) / (checks + 1) * self.allows_for_misses[side]
            more, fewer = 2 * cell, 2 * cell + 1
            counts[:, side, more], counts[:, side, fewer] = (1 - rates[side]) * size, -rates[side] * size
            if len(upper) == 1:
                counts[1, side, more] = counts[2, side, fewer] = 0
            else:
                counts[int(high), side, [more, fewer]] = counts[2, side, fewer if high else more] = 0
        return counts


def estimate_from_checks(
    method: Method, summary: Summary, unchecked: NoiseEstimate, rows: ScoredRows
) -> CheckedEstimate:
    """The `verified` estimate, from checked `rows` that are each weighted by their share of the table."""
    sources: dict[str, Verdict] = dict.fromkeys(RATES, "verified")
    if method.noise.without_rates().traits.prior == "given":
        sources["prior"] = "given"
    estimate = CheckedEstimate(
        [], sources, [messages.CHECKED], [], method, unchecked, rows, summary.labels.mass
    )
    return estimate.of(summary)


def checked_units(rows: ScoredRows) -> float:
    """Kish's effective number of groups among the sampled checks, or infinity if every row stands alone."""
    return effective_groups(rows.groups, rows.sampled)


def effective_groups(groups: NDArray[Any] | None, among: Mask) -> float:
    """The same among any rows."""
    if groups is None or not among.any():
        return np.inf
    sizes = np.unique(groups[among], return_counts=True)[1]
    return float(sizes.sum() ** 2 / (sizes @ sizes)) if sizes.max() > 1 else np.inf


def by_working_model(rows: ScoredRows) -> Floats:
    """Each row's probability that its label is wrong, by the working model."""
    return np.abs(rows.labels - (rows.labels if rows.taught is None else rows.taught.posterior))


def _scenarios(method: Method, true_masses: Floats, summary: Summary, labels: Resampled) -> list[Scenario]:
    """The mixture that the truly positive masses imply, once for the noise model and once for each end of
    a given range. The checks cannot narrow the range of a prior that the table does not show.
    """
    totals = (method.weights @ mass.sum(axis=1) for mass in (summary.labels.pos, summary.labels.neg))
    true_pos, true_neg = (
        into_unit(ratio(method.weights @ true.sum(axis=1), total))
        for true, total in zip(true_masses, totals, strict=True)
    )
    models = (noise.without_rates() for noise in (method.noise, *method.corners))
    return [_scenario(noise, labels.base_rate, true_pos, true_neg) for noise in models]


def _scenario(noise: NoiseModel, base_rate: Floats, true_pos: Floats, true_neg: Floats) -> Scenario:
    """The scenario in which these shares of the positive labels, and of the others, are truly positive."""
    alpha, beta = np.minimum(1 - true_pos, 1 - 1e-9), np.minimum(true_neg, 1 - 1e-9)
    # Checked labels may be worse than chance, so the mixture is kept as it is: it is never inverted here.
    return Scenario(noise, base_rate, alpha, beta, priors(noise, base_rate, alpha, beta))
