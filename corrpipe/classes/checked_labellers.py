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
from corrpipe.result import NoiseBy, Result


def with_labellers(result: Result, measured: Measured) -> Result:
    """The result with the figures of each labeller that has enough sampled checks taken from those.

    The others become `uncertain` if the checks contradict the noise model, or any labeller's modelled accuracy.
    Where there is no model to judge, a single column of labels counts as a labeller too.
    """
    rows = measured.rows.without_columns()
    if rows.votes is None:
        return result if rows.scores.size else replace(result, noise_by=(_labeller("label", measured),))
    modelled, votes, checked = result.noise_by or (), rows.votes.matrix.tocsc(), {}
    if rows.taught is not None:
        for at in np.flatnonzero(votes[rows.sampled].getnnz(axis=0) >= FEWEST_SAMPLED):
            labels, name = votes[:, at].toarray().ravel() - 1.0, rows.votes.names[at]
            own = replace(rows, labels=np.maximum(labels, 0), votes=None)
            checked[name] = _labeller(name, replace(measured, rows=own, predictions=None, among=labels >= 0))
    refuted = bool(measured.estimate.conflicts) or any(
        one.low > two.high or one.high < two.low
        for each in modelled
        if each.name in checked and (one := each.accuracy) and (two := checked[each.name].accuracy)
    )
    found = (checked.get(each.name) or (_doubted(each) if refuted else each) for each in modelled)
    return replace(result, noise_by=tuple(found) or None)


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


def _doubted(labeller: NoiseBy) -> NoiseBy:
    accuracy, kappa = (
        each and replace(each, source="uncertain") for each in (labeller.accuracy, labeller.kappa)
    )
    return replace(labeller, accuracy=accuracy, kappa=kappa)
