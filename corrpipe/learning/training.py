"""The costly step: encode the features, and score every row out of fold."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from corrpipe.contracts import CrossFit, Features, Floats, Folds, Ints, Mask, Sample
from corrpipe.errors import InputError, Notice
from corrpipe.inference import dependence
from corrpipe.learning.dataset import Dataset
from corrpipe.learning.folds import make_folds
from corrpipe.learning.recipe import Recipe
from corrpipe.tables.features.copies import copy_groups, giveaways
from corrpipe.tables.features.encoder import Encoder
from corrpipe.threads import bounded

Progress = Callable[[str], None]
MOST_SEARCHED_ROWS = 20_000


@dataclass(frozen=True)
class Trained:
    """`measured` marks the rows that figures are taken on, and `groups` those that are resampled together.

    `dependent` is a warning, if the noise seems to depend on some columns.
    """

    encoder: Encoder
    fit: CrossFit
    measured: Mask
    groups: Ints | None
    dependent: Notice | None
    notices: Sequence[Notice]


def train(data: Dataset, recipe: Recipe, progress: Progress | None = None) -> Trained:
    """Cross-fit the backend. This depends on neither the estimator, the measure, nor any given rate."""
    say = progress or (lambda _: None)
    refuse_useless_checks(data, recipe)
    say("Encoding the features")
    encoder = Encoder.fit(data.features)
    features, notices = encoder.transform_noting(data.features)
    groups = copy_groups(features, data.group_codes())
    pos, neg = recipe.noise.instance.masses(_corrected_labels(data))
    folds = make_folds(pos, neg, groups, recipe.seed)
    measured = folds.part >= 0
    if folds.is_holdout:
        folds = _hold_out_checked(folds, data, groups)
        notices.append(holdout_notice(int(measured.sum()), len(measured)))
    notices = [*encoder.notices, *notices]
    is_yes_no = recipe.label_kind != "confidence"
    if is_yes_no:
        notices += giveaways(features, pos, neg, encoder.names)

    say(f"Training {recipe.backend.name} on {len(features):,} rows")
    with bounded(recipe.threads):
        fit = recipe.backend.instance.cross_fit(Sample(features, pos, neg), folds, recipe.context)
    found = dependent_columns(data, features, fit.margins, measured, groups) if is_yes_no else {}
    dependent = dependence.notice(found, encoder.names) if found else None
    return Trained(encoder, fit, measured, groups, dependent, notices)


def refuse_useless_checks(data: Dataset, recipe: Recipe) -> None:
    if data.checks is not None and recipe.label_kind == "confidence":
        raise InputError(
            f"Under {recipe.noise.name} every row is a known positive, so checked rows add nothing. "
            "To measure the model, give rows of both classes as data.test, with data.truth.",
            "data.verified",
        )


def holdout_notice(measured: int, rows: int) -> Notice:
    return Notice(
        "holdout",
        f"The table is large, so the figures come from {measured:,} held-out rows of {rows:,}. "
        "The other rows' suspicion uses the scores of a model that was trained on them.",
    )


def _corrected_labels(data: Dataset) -> Floats:
    """Checked rows correct their labels, but not those of a random sample, which judges the model."""
    if (checks := data.checks) is None:
        return data.labels
    labels = data.labels.copy()
    labels[checks.positions[~checks.sampled]] = checks.truth[~checks.sampled]
    return labels


def _hold_out_checked(folds: Folds, data: Dataset, groups: Ints | None) -> Folds:
    """A random sample judges the model, so the model must not have been trained on it."""
    if data.checks is None:
        return folds
    sampled = np.zeros(len(folds.part), dtype=bool)
    sampled[data.checks.positions[data.checks.sampled]] = True
    with_groups = sampled if groups is None else np.isin(groups, groups[sampled])
    moved = with_groups if with_groups.mean() < 0.3 else sampled
    return replace(folds, part=np.where(moved & (folds.part < 0), np.int8(0), folds.part))


def dependent_columns(
    data: Dataset, features: Features, margins: Floats, measured: Mask, groups: Ints | None
) -> dict[int, float]:
    """The search assumes independent rows, so it takes one from each group."""
    rows = np.flatnonzero(measured)
    if groups is not None:
        rows = rows[np.unique(groups[rows], return_index=True)[1]]
    rows = rows[:: 1 + len(rows) // MOST_SEARCHED_ROWS]
    found = dependence.from_labels(features.take(rows), margins[rows], data.labels[rows])
    if (checks := data.checks) is not None and checks.sampled.any():
        at, sampled = checks.positions[checks.sampled], checks.sampled
        found |= dependence.from_checks(
            features.take(at), data.labels[at], checks.truth[sampled], checks.weights[sampled]
        )
    return found
