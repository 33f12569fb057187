"""The figures on the test rows, where the label has more than two classes.

They rest on the best evidence that there is for those rows: a random sample of checks among them; or else
their labels, with the training rows' noise undone; or else their truth column.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from corrpipe.classes.crossing import one_hot, tables_if
from corrpipe.classes.decision import decide
from corrpipe.classes.doubts import Agreement, Doubted
from corrpipe.classes.estimate import ClassEstimate, ClassTables
from corrpipe.classes.figures import Measured
from corrpipe.classes.from_checks import CheckedClasses, estimate_from_checks
from corrpipe.classes.scenarios import as_rates
from corrpipe.classes.undoing import undone_tables
from corrpipe.classes.weighing import flaw_of
from corrpipe.contracts import Floats, Ints, Mask
from corrpipe.errors import Notice
from corrpipe.inference import messages
from corrpipe.result import METRICS, HeldOut, Result, Verdict
from corrpipe.rows import ScoredRows

NO_CLASSES = Notice("test_one_class", "The test rows have no label and no truth, so they give no figures.")
PART_TRUTH = Notice(
    "test_one_class",
    "The test rows have no labels, and only some have a truth. The figures are those of these, which may "
    "differ from the others. If they are a random sample, declare them so in data.verified.",
)
LABELLED_OTHERWISE = Notice(
    "test_labelled_otherwise",
    "The test rows' labels agree with the model far more, or far less, often than the training rows' do, "
    f"so their noise may differ. To verify the test figures, check some: `{messages.CHECK_TEST_ROWS}`.",
)


@dataclass(frozen=True, kw_only=True)
class ByTruth(ClassEstimate):
    """The rows' truth column, taken as it is."""

    seed: int

    def posterior(self, rows: ScoredRows) -> Floats:
        return one_hot(np.asarray(rows.truth), len(self.sources))

    def tables(
        self, rows: ScoredRows, predictions: Ints | None, among: Mask | None = None
    ) -> Sequence[ClassTables]:
        return [tables_if(self.posterior(rows), rows, predictions, rows.weight, self.seed)]


@dataclass(frozen=True, kw_only=True)
class Carried(ClassEstimate):
    """What the checks or the votes of the `training` rows say of other rows.

    A posterior has the training rows' shares of the classes built in, and other rows may have others. So the
    intervals also span what undoing the training rows' noise matrix gives, which holds at any shares.
    """

    training: Measured

    @property
    def verdict(self) -> Verdict:
        return "uncertain" if self.training.estimate.verdict == "uncertain" else "estimated"

    def probabilities(self, rows: ScoredRows) -> Floats:
        return self.training.estimate.probabilities(rows)

    def posterior(self, rows: ScoredRows) -> Floats:
        return self.training.estimate.posterior(rows)

    def tables(
        self, rows: ScoredRows, predictions: Ints | None, among: Mask | None = None
    ) -> Sequence[ClassTables]:
        estimate, known = self.training.estimate, self.training.scenarios[0]
        matrices = [as_rates(known.labelled)] * 2
        centred, undone = (
            replace(known, labelled=each.labelled, predicted=each.predicted)
            for each in undone_tables(self, matrices, rows, predictions, among, self.training.seed)
        )
        own = [centred] if isinstance(estimate, CheckedClasses) else estimate.tables(rows, predictions, among)
        return [*own, undone]


def with_test(result: Result, training: Measured, test: ScoredRows, gains: Floats) -> Result:
    """The result with the figures of the test rows, which are classed as the saved model would class them."""
    estimate, seed, labelled = training.estimate, training.seed, ~np.isnan(test.labels)
    rows = test.take(labelled) if labelled.any() else test
    probabilities, notices = estimate.probabilities(rows), []
    predictions, doubts = decide(probabilities, gains), list[Notice]()
    # Rows with no label are checked against their predictions, which then stand in for the labels.
    sample = rows if labelled.any() else replace(rows, labels=1.0 * predictions)
    if (flaw := flaw_of(sample, (), seed, bool(labelled.any()))) is None:
        estimate, rows = estimate_from_checks(sample, estimate, seed, adjusts=False)
    elif labelled.any():
        estimate, doubts = _carried(training, rows, probabilities)
    elif rows.truth is None or np.isnan(rows.truth).all():
        nothing = HeldOut(len(test), dict.fromkeys(METRICS), "uncertain", (NO_CLASSES.message,))
        return replace(result, test=nothing, warnings=(*result.warnings, NO_CLASSES))
    else:
        doubts = [PART_TRUTH] * bool(np.isnan(rows.truth).any())
        source: Verdict = "uncertain" if doubts else "verified"
        estimate = ByTruth(sources=(source,) * len(training.names), link=estimate.link, seed=seed)
    if flaw is not None and rows.checked.any():
        notices.append(replace(flaw, message=f"In the test rows: {flaw.message}"))
    measured = Measured(estimate, rows, predictions, training.names, seed, has_labels=bool(labelled.any()))
    reasons, checked = tuple(each.message for each in doubts), int(rows.checked.sum())
    held_out = HeldOut(len(test), measured.metrics(), estimate.verdict, reasons, checked, measured.classes())
    return replace(result, test=held_out, warnings=(*result.warnings, *notices, *doubts))


def _carried(
    training: Measured, rows: ScoredRows, probabilities: Floats
) -> tuple[ClassEstimate, list[Notice]]:
    """The training rows' noise as the test rows', and the warnings if that is in doubt."""
    estimate, doubts = training.estimate, []
    follows_features = any(each.code == "feature_dependent_noise" for each in estimate.notices)
    if estimate.verdict == "verified" and (estimate.conflicts or follows_features):
        doubts.append(Notice("test_not_checked", messages.TEST_NOT_CHECKED))
    if estimate.verdict == "verified" or training.rows.votes is not None:
        sources: tuple[Verdict, ...] = tuple(
            "estimated" if each == "verified" else each for each in estimate.sources
        )
        estimate = Carried(sources=sources, link=estimate.link, training=training)
    if Agreement.of(rows, probabilities, training.central_matrix).differs(training.agreement):
        doubts.append(LABELLED_OTHERWISE)
    return Doubted.of(estimate, training.seed) if doubts else estimate, doubts
