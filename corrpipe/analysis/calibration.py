"""How well a yes/no model's probabilities fit the true label, by the best evidence that is not circular."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from corrpipe.analysis.scored import Scored
from corrpipe.analysis.verification import verification_for
from corrpipe.contracts import Floats
from corrpipe.inference import caveats
from corrpipe.inference.assessment import Assessment
from corrpipe.inference.estimate import WEAKEST_FIRST, View, weakest
from corrpipe.inference.from_checks import FEWEST_SAMPLED
from corrpipe.inference.reliability import BANDS, NO_EVIDENCE, NO_MODEL, Banded, band_of, reliability, unknown
from corrpipe.inference.summary import Summary, has_both
from corrpipe.result import Reliability, Verdict
from corrpipe.rows import ScoredRows

BASES = {
    "verified": "By a random sample of checks.",
    "given": "By the labels, with the given noise undone.",
    "estimated": "By the labels, with the estimated noise undone, which cannot show that all is well.",
}
BY_TRUTH = "By the truth column."
CIRCULAR = (
    f"The probabilities were fitted to these labels and this noise, so those cannot test them. {NO_EVIDENCE}"
)


@dataclass(frozen=True)
class TrueClasses:
    """Scored rows, with the views of their true classes and what those rest on."""

    scored: Scored
    summary: Summary
    views: Sequence[View]
    source: Verdict
    among: str
    units: float


def calibration(
    assessment: Assessment, scored: Scored, test: Scored | None, today: Assessment, shows_noise: bool
) -> Reliability:
    """The calibration of the model's `probability`, or of a caller's scores if they lie between 0 and 1.

    True labels come before given noise, and that before estimated noise; among equals, the test rows first.
    The rows' own labels are no evidence if the noise was estimated from these scores, which `shows_noise`.
    """
    summary, posterior = assessment.summary, assessment.decision.corrected.posterior
    is_ours = summary.scale == "margin"
    if summary.scale == "none":
        return unknown(NO_MODEL)
    if is_ours and posterior.prior is None:
        return unknown("The true share of positives is unknown, so the model gives no probability.")
    if not is_ours and (summary.bins.centres[0] < 0 or summary.bins.centres[-1] > 1):
        return unknown("The scores are not between 0 and 1, so they are no probabilities.")
    probability: Callable[[Floats], Floats] = posterior.in_population if is_ours else np.asarray
    source = "verified" if scored.is_sampled else assessment.verdict
    every = "all rows" if assessment.method.noise.label_kind == "selected" else "labelled rows"
    among = every if test is None else "training rows"
    own = TrueClasses(scored, summary, assessment.views, source, among, assessment.units)
    found = [] if test is None else list(_by(_on_test(today, test), today, probability, True))
    found += _by(own, assessment, probability, not is_ours and (source == "given" or not shows_noise))
    if not found:
        return unknown(NO_EVIDENCE if source == "uncertain" or test is not None else CIRCULAR)
    return max(found, key=lambda each: WEAKEST_FIRST.index(each[0]))[1]


def _on_test(assessment: Assessment, test: Scored) -> TrueClasses:
    summary = test.summary(assessment.method.noise)
    judge = verification_for(assessment.method).on_test(assessment, test, summary)
    source = "verified" if test.is_sampled else weakest(judge.sources.values())
    return TrueClasses(test, summary, judge.views_of(summary), source, "test rows", judge.units)


def _by(
    evidence: TrueClasses, assessment: Assessment, probability: Callable[[Floats], Floats], trusts_noise: bool
) -> Iterator[tuple[Verdict, Reliability]]:
    """The source and the calibration, by these rows' truth column or else their views, if either will do."""
    summary, scored, source, method = evidence.summary, evidence.scored, evidence.source, assessment.method
    probabilities = probability(summary.bins.centres)
    bands, truth = np.eye(BANDS)[band_of(probabilities)], summary.truth
    # The classes of two samples, or of positives alone, are not in the population's shares.
    is_population = not (method.noise.two_samples and has_both(summary.labels))
    if (
        truth.mass >= FEWEST_SAMPLED
        and has_both(truth)
        and is_population
        and not scored.total(_lacking_truth)
    ):
        mass = truth.pos + truth.neg
        rows = mass.sum(axis=0) @ bands
        banded = Banded.of_blocks(
            mass @ bands, truth.pos @ bands, (mass * probabilities) @ bands, rows, method.weights
        )
        units = caveats.independent_units(summary)
        yield "verified", reliability([banded], rows, "verified", evidence.among, BY_TRUTH, units)
    elif evidence.views and method.yes_no and (source == "verified" or (trusts_noise and source in BASES)):
        rows = (summary.labels.pos + summary.labels.neg).sum(axis=0) @ bands
        if scored.checked.selection is not None and len(scored.checked):
            rows = bands[summary.bins.of(scored.checked.scores)].sum(axis=0)
        elif scored.is_sampled:
            rows = bands[summary.bins.of(scored.checked.scores[scored.checked.sampled])].sum(axis=0)
        readings = [Banded.of_view(view, probabilities) for view in evidence.views]
        yield source, reliability(readings, rows, source, evidence.among, BASES[source], evidence.units)


def _lacking_truth(rows: ScoredRows) -> bool:
    return rows.truth is None or bool(np.isnan(rows.truth).any())
