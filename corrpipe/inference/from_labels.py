"""The noise as the labels and the user's own knowledge show it."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from corrpipe.contracts import Floats, NoiseModel
from corrpipe.errors import Notice
from corrpipe.inference import wording
from corrpipe.inference.belief import Belief, View
from corrpipe.inference.method import Method
from corrpipe.inference.plateaus import Side, read_sides
from corrpipe.inference.posterior import Posterior
from corrpipe.inference.scenario import Scenario, dependence, structural_ends
from corrpipe.inference.summary import Resampled, Summary
from corrpipe.maths.bootstrap import DRAWS, POINT
from corrpipe.maths.calibration import Calibration, calibrate
from corrpipe.maths.mixture import positive_share, ratio, true_auc, true_probability
from corrpipe.result import Verdict

SIDES = ("floor", "ceiling")
#: How far above 1 a corrected AUC may surely be before it refutes the noise model.
EXCURSION = 0.02
#: When a noise model doubts that it has seen the negatives: the unseen shares that intervals allow for.
UNSEEN = ((0.9, 0.0), (0.0, 0.5), (0.6, 0.3))


@dataclass(frozen=True)
class Doubts:
    """Reasons from outside the tallies. The first kind discredits any estimate of the floor and the ceiling;
    the second says that the table may not show the negatives."""

    about_estimates: Sequence[str] = ()
    about_negatives: Sequence[str] = ()
    circular: bool = False


@dataclass(frozen=True)
class LabelBelief(Belief):
    """`plausible` is a grid of the mixtures that a threshold must do well under. `trusted` says whether
    calibration may hold the floor, and the ceiling, at the central scenario's."""

    plausible: Sequence[Scenario]
    trusted: tuple[bool, bool]

    def views(self, summary: Summary, labels: Resampled, same_rows: bool = True) -> list[View]:
        return [View(labels, each if same_rows else each.at(labels.base_rate)) for each in self.scenarios]

    def posteriors(
        self, summary: Summary, labels: Resampled, row: int
    ) -> tuple[Calibration, list[Posterior]]:
        ends = zip(self.scenarios[0].ends, self.trusted, strict=True)
        floor, ceiling = (float(end[row]) if trusted else None for end, trusted in ends)
        curve = calibrate(summary.margins, labels.pos[row], labels.neg[row], floor, ceiling)
        return curve, [_posterior(curve, scenario, row) for scenario in self.plausible]

    def suspicion(self, summary: Summary, labels: Resampled) -> tuple[Floats, Floats]:
        """Bayes's rule, averaged over what the rates might be, so that a zero estimate still ranks rows."""
        scores = self.posteriors(summary, labels, POINT)[0](summary.margins)
        if len(self.plausible) > 1:
            floors, ceilings = np.array(
                [[end[[POINT]] for end in each.ends] for each in self.plausible]
            ).transpose(1, 0, 2)
        else:
            floors, ceilings = (end[DRAWS, None] for end in self.scenarios[0].ends)
        unit = true_probability(scores, floors, ceilings)
        expected = floors + (ceilings - floors) * unit
        wrong_pos, wrong_neg = (
            ratio((1 - unit) * floors, expected),
            ratio(unit * (1 - ceilings), 1 - expected),
        )
        return wrong_pos.mean(axis=0), wrong_neg.mean(axis=0)


def _posterior(curve: Calibration, scenario: Scenario, row: int) -> Posterior:
    floor, ceiling = (float(end[row]) for end in scenario.ends)
    share = float(positive_share(scenario.base_rate, scenario.alpha, scenario.beta)[row])
    return Posterior(
        curve, floor, ceiling, share, None if scenario.prior is None else float(scenario.prior[row])
    )


def believe(method: Method, summary: Summary, labels: Resampled, doubts: Doubts) -> LabelBelief:
    """Estimate what the user did not give, and decide how far each rate can be trusted."""
    ends = structural_ends(method.noise)
    sides = read_sides(labels, summary.margins, ends, method.estimator)
    clear = {name: side.is_clear and not doubts.about_estimates for name, side in sides.items()}
    account = _Account(labels, sides, clear, doubts.circular)

    refutations = [account.refutation(noise) for noise in method.variants]
    noise = method.variants[refutations.index(None)] if None in refutations else method.noise
    models = [noise, *method.corners]
    reasons = []
    if None not in refutations:
        reasons.append(str(refutations[0]))
        models.append(noise.without_rates())
        account = _Account(labels, sides, dict.fromkeys(SIDES, False), doubts.circular)

    needs = account.needs(models[-1] if reasons else noise)
    sources: dict[str, Verdict] = {
        rate: "given"
        if not used
        else "estimated"
        if all(account.clear[side] for side in used)
        else "uncertain"
        for rate, used in needs.items()
    }
    read = [side for side in SIDES if any(side in used for used in account.needs(noise).values())]
    if read and doubts.about_estimates:
        reasons += doubts.about_estimates
    else:
        reasons += [wording.plateau(name, sides[name]) for name in read]
    scenarios = [each for model in models for each in account.scenarios(model)]
    if doubts.about_negatives:
        reasons += doubts.about_negatives
        scenarios += [scenarios[0].with_unseen(*unseen) for unseen in UNSEEN]
        sources["prior"] = "uncertain"
    if None not in refutations and "uncertain" not in sources.values():
        sources = dict.fromkeys(sources, "uncertain")

    loose = {side for used in needs.values() for side in used if not account.clear[side]}
    trusted = [
        end is not None or not (loose or method.corners) or (name not in loose and not method.corners)
        for name, end in zip(SIDES, ends, strict=True)
    ]
    return LabelBelief(
        scenarios,
        sources,
        reasons or [wording.ALL_GIVEN],
        account.notices(scenarios[0], read),
        [each for model in models for each in account.plausible(model)],
        (trusted[0], trusted[1]),
    )


class _Account:
    """The scenarios that follow from the two sides, for any noise model."""

    def __init__(
        self, labels: Resampled, sides: Mapping[str, Side], clear: Mapping[str, bool], circular: bool
    ) -> None:
        self.labels, self.sides, self.clear, self.circular = labels, sides, clear, circular
        self.flags = (clear["floor"], clear["ceiling"])

    def needs(self, noise: NoiseModel) -> dict[str, set[str]]:
        return dependence(noise, float(self.labels.base_rate[POINT]), self.flags)

    def scenarios(self, noise: NoiseModel) -> list[Scenario]:
        """The estimate first. Then a clear side's summit, or an unclear side's two extremes."""
        return self._combine(
            noise,
            slice(None),
            lambda side, clear: (
                [self._central(side), side.summit] if clear else [self._central(side), 1.0, side.bound]
            ),
        )

    def plausible(self, noise: NoiseModel) -> list[Scenario]:
        rows = slice(DRAWS.start)
        return self._combine(
            noise,
            rows,
            lambda side, clear: [side.estimate[rows]] if clear else list(np.linspace(side.bound, 1, 7)),
        )

    def refutation(self, noise: NoiseModel) -> str | None:
        """Why the data rule this model out, if they do."""
        central = self._combine(noise, slice(None), lambda side, _: [self._central(side)])[0]
        floor, ceiling = central.ends
        given = noise.without_rates() is not noise and any(
            self.needs(noise)[rate] != used for rate, used in self.needs(noise.without_rates()).items()
        )
        if given:
            for name, limit in (("ceiling", ceiling), ("floor", 1 - floor)):
                if np.quantile(limit[DRAWS], 0.99) < self.sides[name].bound:
                    return wording.contradiction(name, float(limit[POINT]), self.sides[name].bound)
        auc = true_auc(self.labels.auc, central.alpha, central.beta)
        if np.quantile(auc[DRAWS], 0.01) > 1 + EXCURSION:
            return wording.excursion(float(auc[POINT]))
        return None

    def notices(self, central: Scenario, read: Sequence[str]) -> list[Notice]:
        """Where a given rate leaves much of what looks like noise unexplained."""
        floor, ceiling = (float(end[POINT]) for end in central.ends)
        return [
            wording.more_noise_than_given(name, limit, float(side.summit[POINT]))
            for name, limit in (("ceiling", ceiling), ("floor", 1 - floor))
            if name not in read
            and self.clear[name]
            and central.noise.label_kind != "confidence"
            and interval_top((side := self.sides[name]).summit) < limit - 0.05
        ]

    def _central(self, side: Side) -> Floats | float:
        """A model's own scores always look perfect but for noise, so they cannot give the central value."""
        return (side.bound + 1) / 2 if self.circular else side.estimate

    def _combine(self, noise, rows, options) -> list[Scenario]:
        read = set().union(*self.needs(noise).values())
        choices = [options(self.sides[name], self.clear[name]) if name in read else [1.0] for name in SIDES]
        base_rate = self.labels.base_rate[rows]
        return [
            Scenario.solve(noise, base_rate, 1 - mirrored, ceiling, self.flags)
            for mirrored, ceiling in itertools.product(*choices)
        ]


def interval_top(replicates: Floats) -> float:
    return float(np.quantile(replicates[DRAWS], 0.99))
