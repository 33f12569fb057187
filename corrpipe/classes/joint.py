"""The joint fit of the noise matrix T and of the link η, to labels for which P(label | x) = η(x)·T."""

from dataclasses import dataclass, replace

import numpy as np

from corrpipe.builtin.backends.design import BLOCK_ROWS
from corrpipe.classes.likelihood import JointLikelihood
from corrpipe.classes.link import ClassLink
from corrpipe.contracts import Floats, Ints, Mask
from corrpipe.inference.plateaus import LEAST_PLATEAU_ROWS, LEAST_PLATEAU_SHARE, NEAR_CERTAIN
from corrpipe.maths.mixture import TINY, ratio
from corrpipe.maths.ranks import wilson_lower
from corrpipe.maths.slices import slices

#: About the most rows that the fit sees. More cost time, and would move a rate by about a point.
MOST_ROWS = 20_000
#: The pseudo-count of right labels in every class, which settles a class that has hardly any rows.
RIGHT_ROWS = 5.0
#: The share of a class's rows, the clearest, from which its row of T is first read. More takes overlap for
#: noise. They count again, at the second weight, as rows whose true class is known: probabilities that are
#: well calibrated fit just as well with no noise at all.
CLEAREST, ANCHOR = 0.5, 0.3
#: The pseudo-count at the usual noise for a class with no clear rows. With less, overlap among clean labels
#: reads as noise; with more, a rare class's real noise is missed.
PULL = 15.0
#: A class may hide another if its rate of that one's label is this far above the other classes' rate of it.
HIDING = 0.1
#: The standard errors of a 95% interval.
Z = 1.96
#: The standard errors by which a class may be noisier than its clearest rows. With more, a rare class takes
#: rows from a common neighbour; with less, its noise is read too low.
SLACK = 1.0


@dataclass(frozen=True)
class Joint:
    """`matrix[true class, label]` is the probability of that label for a row of that true class."""

    link: ClassLink
    matrix: Floats

    def posterior(self, margins: Floats, labels: Ints) -> Floats:
        """Rows by classes: the probability of each true class, given a row's margins and its label."""
        posterior = np.empty((len(labels), len(self.matrix)))
        for rows in slices(len(labels), BLOCK_ROWS):
            joint = self.link(margins[rows]) * (self.matrix.T[labels[rows]] + 1e-300)
            posterior[rows] = joint / joint.sum(axis=1, keepdims=True)
        return posterior


def fit_joint(margins: Floats, labels: Ints, weights: Floats, seed: int) -> Joint:
    """The fit to out-of-fold margins, rows by classes. It is all that suspects need, and has no intervals.

    The search starts as if the labels were right, and reads a first T from the rows that are likeliest to get
    each label, so that no class starts out in another's place. A last fit draws each row of T toward the
    usual noise, as far as its class lacks clear rows.
    """
    count = margins.shape[1]
    kept, weights = _sample(labels, weights, count, seed)
    margins, labels, same = margins[kept], labels[kept], np.eye(count)
    likelihood, prior = JointLikelihood.of(margins, labels, weights), RIGHT_ROWS * same + 1 / count
    plain = likelihood.maximise_link(likelihood.start(), same + TINY)
    anchors = _anchors(likelihood.link(plain)(margins), labels, weights)
    first = (anchors + prior) / (anchors + prior).sum(axis=1, keepdims=True)
    likelihood = replace(likelihood, most_odds=_most_odds(anchors))
    free = likelihood.maximise(likelihood.maximise_link(plain, first), first, prior + ANCHOR * anchors)

    matrix, eta = free[1], likelihood.link(free[0])(margins)
    members, clear = weights @ eta, weights @ (eta * (eta > NEAR_CERTAIN))
    hosts = _hosts(matrix, members, anchors)
    backed = np.minimum(~hosts * clear / np.maximum(LEAST_PLATEAU_SHARE * members, LEAST_PLATEAU_ROWS), 1)
    usual = _usual_noise(matrix, clear * backed)
    prior = prior + PULL * (1 - backed[:, None]) * usual + ANCHOR * backed[:, None] ** 2 * anchors
    # Two classes that look alike fit as well as one class with two labels, so both accounts are tried.
    starts = [free, (plain, np.where(hosts[:, None], usual + 1e-3, matrix))] if hosts.any() else [free]
    fits = [likelihood.maximise(link, noise, prior) for link, noise in starts]
    coefficients, matrix = min(fits, key=lambda fit: likelihood.loss(fit[0], fit[1], prior)[0])
    return Joint(likelihood.link(coefficients), matrix)


def _anchors(of_label: Floats, labels: Ints, weights: Floats) -> Floats:
    """[class, label]: the weight of each label among the clearest of the rows likeliest to get each label."""
    likeliest, counts = of_label.argmax(axis=1), np.zeros((of_label.shape[1],) * 2)
    for code in np.unique(likeliest):
        at = np.flatnonzero(likeliest == code)
        at = at[of_label[at, code] >= np.quantile(of_label[at, code], 1 - CLEAREST)]
        counts[code] = np.bincount(labels[at], weights[at], len(counts))
    return counts


def _most_odds(anchors: Floats) -> Floats:
    """The odds of each wrong label that the `anchors` allow. No class is noisier than its clearest rows."""
    sizes = anchors.sum(axis=1, keepdims=True)
    rates = ratio(anchors, sizes)
    most, least = 1 - wilson_lower(1 - rates, sizes, SLACK), np.diag(wilson_lower(rates, sizes, SLACK))
    return np.asarray(most / np.maximum(least, TINY)[:, None])


def excess_leaks(matrix: Floats) -> Floats:
    """[true class, label]: by how much the rate of a wrong label exceeds its lowest rate in any class."""
    return np.asarray((matrix - matrix.min(axis=0)) * (1 - np.eye(len(matrix))))


def _hosts(matrix: Floats, members: Floats, anchors: Floats) -> Mask:
    """Which classes give another more of its labels than its own `members` do, at a rate that is not clearly
    less than the rate among that one's `anchors`.
    """
    flows, sizes = members[:, None] * matrix, anchors.sum(axis=1)
    least = wilson_lower(ratio(np.diag(anchors), sizes), sizes, Z)
    return np.asarray(
        ((excess_leaks(matrix) > HIDING) & (flows > np.diag(flows)) & (matrix > least)).any(axis=1)
    )


def _usual_noise(matrix: Floats, clear: Floats) -> Floats:
    """A matrix with the classes' mean noise, by their `clear` weight, spread evenly. It is 0 with none."""
    wrong = clear @ (1 - np.diag(matrix)) / (clear.sum() + LEAST_PLATEAU_ROWS)
    return np.asarray(np.where(np.eye(len(matrix)), 1 - wrong, wrong / (len(matrix) - 1)))


def _sample(labels: Ints, weights: Floats, count: int, seed: int) -> tuple[Ints, Floats]:
    """The positions of the rows to fit, and their weights. A large table's commonest labels are thinned."""
    if len(labels) <= MOST_ROWS:
        return np.arange(len(labels)), np.asarray(weights)
    sizes = np.bincount(labels, minlength=count)
    most = (MOST_ROWS / count + MOST_ROWS * sizes / len(labels)) / 2
    inclusion = np.minimum(most / np.maximum(sizes, 1), 1)
    kept = np.flatnonzero(np.random.default_rng([seed, 4]).random(len(labels)) < inclusion[labels])
    return kept, weights[kept] / inclusion[labels[kept]]
