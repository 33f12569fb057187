"""One set of scores under one estimate of the noise: the threshold, the figures and each row's posterior."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from corrpipe.contracts import Floats, Ints
from corrpipe.inference import caveats, curves, figures, messages
from corrpipe.inference.decision import decide, score_threshold
from corrpipe.inference.estimate import NoiseEstimate, Suspicion, View, weakest
from corrpipe.inference.method import Method
from corrpipe.inference.sensitivity import sensitivity
from corrpipe.inference.summary import Resampled, Summary, resample
from corrpipe.maths.bootstrap import DRAWS, PARTS, POINT
from corrpipe.result import METRICS, Figures, Result, Verdict
from corrpipe.rows import ScoredRows

#: How far a review's guess moves from the estimated suspicion to the label's plain surprise. More wastes
#: checks where the noise model holds; less leaves errors that it rules out unsampled. A judgement, whose cost
#: is the "rows needed" of the `natural` benchmark.
CAUTION = 0.3


class Assessment:
    """Chooses the threshold for the summarised scores, and measures them against the true labels.

    `threshold` is the caller's own, if there is one. It must be an edge of the summary's bins.
    """

    def __init__(
        self, method: Method, summary: Summary, estimate: NoiseEstimate, threshold: float | None = None
    ) -> None:
        self.method, self.summary, self.estimate, self.given = method, summary, estimate, threshold
        cut = None if threshold is None else summary.cut_at(threshold)
        self.labels = resample(method, summary)
        self.decision = decide(estimate, summary, self.labels, method.measure)
        self.views = estimate.views(summary, self.labels)
        self.best_cuts = self.decision.corrected.part_cuts
        self.cuts = self.best_cuts if cut is None else np.full(PARTS, cut)
        self.uncorrected_cuts = self.decision.uncorrected.part_cuts if cut is None else self.cuts
        self.nearby_cuts = caveats.nearby_cuts(self.decision, summary) if cut is None else []
        self.units = min(caveats.independent_units(summary), estimate.units)

    def values_at(self, cuts: Ints) -> list[figures.Replicates]:
        """For each view, the replicates of every true metric when each part is cut at its entry of `cuts`."""
        return [figures.corrected_values(self.method, view, cuts) for view in self.views]

    @cached_property
    def values(self) -> list[figures.Replicates]:
        """For each view, the replicates of every true metric at the threshold in use."""
        return self.values_at(self.cuts)

    @cached_property
    def replicates(self) -> dict[str, Floats]:
        """The bootstrap's draws of each metric. Those of two runs on the same rows and seed are paired."""
        draws = {**self.values[0], "auc_observed": self.labels.auc}
        if (within := self.estimate.auc_within_strata) is not None:
            draws["auc_within_strata"] = within
        return {name: each[DRAWS] for name, each in draws.items() if name != figures.UNMET}

    @cached_property
    def noise(self) -> Figures:
        """The noise rates and the prior, with their intervals."""
        noise = figures.noise_figures(self.method, self.estimate, self.summary)
        return caveats.all_widened(noise, self.units)

    @property
    def verdict(self) -> Verdict:
        return self.verdict_of(self.estimate)

    def verdict_of(self, estimate: NoiseEstimate) -> Verdict:
        """The weakest of `sources_of` the estimate."""
        return weakest(self.sources_of(estimate).values())

    def sources_of(self, estimate: NoiseEstimate) -> figures.Sources:
        """The estimate's source for each rate that the noise model defines."""
        return {name: each for name, each in estimate.sources.items() if self.noise[name]}

    def metrics(self) -> Figures:
        """The true metrics at the threshold in use, with their intervals."""
        return self.metrics_of(
            self.summary, self.labels, self.views, self.estimate, [self.cuts, *self.nearby_cuts]
        )

    def metrics_of(
        self,
        summary: Summary,
        labels: Resampled,
        views: Sequence[View],
        estimate: NoiseEstimate,
        cuts: Sequence[Ints],
    ) -> Figures:
        """The true metrics of any summarised rows, or None for each if there are no scores.

        A value is that of the first view at the first cuts, and its interval spans every view at all cuts.
        """
        if summary.scale == "none":
            return dict.fromkeys((*METRICS, self.method.measure_name))
        observed = figures.plain_values(self.method, labels, cuts[0], labels.base_rate)
        true = figures.true_values(self.method, summary, cuts[0], estimate.scenarios[0].prior)
        corrected = [
            each for at in cuts for view in views for each in figures.readings(self.method, view, at)
        ]
        metrics = figures.metric_figures(self.method, corrected, observed, true, self.sources_of(estimate))
        return caveats.all_widened(metrics, min(caveats.independent_units(summary), estimate.units))

    def posterior(self, rows: ScoredRows) -> Floats:
        """Each row's probability of being truly positive, from its score and its labels."""
        if self.method.noise.traits.all_positive:
            return np.ones(len(rows))
        return np.abs(rows.labels - self.suspicion(rows))

    def suspicion(self, rows: ScoredRows) -> Floats:
        """Each row's probability that its label is wrong. The row's own check, if any, is not used."""
        return np.zeros(len(rows)) if self.method.noise.traits.all_positive else self._suspicion(rows)

    def cautious_suspicion(self, rows: ScoredRows) -> Floats:
        """The suspicion by which a review is planned, which must also find noise that the labels hide.

        Until checks have verified the noise, it leans toward how unlikely the model finds each label.
        """
        suspicion, positive = self.suspicion(rows), rows.labels == 1
        if self.estimate.verdict == "verified":
            return suspicion
        by_bin = self.decision.calibration(self.summary.margins)
        scores = np.interp(rows.scores, self.summary.bins.centres, by_bin)
        floor, ceiling = self.method.noise.traits.ends
        surprise = np.where(positive, (1 - scores) * (floor is None), scores * (ceiling is None))
        return np.asarray(suspicion + CAUTION * (surprise - suspicion))

    @cached_property
    def _suspicion(self) -> Suspicion:
        return self.estimate.suspicion(self.summary, self.labels, self.decision.corrected.posterior)

    @cached_property
    def thresholds(self) -> tuple[float, float, float]:
        """The threshold in use, the best one, and the one that the best is compared with, in the user's
        units.
        """
        best, uncorrected = (
            score_threshold(choice, self.decision.calibration, self.summary, self.method.measure)
            for choice in (self.decision.corrected, self.decision.uncorrected)
        )
        return (best, best, uncorrected) if self.given is None else (self.given, best, self.given)

    @property
    def edge(self) -> float:
        """The threshold in use, as a backend's margin."""
        return self.decision.calibration.margin_at(self.thresholds[0]) if self.given is None else self.given

    def result(self) -> Result:
        """All of the result that the summary gives, with no further pass over the rows."""
        method, estimate = self.method, self.estimate
        floor, ceiling = (float(np.clip(end[POINT], 0, 1)) for end in estimate.scenarios[0].ends)
        best, uncorrected = self.values_at(self.best_cuts), self.values_at(self.uncorrected_cuts)
        measure = "ber" if method.measure_name == "auc" else method.measure_name  # An AUC has no threshold.
        result = Result(
            rows=self.summary.rows,
            threshold=self.thresholds[0],
            verdict=self.verdict,
            reasons=(*estimate.reasons, *estimate.conflicts),
            next_step=messages.next_step(
                "verified" if "verified" in estimate.sources.values() else self.verdict,
                not method.noise.traits.all_positive,
                bool(estimate.conflicts),
            ),
            noise_name=method.noise_name,
            noise=self.noise,
            measure=method.measure_name,
            metrics=self.metrics(),
            correction=caveats.widened(
                figures.gain(method, measure, best, uncorrected, self.sources_of(estimate)), self.units
            ),
            best_threshold=self.thresholds[1],
            uncorrected_threshold=self.thresholds[2],
            score_range=(floor, ceiling),
            curves={},
            sensitivity={},
            warnings=(*estimate.notices, *caveats.few_groups(self.units)),
        )
        return estimate.added_to(result if self.summary.scale == "none" else self._about_the_scores(result))

    def _about_the_scores(self, result: Result) -> Result:
        """The result with what only scores can have: curves, a lead over a constant answer, and warnings."""
        method, summary, labels, values = self.method, self.summary, self.labels, self.values
        scale: curves.Rescale = self.decision.calibration if summary.scale == "margin" else np.asarray
        baseline, central = (
            figures.over_baseline(self.views, values, result.verdict),
            self.estimate.scenarios[0],
        )
        cuts = np.concatenate([self.cuts, *self.nearby_cuts])
        return replace(
            result,
            curves={
                "calibration": curves.calibration_curve(summary, labels, scale),
                "thresholds": curves.threshold_curve(method, summary, labels, self.views[0], scale),
            },
            sensitivity=sensitivity(
                method, central, result.noise, result.metrics, labels, self.cuts, values[0]
            ),
            warnings=(*result.warnings, *caveats.about_threshold(labels, cuts, figures.UNMET in values[0])),
            baseline=caveats.widened(baseline, self.units) if baseline else None,
        )
