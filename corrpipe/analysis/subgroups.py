"""The figures of each subgroup, at the run's own threshold, and which subgroups truly differ."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import ndtri

from corrpipe.analysis.differences import DECISIVE, FALSE_ALARMS, Side
from corrpipe.analysis.scored import Scored
from corrpipe.contracts import Floats
from corrpipe.errors import InputError
from corrpipe.inference import caveats, figures, shared_noise
from corrpipe.inference.assessment import Assessment
from corrpipe.inference.estimate import Membership, NoiseEstimate
from corrpipe.inference.summary import Resampled, has_both
from corrpipe.maths.bootstrap import DRAWS, POINT
from corrpipe.result import METRICS, RATES, Subgroup
from corrpipe.rows import Rows
from corrpipe.tables.labels.subgroups import KEY, in_order

#: Each costs a pass over the scores, and a line in the report.
MOST_VALUES = 50
COMPARED = ("prior", "rho_pos", "rho_neg", "auc", "err")
#: A subgroup of fewer independent rows, or of a lower mean weight, gets no figures: a bootstrap would fail
#: it.
FEWEST_UNITS, LEAST_WEIGHT = 20, 1e-8

Draws = dict[str, list[Floats]]


def subgroups(assessment: Assessment, scored: Scored) -> tuple[tuple[Subgroup, ...], list[Side]]:
    """The figures of each value of each subgroup column, and those subgroups that have a prior to compare."""
    found, sides, usual = [], [], shared_noise.UsualNoise(assessment.method, assessment.summary)
    for column, sizes in sizes_of(scored).items():
        needed = -ndtri(FALSE_ALARMS / 2 / len(COMPARED) / len(sizes))
        for value in in_order(sizes):
            group, side = _subgroup(
                assessment, usual, scored, Membership(column, value), sizes[value], needed
            )
            found.append(group)
            sides += [side] if side else []
    return tuple(found), sides


def _subgroup(
    assessment: Assessment,
    usual: shared_noise.UsualNoise,
    scored: Scored,
    members: Membership,
    rows: int,
    needed: float,
) -> tuple[Subgroup, Side | None]:
    """One subgroup's figures. Those over `needed` standard errors from the table's are said to differ."""
    method, estimate, names = assessment.method, assessment.estimate, (members.column, members.value)
    summary = scored.summary_of(members, method.noise, assessment.summary.bins, assessment.posterior)
    units, shared = caveats.independent_units(summary), estimate.assumes_shared_noise
    share = round(float(summary.labels.mass / assessment.summary.labels.mass), figures.DIGITS)
    too_small = units < FEWEST_UNITS or summary.labels.mass < LEAST_WEIGHT * summary.rows
    if too_small or (shared and not has_both(summary.labels)):
        return Subgroup(
            *names, rows, "uncertain", dict.fromkeys(RATES), dict.fromkeys(METRICS), (), share
        ), None
    labels = Resampled(summary.labels.with_pseudo_counts(), method.weights)
    estimate, has_scores = estimate.within(summary, labels, members), summary.scale != "none"
    views = estimate.views(summary, labels) if has_scores else []
    is_testable = has_scores and shared and method.yes_no and assessment.verdict != "uncertain"
    if is_testable and usual.labelled_otherwise(summary, in_step=False):
        own = shared_noise.own_views(method, summary, labels)
        views += own
        scenarios = [*estimate.scenarios, *(each.scenario for each in own)]
        estimate = replace(estimate.doubted(), scenarios=scenarios)
    if (verdict := assessment.verdict_of(estimate)) == "uncertain":
        estimate = estimate.doubted()
    units = min(units, estimate.units)
    noise = caveats.all_widened(figures.noise_figures(method, estimate, summary), units)
    cuts = np.searchsorted(summary.bins.origin[1], assessment.cuts)  # the same cuts, among its own bins
    metrics = assessment.metrics_of(summary, labels, views, estimate, [cuts])
    group = Subgroup(*names, rows, verdict, noise, metrics, share=share)
    side = None if (prior := noise["prior"]) is None else Side(*names, prior, estimate, summary, units)
    # Without scores, nothing but checks can tell a subgroup that differs from one that the labels favour.
    if verdict == "uncertain" or estimate.is_borrowed or not (has_scores or verdict in DECISIVE):
        return group, side
    draws = _draws(estimate, [figures.corrected_values(method, view, cuts) for view in views])
    whole, given = _draws(assessment.estimate, assessment.values), {**noise, **metrics}
    differs = (name for name in COMPARED if given[name] and is_apart(draws[name], whole[name], needed))
    return replace(group, differs=tuple(differs)), side


def _draws(estimate: NoiseEstimate, values: Sequence[figures.Replicates]) -> Draws:
    """For each figure that subgroups are compared by: its replicates in every scenario."""
    tables: list[Mapping[str, Floats | None]] = [*(each.rates() for each in estimate.scenarios), *values]
    return {name: [own for each in tables if (own := each.get(name)) is not None] for name in COMPARED}


def is_apart(own: Sequence[Floats], whole: Sequence[Floats], needed: float) -> bool:
    """Whether a subgroup's figure is over `needed` standard errors from the table's, in every scenario.

    The two are paired in each replicate, so this tests the subgroup against the other rows.
    """
    pairs = zip(own, whole, strict=True) if len(own) == len(whole) else product(own, whole)
    scores = [(one - two)[POINT] / ((one - two)[DRAWS].std() + 1e-6) for one, two in pairs]
    return bool(scores and max(min(scores), -max(scores)) > needed)


def sizes_of(scored: Scored) -> dict[str, dict[str, int]]:
    """By column and value, how many rows each subgroup has. A column with too many values is refused."""
    found = {column: sizes.astype(int).to_dict() for column, sizes in scored.total(_counts, _added).items()}
    for column, sizes in found.items():
        if len(sizes) > MOST_VALUES:
            advice = "Give edges for a column of numbers, or group its values."
            raise InputError(
                f"{column!r} has {len(sizes):,} values, and at most {MOST_VALUES} can be shown. {advice}", KEY
            )
    return found


def _counts(rows: Rows) -> dict[str, pd.Series]:
    counts = {name: column.value_counts() for name, column in rows.subgroups.items()}
    return {
        name: each.set_axis(each.index.astype(str)).loc[lambda sizes: sizes > 0]
        for name, each in counts.items()
    }


def _added(one: dict[str, pd.Series], two: dict[str, pd.Series]) -> dict[str, pd.Series]:
    return {name: sizes.add(two[name], fill_value=0) for name, sizes in one.items()}
