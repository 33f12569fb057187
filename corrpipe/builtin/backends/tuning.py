"""Choosing a step on a path (boosting rounds, penalties) without a part's own labels."""

from collections.abc import Iterator

import numpy as np

from corrpipe.contracts import Floats, Folds, Ints


def tuning_splits(folds: Folds) -> Iterator[tuple[Ints, Ints]]:
    """For each model: its training rows, and the rows whose loss is watched.

    Models on folds watch the part that they score, and `best_steps` keeps that part out of their choice.
    The single model of a hold-out has no other to lean on, so it watches the spare rows.
    """
    if folds.is_holdout:
        train = folds.part < 0
        yield np.flatnonzero(train & ~folds.spare), np.flatnonzero(train & folds.spare)
    else:
        yield from folds.splits()


def best_steps(losses: Floats) -> Ints:
    """From losses by model and step: for each model, the step at which the other models did best."""
    others = losses if len(losses) == 1 else losses.sum(axis=0) - losses
    steps: Ints = others.argmin(axis=1)
    return steps
