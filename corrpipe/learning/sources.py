"""Where scores come from: a backend that is trained in memory, the caller, or nowhere.

`cluster.scoring` has the source for a table in pieces.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from corrpipe.analysis.scored import Change, Scored
from corrpipe.builtin.backends.subsamples import restricted
from corrpipe.builtin.backends.tuning import out_of_fold
from corrpipe.contracts import Backend, Context, CrossFit, Features, Floats, Folds, Ints, Sample
from corrpipe.errors import InputError, Notice, Progress, silent
from corrpipe.learning.folds import make_folds
from corrpipe.learning.model import mean_of
from corrpipe.learning.recipe import Recipe
from corrpipe.learning.text import WithText
from corrpipe.maths.bootstrap import random_blocks
from corrpipe.rows import Rows, ScoredRows
from corrpipe.structure.base import Structure, training_masses
from corrpipe.tables.features.copies import copied_scores, copy_groups, joined
from corrpipe.tables.features.encoder import Encoder
from corrpipe.tables.text.copies import overlap_notices, text_units
from corrpipe.tables.text.embedding import ALONE, Effort


class Learned(NamedTuple):
    """A trained backend, with the encoder of its features."""

    encoder: Encoder
    fit: CrossFit


@dataclass(frozen=True)
class Scores:
    """Functions that score the training rows and any test rows. Each applies a change to the scored rows,
    while they still have their features. `learned` is what gave the scores, if a backend did."""

    train: Callable[[Change], Scored]
    test: Callable[[Change], Scored] | None = None
    learned: Learned | None = None


@dataclass(frozen=True)
class ScoreSource:
    """`score` gives the scores, after training on the structure's pseudo-labels if the source learns.

    `rows` and `test` are what the structure is opened on: all the rows, or a sample of a very large table.
    """

    score: Callable[[Structure | None], Scores]
    rows: Rows
    test: Rows | None
    has_checks: bool


@dataclass(frozen=True)
class Encoded:
    """The features and the units of some rows, with warnings of cells that could not be read."""

    encoder: Encoder
    features: Features
    units: Ints | None
    notices: list[Notice]

    @classmethod
    def of(cls, rows: Rows, encoder: Encoder, effort: Effort = ALONE) -> "Encoded":
        features, notices = encoder.transform_noting(rows.columns, effort)
        units = copy_groups(features, rows.groups)
        if encoder.text is not None:
            units, repeats = text_units(encoder.texts(rows.columns), units)
            notices += repeats
        return cls(encoder, features, units, notices)


def encode(rows: Rows, recipe: Recipe, progress: Progress = silent) -> Encoded:
    """Fit an encoder to the rows' columns, and encode them."""
    progress("Encoding the features")
    effort = Effort(recipe.threads, remember=True, progress=progress)
    return Encoded.of(rows, Encoder.fit(rows.columns, recipe.text, effort), effort)


def encode_test(test: Rows, train: Rows, encoder: Encoder, recipe: Recipe, progress: Progress) -> Encoded:
    """Encode the test rows, and warn of any text that they share with the training rows."""
    own = Encoded.of(test, encoder, Effort(recipe.threads, remember=True, progress=progress))
    if encoder.text is None:
        return own
    shared = overlap_notices(encoder.texts(train.columns), encoder.texts(test.columns))
    return replace(own, notices=[*own.notices, *shared])


def folds_of(rows: Rows, encoded: Encoded, recipe: Recipe) -> Folds:
    return make_folds(*rows.corrected().masses(recipe.noise.instance), encoded.units, recipe.seed)


def cross_fitted(
    rows: Rows,
    encoded: Encoded,
    folds: Folds,
    recipe: Recipe,
    progress: Progress = silent,
    test: Rows | None = None,
) -> ScoreSource:
    """The out-of-fold margins of the recipe's backend, trained in this process."""
    encoder, features, units = encoded.encoder, encoded.features, encoded.units
    backend = recipe.backend.instance if encoder.text is None else WithText(recipe.backend.instance)
    measured, folds = folds.part >= 0, holding_out_checks(folds, rows, units)

    def score_test(test: Rows, fit: CrossFit, change: Change) -> Scored:
        own = encode_test(test, rows, encoder, recipe, progress)
        margins = mean_of(fit.scorers).margin(own.features, recipe.threads)
        scored = in_blocks(test, margins, recipe.seed + 1, own.units, features=own.features)
        return Scored.whole(scored, recipe.seed + 1, (), change, notices=own.notices)

    def score(structure: Structure | None) -> Scores:
        progress(f"Training {recipe.backend.name} on {len(rows):,} rows")
        sample = Sample(features, *training_masses(rows, recipe.noise.instance, structure))
        fit = (
            _on_labelled(backend, sample, folds, recipe.context)
            if rows.selection
            else backend.cross_fit(sample, folds, recipe.context)
        )
        scored = in_blocks(rows, fit.margins, recipe.seed, units, features=features, measured=measured)
        notices = [*encoder.notices, *encoded.notices]
        of_train = partial(Scored.whole, scored, recipe.seed, encoder.names, notices=notices)
        of_test = None if test is None else partial(score_test, test, fit)
        return Scores(of_train, of_test, Learned(encoder, fit))

    return ScoreSource(score, rows, test, bool(rows.checked.any()))


def _on_labelled(backend: Backend, sample: Sample, folds: Folds, context: Context) -> CrossFit:
    """A fit to the rows that have a mass, in which the others too are scored by their own part's model."""
    fit = backend.cross_fit(*restricted(sample, folds, np.flatnonzero(sample.weight)), context)
    scorers, features = [mean_of([each]) for each in fit.scorers], sample.features
    margins = out_of_fold(folds, lambda k, rows: scorers[k].margin(features.take(rows), context.threads))
    return replace(fit, margins=margins)


def given_scores(
    rows: Rows, scores: Floats, seed: int, units: Ints | None, features: Features | None, names: Sequence[str]
) -> ScoreSource:
    """A caller's own scores, on any scale. The `features`, called `names`, are only screened."""
    scored = in_blocks(rows, scores, seed, units, features=features)
    return _fixed(rows, partial(Scored.whole, scored, seed, names, scale="other", out_of_fold=False))


def units_and_features(
    rows: Rows, scores: Mapping[str, Floats], recipe: Recipe
) -> tuple[Ints | None, Features | None, list[str]]:
    """The rows' units, features and the features' names. Without features, copies show in the scores."""
    if rows.columns is not None:
        with suppress(InputError):
            own = Encoded.of(rows, Encoder.fit(rows.columns, replace(recipe.text, model=None)))
            return own.units, own.features, own.encoder.names
    copies = copied_scores(pd.DataFrame(scores), rows.labels) if recipe.method.yes_no else None
    return joined(copies, rows.groups), None, []


def no_scores(rows: Rows, seed: int, notices: Sequence[Notice] = ()) -> ScoreSource:
    """A score of 0 for every row, so that only the labels are judged."""
    scored = in_blocks(rows, np.zeros(len(rows)), seed, joined(None, rows.groups))
    return _fixed(rows, partial(Scored.whole, scored, seed, (), scale="none", notices=notices))


def in_blocks(rows: Rows, scores: Floats, seed: int, units: Ints | None, **more: Any) -> ScoredRows:
    """The rows with their scores, dealt into the bootstrap's blocks. `more` are other fields of the
    record.
    """
    blocks, by_group = (random_blocks(len(rows), each, seed) for each in (units, joined(None, rows.groups)))
    return rows.with_scores(scores, blocks, units=units, group_blocks=by_group, **more)


def _fixed(rows: Rows, scored: Callable[[Change], Scored]) -> ScoreSource:
    return ScoreSource(lambda _: Scores(scored), rows, None, bool(rows.checked.any()))


def holding_out_checks(folds: Folds, rows: Rows, units: Ints | None) -> Folds:
    """The folds with the random sample of checks moved out of training, since it must judge the model."""
    if not folds.is_holdout or not rows.sampled.any():
        return folds
    with_units = rows.sampled if units is None else np.isin(units, units[rows.sampled])
    moved = with_units if with_units.mean() < 0.3 else rows.sampled
    return replace(folds, part=np.where(moved & (folds.part < 0), np.int8(0), folds.part))
