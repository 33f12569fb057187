"""From scored rows to a result."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from corrpipe.analysis.checks import about_the_checks, awaits_declaration
from corrpipe.analysis.differences import gaps_between
from corrpipe.analysis.held_out import with_test
from corrpipe.analysis.labellers import agreement, noise_by
from corrpipe.analysis.more_checks import more_checks
from corrpipe.analysis.naming import among
from corrpipe.analysis.pairs import unequal_items
from corrpipe.analysis.periods import periods
from corrpipe.analysis.scored import Scored
from corrpipe.analysis.subgroups import subgroups
from corrpipe.analysis.timeline import labels_over_time
from corrpipe.analysis.unlabelled import with_unlabelled
from corrpipe.analysis.verification import verification_for
from corrpipe.errors import Notice
from corrpipe.inference import messages
from corrpipe.inference.assessment import Assessment
from corrpipe.inference.method import Method
from corrpipe.result import Result
from corrpipe.rows import Rows


def noise_source(judged: Sequence[Scored], method: Method) -> Scored:
    """The scores that show the noise best: those with the highest AUC against the labels."""
    if len(judged) == 1:
        return judged[0]
    return max(judged, key=lambda each: each.summary(method.noise).labels.auc or 0)


def assess(
    judged: Sequence[Scored], source: Scored, method: Method, threshold: float | None, threads: int
) -> tuple[list[Assessment], list[Notice]]:
    """Assess each set of scores of the same rows under one estimate of the noise. Also gives the warnings.

    The noise is read from `source`, which is one of those judged or a reference model. All share its
    structure.
    """
    summaries = [each.summary(method.noise, threshold) for each in judged]
    estimates, notices = verification_for(method).estimates(judged, summaries, source, method, threads)
    assessments = [Assessment(method, *each, threshold) for each in zip(summaries, estimates, strict=True)]
    return assessments, [*source.notices, *notices]


def result_of(
    assessment: Assessment,
    scored: Scored,
    test: Scored | None,
    unlabelled: Rows | None,
    today: Assessment | None = None,
) -> Result:
    """The assessment's result, with all that takes another pass over the rows, or over other rows.

    `unlabelled` are the training rows that have no label, or None if it is not known whether there are any.
    A backtest with late reports judges its test rows by another assessment, that of `today`.
    """
    result, verification = assessment.result(), verification_for(assessment.method)
    groups, sides = subgroups(assessment, scored)
    gaps = gaps_between(sides)
    result = replace(
        result,
        rows=len(scored),
        checked=about_the_checks(assessment, scored, test, unlabelled),
        noise_by=noise_by(assessment, scored, result.noise_by),
        agreement=agreement(scored),
        subgroups=groups or None,
        differences=tuple(each.difference for each in gaps) if groups else None,
        more_checks=more_checks(assessment, scored, gaps),
        warnings=(*result.warnings, *unequal_items(scored)),
        periods=periods(assessment, scored),
        curves={**result.curves, **labels_over_time(scored, test)},
    )
    result, every = (
        (result, "all rows")
        if test is None
        else (with_test(result, today or assessment, test, verification.on_test), "training rows")
    )
    if scored.scale == "none":
        columns = Counter(each.column for each in result.subgroups or ())
        step = messages.audit_step(result.verdict, result.more_checks, max(columns.values(), default=0))
        result = replace(result, next_step="" if assessment.method.noise.traits.all_positive else step)
    if any(awaits_declaration(each) for each in (scored, test) if each is not None):
        result = replace(result, next_step=f"{messages.IF_RANDOM} {result.next_step}")
    if unlabelled is not None and not len(unlabelled):
        return verification.described(among(result, every), assessment, scored)
    result = among(
        result, "rows with a vote" if assessment.method.noise.label_kind == "votes" else "labelled rows"
    )
    return result if unlabelled is None else with_unlabelled(result, assessment, scored, unlabelled, every)
