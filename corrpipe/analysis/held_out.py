"""The figures on the test rows, and the new model against the champion there."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from corrpipe.analysis.checks import checked_shares
from corrpipe.analysis.contenders import Contender, contenders_on, disagree, trained_on_test
from corrpipe.analysis.scored import Scored
from corrpipe.errors import Notice
from corrpipe.inference import caveats, figures, messages, shared_noise
from corrpipe.inference.assessment import Assessment
from corrpipe.inference.estimate import View, weakest
from corrpipe.inference.from_checks import FEWEST_SAMPLED, estimate_from_checks
from corrpipe.inference.scenario import Scenario
from corrpipe.inference.summary import Summary, has_both, resample
from corrpipe.result import RATES, Challenge, Figures, Gain, HeldOut, Investigated, Result
from corrpipe.rows import ScoredRows


class OnTest:
    """Reads any model's true metrics on the test rows, by the best evidence that there is for those rows.

    That is a random sample of checks among them; or else their labels, with the training rows' noise undone;
    or else their truth column. `doubts` are the warnings of why the figures are uncertain.
    """

    def __init__(self, assessment: Assessment, test: Scored, ours: Summary) -> None:
        self.assessment, self.method, self.test = assessment, assessment.method, test
        self.carried = assessment.estimate.for_other_rows
        self.units = caveats.independent_units(ours)
        self.sources: figures.Sources = dict.fromkeys(RATES, "verified")
        self.doubts: list[Notice] = []
        self.about_checks: list[Notice] = []
        self.open_rates: list[Scenario] = []
        self.conclusive = True
        self.read_evidence(ours)

    def read_evidence(self, ours: Summary) -> None:
        """Settle what the figures rest on, and any doubts about that."""
        assessment, test = self.assessment, self.test
        if len(test.checked) and not test.is_sampled:
            few = messages.too_few_sampled(int(test.checked.sampled.sum()), FEWEST_SAMPLED)
            self.about_checks.append(test.flaw or few)
        if test.is_sampled:
            checked = estimate_from_checks(self.method, ours, self.carried, checked_shares(test))
            self.sources, self.units = assessment.sources_of(checked), min(self.units, checked.units)
        elif has_both(ours.labels):
            self._carry_over(ours)
        elif not has_both(ours.truth):
            self.sources, self.conclusive = dict.fromkeys(RATES, "uncertain"), False
            self.doubts.append(Notice("test_one_class", messages.ONE_CLASS))
        elif blanks := test.total(_without_truth):
            self.sources, self.conclusive = dict.fromkeys(RATES, "uncertain"), False
            self.doubts.append(Notice("test_one_class", messages.part_truth(blanks, len(test))))

    def _carry_over(self, ours: Summary) -> None:
        """Take the training rows' noise for the test rows', and where that is in doubt, leave it open.

        A lead that holds at every open rate still decides, if the test rows' own labels are the only doubt.
        """
        method, assessment = self.method, self.assessment
        self.sources = assessment.sources_of(self.carried)
        self.conclusive = "uncertain" not in self.sources.values()
        if not self.conclusive and assessment.verdict != "uncertain":
            self.doubts.append(Notice("test_not_checked", messages.TEST_NOT_CHECKED))
        if self.carried.about_test_rows:
            self.doubts.append(Notice("test_labelled_otherwise", self.carried.about_test_rows))
        elif method.yes_no and (
            reason := shared_noise.UsualNoise(method, assessment.summary).labelled_otherwise(ours)
        ):
            self.doubts.append(Notice("test_labelled_otherwise", reason))
        if self.doubts or not self.conclusive:
            self.sources = dict.fromkeys(self.sources, "uncertain")
            own = shared_noise.own_views(method, ours, resample(method, ours)) if method.yes_no else []
            self.open_rates = [each.scenario for each in own]

    def metrics(self, model: Contender) -> Figures:
        """The model's true metrics, with their intervals."""
        method, true, observed = self.method, self._by_truth(model), {}
        corrected = [
            each for view in self.views(model) for each in figures.readings(method, view, model.cuts)
        ]
        if has_both(model.summary.labels):
            labels = resample(method, model.summary)
            observed = figures.plain_values(method, labels, model.cuts, labels.base_rate)
        metrics = figures.metric_figures(method, corrected or [true], observed, true, self.sources)
        return caveats.all_widened(metrics, self.units)

    def lead(self, *models: Contender) -> Gain | None:
        """The first model's lead over the second in the target measure, paired in each view and replicate.

        A lead at a threshold depends only on the rows that the two class differently. If enough of those were
        checked, it needs no pseudo-counts, which are sized for the thinly sampled rows elsewhere.
        """
        method, checked = self.method, self.test.checked
        contested = int(np.count_nonzero(disagree(models, checked) & checked.sampled))
        cautious = contested < FEWEST_SAMPLED or method.measure_name == "auc"
        first, second = (
            [figures.unclipped_values(method, view, each.cuts) for view in self.views(each, cautious)]
            or [self._by_truth(each)]
            for each in models
        )
        if method.measure_name not in first[0]:
            return None
        return caveats.widened(
            figures.gain(method, method.measure_name, first, second, self.sources), self.units
        )

    def views_of(self, summary: Summary) -> list[View]:
        """The ways to read the true classes of the test rows, under the new model's scores."""
        return self.views(Contender(replace, summary, 0))

    def investigated(self, model: Contender) -> Investigated | None:
        """The figures of the investigated test rows, under the noise model `selected`."""
        return None

    def views(self, model: Contender, cautious: bool = True) -> list[View]:
        """The ways to read the model's true rates, or none if only the truth column can give them."""
        method, summary = self.method, model.summary
        if self.test.is_sampled:
            checked = estimate_from_checks(
                method, summary, self.carried, model.change(checked_shares(self.test))
            )
            return replace(checked, allows_for_misses=(cautious, cautious)).views(
                summary, resample(method, summary)
            )
        if not has_both(summary.labels):
            return []
        labels = resample(method, summary)
        return [
            *self.carried.views(summary, labels, same_rows=False),
            *(View(labels, each) for each in self.open_rates),
        ]

    def _by_truth(self, model: Contender) -> figures.Replicates:
        return figures.true_values(
            self.method, model.summary, model.cuts, self.assessment.estimate.scenarios[0].prior
        )


def with_test(
    result: Result,
    assessment: Assessment,
    test: Scored,
    reader: Callable[[Assessment, Scored, Summary], OnTest] = OnTest,
) -> Result:
    """The result with the figures of the test rows at its threshold, and with the lead over any champion."""
    ours, *champion = contenders_on(assessment, test)
    judge = reader(assessment, test, ours.summary)
    notices = [*test.notices, *judge.about_checks]
    if assessment.verdict == "uncertain" != result.verdict and not (judge.conclusive or judge.doubts):
        message = (
            f"With the reports that came in since, the noise is uncertain. {assessment.estimate.reasons[0]}"
        )
        judge.doubts.append(Notice("test_labelled_otherwise", message))
    notices = [replace(each, message=f"In the test rows: {each.message}") for each in notices] + judge.doubts
    verdict, reasons = weakest(judge.sources.values()), tuple(each.message for each in judge.doubts)
    held_out = HeldOut(ours.summary.rows, judge.metrics(ours), verdict, reasons, len(test.checked))
    held_out = replace(held_out, investigated=judge.investigated(ours))
    if assessment.method.noise.traits.all_positive and verdict == "verified":
        result = replace(result, next_step=messages.GO_BY_THE_TEST)
    for theirs in champion:
        challenge = Challenge(None, judge.lead(ours, theirs), judge.metrics(theirs), judge.conclusive)
        result = replace(result, champion=challenge)
        notices += trained_on_test(test)
    return replace(result, test=held_out, warnings=(*result.warnings, *notices))


def _without_truth(rows: ScoredRows) -> int:
    return len(rows) if rows.truth is None else int(np.isnan(rows.truth).sum())
