"""The findings for a yes/no label, and the model that is saved with them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from corrpipe.analysis.scored import Scored
from corrpipe.analysis.teaching import Ranker
from corrpipe.contracts import CrossFit, Floats, Ints
from corrpipe.inference.assessment import Assessment
from corrpipe.learning.findings import Findings
from corrpipe.learning.model import Model
from corrpipe.learning.recipe import Recipe
from corrpipe.learning.sources import Learned
from corrpipe.learning.words import importance, telling_words
from corrpipe.monitoring.remembering import reference_of
from corrpipe.result import Result
from corrpipe.review.candidates import make_pool, pool_of_test, pool_of_unlabelled
from corrpipe.review.cleaning import best_labels
from corrpipe.review.pool import Pool
from corrpipe.review.routing import LABELLED, TEST, UNLABELLED
from corrpipe.review.suspects import Suspects, find_suspects
from corrpipe.rows import Rows, Selection


@dataclass(frozen=True)
class YesNoFindings(Findings):
    """`assessments` has one for each set of scores that was judged, and the result is that of the first."""

    model: Model | None
    scored: Scored
    test: Scored | None
    unlabelled: Rows | None
    assessments: Sequence[Assessment]

    @cached_property
    def suspects(self) -> Suspects:
        return find_suspects(self.scored, self.assessments[0])

    @cached_property
    def pools(self) -> dict[str, Pool]:
        assessment = self.assessments[0]
        pools = {LABELLED: make_pool(self.scored, assessment, self.suspects)}
        if self.test is not None and self.test.weight:
            pools[TEST] = pool_of_test(self.test, assessment)
        if self.unlabelled and assessment.method.noise.label_kind == "votes":
            pools[UNLABELLED] = pool_of_unlabelled(self.unlabelled, self.scored.seed)
        return pools

    @property
    def posterior(self) -> Floats:
        labels = np.maximum(self.suspects.rows.labels, self.assessments[0].method.noise.traits.all_positive)
        return np.asarray(np.abs(labels - self.suspects.suspicion))

    @cached_property
    def posterior_of_unlabelled(self) -> Floats:
        """The same for the rows that have no label: their answer, or by their features, or the others'
        mean.
        """
        if not (rows := self.unlabelled):
            return np.empty(0)
        guess = np.full(len(rows), self.posterior.mean())
        if self.model is not None:
            guess = self.model.posterior.in_table(
                self.model.margins(self.model.encoder.transform(rows.columns))
            )
        return np.where(rows.checked, rows.answers, guess)

    @property
    def suspicion(self) -> Floats:
        return self.suspects.suspicion

    @property
    def best_labels(self) -> Mapping[str, tuple[Floats, Floats]]:
        assessment = self.assessments[0]
        best = {LABELLED: best_labels(self.suspects, assessment)}
        if self.test is not None and self.test.weight:
            test = find_suspects(self.test, assessment)
            best[TEST] = Selection.of(test.rows).outcomes, 1 - test.suspicion
        if self.model is not None and self.result.verdict != "uncertain":
            positive = self.posterior_of_unlabelled
            best[UNLABELLED] = 1.0 * (positive >= 0.5), np.maximum(positive, 1 - positive)
        return best

    @property
    def replicates(self) -> Mapping[str, Floats]:
        return self.assessments[0].replicates

    @property
    def has_one_labeller(self) -> bool:
        return self.scored.structure is None

    def inferred(self, posterior: Floats) -> dict[str, Any]:
        return {"probability": posterior, "label": (posterior >= 0.5).astype(np.int8)}

    def about_suspects(self, rows: Ints) -> dict[str, Any]:
        return {"suspicion": self.suspicion[rows]}


def described(result: Result, model: Model, fit: CrossFit) -> Result:
    """The result with what a trained backend can tell: its columns' importance, its words and its losses."""
    result = replace(result, importance=importance(model.encoder, model.scorers))
    if model.encoder.text is not None:
        result = replace(result, words=telling_words(model.encoder.text, model.scorers))
    if fit.losses:
        steps, losses = np.array(fit.losses, dtype=float).T.tolist()
        result = replace(result, curves={**result.curves, "learning": {"step": steps, "loss": losses}})
    return result


def main_figures(result: Result) -> dict[str, dict[str, Any]]:
    """The prior and the metrics as JSON values, for the model to keep, without their true values."""
    figures = {"prior": result.noise["prior"], **result.metrics}
    return {name: replace(each, true=None).to_dict() for name, each in figures.items() if each}


def model_of(
    assessment: Assessment, scored: Scored, learned: Learned, ranker: Ranker | None, recipe: Recipe
) -> Model:
    """The model to save: the trained backend, with the assessment's calibration and threshold."""
    return Model(
        learned.encoder,
        learned.fit.scorers,
        assessment.decision.calibration,
        assessment.decision.corrected.posterior,
        assessment.thresholds[0],
        recipe.backend.spec,
        recipe.provenance,
        threads=recipe.threads,
        ranker=ranker,
        reference=reference_of(assessment, scored, learned.encoder),
    )
