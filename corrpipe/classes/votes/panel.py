"""The labellers of a table with classes: which of them are rules, and how much each one's votes count."""

from dataclasses import dataclass

import numpy as np

from corrpipe.contracts import Floats, Ints, Mask
from corrpipe.structure.agreement import MOST_PRODUCTS, near_copies
from corrpipe.tables.labels.class_votes import ClassVotes

#: Labellers with one answer are all rules if they gave this share of the votes, beyond what chance explains.
USUAL_SHARE = 0.4
#: Otherwise one is a rule if the other votes on its rows favour its class by this many standard errors.
LEANING_ERRORS = 4


@dataclass(frozen=True, eq=False)
class ClassPanel:
    """What the votes show of each labeller before any confusion matrix is fitted.

    Near-copies share one vote among their `weights`, and have one number in `kin`.
    """

    rules: Mask
    weights: Floats
    kin: Ints

    @classmethod
    def of(cls, votes: ClassVotes) -> "ClassPanel":
        """The labellers who gave these votes.

        A rule's weight follows −log of the share of rows that it covers, since a rule that fires nearly
        everywhere says nearly nothing. The votes of the rules have a mean weight of 1.
        """
        given = votes.given()
        sizes, rules = given.sum(axis=1), _rules(votes, given)
        some = votes[:: 1 + int((votes.matrix.getnnz(axis=1) ** 2.0).sum()) // MOST_PRODUCTS].matrix
        others = some.multiply(~rules).tocsr()
        cast, by_class = 1.0 * (others > 0), (1.0 * (others == code + 1) for code in range(votes.count))
        agreed = sum(each.T @ each for each in by_class)
        weights, kin = near_copies(cast.T @ cast, agreed, given / np.maximum(sizes, 1)[:, None])
        if rules.any():
            surprise = np.log((votes.matrix.shape[0] + 1) / sizes[rules])
            weights[rules] = surprise / np.average(surprise, weights=sizes[rules])
        return cls(rules, weights, kin)


def _rules(votes: ClassVotes, given: Floats) -> Mask:
    """Which labellers only ever vote for one class, and not on rows that they were given at random."""
    sizes, own, shares = given.sum(axis=1), given.argmax(axis=1), given.sum(axis=0) / given.sum()
    is_single = np.count_nonzero(given, axis=1) == 1
    by_chance = (shares ** sizes[:, None]).sum(axis=1)
    if not is_single.any() or np.average(is_single - by_chance, weights=sizes) > USUAL_SHARE:
        return np.asarray(is_single)
    on_its_rows = (votes.matrix > 0).T @ votes.tally() - given
    anywhere = given.sum(axis=0) - given
    here, usual = (
        each[np.arange(len(own)), own] / np.maximum(each.sum(axis=1), 1) for each in (on_its_rows, anywhere)
    )
    leans = (here - usual) * np.sqrt(sizes) > LEANING_ERRORS / 2  # A share's deviation is at most one half.
    return np.asarray(is_single & leans)
