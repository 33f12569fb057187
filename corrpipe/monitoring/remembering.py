"""Making a model's `Reference` at the end of training, or a stand-in for a model that has none."""

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from corrpipe.analysis.scored import Scored
from corrpipe.builtin.delayed import Delayed
from corrpipe.builtin.pooled import BySource
from corrpipe.contracts import Counts, Floats, Ints
from corrpipe.inference.assessment import Assessment
from corrpipe.inference.estimate import View
from corrpipe.inference.posterior import Posterior
from corrpipe.maths.bootstrap import DRAW_COUNT, DRAWS, POINT
from corrpipe.maths.mixture import ratio, true_probability
from corrpipe.monitoring.readings import SUREST
from corrpipe.monitoring.reference import LabelRates, Reference
from corrpipe.monitoring.sides import side_counts, side_edges
from corrpipe.structure.stratified import FittedStrata
from corrpipe.tables.features.encoder import Encoder

#: More bins would each hold too few labels to undo the noise in, and fewer would blur the classes together.
BINS = 32
#: Beyond these log-odds a row is as good as certain, so the bins need not tell such rows apart.
CERTAIN = 7.0
#: The edges and the counts of a reference that knows no column.
NO_COLUMNS = np.zeros((2, 0, 0)), np.zeros((2, 2, 0, 0))
#: Ties count as copies if that would leave the training rows this share of their number, or this many.
DISTINCT_SHARE, DISTINCT_ROWS = 0.25, 2_000
#: The ages at which the delay curve is kept. They are closest among the young, where it rises fastest.
AGES = np.linspace(0, 1, 128) ** 3
#: Without report dates, a point of the delay curve rests on about this many strata, as it is steep.
POOLED_STRATA = 3


def reference_of(assessment: Assessment, scored: Scored, encoder: Encoder) -> Reference:
    """The reference for the model that gave these out-of-fold scores."""
    bins, views = assessment.summary.bins, assessment.views
    floor, ceiling = (float(end[POINT]) for end in views[0].scenario.ends)
    labelled = assessment.decision.corrected.posterior.curve(assessment.summary.margins)
    curve = true_probability(labelled, floor, ceiling)
    central = views[0].sample.pos[POINT] + views[0].sample.neg[POINT] + 1e-9
    threshold = assessment.decision.calibration.margin_at(assessment.thresholds[0])
    edges = np.union1d(bins.edges[_steps(central, curve)], [threshold])
    merge = np.eye(len(edges) + 1)[np.searchsorted(edges, bins.centres, side="right")]
    filled = np.flatnonzero(merge.any(axis=0))
    means = ratio((central * curve) @ merge, central @ merge)
    mass, positive = np.array([_true_masses(view, merge) for view in views]).swapaxes(0, 1)
    unknown = np.full(mass.shape[1], np.nan)
    return Reference(
        edges,
        int(np.searchsorted(edges, threshold, side="right")),
        np.interp(np.arange(len(edges) + 1), filled, means[filled]),
        mass.astype(np.float32),
        positive.astype(np.float32),
        np.array([unknown if view.scenario.prior is None else view.scenario.prior for view in views]),
        *_columns_by_class(assessment, scored, encoder, curve, threshold),
        assessment.verdict == "uncertain",
        assessment.units,
        _seldom_tie(scored),
        _label_rates(assessment, scored),
    )


def stand_in(posterior: Posterior, threshold: float) -> Reference:
    """What can be made of an earlier release's model, from its posterior and the margin at its threshold.

    The scores of training are unknown, so their mass is put at the two ends, where it gives the right prior.
    """
    levels = posterior.floor + (posterior.ceiling - posterior.floor) * expit(
        np.linspace(-1, 1, BINS) * CERTAIN
    )
    edges = np.union1d([posterior.curve.margin_at(level) for level in levels], [threshold])
    bounds = posterior.in_table(np.concatenate([edges[:1], edges, edges[-1:]]))
    curve, replicates = (bounds[:-1] + bounds[1:]) / 2, DRAWS.start + DRAW_COUNT
    mass = np.zeros((1, replicates, len(curve)))
    top = np.clip(ratio(posterior.share - curve[0], curve[-1] - curve[0]), 0, 1)
    mass[..., 0], mass[..., -1] = 1 - top, top
    prior = np.full((1, replicates), posterior.prior, dtype=float)
    cut = int(np.searchsorted(edges, threshold, side="right"))
    return Reference(edges, cut, curve, mass, mass * curve, prior, *NO_COLUMNS, True, np.inf, False)


def _true_masses(view: View, merge: Floats) -> tuple[Floats, Floats]:
    """By replicate and merged bin, the mass of the rows and its truly positive part, with the noise undone.

    `merge` has a row for each of the view's bins, with a 1 at the merged bin that holds it.
    """
    pos, neg = view.sample.pos @ merge, view.sample.neg @ merge
    yes, no = pos.sum(axis=1, keepdims=True), neg.sum(axis=1, keepdims=True)
    alpha, beta = view.scenario.alpha[:, None], view.scenario.beta[:, None]
    scale = (yes * (1 - alpha) + no * beta) / (1 - alpha - beta)
    mass, positive = pos + neg, pos * (scale * ratio(1 - beta, yes)) - neg * (scale * ratio(alpha, no))
    unseen = np.maximum(view.scenario.unseen, 0)
    negatives = (mass - positive).sum(axis=1) / (1 - unseen.sum())
    return mass + np.outer(negatives, unseen @ merge[[0, -1]]), positive


def _steps(mass: Floats, curve: Floats) -> Ints:
    """Which edges to keep, so that no bin holds much of either class, or a long stretch of the curve."""
    classes = ratio(mass * curve, mass @ curve) + ratio(mass * (1 - curve), mass @ (1 - curve))
    odds = np.clip(logit(curve), -CERTAIN, CERTAIN)
    along = (np.cumsum(classes) - classes / 2) / 4 + ratio(odds - odds[0], 2 * np.ptp(odds))
    return np.flatnonzero(np.diff(np.floor(BINS * along)))


def _columns_by_class(
    assessment: Assessment, scored: Scored, encoder: Encoder, curve: Floats, threshold: float
) -> tuple[Floats, Floats]:
    """The reference's `column_edges` and `columns`. A row counts in each class by its probability."""
    rows, found = scored.sample and scored.sample.take(scored.sample.measured), []
    if not rows or rows.features is None or not encoder.profiled:
        return NO_COLUMNS
    values, flagged = rows.features.values, rows.scores >= threshold
    edges, positive = side_edges(encoder, values, flagged), curve[assessment.summary.bins.of(rows.scores)]
    mass = np.add(*rows.masses(assessment.method.noise))
    units = np.arange(len(mass)) if rows.units is None else pd.factorize(rows.units)[0]
    for share in (1 - positive, positive):
        weights = mass * share.clip(SUREST)
        counts, squares = side_counts(encoder, edges, values, flagged, weights)
        by_unit = np.array([np.bincount(units, weights * side) for side in (~flagged, flagged)])
        squares = np.maximum(squares, (by_unit**2).sum(axis=1))
        found.append(counts * ratio(by_unit.sum(axis=1), squares)[:, None, None])
    return edges, np.array(found, dtype=np.float32)


def _seldom_tie(scored: Scored) -> bool:
    if scored.sample is None:
        return False
    ties = np.unique(scored.sample.scores.astype(np.float32), return_counts=True)[1]
    return bool(ties.sum() ** 2 / (ties @ ties) >= min(DISTINCT_SHARE * ties.sum(), DISTINCT_ROWS))


def _label_rates(assessment: Assessment, scored: Scored) -> LabelRates | None:
    """The rates of one column of yes/no labels on one sample, or None for any other labels.

    A plugin's strata are left out too, since only its own code could place a new row in one.
    """
    noise, estimate, structure = assessment.method.noise, assessment.estimate, scored.structure
    whole = np.array([], str), np.array([""]), np.array([[0.0], [1.0]]), np.full((2, 1), np.inf)
    if noise.label_kind == "selected":  # An outcome is the true label, whatever share of the rows had one.
        shape = len(assessment.views), len(estimate.scenarios[0].alpha)
        return LabelRates(*whole, np.array([np.zeros(shape), np.ones(shape)]), False, True)
    if noise.two_samples or noise.label_kind not in ("binary", "positive_unlabelled"):
        return None
    scenarios = [*estimate.scenarios, *[estimate.scenarios[0]] * len(assessment.views)]
    ends = np.array([each.ends for each in scenarios[: len(assessment.views)]]).swapaxes(0, 1)
    traits = not noise.traits.wrong_positives, not (estimate.conflicts or estimate.follows_features)
    if not isinstance(structure, FittedStrata):
        return LabelRates(*whole, ends, *traits)
    fit, varying = structure.fit, structure.noise
    own = getattr(varying, "inner", varying)
    sizes, fitted = (
        np.array([fit.negatives.total[0], fit.positives.total[0]]),
        np.vstack([fit.floor, fit.ceiling]),
    )
    floor, span = (ratio(sizes @ each, sizes.sum(axis=1)) for each in (fitted[0], fitted[1] - fitted[0]))
    places = ratio(ends - floor[:, None, None], span[:, None, None])
    if isinstance(own, BySource):
        return LabelRates(np.array([*own.columns]), np.array(structure.names), fitted, sizes, places, *traits)
    if isinstance(own, Delayed):
        return LabelRates(np.array([*own.columns]), *_delay_curve(own, structure), places, *traits)
    return None


def _delay_curve(noise: Delayed, structure: FittedStrata) -> tuple[Floats, Floats, Floats]:
    """Ages from 0 up, the floor and the ceiling at each, and the number of rows that those rest on.

    Without report dates, nothing shows the curve below the youngest rows. It is drawn straight from 0 there,
    and said to rest on one row.
    """
    fit, seen = structure.fit, structure.strata.table["age"].fillna(0).to_numpy()
    ages, wider = AGES * seen.max(), ((0, 0), (0, len(AGES)))
    counts = [
        Counts(np.pad(each.yes, wider), np.pad(each.total, wider)) for each in (fit.negatives, fit.positives)
    ]
    fitted = np.vstack(noise.ends(pd.DataFrame({"age": np.append(seen, ages)}), *counts))[:, len(seen) :]
    sizes = np.full(fitted.shape, fit.positives.total.sum())
    if noise.reported is None:
        is_younger = ages < seen.min()
        fitted *= np.where(is_younger, ratio(ages, seen.min()), 1)
        sizes[:] = np.where(is_younger, 1, sizes * min(POOLED_STRATA / len(seen), 1))
    return ages, fitted, sizes
