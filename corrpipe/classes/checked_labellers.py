"""Each labeller's accuracy and kappa among more than two classes, from the checks where it has enough."""

from dataclasses import replace

import numpy as np

from corrpipe.classes.figures import Measured
from corrpipe.classes.shares import Shares
from corrpipe.contracts import Floats
from corrpipe.inference.caveats import widened
from corrpipe.inference.figures import figure_of
from corrpipe.inference.from_checks import FEWEST_SAMPLED
from corrpipe.maths.mixture import ratio
from corrpipe.result import NoiseBy


def checked_labellers(measured: Measured) -> tuple[NoiseBy, ...]:
    """The labellers that voted on enough of a random sample of checks.

    Where there is no model to judge, a single column of labels counts as a labeller, checked or not.
    """
    rows, found = measured.rows.without_columns(), []
    if rows.votes is None:
        return () if rows.scores.size else (_labeller("label", measured),)
    if rows.taught is None:
        return ()
    votes = rows.votes.matrix.tocsc()
    for at in np.flatnonzero(votes[rows.sampled].getnnz(axis=0) >= FEWEST_SAMPLED):
        labels = votes[:, at].toarray().ravel() - 1.0
        own = replace(rows, labels=np.maximum(labels, 0), votes=None)
        found.append(
            _labeller(rows.votes.names[at], replace(measured, rows=own, predictions=None, among=labels >= 0))
        )
    return tuple(found)


def _labeller(name: str, measured: Measured) -> NoiseBy:
    """The figures of a labeller whose votes are the labels of the measured rows."""
    accuracy, kappa = (
        widened(
            figure_of(list(scenarios), None, true, measured.estimate.verdict), measured.units, (least, 1.0)
        )
        for (scenarios, _, true), least in zip(
            map(measured.labelled.of, (_accuracy, _kappa)), (0.0, -1.0), strict=True
        )
    )
    return NoiseBy(name, int(measured.inside.sum()), None, None, accuracy, kappa)


def _accuracy(shares: Shares) -> list[Floats]:
    return [1 - each for each in shares.wrong()]


def _kappa(shares: Shares) -> list[Floats]:
    by_chance = (shares.priors * shares.columns).sum(axis=1)
    return [np.clip(ratio(each - by_chance, 1 - by_chance), -1, 1) for each in _accuracy(shares)]
