"""The findings for a caller's scores of a yes/no label, and the comparison of two such scores."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Real

import numpy as np

from corrpipe.analysis.assessing import noise_source
from corrpipe.analysis.checks import with_one_working_model
from corrpipe.analysis.naming import among
from corrpipe.analysis.scored import Scored
from corrpipe.contracts import Floats
from corrpipe.errors import InputError, Notice, Progress, silent
from corrpipe.inference import caveats, figures
from corrpipe.inference.assessment import Assessment
from corrpipe.inference.from_checks import FEWEST_SAMPLED
from corrpipe.inference.messages import CIRCULAR, REFERENCE
from corrpipe.inference.reliability import NO_EVIDENCE, unknown
from corrpipe.learning.in_sample import Doubt, doubt_about
from corrpipe.learning.probabilities import is_one, require_finite, require_probabilities
from corrpipe.learning.recipe import Recipe
from corrpipe.learning.sequence import finish, learn, train
from corrpipe.learning.sources import given_scores, units_and_features
from corrpipe.learning.yes_no_findings import YesNoFindings
from corrpipe.result import Comparison, Gain
from corrpipe.rows import Rows

FROM_SCORES = "The noise was read from the scores, which are said to be out of fold."


def judge(
    rows: Rows,
    scores: Mapping[str, Floats],
    recipe: Recipe,
    threshold: float | None = None,
    progress: Progress = silent,
    unlabelled: Rows | None = None,
    out_of_fold: bool = False,
) -> YesNoFindings:
    """The findings for the first of a caller's scores, with its comparison to the second if there is one.

    Scores that are `out_of_fold` probabilities of the label show the noise, and need no reference model.
    """
    _check(scores, threshold)
    scores = _of_the_positive(scores, rows.labels) if out_of_fold else scores
    doubts = _doubts(scores, rows.labels, recipe) if out_of_fold else []
    encoding = units_and_features(rows, scores, recipe)
    trained = [learn(given_scores(rows, each, recipe.seed, *encoding), recipe) for each in scores.values()]
    reference, notices = None, [notice for doubt in doubts for notice in doubt.notices]
    if not out_of_fold:
        reference, notices = _reference(rows, recipe, progress)
    elif not doubts:
        best = _stretched(noise_source([each.scored for each in trained], recipe.method).pieces[0].scores)
        reference = replace(
            learn(given_scores(rows, best, recipe.seed, *encoding), recipe).scored, out_of_fold=True
        )
    first, *others = with_one_working_model([each.scored for each in trained])
    given = None if threshold is None else float(threshold)
    found = finish(replace(trained[0], scored=first), recipe, others, reference, given, unlabelled)
    aucs = zip(scores, (each.summary.labels.auc or 0 for each in found.assessments), strict=True)
    notices += [*found.result.warnings, *(_backwards(name) for name, auc in aucs if auc < 0.45)]
    comparison = (
        among(_compare(list(scores), *found.assessments), found.result.correction.among) if others else None
    )
    reworded = {CIRCULAR: doubts[0].reason} if doubts else {REFERENCE: FROM_SCORES} if out_of_fold else {}
    error = found.result.calibration and found.result.calibration.error
    if out_of_fold and error and error.source == "estimated":
        found = replace(
            found, result=replace(found.result, calibration=unknown(f"{FROM_SCORES} {NO_EVIDENCE}"))
        )
    reasons = (reworded.get(each, each) for each in found.result.reasons)
    result = replace(found.result, comparison=comparison, reasons=tuple(reasons), warnings=tuple(notices))
    return replace(found, result=result)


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
        raise InputError(
            f"Give one column of scores, or two to compare, not {len(scores)}: the labels are read as yes/no."
        )
    if threshold is not None and not (isinstance(threshold, Real) and np.isfinite(float(threshold))):
        raise InputError(f"The threshold is {threshold!r}. Give a number on the scale of the scores.")
    require_finite(scores)


def _of_the_positive(scores: Mapping[str, Floats], labels: Floats) -> Mapping[str, Floats]:
    """The scores, but of two columns that sum to 1, only the one that is higher for the positive labels."""
    if len(scores) != 2 or not is_one(np.sum(list(scores.values()), axis=0), 2).all():
        return scores
    name = max(scores, key=lambda name: np.cov(scores[name], labels)[0, 1])
    return {name: scores[name]}


def _stretched(probabilities: Floats) -> Floats:
    """The probabilities of a positive label, scaled to run from 0 to 1, as those of the true label would.

    Calibrated ones crowd at the floor and the ceiling, and their log-odds would hide both plateaus.
    """
    return np.asarray((probabilities - probabilities.min()) / (np.ptp(probabilities) or 1))


def _doubts(scores: Mapping[str, Floats], labels: Floats, recipe: Recipe) -> list[Doubt]:
    """The reasons to doubt that these probabilities of a positive label are out of fold."""
    for each in scores.values():
        require_probabilities(each)
    both = (np.column_stack([1 - each, each]) for each in scores.values() if recipe.method.yes_no)
    return [doubt for each in both if (doubt := doubt_about(each, labels.astype(int)))]
