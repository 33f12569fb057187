"""A known population of classes, with true margins, and ways to check its rows."""

from dataclasses import replace

import numpy as np
from scipy.special import logit, softmax

from corrpipe.classes.assessing import assess
from corrpipe.classes.from_labels import estimate_from_labels
from corrpipe.contracts import Features
from corrpipe.learning.sources import in_blocks
from corrpipe.rows import Checks, Rows

NAMES = ("a", "b", "c", "d")
MATRIX = 0.75 * np.eye(4) + 0.25 * np.roll(np.eye(4), 1, axis=1)


def drawn(probabilities, luck):
    return 1.0 * luck.multinomial(1, probabilities).argmax(axis=1)


def population(size=2000, seed=0, matrix=MATRIX, bias=0.0, **facts):
    """Rows whose margins are those of the label, and whose features tell nothing."""
    luck = np.random.default_rng(seed)
    odds = luck.normal(size=(size, len(matrix)))
    eta = softmax(6 * odds + bias, axis=1)
    truth = drawn(eta, luck)
    rows = Rows.of(None, drawn(matrix[truth.astype(int)], luck), truth=truth, **facts)
    features = Features(luck.normal(size=(size, 3)).astype(np.float32), (0, 0, 0))
    return in_blocks(rows, logit(np.clip(eta @ matrix, 1e-4, 1 - 1e-4)), seed, rows.groups, features=features)


def sample(rows, size, seed=0):
    return np.isin(np.arange(len(rows)), np.random.default_rng(seed).permutation(len(rows))[:size])


def checked(rows, picked, inclusion=None, random=True, **more):
    """The rows with the truth as the answer of those `picked`, by default as a plain random sample."""
    weights = picked / (picked.mean() if inclusion is None else inclusion) if random else 1.0 * picked
    answers, rounds = np.where(picked, rows.truth, np.nan), (picked & random).astype(int)
    checks = replace(Checks.none(len(rows)), answers=answers, design_weights=weights, rounds=rounds, **more)
    return replace(rows, checks=checks)


def assessed(rows, names=NAMES, measure="err", unchecked=None, **more):
    return assess(rows, names, unchecked or estimate_from_labels(rows, names, 0), measure, "ccn", 0, **more)


def figures(result):
    """Every figure of a result that speaks of all its rows."""
    own = [
        getattr(each, name) for each in result.classes for name in ("prior", "mislabelled", "recall", "f1")
    ]
    cells = [cell for row in result.noise_matrix for cell in row]
    return [each for each in (*result.noise.values(), *result.metrics.values(), *own, *cells) if each]


def covers(figure):
    return figure.low - 1e-9 <= figure.true <= figure.high + 1e-9
