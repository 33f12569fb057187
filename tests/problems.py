"""Gaussian problems with a known truth."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from corrpipe import CorruptedLabelClassifier


@dataclass
class Problem:
    X: np.ndarray
    labels: np.ndarray
    truth: np.ndarray

    def fit(self, noise="ccn", backend="logistic", fit=None, **options):
        model = CorruptedLabelClassifier(noise, backend=backend, **options)
        return model.fit(self.X, self.labels, **{"truth": self.truth, **(fit or {})})


def make_problem(rows=1500, distance=5.0, rho_pos=0.2, rho_neg=0.1, prior=0.4, seed=0):
    """Two Gaussians in three dimensions. A rate may be a function of the features."""
    generator = np.random.default_rng(seed)
    truth = (generator.random(rows) < prior).astype(int)
    X = generator.normal(size=(rows, 3)) + np.outer(truth - 0.5, [distance, 0, 0])
    rates = [rate(X) if callable(rate) else rate for rate in (rho_pos, rho_neg)]
    return Problem(X, np.where(generator.random(rows) < np.where(truth, *rates), 1 - truth, truth), truth)


@dataclass
class Classes:
    """Codes from 0, with each label's exact probability."""

    X: np.ndarray
    truth: np.ndarray
    labels: np.ndarray
    probabilities: np.ndarray


def make_classes(rows=900, count=3, distance=4.0, rate=0.2, seed=0):
    """Each class lies along a column of its own, and this share of it gets the next class's label."""
    generator, same = np.random.default_rng(seed), np.eye(count)
    truth = generator.integers(count, size=rows)
    X = generator.normal(size=(rows, count)) + distance * same[truth]
    matrix = (1 - rate) * same + rate * np.roll(same, 1, axis=1)
    labels = (truth + (generator.random(rows) < rate)) % count
    return Classes(X, truth, labels, softmax(distance * X, axis=1) @ matrix)
