"""Verifying the figures by the rows that were investigated, under the noise model `selected`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from corrpipe.analysis.checks import flaw_in_sample
from corrpipe.analysis.contenders import Contender
from corrpipe.analysis.exploration import Exploration, exploration_of
from corrpipe.analysis.held_out import OnTest
from corrpipe.analysis.naming import INVESTIGATED, among
from corrpipe.analysis.scored import Change, Scored
from corrpipe.contracts import Floats, Ints
from corrpipe.errors import Notice
from corrpipe.inference import caveats, figures, messages
from corrpipe.inference.assessment import Assessment
from corrpipe.inference.estimate import NoiseEstimate, View
from corrpipe.inference.from_selection import SelectedEstimate
from corrpipe.inference.method import Method
from corrpipe.inference.summary import Resampled, Summary, has_both
from corrpipe.maths.calibration import Calibration, fit_sigmoid
from corrpipe.maths.tally import Tally
from corrpipe.result import RATES, Figure, Investigated, Result
from corrpipe.rows import ScoredRows, Selection, Taught

KEEP_EXPLORING = "Keep exploring with each batch of alerts. More explored rows narrow the intervals."


@dataclass(frozen=True)
class CalibratedScores:
    """The working model: a curve from each row's out-of-fold score to its probability of being positive."""

    curve: Calibration
    #: The points between which a caller's scores are turned into margins.
    to_margins: tuple[Floats, Floats] | None
    ranker = None

    def taught(self, rows: ScoredRows, cross_fitted: bool = True) -> ScoredRows:
        own = self.curve(rows.scores if self.to_margins is None else np.interp(rows.scores, *self.to_margins))
        return replace(rows, taught=Taught(own, own))


class BySelection:
    """The `Verification` of a table in memory whose investigated rows have known inclusion probabilities."""

    def learn(self, scored: Scored, method: Method) -> tuple[CalibratedScores | None, Notice | None]:
        rows: ScoredRows = scored.pieces[0]
        selection, summary = Selection.of(rows), scored.summary(method.noise)
        flaw = None if selection.known.all() else flaw_in_sample(scored, summary)
        if rows.taught is not None:  # The training rows' curve serves the test rows too.
            return None, flaw
        known = scored.in_margins(scored.checked, method.noise)
        weights = known.weight * np.fmax(1 / selection.chances[rows.checked], known.checks.design_weights)
        curve = fit_sigmoid(
            known.scores, *np.array([known.answers, 1 - known.answers]) * weights / weights.mean()
        )
        to_margins = (summary.bins.centres, summary.margins) if summary.scale == "other" else None
        return CalibratedScores(curve, to_margins), flaw

    def estimates(
        self,
        judged: Sequence[Scored],
        summaries: Sequence[Summary],
        source: Scored,
        method: Method,
        threads: int,
    ) -> tuple[Sequence[NoiseEstimate], list[Notice]]:
        exploration = exploration_of(source)
        return [_estimate(method, each, exploration) for each in judged], []

    def on_test(self, assessment: Assessment, test: Scored, ours: Summary) -> OnTest:
        is_by_truth = not len(test.checked) and has_both(ours.truth)
        return (OnTest if is_by_truth else OnInvestigatedTest)(assessment, test, ours)

    def described(self, result: Result, assessment: Assessment, scored: Scored) -> Result:
        """The result with the cases that the alerts miss, and without what is only for noisy labels."""
        rows, exploration = scored.pieces[0], exploration_of(scored)
        investigated = _investigated(assessment, assessment.summary, assessment.cuts, rows, exploration)
        checked = result.checked and replace(result.checked, rows=result.checked.rows - investigated.rows)
        is_verified = result.verdict == "verified"
        result = replace(
            result,
            investigated=among(investigated, INVESTIGATED),
            checked=checked if checked and (checked.rows > 0 or checked.looked_again) else None,
            auc_within_strata=auc.value if (auc := investigated.metrics.get("auc")) else None,
            next_step=KEEP_EXPLORING if is_verified else messages.audit_step(result.verdict, None, 0),
            score_range=(0.0, 1.0),
            curves={name: each for name, each in result.curves.items() if name != "calibration"},
            sensitivity={},
            noise_by=None,
            more_checks=None,
        )
        if Selection.of(rows).known.all():
            return among(result, INVESTIGATED)
        return replace(result, missed=_missed(assessment.method, scored, exploration))


class OnInvestigatedTest(OnTest):
    """Reads any model's true metrics on the test rows from their own outcomes and chances."""

    def read_evidence(self, ours: Summary) -> None:
        self.exploration = exploration_of(self.test)
        estimate = _estimate(self.method, self.test, self.exploration)
        # Every row counts, even if no case was found among them.
        units = caveats.independent_units(replace(ours, truth=ours.labels))
        self.sources, self.units = estimate.sources, min(units, estimate.units)
        self.conclusive = (doubt := self.exploration.doubt) is None
        self.about_checks = [each for each in estimate.notices if each is not doubt]
        if doubt is not None:
            reason = doubt.message if len(self.test.checked) else "No row was investigated."
            self.doubts.append(Notice("test_not_checked", f"In the test rows: {reason}"))

    def investigated(self, model: Contender) -> Investigated:
        return _investigated(
            self.assessment, model.summary, model.cuts, self.test.pieces[0], self.exploration
        )

    def views(self, model: Contender, cautious: bool = True) -> list[View]:
        labels = Resampled(model.summary.labels, self.method.weights)
        return _estimate(self.method, self.test, self.exploration, model.change).views(model.summary, labels)


def _estimate(
    method: Method, scored: Scored, exploration: Exploration, change: Change = replace
) -> SelectedEstimate:
    rows, doubt = change(scored.pieces[0]), exploration.doubt
    notices = [*exploration.notices, *filter(None, [doubt, scored.flaw])]
    reasons = [messages.CHECKED if doubt is None else doubt.message]
    estimate = SelectedEstimate(
        [], dict.fromkeys(RATES, "verified"), reasons, notices, method, rows, exploration.weighting
    ).select(rows.measured)
    return estimate if doubt is None else estimate.doubted()


def _investigated(
    assessment: Assessment, summary: Summary, cuts: Ints, rows: ScoredRows, exploration: Exploration
) -> Investigated:
    """The counts of the investigated rows, and the metrics among them alone, with no design weights."""
    method, outcomes = assessment.method, Selection.of(rows).outcomes
    known, cases, alerts = ~np.isnan(outcomes), outcomes == 1, exploration.alerts
    masses = rows.weighted(1.0 * (cases & rows.measured), 1.0 * ((outcomes == 0) & rows.measured))
    tally, metrics = Tally.count(summary.bins, summary.bins.of(rows.scores), rows.blocks, *masses), {}
    if summary.scale != "none" and has_both(tally):
        sample = Resampled(tally.with_pseudo_counts(), method.weights)
        values = figures.plain_values(method, sample, cuts, sample.base_rate)
        plain = figures.metric_figures(method, [values], {}, {}, dict.fromkeys(RATES, "verified"))
        metrics = dict(caveats.all_widened(plain, caveats.independent_units(summary)))
    counted = known, cases, known & alerts, cases & alerts, exploration.skipped
    size, found, raised, caught, skipped = (int(each.sum()) for each in counted)
    return Investigated(size, found, raised, caught, skipped, metrics)


def _missed(method: Method, scored: Scored, exploration: Exploration) -> Figure | None:
    """The number of cases among the rows that were no alerts, whatever their weights.

    An explored case may represent tips too. So the estimate includes them, and their cases are taken off.
    """
    if not (rest := ~exploration.alerts).any():
        return None
    whole = _estimate(method, scored, exploration, lambda rows: replace(rows, weights=None))
    tips = exploration.alerts & (exploration.weighting.unplanned > 0)
    estimate, rows = whole.select(rest | tips), whole.rows.take(rest)
    counts = [len(estimate.rows) * each.share - whole.rows.answers[tips].sum() for each in estimate.scenarios]
    limits = float(np.sum(rows.answers == 1)), float(np.sum(rows.answers != 0))
    counts = [np.clip(each, *limits).round(1) for each in counts]
    true = None if rows.truth is None or np.isnan(rows.truth).any() else rows.truth.sum(keepdims=True)
    missed = figures.figure_of(counts, true=true, source=estimate.verdict)
    return replace(caveats.widened(missed, estimate.units, limits), among="rows with no alert")
