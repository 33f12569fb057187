"""From rows with more than two classes, and an estimate of their noise, to a result."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from corrpipe.analysis.naming import among
from corrpipe.classes.adjustment import Adjustment
from corrpipe.classes.crossing import one_hot
from corrpipe.classes.decision import decide, gains_for
from corrpipe.classes.estimate import ClassEstimate
from corrpipe.classes.figures import Measured
from corrpipe.contracts import Floats
from corrpipe.inference import caveats, messages
from corrpipe.result import Result
from corrpipe.rows import Rows, ScoredRows


@dataclass(frozen=True)
class ClassAssessment:
    """The result, and what a model, a review and the clean labels are made from.

    A saved model gives `probabilities = estimate.link(margins)`, passes those through any `adjustment`, and
    predicts `decision.decide(probabilities, gains)`.
    """

    result: Result
    estimate: ClassEstimate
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
    estimate, has_model = unchecked, bool(rows.scores.shape[1])
    probabilities = estimate.probabilities(rows)
    gains = gains_for(measure, probabilities, rows.weight)
    measured = Measured(estimate, rows, decide(probabilities, gains) if has_model else None, names, seed)
    result = Result(
        rows=len(rows),
        threshold=None,
        verdict=estimate.verdict,
        reasons=estimate.reasons,
        next_step=messages.next_step(estimate.verdict, True, False),
        noise_name=noise_name,
        noise=measured.noise(),
        measure=measure,
        metrics=measured.metrics(),
        correction=measured.lead(measure, rows.scores.argmax(axis=1) if has_model else None),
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
    result = among(estimate.added_to(result, rows), "all rows")
    posterior = np.where(rows.checked[:, None], one_hot(rows.answers, len(names)), estimate.posterior(rows))
    return ClassAssessment(
        result, estimate, gains, None, measured.replicates(), posterior, rows, test, unlabelled, seed
    )
