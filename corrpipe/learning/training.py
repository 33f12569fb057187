"""The costly step: encode the features, and score every row out of fold."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from corrpipe.analysis.assessing import learn_from_checks
from corrpipe.analysis.scored import Scored
from corrpipe.analysis.teaching import Teacher
from corrpipe.contracts import CrossFit, Folds, Sample
from corrpipe.errors import InputError, NoFeaturesError, Notice, Progress, silent
from corrpipe.learning.folds import make_folds
from corrpipe.learning.model import mean_of
from corrpipe.learning.recipe import Recipe
from corrpipe.learning.text import WithText
from corrpipe.rows import Rows
from corrpipe.structure.channel import Channel, has_settled, training_masses
from corrpipe.structure.opening import open_channel
from corrpipe.tables.features.copies import copy_groups, joined
from corrpipe.tables.features.encoder import Encoder
from corrpipe.tables.text.copies import overlap_notices, text_units
from corrpipe.tables.text.embedding import ALONE, Effort
from corrpipe.threads import bounded

#: Each pass costs a whole fit. The third is for a model that learned some of the noise in the first.
MOST_PASSES = 3


@dataclass(frozen=True)
class Trained:
    """A trained backend, with its scores for the training rows and for any test rows.

    Votes can do without features, and there is then no encoder and no fit.
    """

    encoder: Encoder | None
    fit: CrossFit | None
    scored: Scored
    test: Scored | None = None
    teacher: Teacher | None = None

    def as_test(self, rows: Rows) -> Rows:
        """Scored rows that no check was drawn from, as the saved model would score them."""
        return rows if self.teacher is None else self.teacher.taught(rows, cross_fitted=False)


def train(rows: Rows, recipe: Recipe, progress: Progress = silent, test: Rows | None = None) -> Trained:
    """Cross-fit the backend. This depends on neither the estimator, the measure, nor any given rate."""
    refuse_useless_checks(rows, recipe)
    progress("Encoding the features")
    effort = Effort(recipe.threads, remember=True, progress=progress)
    channel = open_channel(recipe.method, rows, test)
    try:
        encoder = Encoder.fit(rows.columns, recipe.text, effort)
    except NoFeaturesError:
        if rows.votes is None or test is not None:
            raise
        rows = replace(rows, scores=np.zeros(len(rows)), units=joined(None, rows.groups))
        return taught(Trained(None, None, Scored.whole(rows, recipe.seed, channel=channel)), rows, recipe)
    rows, unreadable = encoded(rows, encoder, effort)
    pos, neg = rows.corrected().masses(recipe.noise.instance)
    folds = make_folds(pos, neg, rows.units, recipe.seed)
    measured, notices = folds.part >= 0, [*encoder.notices, *unreadable]
    if folds.is_holdout:
        folds = _hold_out_checked(folds, rows)
        notices.append(holdout_notice("The table is large, so", int(measured.sum()), len(rows)))

    backend = recipe.backend.instance if encoder.text is None else WithText(recipe.backend.instance)

    def one_pass(channel: Channel | None) -> Trained:
        progress(f"Training {recipe.backend.name} on {len(rows):,} rows")
        sample = Sample(rows.features, *training_masses(rows, recipe.noise.instance, channel))
        fit = backend.cross_fit(sample, folds, recipe.context)
        scored = replace(rows, scores=fit.margins, measured=measured)
        return Trained(encoder, fit, Scored.whole(scored, recipe.seed, encoder.names, notices=notices))

    with bounded(recipe.threads):
        trained = taught(in_passes(one_pass, channel), rows, recipe)
        assert trained.fit is not None
        if test is None:
            return trained
        test, unreadable = encoded(test, encoder, effort)
        if encoder.text is not None:
            unreadable += overlap_notices(encoder.texts(rows.columns), encoder.texts(test.columns))
        test = replace(test, scores=mean_of(trained.fit.scorers).margin(test.features, recipe.threads))
        return replace(
            trained, test=Scored.whole(test, recipe.seed + 1, change=trained.as_test, notices=unreadable)
        )


def in_passes(one_pass: Callable[[Channel | None], Trained], channel: Channel | None) -> Trained:
    """Train, refit the channel to the scores, and train again while that changes what there is to learn."""
    for _ in range(MOST_PASSES):
        trained = one_pass(channel)
        if channel is None:
            return trained
        rows, before = trained.scored.fitted, channel
        channel = channel.refitted(rows)
        if has_settled(before.evened(rows), channel.evened(rows)):
            break
    return replace(trained, scored=replace(trained.scored, channel=channel))


def taught(trained: Trained, rows: Rows, recipe: Recipe) -> Trained:
    """After the random sample of checks, if there is one, has taught what it can. `rows` have the
    features."""
    scored = trained.scored
    teacher, flaw = learn_from_checks(scored, recipe.method)
    if teacher is None:
        return replace(trained, scored=replace(scored, flaw=flaw))
    again = Scored.whole(
        replace(scored.pieces[0], features=rows.features), scored.seed, scored.names, teacher.taught
    )
    return replace(trained, scored=replace(scored, pieces=again.pieces, sample=again.sample), teacher=teacher)


def encoded(rows: Rows, encoder: Encoder, effort: Effort = ALONE) -> tuple[Rows, list[Notice]]:
    """The rows with their features and their units, and a count of the cells that could not be read."""
    features, notices = encoder.transform_noting(rows.columns, effort)
    units = copy_groups(features, rows.groups)
    if encoder.text is not None:
        units, repeats = text_units(encoder.texts(rows.columns), units)
        notices += repeats
    return replace(rows, features=features, units=units), notices


def refuse_useless_checks(rows: Rows, recipe: Recipe) -> None:
    if recipe.noise.instance.traits.all_positive and rows.checked.any():
        raise InputError(
            f"Under {recipe.noise.name} every row is a known positive, so checked rows add nothing. "
            "To measure the model, give rows of both classes as data.test, with data.truth.",
            "data.verified",
        )


def holdout_notice(why: str, measured: int, rows: int) -> Notice:
    return Notice(
        "holdout",
        f"{why} the figures come from {measured:,} held-out rows of {rows:,}. "
        "The other rows' suspicion uses the scores of a model that was trained on them.",
    )


def _hold_out_checked(folds: Folds, rows: Rows) -> Folds:
    """A random sample judges the model, so the model must not have been trained on it."""
    if not rows.sampled.any():
        return folds
    with_units = rows.sampled if rows.units is None else np.isin(rows.units, rows.units[rows.sampled])
    moved = with_units if with_units.mean() < 0.3 else rows.sampled
    return replace(folds, part=np.where(moved & (folds.part < 0), np.int8(0), folds.part))
