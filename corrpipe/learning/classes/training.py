"""Training a model of each class against the rest, on shared folds and one encoding of the features."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from corrpipe.classes import from_votes
from corrpipe.contracts import CrossFit, Floats, Sample, Scorer
from corrpipe.errors import Notice, Progress
from corrpipe.learning.classes.folds import class_folds
from corrpipe.learning.classes.model import class_margins
from corrpipe.learning.model import mean_of
from corrpipe.learning.recipe import Recipe
from corrpipe.learning.sources import Encoded, encode, encode_test, holding_out_checks, in_blocks
from corrpipe.learning.text import WithText
from corrpipe.rows import Rows, ScoredRows
from corrpipe.tables.features.copies import joined
from corrpipe.tables.features.encoder import Encoder
from corrpipe.threads import in_order

#: The most rows times features of the fits that run side by side. Each keeps copies of them, in all about
#: 60 bytes a cell.
MOST_CELLS_AT_ONCE = 20_000_000
#: Above this many rows times classes, the classes share the effort of one and a half yes/no fits, but none
#: gets under the least. That keeps a fit of 100,000 rows and 10 classes within cleanlab's time.
FULL_EFFORT_CELLS, LEAST_EFFORT = 150_000, 0.15


@dataclass(frozen=True)
class TrainedClasses:
    """The scored training rows and test rows, with the encoder and each class's models, if any."""

    rows: ScoredRows
    test: ScoredRows | None = None
    notices: Sequence[Notice] = ()
    encoder: Encoder | None = None
    scorers: Sequence[Sequence[Scorer]] = ()


def untrained(rows: Rows, seed: int, notices: Sequence[Notice] = ()) -> TrainedClasses:
    """The rows with no column of scores, so that only the labels are judged."""
    scored = in_blocks(rows, np.empty((len(rows), 0)), seed, joined(None, rows.groups))
    return TrainedClasses(scored, notices=notices)


def train_classes(
    rows: Rows, names: Sequence[Any], recipe: Recipe, progress: Progress, test: Rows | None
) -> TrainedClasses:
    """Cross-fit the recipe's backend for each class, and score the test rows with the mean of the folds."""
    encoded, targets = encode(rows, recipe, progress), _targets(rows, len(names))
    encoder, units = encoded.encoder, encoded.units
    folds = class_folds(targets, units, names, recipe.seed)
    measured, folds = folds.part >= 0, holding_out_checks(folds, rows, units)
    backend = recipe.backend.instance if encoder.text is None else WithText(recipe.backend.instance)
    at_once = _at_once(encoded, len(names), recipe)
    effort = min(max(FULL_EFFORT_CELLS / targets.size, 1.5 / len(names), LEAST_EFFORT), 1)
    context = replace(recipe.context, threads=recipe.threads // at_once, effort=effort)

    def against_the_rest(code: int) -> CrossFit:
        own = targets[:, code].astype(float)
        return backend.cross_fit(Sample(encoded.features, *rows.weighted(own, 1 - own)), folds, context)

    progress(f"Training {recipe.backend.name} for {len(names)} classes on {len(rows):,} rows")
    fits = list(in_order(against_the_rest, range(len(names)), at_once))
    margins, scorers = np.column_stack([fit.margins for fit in fits]), [fit.scorers for fit in fits]
    scored = in_blocks(rows, margins, recipe.seed, units, features=encoded.features, measured=measured)
    trained = TrainedClasses(scored, None, [*encoder.notices, *encoded.notices], encoder, scorers)
    if test is None:
        return trained
    own = encode_test(test, rows, encoder, recipe, progress)
    margins = class_margins([mean_of(each) for each in scorers], own.features, recipe.threads)
    scored = in_blocks(test, margins, recipe.seed + 1, own.units, features=own.features)
    return replace(trained, test=scored, notices=[*trained.notices, *own.notices])


def _targets(rows: Rows, count: int) -> Floats:
    """Rows by classes: how far each row counts as each class in training.

    An answer replaces the label or the votes, unless it is kept to judge the model.
    """
    classes = np.eye(count, dtype=np.float32)
    if rows.votes is None:
        return np.asarray(classes[rows.corrected().labels.astype(int)])
    targets, corrected = np.array(from_votes.targets(rows, count)), rows.checked & ~rows.sampled
    targets[corrected] = classes[rows.answers[corrected].astype(int)]
    return np.asarray(targets.clip(0, 1))


def _at_once(encoded: Encoded, count: int, recipe: Recipe) -> int:
    """How many classes to train side by side, which uses threads better than one fit can.

    Only the built-in backends are known to bear that: another may keep state, or seed a global generator.
    """
    if any(each.provider != "corrpipe" for each in (recipe.backend, *recipe.backend.nested)):
        return 1
    return max(min(recipe.threads, count, MOST_CELLS_AT_ONCE // max(encoded.features.values.size, 1)), 1)
