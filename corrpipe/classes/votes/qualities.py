"""How good each labeller of classes is against the true labels, and how far the labellers agree."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from scipy import sparse

from corrpipe.classes.votes.doubt import Doubt
from corrpipe.contracts import Floats, Ints
from corrpipe.inference.from_checks import FEWEST_SAMPLED
from corrpipe.maths.bootstrap import BLOCKS, DRAWS, POINT, block_weights
from corrpipe.maths.mixture import ratio
from corrpipe.maths.ranks import wilson_lower
from corrpipe.result import Figure, NoiseBy, Verdict
from corrpipe.rows import ScoredRows
from corrpipe.structure.rates import OWN_Z
from corrpipe.tables.labels.class_votes import ClassVotes


def agreement(votes: ClassVotes) -> float | None:
    """Krippendorff's alpha: 1 minus the votes' disagreement within a row, over that expected by chance."""
    tally = votes.tally()[votes.matrix.getnnz(axis=1) > 1]
    sizes, given = tally.sum(axis=1), tally.sum(axis=0)
    within = ((sizes**2 - (tally**2).sum(axis=1)) / (sizes - 1)).sum()
    unlike = given.sum() ** 2 - given @ given
    return round(float(1 - within * (given.sum() - 1) / unlike), 6) if unlike else None


def qualities(votes: ClassVotes, posterior: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Each labeller's accuracy, and Cohen's kappa, if the true labels have this posterior."""
    accuracy = _means(votes, _of_votes(votes, posterior), weights)
    return accuracy, _kappa(accuracy, _by_chance(votes, posterior, weights))


def modelled(
    votes: ClassVotes,
    weights: Floats,
    posterior: Floats,
    draws: Iterable[tuple[Floats, Ints]],
    doubted: tuple[Floats, Doubt],
    source: Verdict,
) -> list[NoiseBy]:
    """Each labeller's figures by the model. A draw is the rows' bootstrap weights and true classes.

    The interval holds the draws, and Wilson's interval for the labeller's own votes. It is then widened by
    as much as the doubt about the posterior in `doubted` allows.
    """
    sizes, cast = votes.matrix.getnnz(axis=0), votes.matrix.tocoo()
    accuracy, kappa = qualities(votes, posterior, weights)
    drawn = [_means(votes, truth[cast.row] == cast.data - 1, each) for each, truth in draws]
    least, most = (
        _means(votes, each, weights) - accuracy
        for each in doubted[1].bounds(_of_votes(votes, doubted[0]), votes.count)
    )
    low = np.minimum.reduce([*drawn, wilson_lower(accuracy, sizes, OWN_Z)]) + np.minimum(least, 0)
    high = np.maximum.reduce([*drawn, 1 - wilson_lower(1 - accuracy, sizes, OWN_Z)]) + np.maximum(most, 0)
    ends = np.clip([low, high], 0, 1)
    figures = np.array([[accuracy, *ends], [kappa, *_kappa(ends, _by_chance(votes, posterior, weights))]])
    return [
        NoiseBy(name, int(sizes[at]), None, None, *(_figure(each, source) for each in figures[..., at]))
        for at, name in enumerate(votes.names)
    ]


def verified(
    found: list[NoiseBy], votes: ClassVotes, rows: ScoredRows, posterior: Floats, seed: int
) -> list[NoiseBy]:
    """The labellers, with the figures of each that voted on enough of a random sample taken from its checks.

    Such a figure is the posterior's, plus the design-weighted mean of what the answers differ from it. So it
    is unbiased however wrong the posterior is, provided that the posterior has not seen the answers.
    """
    picked = np.flatnonzero(rows.sampled & rows.checked)
    sample, expected = rows.take(picked), posterior[picked]
    enough = np.flatnonzero(votes[picked].matrix.getnnz(axis=0) >= FEWEST_SAMPLED)
    cast, weights = votes[picked].matrix[:, enough].tocoo(), block_weights(seed)
    surprise = np.eye(votes.count)[sample.answers.astype(int)] - expected
    masses = sample.represented[:, None] * weights.T[sample.blocks]

    def total(values: Floats) -> Floats:
        return np.asarray(sparse.csr_matrix((values, (cast.col, cast.row)), cast.shape[::-1]) @ masses)

    # A pseudo-count of one half, for a vote that is right against all expectation and for one that is wrong,
    # keeps an interval from having no width where the sample met no surprise.
    sizes = total(np.ones(cast.nnz))
    unit = (total(sample.represented[cast.row])[:, POINT] / sizes[:, POINT])[:, None]
    right, wrong = weights.T[BLOCKS : BLOCKS + 2, None] * unit
    hits = total(surprise[cast.row, cast.data.astype(int) - 1]) + right - wrong
    luck = total((surprise[cast.row] * _answers(votes, rows.weight)[enough][cast.col]).sum(axis=1))
    accuracy = qualities(votes, posterior, rows.weight)[0][enough, None] + hits / (sizes + right + wrong)
    chance = _by_chance(votes, posterior, rows.weight)[enough, None] + luck / sizes
    found = list(found)
    for at, own, by_chance in zip(enough, accuracy.clip(0, 1), chance, strict=True):
        one, two = (
            _figure([each[POINT], *np.quantile(each[DRAWS], [0.025, 0.975], method="weibull")], "verified")
            for each in (own, _kappa(own, by_chance))
        )
        found[at] = replace(found[at], accuracy=one, kappa=two)
    return found


def _of_votes(votes: ClassVotes, posterior: Floats) -> Floats:
    """For each vote, the probability that it is right."""
    cast = votes.matrix.tocoo()
    return np.asarray(posterior[cast.row, cast.data.astype(int) - 1])


def _means(votes: ClassVotes, values: Floats, weights: Floats) -> Floats:
    """Each labeller's weighted mean of one value for each vote."""
    cast, labellers = votes.matrix.tocoo(), len(votes.names)
    return ratio(*(np.bincount(cast.col, weights[cast.row] * each, labellers) for each in (values, 1)))


def _answers(votes: ClassVotes, weights: Floats) -> Floats:
    """Labellers by classes: the weighted share of each answer."""
    given = (votes.ballots().T @ weights).reshape(-1, votes.count)
    return ratio(given, given.sum(axis=1, keepdims=True))


def _by_chance(votes: ClassVotes, posterior: Floats, weights: Floats) -> Floats:
    """Each labeller's accuracy if its votes were shuffled among its rows."""
    truth = (votes.matrix > 0).T @ (weights[:, None] * posterior)
    return ratio((truth * _answers(votes, weights)).sum(axis=1), truth.sum(axis=1))


def _kappa(accuracy: Floats, by_chance: Floats) -> Floats:
    return np.clip(ratio(accuracy - by_chance, 1 - by_chance), -1, 1)


def _figure(numbers: Iterable[float], source: Verdict) -> Figure:
    value, low, high = (round(float(each), 6) for each in numbers)
    return Figure(value, min(low, value), max(high, value), source=source)
