"""Whether two sets of rows, such as the training and the test rows, can have the same noise."""

import itertools
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy.special import expit

from corrpipe.contracts import Floats
from corrpipe.inference.bounds import NoiseBounds
from corrpipe.inference.estimate import View
from corrpipe.inference.method import Method
from corrpipe.inference.plateaus import NEAR_CERTAIN, PEAK_Z, read_sides
from corrpipe.inference.summary import Resampled, Summary
from corrpipe.maths.bootstrap import POINT
from corrpipe.maths.calibration import Calibration, fit_sigmoid
from corrpipe.maths.link import log_loss
from corrpipe.maths.ranks import wilson_lower

#: The log loss that separate ends must save. Half of χ² with two degrees of freedom exceeds it once in 400.
SIGNIFICANT_LOSS = 6.0
#: How far the test rows' ends may lie from the training rows', as a share of the distance between those. The
#: saved model is a little sharper than each fold's, so less would fault any large test set.
SLACK = 0.03
#: How far the labels of near-certain rows may give way, on the same scale. A tenth of the prior can do this.
FALL = 0.25
#: The shared ends that are tried, between the two sets' own. More only cost time.
STEPS = 4


@dataclass(frozen=True)
class _Curve:
    """The positive and negative labels at each margin, scaled to what they are worth as independent rows."""

    margins: Floats
    pos: Floats
    neg: Floats
    _fitted: dict[tuple[float | None, float | None], Calibration] = field(default_factory=dict)

    def sigmoid(self, floor: float | None = None, ceiling: float | None = None) -> Calibration:
        """The sigmoid from margin to label, with any end that is given held fixed."""
        if (floor, ceiling) not in self._fitted:
            self._fitted[floor, ceiling] = fit_sigmoid(self.margins, self.pos, self.neg, floor, ceiling)
        return self._fitted[floor, ceiling]

    def fit(self, floor: float | None = None, ceiling: float | None = None) -> tuple[float, Floats]:
        """The log loss of that `sigmoid`, and its ends.

        Its slope and middle are free, so a change in the prior alone costs no loss.
        """
        curve = self.sigmoid(floor, ceiling)
        return log_loss(curve(self.margins), self.pos, self.neg), np.array([curve.floor, curve.ceiling])


class UsualNoise:
    """The labels of a table's summarised rows, against which any number of other sets of rows are tested."""

    def __init__(self, method: Method, summary: Summary) -> None:
        self.method, self.summary = method, summary.pseudo
        self.base_rate = self.summary.labels.pos.sum() / self.summary.labels.mass

    @cached_property
    def _own(self) -> _Curve:
        return _curve(self.method, self.summary, self.base_rate)

    def labelled_otherwise(self, other: Summary, in_step: bool = True) -> str | None:
        """A sentence on why the `other` rows cannot have the noise of the usual ones, or None if they can.

        With `in_step`, their share of positive labels must also be about what their scores predict.
        """
        return _objection(self._own, _curve(self.method, other.pseudo, self.base_rate), in_step)


def _objection(first: _Curve, second: _Curve, in_step: bool) -> str | None:
    ends, own = first.fit()[1], _fallen_ends(first, second)
    if own is None:
        if _can_share_ends(first, second):
            return _unexplained_share(first, second) if in_step else None
        own = second.fit()[1]
    end = int(np.abs(own - ends).argmax())
    kind = ("negative", "positive")[end]
    before, here = (each[end] if end else 1 - each[0] for each in (ends, own))
    advice = (
        "If their labels are the true ones, move them to a column that data.truth names."
        if here > before
        else "If reports are still to come, test on older rows."
    )
    return (
        f"The test rows were not labelled as the training rows were: about {here:.0%} of their clearest "
        f"{kind}s are labelled so, against {before:.0%} in training. Their figures cannot be corrected with "
        f"the training rows' noise. {advice}"
    )


def _unexplained_share(first: _Curve, second: _Curve) -> str | None:
    """A sentence, if the second set's share of positive labels differs more than its scores can explain.

    A true change in the prior would move the scores too. This test works even where no end shows.
    """
    curve = first.sigmoid()
    masses = [each.pos + each.neg for each in (first, second)]
    scores = [curve(each.margins) for each in (first, second)]
    usual, here = (each.pos.sum() / mass.sum() for each, mass in zip((first, second), masses, strict=True))
    moved = np.average(scores[1], weights=masses[1]) - usual
    # The share of a change in the prior that shows in the mean score.
    variance = np.average((scores[0] - usual) ** 2, weights=masses[0])
    shown = max(variance / max((curve.ceiling - usual) * (usual - curve.floor), 1e-9), 1e-3)
    luck = sum(1 / mass.sum() for mass in masses) * (usual * (1 - usual) - variance)
    beyond = here - usual - np.median([0, here - usual, moved / shown])
    if abs(beyond) <= PEAK_Z * np.sqrt(max(luck, 0)) + SLACK * min(usual, 1 - usual):
        return None
    return (
        f"The test rows were not labelled as the training rows were: {here:.1%} of them are labelled "
        f"positive, where their scores suggest {here - beyond:.1%}. If reports are still to come, test on "
        "older rows. If their labels are the true ones, move them to a column that data.truth names."
    )


def _can_share_ends(first: _Curve, second: _Curve) -> bool:
    """Whether one floor and ceiling fit both sets nearly as well as their own do, by a likelihood-ratio
    test.
    """
    (first_loss, ends), (second_loss, own) = first.fit(), second.fit()
    slack = SLACK * (ends[1] - ends[0])
    return any(
        first.fit(*shared)[0] + second.fit(*np.clip(own, shared - slack, shared + slack))[0]
        < first_loss + second_loss + SIGNIFICANT_LOSS
        for shared in map(np.array, itertools.product(*np.linspace(ends, own, STEPS).T))
    )


def _fallen_ends(first: _Curve, second: _Curve) -> Floats | None:
    """The second set's floor and ceiling, if at scores that were near-certain in the first, far more of
    its labels disagree. Else None.

    A shallow sigmoid could explain that too, but nothing would then show that the noise is the same.
    """
    curve = first.sigmoid()
    unit, ends = expit(curve.z(second.margins)), np.array([curve.floor, curve.ceiling])
    for end, clear, wrong in ((1, unit > NEAR_CERTAIN, second.neg), (0, unit < 1 - NEAR_CERTAIN, second.pos)):
        rows = (second.pos + second.neg)[clear].sum()
        rate, usual = wrong[clear].sum() / max(rows, 1e-9), abs(end - ends[end])
        if wilson_lower(rate, rows, PEAK_Z) > usual + FALL * (curve.ceiling - curve.floor):
            ends[end] = abs(end - rate)
            return ends
    return None


def own_views(method: Method, test: Summary, labels: Resampled) -> list[View]:
    """Views of the test rows that assume nothing from training: from no noise to the most that they allow."""
    noise = method.noise.without_rates()
    sides = read_sides(labels, test.margins, noise.traits.ends, method.estimator)
    return [View(labels, each) for each in NoiseBounds(labels, sides, frozenset(), False).scenarios(noise)]


def _curve(method: Method, summary: Summary, base_rate: float) -> _Curve:
    """The summary's labels as a `_Curve`. Two samples, whose sizes mean nothing, are reweighted to
    `base_rate`.
    """
    labels = Resampled(summary.labels, method.weights[:1])
    pos, neg, own = labels.pos[POINT], labels.neg[POINT], labels.base_rate[POINT]
    weights = np.array([base_rate / own, (1 - base_rate) / (1 - own)] if method.noise.two_samples else [1, 1])
    effect = read_sides(labels, summary.margins, (None, None), method.estimator)["ceiling"].design_effect
    weights = weights / effect / weights.max()
    return _Curve(summary.margins, pos * weights[0], neg * weights[1])
