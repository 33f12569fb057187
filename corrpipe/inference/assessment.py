"""One set of scores, assessed from end to end."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from corrpipe.contracts import Floats, Ints
from corrpipe.errors import Notice
from corrpipe.inference import caveats, contradictions, curves, figures, held_out, messages
from corrpipe.inference.decision import decide, score_threshold
from corrpipe.inference.estimate import NoiseEstimate, View
from corrpipe.inference.from_checks import CheckedEstimate, CheckedRows, estimate_from_checks
from corrpipe.inference.from_labels import Doubts, LabelEstimate, estimate_from_labels
from corrpipe.inference.from_structure import StructuredEstimate
from corrpipe.inference.method import Method
from corrpipe.inference.sampling import FEWEST_SAMPLED
from corrpipe.inference.sensitivity import sensitivity
from corrpipe.inference.summary import Resampled, Summary, has_both
from corrpipe.maths.bootstrap import DRAWS, PARTS, POINT
from corrpipe.result import Checked, Figures, Gain, HeldOut, Result, Verdict
from corrpipe.rows import Rows

#: How far a review's guess moves from the estimated suspicion to the label's plain surprise. More wastes
#: checks where the noise model holds; less leaves errors that it rules out unsampled. A judgement, whose cost
#: is the "rows needed" of the `natural` benchmark.
CAUTION = 0.3
#: Features alone never make a row surer than this, so that enough votes can still overrule them.
SUREST = 0.002


def resample(method: Method, summary: Summary) -> Resampled:
    return Resampled(summary.labels.with_ghosts(), method.weights, method.noise.two_samples)


def estimate_noise(method: Method, summary: Summary, doubts: Doubts) -> NoiseEstimate:
    return estimate_from_labels(method, summary, resample(method, summary), doubts)


class Assessment:
    """Scores, and the estimate of the noise: `unchecked`, unless enough random rows were checked.

    `threshold` is the caller's own, and must be an edge of the summary's bins. `rows` counts the whole table,
    and `notices` are the warnings that came with the scores. `flaw` says why the checked rows are no sample.
    """

    def __init__(
        self,
        method: Method,
        summary: Summary,
        unchecked: NoiseEstimate,
        checked: CheckedRows | None = None,
        threshold: float | None = None,
        rows: int | None = None,
        notices: Sequence[Notice] = (),
        flaw: Notice | None = None,
    ) -> None:
        self.method, self.summary, self.checked = method, summary, checked
        self.given, self.rows, self.notices = threshold, rows or summary.rows, notices
        cut = None if threshold is None else summary.cut_at(threshold)
        self.labels = resample(method, summary)
        self.estimate = self.unchecked = unchecked
        self.details = unchecked.details if isinstance(unchecked, StructuredEstimate) else None
        self.conflicts: list[str] = []
        self.flaw = flaw
        if checked is not None:
            self._weigh_checks(checked, unchecked)
        self.decision = decide(self.estimate, summary, self.labels, method.measure)
        self.views = self.estimate.views(summary, self.labels)
        self.best_cuts = self.decision.corrected.part_cuts
        self.cuts = self.best_cuts if cut is None else np.full(PARTS, cut)
        self.uncorrected_cuts = self.decision.uncorrected.part_cuts if cut is None else self.cuts
        self.rival_cuts = caveats.rival_cuts(self.decision, summary) if cut is None else []
        self.effective_groups = caveats.independent_units(summary)

    def _weigh_checks(self, checked: CheckedRows, unchecked: NoiseEstimate) -> None:
        if self.flaw is not None:
            self.checked = replace(checked, sampled=checked.sampled & False)
        if self.flaw is not None and self.flaw.code == "answers_inverted":
            sources: dict[str, Verdict] = dict.fromkeys(unchecked.sources, "uncertain")
            self.estimate = replace(unchecked, sources=sources, reasons=[self.flaw.message])
            return
        self.conflicts += contradictions.impossible_errors(self.method, checked)
        if self.summary.expected is not None:
            verified = estimate_from_checks(self.method, self.summary, self.labels, checked)
            self.conflicts += contradictions.disagreements(self.method, verified, unchecked)
            self.estimate = replace(verified, contradicts=bool(self.conflicts))
        elif corrected := contradictions.within_counts(unchecked, checked):
            self.estimate = corrected
            self.conflicts.append(messages.OUTSIDE_COUNTS)

    def values_at(self, cuts: Ints) -> list[figures.Replicates]:
        return [figures.corrected_values(self.method, view, cuts) for view in self.views]

    @cached_property
    def values(self) -> list[figures.Replicates]:
        return self.values_at(self.cuts)

    @cached_property
    def replicates(self) -> dict[str, Floats]:
        """The central scenario's draws of each metric, paired wherever the rows and the seed agree."""
        draws = {**self.values[0], "auc_observed": self.labels.auc}
        if self.details is not None and self.details.auc_within is not None:
            draws["auc_within_strata"] = self.details.auc_within
        return {name: each[DRAWS] for name, each in draws.items() if name != figures.UNMET}

    @cached_property
    def noise(self) -> Figures:
        noise = figures.noise_figures(self.method, self.estimate, self.summary)
        return caveats.all_widened(noise, self.effective_groups)

    @property
    def verdict(self) -> Verdict:
        """That of the rates that the noise model has."""
        return replace(
            self.estimate, sources={k: v for k, v in self.estimate.sources.items() if self.noise[k]}
        ).verdict

    def metrics(self) -> Figures:
        return self.metrics_of(
            self.summary, self.labels, self.views, self.estimate, [self.cuts, *self.rival_cuts]
        )

    def metrics_of(
        self,
        summary: Summary,
        labels: Resampled,
        views: Sequence[View],
        estimate: NoiseEstimate,
        cuts: Sequence[Ints],
    ) -> Figures:
        """The values are those of the first view at the first cuts, and the intervals span all."""
        observed = figures.plain_values(self.method, labels, cuts[0], labels.base_rate)
        true = figures.true_values(self.method, summary, cuts[0], estimate.scenarios[0].prior)
        corrected = [
            each for at in cuts for view in views for each in figures.readings(self.method, view, at)
        ]
        metrics = figures.metric_figures(self.method, corrected, observed, true)
        return caveats.all_widened(metrics, caveats.independent_units(summary))

    def truth(self, rows: Rows) -> Floats:
        """Each row's probability of being truly positive, from its score and its record."""
        if self.method.noise.traits.all_positive:
            return np.ones(len(rows))
        if rows.posterior is not None:
            return rows.posterior
        if self.details is None:
            return np.abs(rows.labels - self.suspicion(rows))
        by_bin = self.decision.corrected.posterior.in_table(self.summary.margins)
        chances = np.interp(rows.scores, self.summary.bins.centres, np.clip(by_bin, SUREST, 1 - SUREST))
        return self.details.posterior(rows, chances)

    def suspicion(self, rows: Rows) -> Floats:
        """How likely each label is to be wrong. A faint tilt keeps the ranking where that is flat."""
        values, labels = rows.scores, rows.labels
        if self.method.noise.traits.all_positive:
            return np.zeros(len(values))
        if self.details is not None or rows.posterior is not None:
            return np.abs(labels - self.truth(rows))
        suspicion = np.empty(len(values))
        centres = self.summary.bins.centres
        middle, spread = np.median(centres), np.ptp(centres) or 1.0
        for wrong, among, sign in zip(self._suspicion, (labels == 1, labels != 1), (1, -1), strict=True):
            chosen = values[among]
            tilt = 1 - 1e-6 * (2 + np.arctan(sign * (chosen - middle) / spread))
            suspicion[among] = np.interp(chosen, centres, wrong) * tilt
        return suspicion

    def cautious_suspicion(self, rows: Rows) -> Floats:
        """Suspicion for planning a review, which must also find noise that the labels do not show."""
        suspicion, values, labels = self.suspicion(rows), rows.scores, rows.labels
        if self.estimate.verdict == "verified":
            return suspicion
        scores = np.interp(values, self.summary.bins.centres, self.decision.calibration(self.summary.margins))
        surprise = np.where(labels == 1, 1 - scores, scores)
        floor, ceiling = self.method.noise.traits.ends
        possible = np.where(labels == 1, floor is None, ceiling is None)
        return np.asarray(suspicion + CAUTION * (surprise * possible - suspicion))

    @cached_property
    def _suspicion(self) -> tuple[Floats, Floats]:
        assert isinstance(self.estimate, LabelEstimate)
        wrong_pos, wrong_neg = self.estimate.suspicion(self.summary, self.labels)
        return np.where(wrong_pos > 1e-12, wrong_pos, 0), np.where(wrong_neg > 1e-12, wrong_neg, 0)

    @cached_property
    def thresholds(self) -> tuple[float, float, float]:
        """On the user's scale: the one in use, the best one, and the one that the best is compared with."""
        best, uncorrected = (
            score_threshold(choice, self.decision.calibration, self.summary, self.method.measure)
            for choice in (self.decision.corrected, self.decision.uncorrected)
        )
        return (best, best, uncorrected) if self.given is None else (self.given, best, self.given)

    def on_test(self, test: Summary, cut: int, verdict: Verdict) -> HeldOut:
        """The figures on other rows, under the run's verdict. Rows with only a truth need no correction."""
        method, cuts, reason = self.method, np.full(PARTS, cut), None
        true = figures.true_values(method, test, cuts, self.estimate.scenarios[0].prior)
        corrected, observed = [true], {}
        if has_both(test.labels):
            labels = resample(method, test)
            if (estimate := self._for_other_rows) is not self.estimate:
                verdict = "uncertain" if self.conflicts else estimate.verdict
            views = estimate.views(test, labels, same_rows=False)
            if method.yes_no:
                reason = held_out.labelled_otherwise(method, self.summary, test)
            if method.yes_no and (reason or verdict == "uncertain"):
                views, verdict = [*views, *held_out.own_views(method, test, labels)], "uncertain"
            corrected = [each for view in views for each in figures.readings(method, view, cuts)]
            observed = figures.plain_values(method, labels, cuts, labels.base_rate)
        else:
            verdict, reason = ("verified", None) if true else ("uncertain", messages.ONE_CLASS)
        metrics = figures.metric_figures(method, corrected, observed, true)
        metrics = caveats.all_widened(metrics, caveats.independent_units(test))
        return HeldOut(test.rows, metrics, verdict, (reason,) if reason else ())

    def lead_on_test(self, *rivals: tuple[Summary, int]) -> Gain | None:
        """The lead in the target measure of the first of two scores of the same rows, each at its cut."""
        method, (test, _), sides = self.method, rivals[0], []
        for summary, cut in rivals:
            cuts = np.full(PARTS, cut)
            if has_both(test.labels):
                views = self._for_other_rows.views(summary, resample(method, summary), same_rows=False)
                sides.append([figures.unclipped_values(method, view, cuts) for view in views])
            else:
                sides.append([figures.true_values(method, summary, cuts, self.estimate.scenarios[0].prior)])
        if method.measure_name not in sides[0][0]:
            return None
        return caveats.widened(
            figures.gain(method, method.measure_name, *sides), caveats.independent_units(test)
        )

    @property
    def _for_other_rows(self) -> NoiseEstimate:
        """Checked rates are the training rows' means, and other rows have other strata."""
        has_strata = self.details is not None and self.details.auc_within is not None
        return self.unchecked if has_strata and self.verdict == "verified" else self.estimate

    def result(self) -> Result:
        thresholds = self.thresholds
        scale: curves.Scale = self.decision.calibration if self.summary.scale == "margin" else np.asarray
        method, estimate, summary = self.method, self.estimate, self.summary
        noise, verdict = self.noise, self.verdict
        floor, ceiling = (float(np.clip(end[POINT], 0, 1)) for end in estimate.scenarios[0].ends)
        best, uncorrected = self.values_at(self.best_cuts), self.values_at(self.uncorrected_cuts)
        metrics, baseline = self.metrics(), figures.over_baseline(self.views, self.values)
        result = Result(
            rows=self.rows,
            threshold=thresholds[0],
            verdict=verdict,
            reasons=(*estimate.reasons, *self.conflicts),
            next_step=messages.next_step(
                "verified" if isinstance(estimate, CheckedEstimate) else verdict,
                not method.noise.traits.all_positive,
                bool(self.conflicts),
            ),
            noise_name=method.noise_name,
            noise=noise,
            measure=method.measure_name,
            metrics=metrics,
            correction=caveats.widened(
                figures.gain(method, self.thresholded_measure, best, uncorrected), self.effective_groups
            ),
            best_threshold=thresholds[1],
            uncorrected_threshold=thresholds[2],
            score_range=(floor, ceiling),
            curves={
                "calibration": curves.calibration_curve(summary, self.labels, scale),
                "thresholds": curves.threshold_curve(method, summary, self.labels, self.views[0], scale),
            },
            sensitivity=sensitivity(
                method, estimate.scenarios[0], noise, metrics, self.labels, self.cuts, self.values[0]
            ),
            warnings=(*self.notices, *estimate.notices, *self._check_notices(), *self._caveats()),
            checked=self._checked(),
            baseline=caveats.widened(baseline, self.effective_groups) if baseline else None,
        )
        return result if self.details is None else self.details.added_to(result)

    @property
    def thresholded_measure(self) -> str:
        """The metric that a threshold is judged by. The AUC has none, and borrows that of the BER."""
        return "ber" if self.method.measure_name == "auc" else self.method.measure_name

    def _caveats(self) -> list[Notice]:
        cuts = np.concatenate([self.cuts, *self.rival_cuts])
        return caveats.notices(self.effective_groups, self.labels, cuts, figures.UNMET in self.values[0])

    def _checked(self) -> Checked | None:
        if (rows := self.checked) is None:
            return None
        wrong = int((rows.labels != rows.truth).sum())
        return Checked(
            len(rows.truth), int(rows.sampled.sum()), wrong, bool(self.conflicts), None, self._if_assumed()
        )

    def _if_assumed(self) -> Figures | None:
        """`verified` takes nothing for granted, so this is shown beside it."""
        estimate = self.estimate
        if not isinstance(estimate, CheckedEstimate) or self.method.noise.traits.wrong_positives:
            return None
        if (estimate.rows.truth < estimate.rows.labels).any():
            return None
        assumed = replace(estimate, trusts_positives=True).of(self.summary, self.labels)
        return caveats.all_widened(
            figures.noise_figures(self.method, assumed, self.summary), self.effective_groups
        )

    def _check_notices(self) -> list[Notice]:
        notices = [Notice("noise_model_contradicted", " ".join(self.conflicts))] if self.conflicts else []
        if self.flaw is not None:
            return [*notices, self.flaw]
        if self.checked is not None and (sampled := int(self.checked.sampled.sum())) < FEWEST_SAMPLED:
            message = (
                f"{sampled} of the checked rows are a random sample, and {FEWEST_SAMPLED} are needed to "
                "verify the figures. Rows picked in any other way only correct their own labels."
            )
            notices.append(Notice("not_a_random_sample", message))
        return notices
