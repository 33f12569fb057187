"""Whether labellers of several classes err independently of each other, and of the features.

As between two classes (`structure.agreement`), each test averages over a row's posterior a term that has a
mean of 0 under the true class. Two votes on one row give two such terms: for being wrong together, and, if
both are wrong, for giving the same answer. A model takes part as one more labeller, with its likeliest class.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import lsqr
from scipy.special import ndtri

from corrpipe.classes.votes.confusions import pooled
from corrpipe.classes.votes.latent import ClassLatent, ClassProblem
from corrpipe.classes.votes.qualities import qualities
from corrpipe.contracts import Floats, Ints
from corrpipe.structure import agreement as limits
from corrpipe.structure.crowd_fit import ENOUGH_VOTES
from corrpipe.structure.latent import EDGE
from corrpipe.tables.labels.class_votes import ClassVotes

#: The least variance that a vote's being right is scaled by, so that no one slip can decide a test.
LEAST_VARIANCE = 0.01
#: Three labellers who often share a mistake look just like three better ones. It takes a fourth to show it.
FEWEST_WITNESSES = 4


@dataclass(frozen=True)
class Independence:
    """What the tests found. `finding` ends a sentence on how they failed, if they did.

    The votes are `identified` if the rows have enough that are better than chance to fix the confusion
    matrices. `hidden` is the correlation of two labellers' errors that may have escaped the tests.
    """

    finding: str | None
    is_identified: bool
    hidden: float

    @classmethod
    def of(cls, problem: ClassProblem, fit: ClassLatent) -> "Independence":
        """Test the most alike pair, all pairs together, and the pairs of a labeller with the model."""
        votes, labellers = problem.votes, len(problem.votes.names)
        if problem.scores.shape[1]:
            guesses = (fit.slope * problem.margins + fit.bias).argmax(axis=1)[:, None] + np.float32(1)
            matrix = sparse.hstack([votes.matrix, sparse.csr_matrix(guesses)], format="csr")
            votes = replace(votes, matrix=matrix, names=(*votes.names, "the model"))
            problem = ClassProblem(votes, problem.scores[:, :0])
            fit = problem.solve()
        posterior, sizes = problem.posterior(fit), votes.matrix.getnnz(axis=1)
        is_telling = qualities(votes, posterior, np.ones(len(sizes)))[1] > limits.NEAR_CHANCE
        witnesses = (votes.matrix > 0) @ (1.0 * is_telling)
        is_identified = bool(witnesses.mean() >= ENOUGH_VOTES)

        some = slice(None, None, 1 + int((sizes**2.0).sum() * votes.count / 2) // limits.MOST_PRODUCTS)
        pairs = _Pairs.of(votes[some], posterior[some], pooled(problem.counts(posterior)))
        with_model, needed = pairs.two == labellers, -ndtri(limits.FALSE_ALARMS)
        # A guess is independent of any other vote, and so shows nothing.
        can_show = is_telling[pairs.one] & is_telling[pairs.two]
        telling = pairs.together * can_show * (witnesses[some][pairs.rows] >= FEWEST_WITNESSES)
        of_model = (pairs.together + pairs.alike) * with_model
        # Where all wrong votes go one way, the terms for a shared answer show nothing but the fit's bias.
        alike = pairs.correlation(pairs.alike, LEAST_VARIANCE * float(pairs.wrong @ pairs.wrong) + EDGE)
        found = [
            pairs.correlation(telling),
            pairs.correlation(pairs.together),
            alike,
            pairs.correlation(of_model),
        ]
        fails = [value > max(needed * error, limits.LEAST_CORRELATION) for value, error in found]
        finding = None
        if (pair := pairs.most_alike()) and labellers not in pair:
            finding = ", above all {!r} and {!r}".format(*(votes.names[at] for at in pair))
        elif is_identified and any(fails[:-1]):
            finding = ", as when some rows mislead most of them"
        elif is_identified and (pair or fails[-1]):
            finding = ", in a way that follows the features"
        value, error = found[0]
        hidden = max(value, 0) + limits.HIDDEN_ERRORS * error
        return cls(finding, is_identified, hidden)

    @property
    def is_tested(self) -> bool:
        """Whether the votes rule out all but a small correlation."""
        return self.is_identified and self.hidden <= limits.WIDEST_ERROR


@dataclass(frozen=True)
class _Pairs:
    """Every two votes on one row: the row, the two labellers, and the two terms.

    `absorbing` has a row for each of the table's, with its scores for what EM fits above all: the accuracy of
    each labeller, the accuracy on each class, and each class's share.
    """

    rows: Ints
    one: Ints
    two: Ints
    together: Floats
    alike: Floats
    #: The weight of the second term: the probability that both votes are wrong, on their residuals' scale.
    wrong: Floats
    absorbing: sparse.csr_matrix

    @classmethod
    def of(cls, votes: ClassVotes, posterior: Floats, confusions: Floats) -> "_Pairs":
        cast = votes.matrix.sorted_indices().tocoo()
        rows, who, said = cast.row, cast.col, cast.data.astype(int) - 1
        accuracy = np.diagonal(confusions, axis1=1, axis2=2)[who]
        is_wrong = said[:, None] != np.arange(votes.count)
        scale = np.maximum(accuracy * (1 - accuracy), LEAST_VARIANCE) ** -0.5
        residuals, if_wrong = (~is_wrong - accuracy) * scale, is_wrong * scale

        first, second = _pairs_within(rows)
        weights = posterior[rows[first]]
        together = (weights * residuals[first] * residuals[second]).sum(axis=1)
        by_labellers = sum(
            confusions[who[one], said[two]] / np.maximum(1 - accuracy[one], EDGE) / 2
            for one, two in ((first, second), (second, first))
        )
        # Pooling spreads a habit of all the labellers over other answers, so the other rows are asked too.
        elsewhere = _shares_elsewhere(votes, posterior, rows, said)
        by_chance = by_labellers, (elsewhere[first] + elsewhere[second]) / 2
        both, is_same = weights * if_wrong[first] * if_wrong[second], (said[first] == said[second])[:, None]
        alike = min(((both * (is_same - each)).sum(axis=1) for each in by_chance), key=np.sum)

        scores = posterior[rows] * residuals
        by_labeller = sparse.csr_matrix((scores.sum(axis=1), (rows, who)), cast.shape)
        of_row = sparse.csr_matrix(
            (np.ones(len(rows)), (rows, np.arange(len(rows)))), (len(posterior), len(rows))
        )
        by_class = np.hstack([of_row @ scores, posterior - posterior.mean(axis=0)])
        absorbing = sparse.hstack([by_labeller, sparse.csr_matrix(by_class)], format="csr")
        return cls(rows[first], who[first], who[second], together, alike, both.sum(axis=1), absorbing)

    def correlation(self, terms: Floats, least: float = EDGE) -> tuple[float, float]:
        """The correlation that these terms show beyond what EM can explain away, and its standard error."""
        own = np.bincount(self.rows, terms, self.absorbing.shape[0])
        left = own - self.absorbing @ lsqr(self.absorbing, own, damp=1.0, iter_lim=30)[0]
        information = max(float(left @ left), least)
        return float(left.sum()) / information, information**-0.5

    def most_alike(self) -> tuple[int, ...]:
        """The pair whose errors are the most surely correlated, if beyond chance. Else it is empty."""
        keys = self.one.astype(np.int64) * self.absorbing.shape[1] + self.two
        _, firsts, pair, shared = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
        if not (is_compared := shared >= limits.FEWEST_SHARED).any():
            return ()
        total, squares = (np.bincount(pair, (self.together + self.alike) ** power) for power in (1, 2))
        counts = is_compared & (total > limits.LEAST_PAIR_CORRELATION * shared)
        z = counts * total / np.sqrt(np.maximum(squares, shared))
        at, needed = firsts[z.argmax()], -ndtri(limits.FALSE_ALARMS / is_compared.sum())
        return (int(self.one[at]), int(self.two[at])) if z.max() > needed else ()


def _shares_elsewhere(votes: ClassVotes, posterior: Floats, rows: Ints, said: Ints) -> Floats:
    """Votes by true classes: the share of the other rows' wrong votes that give this vote's answer."""
    tally, posterior = votes.tally().astype(float), posterior.astype(float)
    wrong = (tally.T @ posterior) * (1 - np.eye(votes.count))
    same = wrong[said] - tally[rows, said, None] * posterior[rows]
    every = wrong.sum(axis=0) - posterior * (tally.sum(axis=1, keepdims=True) - tally)
    return np.asarray((np.maximum(same, 0) + EDGE) / (np.maximum(every[rows], 0) + EDGE))


def _pairs_within(rows: Ints) -> tuple[Ints, Ints]:
    """The places of every two equal entries of a sorted array, the earlier one first."""
    later = np.searchsorted(rows, rows, side="right") - np.arange(len(rows)) - 1
    first = np.repeat(np.arange(len(rows)), later)
    return first, first + 1 + np.arange(len(first)) - np.repeat(later.cumsum() - later, later)
