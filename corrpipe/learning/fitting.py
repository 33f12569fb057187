"""From a trained backend to a model and its result."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from corrpipe.analysis.assessing import assess, result_of, with_test
from corrpipe.analysis.scored import Scored
from corrpipe.analysis.timeline import labels_over_time
from corrpipe.contracts import CrossFit, Floats
from corrpipe.errors import Notice
from corrpipe.inference.assessment import Assessment
from corrpipe.learning.model import Model
from corrpipe.learning.recipe import Recipe
from corrpipe.learning.training import Trained
from corrpipe.learning.words import column_shares, telling_words
from corrpipe.result import Result
from corrpipe.review.pool import Pool
from corrpipe.review.suspects import Suspects, find_suspects, make_pool
from corrpipe.tables.features.encoder import Encoder
from corrpipe.threads import bounded


@dataclass(frozen=True)
class Findings:
    """All that is learned from a table. There is no `model` without features, or for a caller's scores.

    `replicates` holds the bootstrap draws of each metric and of `auc_observed`, paired between fits with the
    same rows, groups and seed.
    """

    result: Result
    suspects: Suspects
    pool: Pool
    replicates: Mapping[str, Floats]
    model: Model | None
    all_positive: bool

    @classmethod
    def of(cls, result: Result, scored: Scored, assessment: Assessment, model: Model | None) -> "Findings":
        suspects = find_suspects(scored, assessment)
        pool, all_positive = (
            make_pool(scored, assessment, suspects),
            assessment.method.noise.traits.all_positive,
        )
        return cls(result, suspects, pool, assessment.replicates, model, all_positive)

    @property
    def truth(self) -> Floats:
        """For the rows of `suspects`, the probability of being truly positive."""
        labels = np.maximum(self.suspects.rows.labels, self.all_positive)
        return np.asarray(np.abs(labels - self.suspects.suspicion))

    def truth_of_unlabelled(self, columns: Any, rows: int) -> Floats:
        """From the features of rows that have no label, or else from the prior."""
        if self.model is None or not rows:
            return np.full(rows, self.truth.mean())
        return self.model.posterior.in_table(self.model.margins(self.model.encoder.transform(columns)))


def finish(trained: Trained, recipe: Recipe) -> Findings:
    """Estimate the noise, choose the threshold, and measure the model."""
    with bounded(recipe.threads):
        (assessment,) = assess([trained.scored], recipe.method, threads=recipe.threads)
        result = result_of(assessment, trained.scored)
        if trained.encoder is None or trained.fit is None:
            return Findings.of(_without_model(result), trained.scored, assessment, None)
        model = _model(assessment, trained.encoder, trained.fit, recipe)
        model.ranker = None if trained.teacher is None else trained.teacher.ranker
        result = replace(result, importance=_importance(model))
        if model.encoder.text is not None:
            result = replace(result, words=telling_words(model.encoder.text, model.scorers))
        if trained.fit.losses:
            steps, losses = np.array(trained.fit.losses, dtype=float).T.tolist()
            result = replace(result, curves={**result.curves, "learning": {"step": steps, "loss": losses}})
        result = replace(result, curves={**result.curves, **labels_over_time(trained.scored, trained.test)})
        if trained.test is not None:
            result = with_test(result, assessment, trained.test, trained.scored.channel)
        return Findings.of(result, trained.scored, assessment, model)


def _without_model(result: Result) -> Result:
    notice = Notice(
        "no_features", "There are no features, so only the labels are judged, and no model is saved."
    )
    none = dict.fromkeys(result.metrics)
    groups = result.subgroups and tuple(replace(each, metrics=none) for each in result.subgroups)
    warnings = (*(each for each in result.warnings if each.code != "unstable_threshold"), notice)
    return replace(result, metrics=none, subgroups=groups, curves={}, sensitivity={}, warnings=warnings)


def _model(assessment: Assessment, encoder: Encoder, fit: CrossFit, recipe: Recipe) -> Model:
    plugins = [
        {"kind": each.kind, "name": each.name, "provider": each.provider, "version": each.version}
        | {"file": each.file and Path(each.file).name}
        for each in recipe.plugins
    ]
    return Model(
        encoder,
        fit.scorers,
        assessment.decision.calibration,
        assessment.decision.corrected.posterior,
        assessment.thresholds[0],
        recipe.backend.spec,
        plugins,
        threads=recipe.threads,
    )


def _importance(model: Model) -> dict[str, float]:
    """Each feature's share, largest first."""
    known = [each for scorer in model.scorers if (each := scorer.importance()) is not None and each.any()]
    if not known:
        return {}
    shares, names = np.mean([each / each.sum() for each in known], axis=0), model.encoder.names
    if model.encoder.text is not None:
        shares, topics = shares[: len(names)], shares[len(names) :].sum()
        for name, share in column_shares(model.encoder.text, model.scorers).items():
            shares[names.index(name)] += share * topics
    return {
        names[column]: round(float(shares[column]), 6) for column in np.argsort(-shares, kind="stable")[:100]
    }
