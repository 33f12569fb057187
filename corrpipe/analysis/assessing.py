"""From scored rows to a result."""

from collections.abc import Sequence
from dataclasses import replace

from corrpipe.analysis.scored import Scored
from corrpipe.analysis.screening import screen
from corrpipe.errors import Notice
from corrpipe.inference import messages
from corrpipe.inference.assessment import Assessment, estimate_noise
from corrpipe.inference.from_checks import CheckedRows
from corrpipe.inference.from_labels import Doubts
from corrpipe.inference.method import Method
from corrpipe.inference.summary import has_both
from corrpipe.result import Result


def assess(
    judged: Sequence[Scored], method: Method, reference: Scored | None = None, threshold: float | None = None
) -> list[Assessment]:
    """Assess each set of scores on the same rows, under one estimate of the noise.

    The noise is read from the scores of a `reference` model, or else from the sharpest of those judged.
    """
    summaries = [each.summary(method.noise, threshold) for each in judged]
    if reference is None:
        source, summary = max(zip(judged, summaries, strict=True), key=lambda pair: pair[1].labels.auc or 0)
    else:
        source, summary = reference, reference.summary(method.noise)
    (leaks, findings), circular = screen(source, method), source.scale == "caller"
    objections = [messages.CIRCULAR] if circular else [finding.message for finding in findings]
    estimate = estimate_noise(method, summary, Doubts(objections, source.doubts(method.noise), circular))
    if reference is not None:
        estimate = replace(estimate, reasons=[messages.REFERENCE, *estimate.reasons])
    notices = [*source.notices, *leaks, *findings]
    return [
        Assessment(method, summary, estimate, _checked(each), threshold, len(each), notices)
        for each, summary in zip(judged, summaries, strict=True)
    ]


def with_test(result: Result, assessment: Assessment, test: Scored) -> Result:
    """The result, with the figures of other rows at its threshold."""
    edge = assessment.decision.calibration.margin_at(result.threshold)
    summary = test.summary(assessment.method.noise, edge)
    notices = [replace(notice, message=f"In the test rows: {notice.message}") for notice in test.notices]
    if not (has_both(summary.labels) or has_both(summary.truth)):
        message = "The test rows do not hold both classes, by label or by truth, so they give no figures."
        notices.append(Notice("test_one_class", message))
    held_out = assessment.held_out(summary, summary.cut_at(edge))
    return replace(result, test=held_out, warnings=(*result.warnings, *notices))


def _checked(scored: Scored) -> CheckedRows | None:
    if not len(rows := scored.checked):
        return None
    return CheckedRows(
        rows.scores, rows.labels, rows.answers, rows.stands_for, rows.sampled, rows.blocks, len(scored)
    )
