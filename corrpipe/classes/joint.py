"""The joint fit of the noise matrix T and of the link η, to labels for which P(label | x) = η(x)·T."""

from dataclasses import dataclass

import numpy as np

from corrpipe.classes.likelihood import Likelihood
from corrpipe.classes.link import Link
from corrpipe.contracts import Floats, Ints
from corrpipe.inference.plateaus import LEAST_PLATEAU_ROWS, LEAST_PLATEAU_SHARE, NEAR_CERTAIN

#: About the most rows that the fit sees. More cost time, and would move a rate by about a point.
MOST_ROWS = 20_000
#: The pseudo-count of right labels in every class, which settles a class that has hardly any rows.
RIGHT_ROWS = 5.0
#: The pseudo-count at the usual noise for a class with no clear rows. With less, overlap among clean labels
#: reads as noise; with more, a rare class's real noise is missed.
PULL = 15.0
#: A class may hide another if its rate of that one's label is this far above the other classes' rate of it.
HIDING = 0.1


@dataclass(frozen=True)
class Joint:
    """`matrix[true class, label]` is the probability of that label for a row of that true class."""

    link: Link
    matrix: Floats

    def posterior(self, margins: Floats, labels: Ints) -> Floats:
        """Rows by classes: the probability of each true class, given a row's margins and its label."""
        joint = self.link(margins)
        joint *= self.matrix.T[labels] + 1e-300
        joint /= joint.sum(axis=1, keepdims=True)
        return joint


def fit_joint(margins: Floats, labels: Ints, weights: Floats, seed: int) -> Joint:
    """The fit to out-of-fold margins, rows by classes. It is all that suspects need, and has no intervals.

    The search starts as if the labels were right, and reads a first T from the rows that are likeliest to get
    each label, so that no class starts out in another's place. A last fit draws each row of T toward the
    usual noise, as far as its class lacks clear rows.
    """
    count = margins.shape[1]
    kept, weights = _sample(labels, weights, count, seed)
    margins, labels, same = margins[kept], labels[kept], np.eye(count)
    likelihood, prior = Likelihood.of(margins, labels, weights), RIGHT_ROWS * same + 1 / count
    plain, _ = likelihood.maximise(likelihood.start(), same + 1e-9, weights.sum() * same)
    likeliest = likelihood.link(plain)(margins).argmax(axis=1)
    counts = np.bincount(likeliest * count + labels, weights, count**2).reshape(count, count) + prior
    coefficients, matrix = likelihood.maximise(plain, counts / counts.sum(axis=1)[:, None], prior)

    eta = likelihood.link(coefficients)(margins)
    members, clear = weights @ eta, weights @ (eta * (eta > NEAR_CERTAIN))
    flows = members[:, None] * matrix
    swallows = (excess_leaks(matrix) > HIDING) & (flows > np.diag(flows)) & (clear < LEAST_PLATEAU_ROWS)
    hosts = swallows.any(axis=1)
    lack = 1 - np.minimum(~hosts * clear / np.maximum(LEAST_PLATEAU_SHARE * members, LEAST_PLATEAU_ROWS), 1)
    usual = _usual_noise(matrix, clear * (1 - lack))
    prior = prior + PULL * lack[:, None] * usual
    fits = [likelihood.maximise(coefficients, matrix, prior)]
    if hosts.any():  # Two classes that look alike fit as well as one with two labels, so both are tried.
        fits.append(likelihood.maximise(plain, np.where(hosts[:, None], usual + 1e-3, matrix), prior))
    coefficients, matrix = min(fits, key=lambda fit: likelihood.loss(*fit, prior)[0])
    return Joint(likelihood.link(coefficients), matrix)


def excess_leaks(matrix: Floats) -> Floats:
    """[true class, label]: by how much the rate of a wrong label exceeds its lowest rate in any class."""
    return np.asarray((matrix - matrix.min(axis=0)) * (1 - np.eye(len(matrix))))


def _usual_noise(matrix: Floats, clear: Floats) -> Floats:
    """A matrix with the classes' mean noise, by their `clear` weight, spread evenly. It is 0 with none."""
    wrong = clear @ (1 - np.diag(matrix)) / (clear.sum() + LEAST_PLATEAU_ROWS)
    return np.where(np.eye(len(matrix)), 1 - wrong, wrong / (len(matrix) - 1))


def _sample(labels: Ints, weights: Floats, count: int, seed: int) -> tuple[Ints, Floats]:
    """The positions of the rows to fit, and their weights. A large table's commonest labels are thinned."""
    if len(labels) <= MOST_ROWS:
        return np.arange(len(labels)), np.asarray(weights)
    sizes = np.bincount(labels, minlength=count)
    most = (MOST_ROWS / count + MOST_ROWS * sizes / len(labels)) / 2
    inclusion = np.minimum(most / np.maximum(sizes, 1), 1)
    kept = np.flatnonzero(np.random.default_rng([seed, 4]).random(len(labels)) < inclusion[labels])
    return kept, weights[kept] / inclusion[labels[kept]]
