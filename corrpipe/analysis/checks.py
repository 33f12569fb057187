"""What the checked rows teach, and what the result says about them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from corrpipe.analysis.reach import uneven_reach
from corrpipe.analysis.scored import Scored
from corrpipe.analysis.working_model import WorkingModel
from corrpipe.contracts import Ints
from corrpipe.errors import Notice
from corrpipe.inference import caveats, figures, sampling
from corrpipe.inference.assessment import Assessment
from corrpipe.inference.from_checks import FEWEST_SAMPLED, estimate_from_checks
from corrpipe.inference.method import Method
from corrpipe.inference.summary import Summary, resample
from corrpipe.result import Checked, Gain
from corrpipe.rows import Rows, ScoredRows


def learn_from_checks(scored: Scored, method: Method) -> tuple[WorkingModel | None, Notice | None]:
    """The working model, if enough of the checks are a random sample, and a warning if they only claim to
    be.
    """
    if not scored.checked.sampled.any():
        return None, None
    summary = scored.summary(method.noise)
    if (flaw := flaw_in_sample(scored, summary)) or scored.checked.sampled.sum() < FEWEST_SAMPLED:
        return None, flaw
    return WorkingModel.fit(method, summary, scored.sample or scored.checked, scored.structure), None


def flaw_in_sample(scored: Scored, summary: Summary) -> Notice | None:
    """A warning if checks that claim to be a random sample of the summarised rows cannot be one."""
    if (
        flaw := sampling.flaw(checked_shares(scored), summary)
    ) or scored.checked.sampled.sum() < FEWEST_SAMPLED:
        return flaw
    return uneven_reach(scored)


def with_one_working_model(judged: Sequence[Scored]) -> Sequence[Scored]:
    """Several scores of the same rows in memory, all expecting the mean of their working models of each row.

    Their estimates then share each check's residual, so that luck in the sample cancels in a difference.
    """
    if any(each.pieces[0].taught is None for each in judged):
        return judged
    pieces = [each.pieces[0] for each in judged]
    expected = np.mean([rows.expected for rows in pieces], axis=0)
    shared = [replace(rows, taught=replace(rows.taught, expected=expected)) for rows in pieces]
    return [replace(each, pieces=[rows]) for each, rows in zip(judged, shared, strict=True)]


def checked_shares(scored: Scored) -> ScoredRows:
    """The checked rows, each weighted by its share of the whole table's weight."""
    return replace(scored.checked, weights=scored.checked.weight / scored.weight)


def about_the_checks(
    assessment: Assessment, scored: Scored, test: Scored | None, unlabelled: Rows | None
) -> Checked | None:
    """The result's account of the checked training rows, and of all second looks, if there are any."""
    looks = [each.total(second_looks) for each in (scored, test) if each is not None]
    looks += [] if unlabelled is None else [second_looks(unlabelled)]
    looked_again, agreed, unsettled = np.sum(looks, axis=0).tolist()
    if not len(rows := scored.checked) and not looked_again:
        return None
    method, estimate, summary = assessment.method, assessment.estimate, assessment.summary
    rates = None
    if (assumed := estimate.if_no_wrong_positive(summary, assessment.labels)) is not None:
        rates = caveats.all_widened(figures.noise_figures(method, assumed, summary), assessment.units)
    return Checked(
        rows=len(rows),
        sampled=0 if scored.flaw else int(rows.sampled.sum()),
        wrong=int((rows.labels != rows.answers).sum()),
        contradicts_noise_model=bool(estimate.conflicts),
        gain=_gain(assessment, scored),
        if_no_wrong_positive=rates,
        looked_again=looked_again,
        agreed=agreed,
        unsettled=unsettled,
    )


def awaits_declaration(scored: Scored) -> bool:
    """Whether the checks would verify these rows' figures, if the user declared them a random sample."""
    return not scored.is_sampled and bool(scored.checked.checks.undeclared.sum() >= FEWEST_SAMPLED)


def second_looks(rows: Rows) -> Ints:
    """How many rows have several answers, on how many they all agree, and on how many they are tied."""
    again = rows.checks.looks > 1
    return np.array([each.sum() for each in (again, again & ~rows.checks.disputed, again & ~rows.checked)])


def _gain(assessment: Assessment, scored: Scored) -> Gain | None:
    """By how much the working model raised the true AUC, if it moved the scores. The checks measure it."""
    rows, method = checked_shares(scored), assessment.method
    if rows.taught is None or rows.taught.untaught is None:
        return None
    summary = scored.summary(method.noise, change=_untaught)
    before = estimate_from_checks(method, summary, assessment.estimate, _untaught(rows))
    gain = figures.auc_gain(
        method, assessment.views, before.views(summary, resample(method, summary)), before.sources
    )
    return caveats.widened(gain, assessment.units)


def _untaught(rows: ScoredRows) -> ScoredRows:
    """The rows with the scores that they had before the working model moved them."""
    before = None if rows.taught is None else rows.taught.untaught
    return rows if before is None else replace(rows, scores=before)
