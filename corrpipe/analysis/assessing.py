"""From scored rows to a result."""

from collections.abc import Sequence
from dataclasses import replace

from corrpipe.analysis import confidences
from corrpipe.analysis.scored import Scored
from corrpipe.analysis.screening import screen
from corrpipe.contracts import Floats
from corrpipe.errors import Notice
from corrpipe.inference import messages
from corrpipe.inference.assessment import Assessment, estimate_noise
from corrpipe.inference.from_checks import CheckedRows
from corrpipe.inference.method import Method
from corrpipe.inference.summary import has_both
from corrpipe.result import Result
from corrpipe.rows import Rows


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
    doubts, findings = screen(source, method)
    doubts = replace(doubts, about_negatives=source.doubts(method.noise))
    if source.scale == "caller":
        doubts = replace(doubts, about_estimates=[messages.CIRCULAR], circular=True)
    if method.noise.traits.all_positive and method.noise.traits.prior != "given":
        findings += confidences.every_row_notices(source.total(_confidence_sums))
    estimate = estimate_noise(method, summary, doubts)
    if reference is not None:
        estimate = replace(estimate, reasons=[messages.REFERENCE, *estimate.reasons])
    notices = [*source.notices, *findings]
    return [
        Assessment(method, summary, estimate, _checked(each), threshold, len(each), notices)
        for each, summary in zip(judged, summaries, strict=True)
    ]


def with_test(result: Result, assessment: Assessment, test: Scored) -> Result:
    """The result, with the figures of other rows at its threshold."""
    edge = assessment.decision.calibration.margin_at(result.threshold)
    summary = test.summary(assessment.method.noise, edge)
    notices = [replace(notice, message=f"In the test rows: {notice.message}") for notice in test.notices]
    held_out = assessment.on_test(summary, summary.cut_at(edge), result.verdict)
    code = "test_labelled_otherwise" if has_both(summary.labels) else "test_one_class"
    notices += [Notice(code, reason) for reason in held_out.reasons]
    return replace(result, test=held_out, warnings=(*result.warnings, *notices))


def _checked(scored: Scored) -> CheckedRows | None:
    if not len(rows := scored.checked):
        return None
    picked = rows.stands_for, rows.sampled, rows.blocks, len(scored), rows.rounds, rows.skipped
    return CheckedRows(rows.scores, rows.labels, rows.answers, *picked)


def _confidence_sums(rows: Rows) -> Floats:
    return confidences.sums(rows.labels)
