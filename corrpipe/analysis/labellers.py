"""How good each labeller or source is, from the checks where it has enough of them, and how far they
agree.
"""

from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
from scipy import sparse

from corrpipe.analysis.scored import Scored
from corrpipe.contracts import Floats, Ints
from corrpipe.inference import caveats, figures
from corrpipe.inference.assessment import Assessment
from corrpipe.inference.estimate import weakest
from corrpipe.inference.from_checks import FEWEST_SAMPLED, checked_units
from corrpipe.inference.totals import CellSums, positive_shares
from corrpipe.maths.mixture import ratio
from corrpipe.result import Figure, NoiseBy
from corrpipe.rows import Rows, ScoredRows
from corrpipe.structure.base import FittedStructure

FIGURES = ("rho_pos", "rho_neg", "accuracy", "kappa")


def noise_by(
    assessment: Assessment, scored: Scored, modelled: tuple[NoiseBy, ...] | None
) -> tuple[NoiseBy, ...] | None:
    """The `modelled` labellers, with the figures of each that has enough sampled checks taken from those.

    The others become `uncertain` if the checks contradict the noise model, or any labeller's modelled rates.
    Where there is no model to judge, a single column of labels counts as a labeller too.
    """
    if scored.structure is None:
        return _single(assessment, scored)
    checked = _checked(assessment, scored, scored.structure) if scored.is_sampled else {}
    refuted = bool(assessment.estimate.conflicts) or any(
        one.low > two.high or one.high < two.low
        for each in modelled or ()
        for one, two in zip(checked.get(each.name, {}).values(), _rates(each), strict=False)
    )
    prior = assessment.noise["prior"]
    return modelled and tuple(
        NoiseBy(each.name, each.rows, **checked.get(each.name) or _modelled(each, prior, refuted))
        for each in modelled
    )


def agreement(scored: Scored) -> float | None:
    """Krippendorff's alpha: 1 minus the votes' disagreement within a row, over that expected by chance."""
    within, yes, no = scored.total(_disagreement)
    return round(float(1 - within * (yes + no - 1) / (yes * no)), 6) if yes and no else None


def _disagreement(rows: Rows) -> Floats:
    """Over the rows with several votes: the disagreeing pairs per other vote, and the votes of each kind."""
    if rows.votes is None:
        return np.zeros(3)
    cast, lead = rows.votes.matrix.getnnz(axis=1), np.asarray(rows.votes.matrix.sum(axis=1), float).ravel()
    yes, no = ((cast + sign * lead)[cast > 1] / 2 for sign in (1, -1))
    return np.array([(yes * no / (yes + no - 1)).sum(), yes.sum(), no.sum()])


def _qualities(rho_pos: Floats, rho_neg: Floats, prior: Floats) -> Floats:
    """The `FIGURES` of a labeller with these flip rates, on rows with this true share of positives."""
    accuracy, says_yes = (
        1 - prior * rho_pos - (1 - prior) * rho_neg,
        prior * (1 - rho_pos) + (1 - prior) * rho_neg,
    )
    by_chance = prior * says_yes + (1 - prior) * (1 - says_yes)
    return np.array([rho_pos, rho_neg, accuracy, ratio(accuracy - by_chance, 1 - by_chance)])


def _rates(labeller: NoiseBy) -> list[Figure]:
    """Its two flip rates, which a labeller of a yes/no label always has."""
    return [rate for rate in (labeller.rho_pos, labeller.rho_neg) if rate]


def _modelled(own: NoiseBy, prior: Figure | None, refuted: bool) -> dict[str, Figure]:
    """A labeller's modelled rates, and the accuracy and kappa that they and the prior's interval allow."""
    rates = _rates(own)
    source = "uncertain" if refuted else rates[0].source
    found = {name: replace(rate, source=source) for name, rate in zip(FIGURES, rates, strict=False)}
    if prior is None:
        return found
    corners = product(*((each.value, each.low, each.high) for each in (*rates, prior)))
    for name, values in zip(
        FIGURES[2:], _qualities(*np.array(list(corners)).T)[2:].round(6).tolist(), strict=True
    ):
        found[name] = Figure(
            values[0], min(values), max(values), source=weakest(filter(None, (source, prior.source)))
        )
    return found


def _single(assessment: Assessment, scored: Scored) -> tuple[NoiseBy] | None:
    """The table's one column of labels as a labeller, if that is all that the run judges."""
    if scored.scale != "none" or not assessment.method.has_flip_rates:
        return None
    rho_pos, rho_neg = assessment.noise["rho_pos"], assessment.noise["rho_neg"]
    scenarios = [
        _qualities(1 - each.ends[1], each.ends[0], each.share) for each in assessment.estimate.scenarios
    ]
    accuracy, kappa = (
        caveats.widened(
            figures.figure_of([each[at] for each in scenarios], source=assessment.verdict),
            assessment.units,
            (-1, 1),
        )
        for at in (2, 3)
    )
    return (
        (NoiseBy("label", len(scored), rho_pos, rho_neg, accuracy, kappa),) if rho_pos and rho_neg else None
    )


def _checked(
    assessment: Assessment, scored: Scored, structure: FittedStructure
) -> dict[str, dict[str, Figure]]:
    """By name, the `FIGURES` of each labeller that labelled at least `FEWEST_SAMPLED` rows of the sample."""
    method, rows = assessment.method, scored.checked
    cast = structure.ballots(rows).cast
    if not structure.names or not len(
        enough := np.flatnonzero(cast.T @ (1.0 * rows.sampled) >= FEWEST_SAMPLED)
    ):
        return {}
    sums = scored.total(partial(_sums, structure, enough))
    yes, no = np.split(sums.masses(method), 2, axis=1)
    shares = [
        np.split(each, 2, axis=1)
        for each in positive_shares(method, sums, rows, _cells(structure, enough, rows))
    ]
    scenarios = []
    for of_yes, of_no in product(*zip(*shares, strict=True)):
        positives = yes * of_yes + no * of_no
        rates = ratio(no * of_no, positives), ratio(yes * (1 - of_yes), yes + no - positives)
        scenarios.append(_qualities(*rates, ratio(positives, yes + no)))
    found = {}
    for at, labeller in enumerate(enough.tolist()):
        units = checked_units(rows.take(cast[:, labeller].getnnz(axis=1) > 0))
        found[structure.names[labeller]] = {
            name: caveats.widened(
                figures.figure_of([each[place, :, at] for each in scenarios], source="verified"),
                units,
                (-1.0 * (name == "kappa"), 1.0),
            )
            for place, name in enumerate(FIGURES)
        }
    return found


def _cells(structure: FittedStructure, labellers: Ints, rows: ScoredRows) -> sparse.csr_matrix:
    """Rows by cells: those that each of the labellers called positive, then those that each called
    negative.
    """
    ballots = structure.ballots(rows)
    return sparse.hstack([ballots.yes[:, labellers], ballots.no[:, labellers]], format="csr")


def _sums(structure: FittedStructure, labellers: Ints, rows: ScoredRows) -> CellSums:
    return CellSums.count(rows, _cells(structure, labellers, rows))
