"""Whether labellers err independently of each other, and of the features.

Given a row's true label, each vote's residual should be unrelated to every other's. The true label is
unknown, so each product of residuals is averaged over the row's posterior, which keeps its mean at 0 (a
score test). EM explains part of any correlation away by taking the labellers to be better than they are, so
the test for a common correlation uses only what the fitted rates cannot explain (Neyman's C(α) test). Where
nothing is left, as with three votes and no features, the votes cannot show their independence.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import lsqr
from scipy.special import ndtri

from corrpipe.contracts import Floats, Ints, Mask
from corrpipe.structure.latent import EDGE, Latent, Problem

#: The chance that independent labellers fail any one of the three tests.
FALSE_ALARMS = 0.002
#: The least correlation that counts. In a large table a smaller one is significant, yet moves no figure.
LEAST_CORRELATION = 0.01
#: The same for one pair, and the fewest rows that a pair must share to be compared.
LEAST_PAIR_CORRELATION, FEWEST_SHARED = 0.1, 30
#: Independence counts as tested if the common correlation has a standard error of at most this.
WIDEST_ERROR = 0.1
#: The intervals then allow for a correlation that is this many standard errors above its estimate.
HIDDEN_ERRORS = 1.5
#: The products of votes that pairs are judged on. It bounds the time and the memory.
MOST_PRODUCTS = 5_000_000
#: Two labellers share one vote if they disagree at most this often, relative to how often they disagree with
#: the others. From the second figure up they have a vote each.
NEAR, FAR = 0.25, 0.45
#: A labeller is at chance if its ceiling − floor may be 0, and is surely under this.
NEAR_CHANCE = 0.3

Sides = Sequence[tuple[Floats, Any]]


@dataclass(frozen=True)
class Dependence:
    """What the tests of independence found. `finding` ends a sentence on how they failed, if they did.

    A correlation may have escaped the tests. If so, each row's posterior is off by `posterior_shift`, and
    each labeller's floor and ceiling by `end_shifts`.
    """

    finding: str | None
    is_tested: bool
    posterior_shift: Floats
    end_shifts: Floats

    @classmethod
    def of(cls, problem: Problem, fit: Latent) -> "Dependence":
        """Test the most alike pair, all pairs together, and whether the errors follow the score."""
        positive, needed = fit.posterior[:, 0].astype(float), -ndtri(FALSE_ALARMS)
        ends = np.clip([fit.floor[0], fit.ceiling[0]], 0.01, 0.99)
        sides = [(1 - positive, _residuals(problem, ends[0])), (positive, _residuals(problem, ends[1]))]
        correlation, error, odds_slopes, end_slopes = _common_correlation(sides, problem, fit)
        finding = None
        if pair := _most_alike(sides, problem):
            finding = ", above all {!r} and {!r}".format(*problem.strata["labeller"].iloc[pair])
        elif correlation > max(needed * error, LEAST_CORRELATION):
            finding = ", as when some rows mislead most of them"
        elif _follows_the_score(sides, problem, needed):
            finding = ", in a way that follows the features"
        is_tested = error <= WIDEST_ERROR
        if is_tested and (guessers := at_chance(fit)).any():  # A guess is independent of any other vote.
            telling = [(posterior, each @ sparse.diags(1.0 * ~guessers)) for posterior, each in sides]
            is_tested = _common_correlation(telling, problem, fit)[1] <= WIDEST_ERROR
        hidden = max(correlation, 0) + HIDDEN_ERRORS * error
        shifts = positive * (1 - positive) * odds_slopes, np.sqrt(ends * (1 - ends)) * end_slopes
        return cls(finding, is_tested, *(hidden * each for each in shifts))


def at_chance(fit: Latent) -> Mask:
    """For each labeller, whether its votes surely tell next to nothing of the true label."""
    rates = [(each.yes[0] + 0.5) / (each.total[0] + 1) for each in (fit.negatives, fit.positives)]
    sizes = (fit.negatives.total[0] + 1, fit.positives.total[0] + 1)
    reach = 2.5 * np.sqrt(sum(rate * (1 - rate) / size for rate, size in zip(rates, sizes, strict=True)))
    gap = rates[1] - rates[0]
    return np.asarray((gap - reach <= 0) & (gap + reach < NEAR_CHANCE))


def kinship(problem: Problem) -> tuple[Floats, Ints]:
    """The `near_copies` among labellers who vote yes or no."""
    ballots, ones = problem.ballots, np.ones(len(problem.z))
    shared, leads = (_pair_sums([(ones, each)], problem) for each in (ballots.cast, ballots.yes - ballots.no))
    totals = ballots.counts(problem.weights)
    rate = totals.yes[0] / np.maximum(totals.total[0], 1)
    return near_copies(shared, (shared + leads) / 2, np.column_stack([rate, 1 - rate]))


def near_copies(shared: Any, agreed: Any, shares: Floats) -> tuple[Floats, Ints]:
    """Each labeller's weight, such that near-copies share one vote, and the number of its set of near-copies.

    The two sparse matrices count the rows on which each pair both voted, and agreed. `shares` is labellers by
    answers. The distance of a pair is 1 − Cohen's κ. It is set against each one's mean distance from the
    others, weighted by that distance, so that no number of near-copies can lower the mean.
    """
    one, two = (shared >= FEWEST_SHARED).nonzero()
    one, two, count = one[one != two], two[one != two], len(shares)
    if not len(one):
        return np.ones(count), np.arange(count)
    rows, sizes = _entries(shared, one, two), shared.diagonal()
    by_chance = rows * np.maximum(1 - (shares[one] * shares[two]).sum(axis=1), 0)
    margin = np.sqrt(by_chance) + 1
    distance = np.minimum((rows - _entries(agreed, one, two) + margin) / (by_chance + margin), 1)
    usual = np.bincount(one, rows * distance**2, count) / (np.bincount(one, rows * distance, count) + EDGE)
    likeness = np.clip((FAR - distance / np.minimum(usual[one], usual[two])) / (FAR - NEAR), 0, 1)
    overlap = likeness * rows / sizes[one]
    links = sparse.csr_matrix((overlap > 0.8, (one, two)), shape=(count, count))
    links.eliminate_zeros()
    return 1 / (1 + np.bincount(one, overlap, count)), connected_components(links, directed=False)[1]


def _residuals(problem: Problem, end: Floats) -> Any:
    """The votes' standardised residuals, if each labeller says yes with the probability `end`."""
    odds = np.sqrt(end / (1 - end))
    return problem.ballots.yes @ sparse.diags(1 / odds) - problem.ballots.no @ sparse.diags(odds)


def _common_correlation(sides: Sides, problem: Problem, fit: Latent) -> tuple[float, float, Floats, Floats]:
    """The correlation of two labellers' errors on one row, its standard error, and its effect on the fit.

    Each row's score for the correlation is regressed on its scores for all that EM fits, and the
    coefficients are what EM would absorb. The effect, for a correlation of 1 and to first order, is given
    for each row's log-odds, and for the floors and the ceilings in standard deviations of a vote.
    """
    products = [(_sums(each) ** 2 - _sums(each.power(2))) / 2 for _, each in sides]
    surprise, roots = fit.posterior - problem.priors(fit.line), np.sqrt(problem.weights[:, 0], dtype=float)
    scores = [*(sparse.diags(posterior) @ each for posterior, each in sides), surprise, surprise * problem.z]
    fitted = sparse.diags(roots) @ sparse.hstack(scores, format="csr")
    own = roots * (sides[0][0] * products[0] + sides[1][0] * products[1])
    absorbed = lsqr(fitted, own, damp=1.0, iter_lim=100)[0]  # Pooling is a prior, as damping is.
    left, ends, (intercept, slope) = own - fitted @ absorbed, absorbed[:-2].reshape(2, -1), absorbed[-2:]
    information = float(left @ left + EDGE)
    if_no, if_yes = (
        product - each @ end for product, (_, each), end in zip(products, sides, ends, strict=True)
    )
    odds = if_yes - if_no - intercept - slope * problem.z[:, 0]
    return float(roots @ left) / information, information**-0.5, odds, -ends


def _most_alike(sides: Sides, problem: Problem) -> list[int]:
    """The pair whose errors are the most surely correlated, if they are beyond chance. Else it is empty."""
    shared = _pair_sums([(np.ones(len(problem.z)), problem.ballots.cast)], problem)
    one, two = sparse.triu(shared >= FEWEST_SHARED, 1).nonzero()
    if not len(one):
        return []
    squares = _pair_sums([(posterior, each.power(2)) for posterior, each in sides], problem)
    total, rows, variance = (_entries(e, one, two) for e in (_pair_sums(sides, problem), shared, squares))
    z = np.where(total > LEAST_PAIR_CORRELATION * rows, total / np.sqrt(np.maximum(variance, rows)), 0)
    return [one[z.argmax()], two[z.argmax()]] if z.max() > -ndtri(FALSE_ALARMS / len(z)) else []


def _follows_the_score(sides: Sides, problem: Problem, needed: float) -> bool:
    """Whether, within each true class, the votes rise with the score by over `needed` standard errors."""
    z, repeats = problem.z[:, 0], problem.weights[:, 0]
    terms = sum(
        posterior * (z - np.average(z, weights=repeats * posterior + EDGE)) * _sums(each)
        for posterior, each in sides
    )
    least = LEAST_CORRELATION * repeats @ problem.ballots.cast.getnnz(axis=1)
    return bool(repeats @ terms > max(needed * np.sqrt(repeats @ terms**2), least))


def _pair_sums(sides: Sides, problem: Problem) -> Any:
    """For each pair of labellers, the product of their entries, summed over the rows and the classes."""
    rows = slice(None, None, 1 + int((problem.ballots.cast.getnnz(axis=1) ** 2.0).sum()) // MOST_PRODUCTS)
    repeats = problem.weights[rows, 0]
    return sparse.csr_matrix(
        sum(each[rows].T @ sparse.diags(posterior[rows] * repeats) @ each[rows] for posterior, each in sides)
    )


def _entries(matrix: Any, one: Ints, two: Ints) -> Floats:
    return np.asarray(matrix[one, two]).ravel()


def _sums(matrix: Any) -> Floats:
    return np.asarray(matrix.sum(axis=1)).ravel()
