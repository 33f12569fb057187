"""The one sequence from rows with a yes/no label to findings, wherever the scores come from.

`learn` is its costly half, which a sweep shares between trials, and `finish` is the rest.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from corrpipe.analysis.assessing import assess, noise_source, result_of
from corrpipe.analysis.calibration import calibration
from corrpipe.analysis.scored import Change, Scored
from corrpipe.analysis.verification import Expecting, verification_for
from corrpipe.errors import InputError, NoFeaturesError, Notice, Progress, silent
from corrpipe.learning.recipe import Recipe
from corrpipe.learning.sources import Learned, Scores, ScoreSource, cross_fitted, encode, folds_of, no_scores
from corrpipe.learning.yes_no_findings import YesNoFindings, described, main_figures, model_of
from corrpipe.rows import Rows, ScoredRows
from corrpipe.structure.base import has_settled
from corrpipe.structure.opening import open_structure
from corrpipe.threads import bounded

#: Each pass costs a whole fit. The third is for a model that learned some of the noise in the first.
MOST_PASSES = 3
NO_FEATURES = Notice(
    "no_features", "There are no features, so only the labels are judged, and no model is saved."
)


@dataclass(frozen=True)
class Trained:
    """The scored training rows and test rows, with the backend and the working model behind them, if any."""

    scored: Scored
    test: Scored | None
    learned: Learned | None
    working_model: Expecting | None
    #: The training rows with the labels that they have today, if they were trained on with earlier ones.
    today: Scored | None = None


def learn(source: ScoreSource, recipe: Recipe) -> Trained:
    """Open the structure, train, teach the working model from the checks, and score the test rows.

    None of this depends on the estimator, the measure, or any rate that was given.
    """
    if recipe.noise.instance.traits.all_positive and source.has_checks:
        raise InputError(
            f"Under {recipe.noise.name} every row is a known positive, so checked rows add nothing. "
            "To measure the model, give rows of both classes as data.test, with data.truth.",
            "data.verified",
        )
    with bounded(recipe.threads):
        scores, scored = _in_passes(source, recipe)
        working_model, flaw = verification_for(recipe.method).learn(scored, recipe.method)
        if working_model is not None:
            scored = replace(scores.train(working_model.taught), structure=scored.structure)
        test = None if scores.test is None else scored_test_rows(scores.test, scored, working_model, recipe)
    return Trained(replace(scored, flaw=flaw), test, scores.learned, working_model)


def finish(
    trained: Trained,
    recipe: Recipe,
    others: Sequence[Scored] = (),
    reference: Scored | None = None,
    threshold: float | None = None,
    unlabelled: Rows | None = None,
) -> YesNoFindings:
    """Estimate the noise, choose the threshold, and measure the scores.

    `others` are further scores of the same rows, to compare with. The noise is read from the scores of a
    `reference` model if there is one, and a `threshold` is used as it is given. `unlabelled` are the
    training rows that have no label, if those are known.
    """
    judged, model = [trained.scored, *others], None
    with bounded(recipe.threads):
        source = reference or noise_source(judged, recipe.method)
        judged = [each if each is source else replace(each, structure=source.structure) for each in judged]
        assessments, notices = assess(judged, source, recipe.method, threshold, recipe.threads)
        scored, latest = judged[0], assessments
        if trained.today is not None:
            latest, _ = assess([trained.today], trained.today, recipe.method, latest[0].edge, recipe.threads)
            said = {each.code for each in assessments[0].estimate.notices}
            notices += [each for each in latest[0].estimate.notices if each.code not in said]
        result = result_of(assessments[0], scored, trained.test, unlabelled, latest[0])
        result = replace(
            result,
            calibration=calibration(assessments[0], scored, trained.test, latest[0], source is scored),
            warnings=(
                *notices,
                *about_holdout(*scored.counts[:2], scored.workers.is_local),
                *result.warnings,
            ),
        )
        if trained.learned is not None:
            ranker = None if trained.working_model is None else trained.working_model.ranker
            model = model_of(assessments[0], scored, trained.learned, ranker, recipe)
            model.extras["training"] = main_figures(result)
            result = described(result, model, trained.learned.fit)
    return YesNoFindings(result, model, trained.today or scored, trained.test, unlabelled, latest)


def train(rows: Rows, recipe: Recipe, progress: Progress = silent, test: Rows | None = None) -> Trained:
    """`learn`, for a table in memory. Nothing is trained without a backend, or on votes with no features."""
    if not recipe.trains:
        return learn(no_scores(rows, recipe.seed), recipe)
    try:
        encoded = encode(rows, recipe, progress)
    except NoFeaturesError:
        if rows.votes is None or test is not None:
            raise
        return learn(no_scores(rows, recipe.seed, [NO_FEATURES]), recipe)
    return learn(cross_fitted(rows, encoded, folds_of(rows, encoded, recipe), recipe, progress, test), recipe)


def _in_passes(source: ScoreSource, recipe: Recipe) -> tuple[Scores, Scored]:
    """Score the rows, fit the structure to the scores, and train again while that moves the pseudo-labels."""
    structure = open_structure(recipe.method, source.rows, source.test)
    for _ in range(MOST_PASSES):
        scores = source.score(structure)
        scored = scores.train(replace)
        if structure is None:
            break
        rows, before = scored.in_margins(scored.for_structure, recipe.method.noise), structure
        structure = before.fitted(rows)
        scored = replace(scored, structure=structure)
        if scores.learned is None or has_settled(before.pseudo_labels(rows), structure.pseudo_labels(rows)):
            break
    return scores, scored


def scored_test_rows(
    score: Callable[[Change], Scored], train: Scored, model: Expecting | None, recipe: Recipe
) -> Scored:
    """The test rows, scored as the saved model would score them.

    If they have a random sample of checks, a second working model adjusts the training rows' one to it. That
    sees no feature, and so moves no score.
    """
    as_saved = replace if model is None else partial(model.taught, cross_fitted=False)
    test = replace(score(as_saved), structure=train.structure, sample=None)
    own, flaw = verification_for(recipe.method).learn(test, recipe.method)
    if own is not None:
        test = replace(score(partial(_in_turn, as_saved, own.taught)), structure=train.structure)
    return replace(test, flaw=flaw)


def _in_turn(first: Change, second: Change, rows: ScoredRows) -> ScoredRows:
    return second(first(rows))


def about_holdout(rows: int, measured: int, is_local: bool = True) -> list[Notice]:
    """A note if the figures rest on a hold-out, and not on every row."""
    message = (
        f"{'The table is large, so' if is_local else 'On a cluster,'} the figures come from "
        f"{measured:,} held-out rows of {rows:,}. The other rows' suspicion uses the scores of a model that "
        "was trained on them."
    )
    return [Notice("holdout", message)] if measured < rows else []
