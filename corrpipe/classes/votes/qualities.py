"""How good each labeller of classes is against the true labels, and how far the labellers agree."""

from collections.abc import Iterable

import numpy as np

from corrpipe.classes.votes.doubt import Allowance
from corrpipe.contracts import Floats, Ints, Mask
from corrpipe.maths.mixture import ratio
from corrpipe.maths.ranks import wilson_lower
from corrpipe.result import Figure, NoiseBy, Verdict
from corrpipe.structure.agreement import FEWEST_SHARED, NEAR_CHANCE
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


def guessers(votes: ClassVotes, posterior: Floats) -> Mask:
    """Which labellers have a kappa that may be 0, and is surely small."""
    sizes, evenly = votes.matrix.getnnz(axis=0), np.ones(len(posterior))
    accuracy, by_chance = qualities(votes, posterior, evenly)[0], _by_chance(votes, posterior, evenly)
    low, high = (_kappa(each, by_chance) for each in _wilson(accuracy, sizes))
    return np.asarray((low <= 0) & (high < NEAR_CHANCE) & (sizes >= FEWEST_SHARED))


def by_labeller(
    votes: ClassVotes,
    weights: Floats,
    posterior: Floats,
    draws: Iterable[tuple[Floats, Ints]],
    doubted: tuple[Floats, Allowance],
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
    ends = np.array([*drawn, *_wilson(accuracy, sizes)])
    ends = np.clip([ends.min(axis=0) + np.minimum(least, 0), ends.max(axis=0) + np.maximum(most, 0)], 0, 1)
    # As more votes are right, so would more be by chance: none for even answers, and all for a single one.
    follows = (votes.count * (_answers(votes, weights) ** 2).sum(axis=1) - 1) / (votes.count - 1)
    by_chance = _by_chance(votes, posterior, weights) + follows * (ends - accuracy)
    figures = np.array([[accuracy, *ends], [kappa, *_kappa(ends, by_chance)]])
    return [
        NoiseBy(name, int(sizes[at]), None, None, *(_figure(each, source) for each in figures[..., at]))
        for at, name in enumerate(votes.names)
    ]


def _wilson(accuracy: Floats, sizes: Floats) -> tuple[Floats, Floats]:
    accuracy = accuracy.clip(0, 1)
    return wilson_lower(accuracy, sizes, OWN_Z), 1 - wilson_lower(1 - accuracy, sizes, OWN_Z)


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
