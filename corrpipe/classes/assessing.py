"""From rows with more than two classes, and an estimate of their noise, to a result."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from corrpipe.analysis.naming import among
from corrpipe.classes.adjustment import Adjustment
from corrpipe.classes.calibration import calibration
from corrpipe.classes.checked_labellers import checked_labellers
from corrpipe.classes.checks import about_the_checks, more_checks, with_unlabelled
from corrpipe.classes.decision import decide, gains_for
from corrpipe.classes.doubts import with_answers
from corrpipe.classes.estimate import ClassEstimate
from corrpipe.classes.figures import Measured
from corrpipe.classes.from_checks import CheckedClasses
from corrpipe.classes.held_out import with_test
from corrpipe.classes.subgroups import subgroups
from corrpipe.classes.weighing import flaw_of, with_checks
from corrpipe.contracts import Floats
from corrpipe.inference import caveats, messages
from corrpipe.inference.from_checks import FEWEST_SAMPLED
from corrpipe.inference.reliability import NO_EVIDENCE, NO_MODEL, unknown
from corrpipe.result import Reliability, Result
from corrpipe.rows import Rows, ScoredRows


@dataclass(frozen=True)
class ClassAssessment:
    """The result, and what a model, a review and the clean labels are made from.

    A saved model gives `probabilities = estimate.link(margins)`, passes those through any `adjustment`, and
    predicts `decision.decide(probabilities, gains)`.
    """

    result: Result
    estimate: ClassEstimate
    #: The estimate that no check has a part in.
    unchecked: ClassEstimate
    gains: Floats
    adjustment: Adjustment | None
    replicates: Mapping[str, Floats]
    #: Rows by classes: each labelled row's probability of each true class. A checked row has its answer.
    posterior: Floats
    rows: ScoredRows
    test: ScoredRows | None
    unlabelled: Rows | None
    seed: int


def assess(
    rows: ScoredRows,
    names: Sequence[str],
    unchecked: ClassEstimate,
    measure: str,
    noise_name: str,
    seed: int,
    test: ScoredRows | None = None,
    unlabelled: Rows | None = None,
    feature_names: Sequence[str] = (),
    adjusts: bool = True,
) -> ClassAssessment:
    """Weigh any checks against the `unchecked` estimate, choose the decision rule, and take the figures.

    `rows` and `test` should still have their features, which have these `feature_names`. Unless it `adjusts`,
    the checks only judge the scores, as they must a caller's own.
    """
    flaw = flaw_of(rows, feature_names, seed)
    estimate, rows = with_checks(rows, names, unchecked, seed, flaw, adjusts)
    model = estimate.working_model if isinstance(estimate, CheckedClasses) else None
    probabilities = (
        estimate.probabilities(rows) if model is None else model.probabilities(rows, cross_fitted=True)
    )
    gains = gains_for(measure, probabilities, rows.weight)
    measured = Measured(
        estimate, rows, decide(probabilities, gains) if rows.scores.size else None, names, seed
    )
    result = _figures(measured, measure, noise_name)
    result = replace(
        result,
        checked=about_the_checks(measured, test, unlabelled),
        more_checks=more_checks(measured, result),
        subgroups=subgroups(measured) or None,
        noise_by=checked_labellers(measured) or None,
    )
    result = estimate.added_to(result, rows)
    if test is not None:
        result = with_test(result, measured, test, gains)
    result = _named(replace(result, next_step=_next_step(result, rows, test)), measured, unlabelled)
    return ClassAssessment(
        result=replace(result, calibration=_calibration(result, measured, probabilities, test)),
        estimate=estimate,
        unchecked=unchecked,
        gains=gains,
        adjustment=model.adjustments[0] if model and model.adjustments else None,
        replicates=measured.replicates(),
        posterior=with_answers(
            estimate.posterior(rows) if rows.taught is None else rows.taught.posterior, rows
        ),
        rows=rows,
        test=test,
        unlabelled=unlabelled,
        seed=seed,
    )


def _figures(measured: Measured, measure: str, noise_name: str) -> Result:
    """The part of the result that speaks of all the labelled rows."""
    estimate, rows = measured.estimate, measured.rows
    return Result(
        rows=len(rows),
        threshold=None,
        verdict=estimate.verdict,
        reasons=(*estimate.reasons, *estimate.conflicts),
        next_step="",
        noise_name=noise_name,
        noise=measured.noise(),
        measure=measure,
        metrics=measured.metrics(),
        correction=measured.lead(measure, rows.scores.argmax(axis=1) if rows.scores.size else None),
        best_threshold=None,
        uncorrected_threshold=None,
        score_range=None,
        curves={},
        sensitivity={},
        warnings=(*estimate.notices, *caveats.few_groups(measured.units)),
        baseline=measured.baseline(),
        classes=measured.classes(),
        noise_matrix=measured.matrix(),
    )


def _calibration(
    result: Result, measured: Measured, probabilities: Floats, test: ScoredRows | None
) -> Reliability:
    """The calibration on the test rows if they have true labels, or else on the training rows."""
    rows, estimate, seed, found = measured.rows, measured.estimate, measured.seed, None
    if not rows.scores.size:
        return unknown(NO_MODEL)
    if test is not None and result.test is not None:
        is_sampled = result.test.verdict == "verified" and bool(test.sampled.any())
        found = calibration(test, estimate.probabilities(test), is_sampled, "test rows", seed)
    among = "labelled rows" if test is None else "training rows"
    found = found or calibration(rows, probabilities, isinstance(estimate, CheckedClasses), among, seed)
    return found or unknown(NO_EVIDENCE)


def _next_step(result: Result, rows: ScoredRows, test: ScoredRows | None) -> str:
    """As for a yes/no label, except that rates can be neither given nor carried to a new batch."""
    is_verified, columns = (
        result.verdict == "verified",
        Counter(each.column for each in result.subgroups or ()),
    )
    if not rows.scores.size and (not is_verified or (result.more_checks and result.more_checks.to_halve)):
        step = messages.audit_step(result.verdict, result.more_checks, max(columns.values(), default=0))
    elif is_verified:
        step = messages.next_step("verified", True, False) * (not rows.checked.all())
    else:
        step = messages.next_step(result.verdict, True, False).removesuffix(messages.OR_GIVE_RATES)
    unverified = [rows] * (not is_verified)
    unverified += [test] if test is not None and result.test and result.test.verdict != "verified" else []
    if any(each.checks.undeclared.sum() >= FEWEST_SAMPLED for each in unverified):
        return f"{messages.IF_RANDOM} {step}"
    return step


def _named(result: Result, measured: Measured, unlabelled: Rows | None) -> Result:
    """The result with the rows that each figure speaks of."""
    every = "all rows" if result.test is None else "training rows"
    if unlabelled is not None and not len(unlabelled):
        return among(result, every)
    result = among(result, "labelled rows" if measured.rows.votes is None else "rows with a vote")
    return result if unlabelled is None else with_unlabelled(result, measured, unlabelled, every)
