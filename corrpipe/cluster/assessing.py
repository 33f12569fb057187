"""From the summaries of the scored pieces to a model and its result, as on one machine."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from corrpipe.cluster.checked import Checked
from corrpipe.cluster.overlap import overlaps
from corrpipe.cluster.scoring import Scores, score
from corrpipe.cluster.table import Part
from corrpipe.cluster.training import Layout
from corrpipe.contracts import Features, Scorer
from corrpipe.errors import Notice
from corrpipe.inference import dependence
from corrpipe.inference.assessment import Assessment, estimate_noise
from corrpipe.inference.from_checks import CheckedRows
from corrpipe.inference.from_labels import Doubts
from corrpipe.learning.dataset import Dataset
from corrpipe.learning.fitting import with_test_summary
from corrpipe.learning.model import Model
from corrpipe.learning.recipe import Recipe
from corrpipe.learning.training import dependent_columns
from corrpipe.result import Result


def assess(
    scores: Scores, layout: Layout, scorer: Scorer, checked: Checked | None, rows: int, recipe: Recipe
) -> tuple[Assessment, Sequence[Notice]]:
    """What the labels and the checked rows say about the noise, and the warnings that come with that."""
    noise = recipe.noise.instance
    summary = scores.summary(noise)
    notices = [] if recipe.label_kind == "confidence" else _dependence(scores, layout, checked)
    doubts = Doubts([notice.message for notice in notices], scores.doubts(noise))
    estimate = estimate_noise(recipe.method, summary, doubts)
    if checked is None:
        return Assessment(recipe.method, summary, estimate), notices
    encoded, checks = layout.encode(checked.rows), checked.checks
    margins, blocks = scorer.margin(encoded.features), layout.split.blocks(encoded.units)
    known = CheckedRows(
        margins, checked.rows.labels, checks.truth, checks.weights, checks.sampled, blocks, rows
    )
    return Assessment(recipe.method, summary, estimate, known), [*notices, *checks.notices]


def with_test(
    result: Result, assessment: Assessment, model: Model, side: Part, layout: Layout, train: Scores
) -> Result:
    test = score(side, layout, model.scorers[0], side.rows, 0, train.workers)
    edge = model.calibration.margin_at(model.threshold)
    result = replace(result, warnings=(*overlaps(train, test, side.roles), *result.warnings))
    summary = test.summary(assessment.method.noise, edge)
    return with_test_summary(result, assessment, summary, edge, test.notices())


def _dependence(scores: Scores, layout: Layout, checked: Checked | None) -> list[Notice]:
    """The search for columns that the noise depends on, in a sample of the hold-out and the checked rows."""
    features, rows = scores.searched()
    values, labels, units = features.to_numpy(), rows["label"].to_numpy(), rows["unit"].to_numpy()
    measured, checks = np.ones(len(rows), dtype=bool), None
    if checked is not None:
        checks = replace(checked.checks, positions=len(rows) + checked.checks.positions)
        values = np.vstack([values, layout.encoder.transform(checked.rows.frame).values])
        labels = np.append(labels, checked.rows.labels)
    data, encoded = Dataset(None, labels, checks=checks), Features(values, layout.encoder.levels)
    found = dependent_columns(data, encoded, rows["margin"].to_numpy(), measured, units)
    return [dependence.notice(found, layout.encoder.names)] if found else []
