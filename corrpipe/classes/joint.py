"""The joint fit of the noise matrix T and of the link η, to labels for which P(label | x) = η(x)·T."""

from dataclasses import dataclass

import numpy as np

from corrpipe.classes.likelihood import Likelihood
from corrpipe.classes.link import Link
from corrpipe.contracts import Floats, Ints

#: The most rows that the fit sees. More would cost time, and move no rate by a point.
MOST_ROWS = 20_000


@dataclass(frozen=True)
class Joint:
    """`matrix[true class, label]` is the probability of that label for a row of that true class."""

    link: Link
    matrix: Floats

    def posterior(self, margins: Floats, labels: Ints) -> Floats:
        """Rows by classes: the probability of each true class, given a row's margins and its label."""
        joint = self.link(margins) * self.matrix.T[labels] + 1e-300
        return np.asarray(joint / joint.sum(axis=1, keepdims=True))


def fit_joint(margins: Floats, labels: Ints, weights: Floats, seed: int) -> Joint:
    """The fit to out-of-fold margins, rows by classes. It is all that suspects need, and has no intervals."""
    count = margins.shape[1]
    kept = np.random.default_rng([seed, 4]).permutation(len(labels))[:MOST_ROWS]
    margins, labels, weights = margins[kept], labels[kept], weights[kept]
    likelihood = Likelihood.of(margins, labels, weights)
    same, sure = np.eye(count), weights.sum() * np.eye(count)
    coefficients, _ = likelihood.maximise(likelihood.start(), same + 1e-9, sure)
    likeliest = likelihood.link(coefficients)(margins).argmax(axis=1)
    prior = 5 * same + 1 / count
    counts = np.bincount(likeliest * count + labels, weights, count**2).reshape(count, count) + prior
    coefficients, matrix = likelihood.maximise(coefficients, counts / counts.sum(axis=1)[:, None], prior)
    return Joint(likelihood.link(coefficients), matrix)
