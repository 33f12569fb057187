"""The noise of labels with structure: an estimate for their evened labels, carried over to the given ones."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from corrpipe.contracts import Floats, NoiseModel
from corrpipe.inference.estimate import NoiseEstimate, View
from corrpipe.inference.from_labels import Doubts, LabelEstimate
from corrpipe.inference.method import Method
from corrpipe.inference.posterior import Posterior
from corrpipe.inference.scenario import Scenario
from corrpipe.inference.summary import Resampled, Summary
from corrpipe.maths.bootstrap import DRAWS, POINT
from corrpipe.maths.calibration import Calibration, calibrate
from corrpipe.maths.mixture import ratio
from corrpipe.maths.tally import Tally
from corrpipe.result import RATES, NoiseBy, Result, Verdict
from corrpipe.rows import Rows

#: Each row's probability of being truly positive, from its record and from what its features alone suggest.
RowPosterior = Callable[[Rows, Floats], Floats]


@dataclass(frozen=True)
class Details:
    """What the structure adds to a result. `auc_within` has the replicates of the AUC within strata."""

    posterior: RowPosterior
    noise_by: tuple[NoiseBy, ...] = ()
    curves: Mapping[str, Mapping[str, list[float]]] = field(default_factory=dict)
    auc_within: Floats | None = None

    def added_to(self, result: Result) -> Result:
        within = None if self.auc_within is None else float(self.auc_within[POINT])
        curves = {**result.curves, **self.curves}
        return replace(result, noise_by=self.noise_by or None, curves=curves, auc_within_strata=within)


@dataclass(frozen=True)
class StructuredEstimate(NoiseEstimate):
    """The scenarios are those of the given labels, and `common` is the estimate for the evened ones."""

    method: Method
    common: NoiseEstimate
    details: Details

    @classmethod
    def of(
        cls, method: Method, common: NoiseEstimate, scenarios: Sequence[Scenario], details: Details
    ) -> "StructuredEstimate":
        if common.verdict == "uncertain":  # The given labels may be right as they stand.
            scenarios = [*scenarios, Scenario.solve(method.noise, scenarios[0].base_rate, 0.0, 1.0)]
        return cls(scenarios, common.sources, common.reasons, common.notices, method, common, details)

    def views(self, summary: Summary, labels: Resampled, same_rows: bool = True) -> list[View]:
        views = self.common.views(summary, evened_labels(self.method, summary), same_rows=False)
        if self.common.verdict == "uncertain":
            views.append(View(labels, Scenario.solve(self.method.noise, labels.base_rate, 0.0, 1.0)))
        return views

    def within(self, summary: Summary, labels: Resampled) -> "StructuredEstimate":
        """The subgroup's ends are those of its rows' posteriors, and are as unsure as the whole table's."""
        assert summary.expected is not None
        yes, no, true_yes, true_no = (
            labels.weights @ each.sum(axis=1)
            for tally in (summary.labels, summary.expected)
            for each in (tally.pos, tally.neg)
        )
        own = ratio(yes - true_yes, yes + no - true_yes - true_no), ratio(true_yes, true_yes + true_no)
        central, scenarios = self.scenarios[0].ends, []
        for each, view in zip(self.scenarios, self.views(summary, labels), strict=False):
            floor, ceiling = (
                mine + end - usual[POINT] for mine, end, usual in zip(own, each.ends, central, strict=True)
            )
            scenarios.append(agreeing(self.method.noise, labels.base_rate, view.scenario, floor, ceiling))
        return replace(self, scenarios=scenarios)

    def posteriors(
        self, summary: Summary, labels: Resampled, row: int
    ) -> tuple[Calibration, list[Posterior]]:
        assert summary.evened is not None
        evened = Resampled(summary.evened.labels, labels.weights[: DRAWS.start])
        curve = calibrate(summary.margins, labels.pos[row], labels.neg[row], *self.method.noise.traits.ends)
        return curve, self.common.posteriors(summary, evened, row)[1]


def agreeing(
    noise: NoiseModel, base_rate: Floats, even: Scenario, floor: Floats, ceiling: Floats
) -> Scenario:
    """The given labels' mean ends, moved until they agree with the prior that the evened labels show."""
    assert even.prior is not None
    gap = base_rate - (1 - even.prior) * floor - even.prior * ceiling
    moves = (gap, gap) if noise.traits.wrong_positives else (0, gap / even.prior)
    return Scenario.solve(noise, base_rate, floor + moves[0], ceiling + moves[1])


def evened_labels(method: Method, summary: Summary) -> Resampled:
    """A tally in which every row counts once. What a poor label leaves open is filled in from its bin."""
    assert summary.evened is not None
    assert summary.shares is not None
    rows, (pos, neg) = summary.labels.pos + summary.labels.neg, (summary.shares.pos, summary.shares.neg)
    if not np.isclose((pos + neg).sum(), rows.sum()):
        masses = (each.sum(axis=0) for each in (summary.evened.labels.pos, summary.evened.labels.neg))
        usual = calibrate(summary.margins, *masses)(summary.margins)
        pos = rows * usual + (pos - (pos + neg) * usual) * rows.sum() / (pos + neg).sum()
    return Resampled(Tally(pos, rows - pos).with_ghosts(), method.weights)


def known_ends(
    scenarios: Sequence[Scenario], verdict: Verdict, reasons: Sequence[str], doubts: Doubts
) -> LabelEstimate:
    """The estimate for evened labels whose ends were found without their plateaus."""
    sources, flattered = dict.fromkeys(RATES, verdict), bool(doubts.about_scores)
    return LabelEstimate(scenarios, sources, reasons, [], scenarios[:1], (True, True), (0, 0), flattered)


def mean_ends(labels: Floats, truth: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The mean label of the negatives and of the positives. The last two are rows by replicates."""
    positives, values = weights * truth, labels.astype(weights.dtype)
    floor, ceiling = (
        values @ each / (each.sum(axis=0, dtype=float) + 1e-9) for each in (weights - positives, positives)
    )
    return floor, ceiling
