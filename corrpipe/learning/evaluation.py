"""Corrected figures for the scores of any model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from corrpipe.contracts import Floats
from corrpipe.errors import InputError, Notice, warn
from corrpipe.inference import caveats, figures, messages
from corrpipe.inference.assessment import FEWEST_SAMPLED, Assessment, estimate_noise
from corrpipe.inference.estimate import NoiseEstimate
from corrpipe.inference.from_labels import Doubts
from corrpipe.inference.scenario import dependence
from corrpipe.inference.summary import Summary, summarise
from corrpipe.learning.dataset import Dataset
from corrpipe.learning.fitting import checked_suspicion, read_noise
from corrpipe.learning.inputs import read_inputs, require_rows, seed_of
from corrpipe.learning.recipe import DEFAULT_BACKEND, DEFAULT_ESTIMATOR, DEFAULT_MEASURE, Recipe, make_recipe
from corrpipe.learning.training import Progress, refuse_useless_checks, train
from corrpipe.maths.bootstrap import random_blocks
from corrpipe.maths.tally import Bins
from corrpipe.registry import Registry
from corrpipe.result import Comparison, Gain, Result
from corrpipe.review.drawing import Pool, make_pool
from corrpipe.tables.values.parsing import read_numbers
from corrpipe.threads import bounded


@dataclass(frozen=True)
class Judged:
    result: Result
    suspicion: Floats
    pool: Pool


def evaluate(
    labels: Any,
    scores: Any,
    noise: Any = "ccn",
    threshold: float | None = None,
    *,
    measure: Any = DEFAULT_MEASURE,
    features: Any = None,
    verified: Any = None,
    verified_at_random: bool = False,
    groups: Any = None,
    truth: Any = None,
    positive: Any = None,
    backend: Any = DEFAULT_BACKEND,
    estimator: Any = DEFAULT_ESTIMATOR,
    plugins: Sequence[str | Path] = (),
    threads: int | None = None,
    random_state: Any = 0,
) -> Result:
    """How good a model really is, from its scores on rows that it was not trained on.

    `scores` is one column on any scale, where higher means positive, or a dict or DataFrame of two to
    compare. Scores at or above `threshold` are positive; without one, the best for `measure` is found. The
    noise comes from the rates in `noise`, from `verified` rows, or from a reference model trained on
    `features`. With none of these, the verdict is `uncertain`. The other arguments are those of
    `CorruptedLabelClassifier` and its `fit`.

    >>> labels, scores = [1] * 40 + [0] * 60, [0.9] * 30 + [0.1] * 64 + [0.9] * 6
    >>> evaluate(labels, scores, {"name": "ccn", "rho_pos": 0.1, "rho_neg": 0.1}, 0.5).verdict
    'given'
    """
    registry = Registry([Path(file) for file in plugins])
    recipe = make_recipe(
        registry,
        noise=noise,
        backend=backend,
        estimator=estimator,
        measure=measure,
        seed=seed_of(random_state),
        threads=threads,
    )
    inputs = read_inputs(
        features,
        labels,
        recipe.label_kind,
        positive,
        groups=groups,
        truth=truth,
        verified=verified,
        verified_at_random=verified_at_random,
    )
    columns = {}
    for name, column in scores.items() if isinstance(scores, Mapping | pd.DataFrame) else [("score", scores)]:
        if np.ndim(column) != 1:
            raise InputError("Give one score a row. From predict_proba, take the positive class: [:, 1].")
        require_rows(str(name), column, len(inputs.labels.values))
        columns[str(name)] = read_numbers(pd.Series(column, copy=False), str(name))[inputs.identity.rows]
    with bounded(recipe.threads):
        result = _judge(inputs.data, columns, recipe, threshold, None)[0]
    result = replace(
        result,
        params={**recipe.specs, "seed": recipe.seed},
        warnings=(*inputs.labels.notices, *result.warnings),
    )
    warn(result.warnings)
    return result


def judge(
    data: Dataset,
    scores: Mapping[str, Floats],
    recipe: Recipe,
    threshold: float | None = None,
    progress: Progress | None = None,
) -> Judged:
    """The result for the first of the scores, with its suspects and its rows to review."""
    with bounded(recipe.threads):
        result, assessment = _judge(data, scores, recipe, threshold, progress)
        values = next(iter(scores.values()))
        suspicion = checked_suspicion(assessment, values, data)
        return Judged(result, suspicion, make_pool(assessment, values, data, suspicion))


def _judge(
    data: Dataset,
    scores: Mapping[str, Floats],
    recipe: Recipe,
    threshold: float | None,
    progress: Progress | None,
) -> tuple[Result, Assessment]:
    _check(scores, threshold)
    refuse_useless_checks(data, recipe)
    method = recipe.method
    pos, neg = method.noise.masses(data.labels)
    blocks = random_blocks(len(pos), data.group_codes(), recipe.seed)
    summaries = [
        replace(summarise(values, pos, neg, blocks, data.truth, Bins.fit(values, threshold)), scale="caller")
        for values in scores.values()
    ]
    estimate, notices = _noise(data, recipe, summaries, method.noise.doubts(pos, neg), progress)
    assessments = [
        Assessment(method, summary, estimate, data.checked_rows(values, blocks), _cut(summary, threshold))
        for summary, values in zip(summaries, scores.values(), strict=True)
    ]
    first = assessments[0]
    result = first.result(len(pos), _thresholds(first, threshold), lambda values: values)
    notices += [*result.warnings, *(data.checks.notices if data.checks else ())]
    notices += [
        _backwards(name)
        for name, each in zip(scores, summaries, strict=True)
        if (each.labels.auc or 0) < 0.45
    ]
    comparison = _compare(list(scores), first, assessments[1], threshold) if len(scores) == 2 else None
    return replace(result, comparison=comparison, warnings=tuple(notices)), first


def _noise(
    data: Dataset,
    recipe: Recipe,
    summaries: Sequence[Summary],
    doubts: Sequence[str],
    progress: Progress | None,
) -> tuple[NoiseEstimate, list[Notice]]:
    """A reference model is trained only when neither given rates nor checked rows settle the noise."""
    method = recipe.method
    settled = not any(dependence(method.noise, 0.5, (True, True)).values())
    verified = data.checks is not None and data.checks.sampled.sum() >= FEWEST_SAMPLED
    notices = []
    if not (settled or verified or data.features is None or not np.size(data.features)):
        try:
            trained = train(data, recipe, progress)
        except InputError as error:
            notices.append(Notice("no_reference_model", f"No reference model could be trained. {error}"))
        else:
            estimate = read_noise(trained, data, recipe)[1]
            estimate = replace(estimate, reasons=[messages.REFERENCE, *estimate.reasons])
            return estimate, [notice for notice in trained.notices if notice.code != "holdout"]
    sharpest = max(summaries, key=lambda summary: summary.labels.auc or 0)
    return estimate_noise(method, sharpest, Doubts([messages.CIRCULAR], doubts, circular=True)), notices


def _compare(
    names: Sequence[str], first: Assessment, second: Assessment, threshold: float | None
) -> Comparison:
    """The target measure decides, and the AUC when that cannot."""
    differences: tuple[Gain, ...] = (figures.auc_gain(first.views, second.views),)
    if (name := first.method.measure_name) != "auc":
        differences = (figures.gain(first.method, name, first.values, second.values), *differences)
    differences = tuple(caveats.widened(each, first.units) for each in differences)
    decided = [each for each in differences if each.low > 0 or each.high < 0]
    better = names[decided[0].value < 0] if decided else None
    return Comparison(
        (names[0], names[1]), better, differences, _thresholds(second, threshold)[0], second.metrics()
    )


def _thresholds(assessment: Assessment, given: float | None) -> tuple[float, float, float]:
    """The one in use, the best one, and the one that the best is compared with."""
    bins, decision = assessment.summary.bins, assessment.decision
    best, uncorrected = bins.value_at(decision.corrected.cut), bins.value_at(decision.uncorrected.cut)
    return (best, best, uncorrected) if given is None else (float(given), best, float(given))


def _cut(summary: Summary, threshold: float | None) -> int | None:
    return None if threshold is None else int(summary.bins.of(np.array(threshold)))


def _backwards(name: str) -> Notice:
    message = f"Positives score lower than the other rows on {name!r}. A higher score must mean positive."
    return Notice("scores_backwards", message)


def _check(scores: Mapping[str, Floats], threshold: float | None) -> None:
    if len(scores) not in (1, 2):
        raise InputError(f"Give one column of scores, or two to compare, not {len(scores)}.")
    if threshold is not None and not (isinstance(threshold, Real) and np.isfinite(float(threshold))):
        raise InputError(f"The threshold is {threshold!r}. Give a number on the scale of the scores.")
    for name, values in scores.items():
        if bad := np.count_nonzero(~np.isfinite(values)):
            raise InputError(
                f"{name!r} has {bad:,} missing or infinite scores. Leave those rows out, or fill them in."
            )
