"""From scored rows to a result."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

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
from corrpipe.structure.channel import Channel
from corrpipe.structure.periods import daily_sums, periods


def assess(
    judged: Sequence[Scored], method: Method, reference: Scored | None = None, threshold: float | None = None
) -> list[Assessment]:
    """Assess each set of scores on the same rows, under one estimate of the noise.

    The noise is read from the scores of a `reference` model, or else from the sharpest of those judged.
    """
    source = reference or _sharpest(judged, method)
    judged = [replace(each, channel=source.channel) for each in judged]
    summaries = [each.summary(method.noise, threshold) for each in judged]
    summary = next((b for a, b in zip(judged, summaries, strict=True) if a.pieces is source.pieces), None)
    summary = summary or source.summary(method.noise)
    doubts, findings = screen(source, method)
    doubts = replace(doubts, about_negatives=source.doubts(method.noise))
    if source.scale == "caller":
        doubts = replace(doubts, about_estimates=[messages.CIRCULAR], circular=True)
    if method.noise.traits.all_positive and method.noise.traits.prior != "given":
        findings += confidences.every_row_notices(source.total(_confidence_sums))
    if (channel := source.channel) is None:
        estimate = estimate_noise(method, summary, doubts)
    else:
        estimate = channel.estimate(method, source.fitted, source.total(channel.sizes), summary, doubts)
    if reference is not None:
        estimate = replace(estimate, reasons=[messages.REFERENCE, *estimate.reasons])
    notices = [*source.notices, *findings]
    return [
        Assessment(method, summary, estimate, _checked(each), threshold, len(each), notices)
        for each, summary in zip(judged, summaries, strict=True)
    ]


def _sharpest(judged: Sequence[Scored], method: Method) -> Scored:
    """A caller's scores have not yet been shown to the channel."""
    if len(judged) == 1 and (judged[0].channel is None or judged[0].scale == "margin"):
        return judged[0]
    pairs = ((each, each.summary(method.noise)) for each in judged)
    best, summary = max(pairs, key=lambda pair: pair[1].labels.auc or 0)
    margins = np.interp(best.fitted.scores, summary.bins.centres, summary.margins)
    return replace(best, channel=best.channel and best.channel.refitted(replace(best.fitted, scores=margins)))


def result_of(assessment: Assessment, scored: Scored) -> Result:
    """Where positives are reported and the noise model reads a date, with the cases of each period."""
    result, varying = assessment.result(), assessment.method.varying
    dates = [name for name, kind in varying.columns.items() if kind == "date"] if varying else []
    if (
        not dates
        or assessment.method.noise.traits.wrong_positives
        or (prior := result.noise["prior"]) is None
    ):
        return result
    daily = scored.total(
        partial(daily_sums, dates[0], assessment.truth), partial(pd.DataFrame.add, fill_value=0)
    )
    return replace(result, periods=periods(daily, prior))


def with_test(result: Result, assessment: Assessment, test: Scored, channel: Channel | None) -> Result:
    """The result, with the figures of other rows at its threshold."""
    edge = assessment.decision.calibration.margin_at(result.threshold)
    summary = replace(test, channel=channel).summary(assessment.method.noise, edge)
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
