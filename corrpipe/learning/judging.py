"""The findings for a caller's scores of a yes/no label, and the comparison of two such scores."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from numbers import Real

import numpy as np
import pandas as pd

from corrpipe.analysis.checks import with_one_working_model
from corrpipe.analysis.naming import among
from corrpipe.analysis.scored import Scored
from corrpipe.contracts import Features, Floats, Ints
from corrpipe.errors import InputError, Notice, Progress, silent
from corrpipe.inference import caveats, figures
from corrpipe.inference.assessment import Assessment
from corrpipe.inference.from_checks import FEWEST_SAMPLED
from corrpipe.learning.recipe import Recipe
from corrpipe.learning.sequence import finish, learn, train
from corrpipe.learning.sources import Encoded, given_scores
from corrpipe.learning.yes_no_findings import YesNoFindings
from corrpipe.result import Comparison, Gain
from corrpipe.rows import Rows
from corrpipe.tables.features.copies import copied_scores, joined
from corrpipe.tables.features.encoder import Encoder


def judge(
    rows: Rows,
    scores: Mapping[str, Floats],
    recipe: Recipe,
    threshold: float | None = None,
    progress: Progress = silent,
    unlabelled: Rows | None = None,
) -> YesNoFindings:
    """The findings for the first of a caller's scores, with its comparison to the second if there is one."""
    _check(scores, threshold)
    reference, notices = _reference(rows, recipe, progress)
    encoding = _units_and_features(rows, scores, recipe)
    trained = [learn(given_scores(rows, each, recipe.seed, *encoding), recipe) for each in scores.values()]
    first, *others = with_one_working_model([each.scored for each in trained])
    given = None if threshold is None else float(threshold)
    found = finish(replace(trained[0], scored=first), recipe, others, reference, given, unlabelled)
    aucs = zip(scores, (each.summary.labels.auc or 0 for each in found.assessments), strict=True)
    notices += [*found.result.warnings, *(_backwards(name) for name, auc in aucs if auc < 0.45)]
    comparison = (
        among(_compare(list(scores), *found.assessments), found.result.correction.among) if others else None
    )
    return replace(found, result=replace(found.result, comparison=comparison, warnings=tuple(notices)))


def _reference(rows: Rows, recipe: Recipe, progress: Progress) -> tuple[Scored | None, list[Notice]]:
    """A reference model is trained only when neither given rates nor checked rows settle the noise."""
    settled = not any(recipe.noise.instance.traits.reads.values()) or rows.sampled.sum() >= FEWEST_SAMPLED
    if (
        settled
        or recipe.earlier
        or rows.soft_labels is not None
        or rows.columns is None
        or not np.size(rows.columns)
    ):
        return None, []
    try:
        trained = train(rows, recipe, progress)
        return None if trained.learned is None else trained.scored, []
    except InputError as error:
        if (error.key or "").startswith("data.text") and recipe.text.columns:
            raise
        return None, [Notice("no_reference_model", f"No reference model could be trained. {error}")]


def _units_and_features(
    rows: Rows, scores: Mapping[str, Floats], recipe: Recipe
) -> tuple[Ints | None, Features | None, list[str]]:
    """The rows' units, features and the features' names. Without features, copies show in the scores."""
    if rows.columns is not None:
        with suppress(InputError):
            own = Encoded.of(rows, Encoder.fit(rows.columns, replace(recipe.text, model=None)))
            return own.units, own.features, own.encoder.names
    copies = copied_scores(pd.DataFrame(scores), rows.labels) if recipe.method.yes_no else None
    return joined(copies, rows.groups), None, []


def _compare(names: Sequence[str], first: Assessment, second: Assessment) -> Comparison:
    """The target measure decides, and the AUC when that cannot. Discredited scores have no winner."""
    sources = first.sources_of(first.estimate)
    differences: tuple[Gain, ...] = (figures.auc_gain(first.method, first.views, second.views, sources),)
    if (name := first.method.measure_name) != "auc":
        differences = (figures.gain(first.method, name, first.values, second.values, sources), *differences)
    differences = tuple(caveats.widened(each, first.units) for each in differences)
    decided = [each for each in differences if each.low > 0 or each.high < 0]
    if first.estimate.discredits_scores:
        differences, decided = tuple(_unpaired(each, first, second) for each in differences), []
    better = names[decided[0].value < 0] if decided else None
    return Comparison((names[0], names[1]), better, differences, second.thresholds[0], second.metrics())


def _unpaired(gain: Gain, first: Assessment, second: Assessment) -> Gain:
    """The gain, widened to allow for each score's being anywhere in its own interval."""
    one, two = first.metrics()[gain.measure], second.metrics()[gain.measure]
    if one is None or two is None:
        return gain
    reach = max(one.high - two.low, two.high - one.low)
    return replace(gain, low=min(gain.low, -reach), high=max(gain.high, reach))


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
