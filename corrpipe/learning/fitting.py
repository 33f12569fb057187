"""From out-of-fold margins to a model and its result."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from corrpipe.contracts import CrossFit, Floats, NoiseModel
from corrpipe.errors import Notice
from corrpipe.inference.assessment import Assessment, estimate_noise
from corrpipe.inference.decision import score_threshold
from corrpipe.inference.estimate import NoiseEstimate
from corrpipe.inference.from_labels import Doubts
from corrpipe.inference.summary import Summary, has_both, summarise
from corrpipe.learning.dataset import Dataset
from corrpipe.learning.model import Model
from corrpipe.learning.recipe import Recipe
from corrpipe.learning.training import Trained, train
from corrpipe.maths.bootstrap import random_blocks
from corrpipe.maths.tally import Bins
from corrpipe.result import Result
from corrpipe.review.drawing import Pool, make_pool
from corrpipe.tables.features.copies import copy_groups
from corrpipe.tables.features.encoder import Encoder
from corrpipe.threads import bounded

__all__ = ["Fit", "Trained", "finish", "train"]


@dataclass(frozen=True)
class Fit:
    """`suspicion` has one entry a training row. `replicates` holds the bootstrap draws of each
    metric and of `auc_observed`, paired between fits with the same rows, groups and seed."""

    model: Model
    result: Result
    suspicion: Floats
    pool: Pool
    replicates: Mapping[str, Floats]


def finish(trained: Trained, data: Dataset, recipe: Recipe, test: Dataset | None = None) -> Fit:
    """Estimate the noise, choose the threshold, and measure the model."""
    method, margins = recipe.method, trained.fit.margins
    with bounded(recipe.threads):
        summary, estimate = read_noise(trained, data, recipe)
        blocks = random_blocks(len(margins), trained.groups, recipe.seed)
        assessment = Assessment(method, summary, estimate, data.checked_rows(margins, blocks))
        model = make_model(assessment, trained.encoder, trained.fit, recipe)
        notices = [
            *trained.notices,
            *filter(None, [trained.dependent]),
            *(data.checks.notices if data.checks else ()),
        ]
        result = make_result(assessment, model, trained.fit, len(margins), notices)
        if test is not None:
            result = with_test(result, assessment, model, test)
        suspicion = checked_suspicion(assessment, margins, data)
        pool = make_pool(assessment, margins, data, suspicion)
        return Fit(model, result, suspicion, pool, assessment.replicates)


def read_noise(trained: Trained, data: Dataset, recipe: Recipe) -> tuple[Summary, NoiseEstimate]:
    """The measured rows' summary, and what their labels say about the noise."""
    rows = slice(None) if trained.measured.all() else np.flatnonzero(trained.measured)
    margins = trained.fit.margins[rows]
    blocks = random_blocks(len(data.labels), trained.groups, recipe.seed)[rows]
    pos, neg = recipe.noise.instance.masses(data.labels[rows])
    truth = None if data.truth is None else data.truth[rows]
    summary = summarise(margins, pos, neg, blocks, truth, Bins.fit(margins))
    about_estimates = [] if trained.dependent is None else [trained.dependent.message]
    return summary, estimate_noise(
        recipe.method, summary, Doubts(about_estimates, recipe.noise.instance.doubts(pos, neg))
    )


def make_model(assessment: Assessment, encoder: Encoder, fit: CrossFit, recipe: Recipe) -> Model:
    decision = assessment.decision
    threshold = score_threshold(
        decision.corrected, decision.calibration, assessment.summary, recipe.measure.instance
    )
    plugins = [
        {"kind": each.kind, "name": each.name, "provider": each.provider, "version": each.version}
        | {"file": each.file and Path(each.file).name}
        for each in recipe.plugins
    ]
    posterior, spec = decision.corrected.posterior, recipe.backend.spec
    return Model(
        encoder,
        fit.scorers,
        decision.calibration,
        posterior,
        threshold,
        spec,
        plugins,
        threads=recipe.threads,
    )


def make_result(
    assessment: Assessment, model: Model, fit: CrossFit, rows: int, notices: Sequence[Notice]
) -> Result:
    uncorrected = score_threshold(
        assessment.decision.uncorrected, model.calibration, assessment.summary, assessment.method.measure
    )
    result = assessment.result(rows, (model.threshold, model.threshold, uncorrected), model.calibration)
    learning = {
        "step": [float(step) for step, _ in fit.losses],
        "loss": [float(loss) for _, loss in fit.losses],
    }
    return replace(
        result,
        curves={**result.curves, **({"learning": learning} if fit.losses else {})},
        importance=_importance(model),
        warnings=(*notices, *result.warnings),
    )


def with_test(result: Result, assessment: Assessment, model: Model, test: Dataset) -> Result:
    features, notices = model.encoder.transform_noting(test.features)
    margins = model.margins(features)
    edge = model.calibration.margin_at(model.threshold)
    bins = Bins.fit(margins, edge)
    blocks = random_blocks(
        len(margins), copy_groups(features, test.group_codes()), assessment.method.seed + 1
    )
    summary = summarise(
        margins, *masses_with_blanks(assessment.method.noise, test.labels), blocks, test.truth, bins
    )
    return with_test_summary(result, assessment, summary, edge, notices)


def with_test_summary(
    result: Result, assessment: Assessment, summary: Summary, edge: float, notices: Sequence[Notice]
) -> Result:
    """`edge` is the threshold as a margin, and must be an edge of the summary's bins."""
    notices = [replace(notice, message=f"In the test rows: {notice.message}") for notice in notices]
    if not (has_both(summary.labels) or has_both(summary.truth)):
        message = "The test rows do not hold both classes, by label or by truth, so they give no figures."
        notices.append(Notice("test_one_class", message))
    held_out = assessment.held_out(summary, int(summary.bins.of(np.array(edge))))
    return replace(result, test=held_out, warnings=(*result.warnings, *notices))


def masses_with_blanks(noise: NoiseModel, labels: Floats) -> tuple[Floats, Floats]:
    """A row with no label has no mass."""
    pos, neg = np.zeros((2, len(labels)))
    if (known := ~np.isnan(labels)).any():
        pos[known], neg[known] = noise.masses(labels[known])
    return pos, neg


def checked_suspicion(assessment: Assessment, values: Floats, data: Dataset) -> Floats:
    """Each row's suspicion. That of a checked row is 1 or 0."""
    suspicion = assessment.suspicion(values, data.labels)
    if (checks := data.checks) is not None:
        suspicion[checks.positions] = checks.truth != data.labels[checks.positions]
    return suspicion


def _importance(model: Model) -> dict[str, float]:
    """Each feature's share, largest first."""
    known = [each for scorer in model.scorers if (each := scorer.importance()) is not None and each.any()]
    if not known:
        return {}
    shares, names = np.mean([each / each.sum() for each in known], axis=0), model.encoder.names
    return {
        names[column]: round(float(shares[column]), 6) for column in np.argsort(-shares, kind="stable")[:100]
    }
