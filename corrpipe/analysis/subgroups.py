"""The figures of each subgroup, at the run's own threshold, and which subgroups truly differ."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import ndtri

from corrpipe.analysis.scored import Scored
from corrpipe.contracts import Floats, Mask
from corrpipe.errors import InputError
from corrpipe.inference import caveats, figures, held_out
from corrpipe.inference.assessment import Assessment
from corrpipe.inference.from_checks import CheckedEstimate
from corrpipe.inference.sampling import FEWEST_SAMPLED
from corrpipe.inference.summary import Resampled, Summary, has_both
from corrpipe.maths.bootstrap import DRAWS, POINT
from corrpipe.result import METRICS, RATES, Subgroup
from corrpipe.rows import Rows
from corrpipe.tables.labels.subgroups import KEY, in_order

#: Each costs a pass over the scores, and a line in the report.
MOST_VALUES = 50
COMPARED = ("prior", "rho_pos", "rho_neg", "auc", "err")
#: The chance that any figure of a column's subgroups is said to differ, when none does (Bonferroni).
FALSE_ALARMS = 0.05


def subgroups(assessment: Assessment, scored: Scored) -> tuple[Subgroup, ...] | None:
    if (counts := scored.total(_counts, _added)) is None:
        return None
    whole = {**assessment.estimate.scenarios[0].rates(), **assessment.values[0]}
    found = []
    for column, sizes in counts.items():
        if len(sizes) > MOST_VALUES:
            advice = "Give edges for a column of numbers, or group its values."
            raise InputError(
                f"{column!r} has {len(sizes):,} values, and at most {MOST_VALUES} can be shown. {advice}", KEY
            )
        needed = -ndtri(FALSE_ALARMS / 2 / len(COMPARED) / len(sizes))
        for value in in_order(sizes.index):
            group, draws = _subgroup(assessment, scored, column, value, int(sizes[value]))
            differs = [name for name in COMPARED if _is_apart(draws.get(name), whole.get(name), needed)]
            found.append(
                replace(
                    group, differs=tuple(name for name in differs if {**group.noise, **group.metrics}[name])
                )
            )
    return tuple(found)


def _subgroup(
    assessment: Assessment, scored: Scored, column: str, value: str, rows: int
) -> tuple[Subgroup, dict[str, Floats | None]]:
    """With the central replicates of its figures, if they can be trusted."""
    method, estimate, members = assessment.method, assessment.estimate, partial(_members, column, value)
    summary = scored.summary_of(members, method.noise, assessment.summary.bins, assessment.truth)
    if not summary.rows:
        return Subgroup(column, value, rows, "uncertain", dict.fromkeys(RATES), dict.fromkeys(METRICS)), {}
    labels, verdict = Resampled(summary.labels.with_ghosts(), method.weights), assessment.verdict
    if isinstance(estimate, CheckedEstimate):
        estimate = replace(estimate, rows=estimate.rows.take(members(scored.checked)))
        verdict = verdict if estimate.rows.sampled.sum() >= FEWEST_SAMPLED else "uncertain"
    elif _is_labelled_otherwise(assessment, summary):
        verdict = "uncertain"
        own = [view.scenario for view in held_out.own_views(method, summary, labels)]
    estimate = estimate.within(summary, labels)
    views = estimate.views(summary, labels)
    if verdict != assessment.verdict and not isinstance(estimate, CheckedEstimate):
        views = [*views, *held_out.own_views(method, summary, labels)]
        estimate = replace(estimate, scenarios=[*estimate.scenarios, *own])
    if verdict == "uncertain":
        estimate = replace(estimate, sources=dict.fromkeys(estimate.sources, verdict))
    units = caveats.independent_units(summary)
    noise = caveats.all_widened(figures.noise_figures(method, estimate, summary), units)
    metrics = assessment.metrics_of(summary, labels, views, estimate, [assessment.cuts])
    draws = {**estimate.scenarios[0].rates(), **figures.corrected_values(method, views[0], assessment.cuts)}
    return Subgroup(column, value, rows, verdict, noise, metrics), {} if verdict == "uncertain" else draws


def _is_labelled_otherwise(assessment: Assessment, summary: Summary) -> bool:
    if not (assessment.method.yes_no and has_both(summary.labels)) or assessment.verdict == "uncertain":
        return False
    return (
        held_out.labelled_otherwise(assessment.method, assessment.summary, summary, in_step=False) is not None
    )


def _is_apart(own: Floats | None, whole: Floats | None, needed: float) -> bool:
    """The two are paired in each replicate, so this is the same as testing the subgroup against the rest."""
    if own is None or whole is None:
        return False
    gap = own - whole
    return bool(abs(gap[POINT]) > needed * gap[DRAWS].std() + 1e-6)


def _members(column: str, value: str, rows: Rows) -> Mask:
    return np.asarray(rows.subgroups[column] == value)


def _counts(rows: Rows) -> dict[str, pd.Series] | None:
    if rows.subgroups is None:
        return None
    return {name: column.astype(str).value_counts() for name, column in rows.subgroups.items()}


def _added(one: dict[str, pd.Series] | None, two: dict[str, pd.Series] | None) -> dict[str, pd.Series] | None:
    return one and two and {name: sizes.add(two[name], fill_value=0) for name, sizes in one.items()}
