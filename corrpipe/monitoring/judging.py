"""From a batch's tally to its result: which readings to believe, and the figures that those give."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from corrpipe.contracts import Floats
from corrpipe.errors import Notice
from corrpipe.inference.caveats import widened
from corrpipe.inference.figures import figure_of
from corrpipe.maths import metrics
from corrpipe.maths.bootstrap import interval
from corrpipe.maths.mixture import ratio
from corrpipe.monitoring import messages
from corrpipe.monitoring.columns import MovedColumns
from corrpipe.monitoring.labels import BatchLabels
from corrpipe.monitoring.misfit import is_too_pure, score_misfit
from corrpipe.monitoring.readings import (
    AS_SAVED,
    IN_A_PART,
    Cells,
    Curves,
    probabilities_stayed,
    shares_moved,
)
from corrpipe.monitoring.reference import Reference
from corrpipe.monitoring.tally import BatchTally
from corrpipe.result import Figure, Verdict

#: From this share of the misfit that is tolerated, the intervals also allow for the second reading. A true
#: mixture reaches it about one time in ten, and a small batch whose positives have moved often does.
DOUBTFUL = 0.8


@dataclass(frozen=True)
class Judgement:
    """`positives` is the truly positive mass by scenario (the central first), replicate and bin."""

    positives: Floats
    verdict: Verdict
    assumption: str
    reasons: tuple[str, ...]
    next_step: str
    notices: tuple[Notice, ...] = ()

    def figures(self, reference: Reference, tally: BatchTally) -> dict[str, Figure]:
        """The batch's true share of positives, as "prior", and its true metrics. With no row flagged, there
        is no precision.
        """
        pos, neg, cut = self.positives, np.maximum(tally.mass - self.positives, 0), reference.cut
        found, positives = pos[..., cut:].sum(axis=-1), pos.sum(axis=-1)
        fnr, fpr = (
            1 - found / positives.clip(1e-300),
            neg[..., cut:].sum(axis=-1) / neg.sum(axis=-1).clip(1e-300),
        )
        prior, flagged = positives / tally.mass.sum(), tally.mass[cut:].sum()
        shapes = (each / each.sum(axis=-1, keepdims=True).clip(1e-300) for each in (pos, neg))
        values = {
            "prior": prior,
            "auc": metrics.binned_auc(*shapes),
            "ber": (fpr + fnr) / 2,
            "err": metrics.error_rate(fpr, fnr, prior),
            "f1": metrics.f_score(fpr, fnr, prior),
            "precision": ratio(found, flagged),
            "recall": 1 - fnr,
        }
        figures = {
            name: figure_of(list(each.clip(0, 1).round(9)), source=self.verdict)
            for name, each in values.items()
        }
        known = [name for name in figures if flagged or name != "precision"]
        return {name: widened(figures[name], reference.units, (0.0, 1.0)) for name in known}


def judge(
    reference: Reference,
    tally: BatchTally,
    columns: MovedColumns,
    labels: BatchLabels | None,
) -> Judgement:
    """Give the first reading if the batch fits it, and otherwise a range that spans both.

    Labels sharpen either, unless they contradict it. Where the first does not fit, they stand alone if that
    gives a narrower range.
    """
    curves, misfits = Curves.of(reference), []
    if (of_scores := score_misfit(curves, tally)) > 1 or is_too_pure(curves, tally, reference.cut):
        misfits.append(messages.SCORES_MISFIT)
    if names := [each.column for each in columns.moves if each.explained is False]:
        misfits.append(messages.columns_misfit(names))
    found = Judgement(
        _positives(curves, Cells.of(tally), bool(misfits)),
        "uncertain" if misfits else "estimated",
        messages.EITHER if misfits else messages.SHARES_MOVED,
        (
            *(misfits or [messages.FITS]),
            *[messages.UNSEEN_KIND] * (labels is None or not labels.reach_low_scores),
        ),
        messages.CHECK if misfits else messages.CONFIRM,
    )
    # Rows that were picked by their prediction cannot be told from a batch of one class.
    is_one_sided = not (tally.mass[: reference.cut].any() and tally.mass[reference.cut :].any())
    if not misfits and (is_one_sided or max(of_scores, columns.worst) > DOUBTFUL):
        found = replace(found, positives=np.concatenate([found.positives, _if_stayed(curves, tally)]))
    if labels is not None and reference.rates is not None:
        found = _with_labels(found, curves, labels, reference.rates.carry_over)
    if columns.clustered.any() and found.verdict == "uncertain":
        found = _with_clusters(found, columns.clustered, tally.mass, reference.cut)
    if not reference.is_uncertain:
        return found
    step = messages.CHECK_MODEL if found.verdict == "estimated" else found.next_step
    return replace(
        found, verdict="uncertain", reasons=(messages.MODEL_UNCERTAIN, *found.reasons), next_step=step
    )


def judge_roughly(stand_in: Reference, tally: BatchTally) -> Judgement:
    """A range that spans both readings, for a model that kept nothing by which to test the first."""
    positives, notice = _positives(Curves.of(stand_in), Cells.of(tally), True), messages.EARLIER_MODEL
    return Judgement(
        positives, "uncertain", messages.EITHER, (notice.message,), messages.TRAIN_AGAIN, (notice,)
    )


def _posteriors(curves: Curves, cells: Cells, both: bool) -> list[Floats]:
    """The cells' posteriors under the first reading; or under `both`, of which the second is then central."""
    if not both:
        return [shares_moved(curves.blurred(AS_SAVED), cells)]
    curves = curves.blurred(IN_A_PART)
    return [probabilities_stayed(curves, cells), shares_moved(curves, cells)]


def _positives(curves: Curves, cells: Cells, both: bool) -> Floats:
    return cells.by_bin(cells.drawn(np.concatenate(_posteriors(curves, cells, both))), curves.mass.shape[-1])


def _if_stayed(curves: Curves, tally: BatchTally) -> Floats:
    """The truly positive mass under the second reading alone, in a batch like the population of training."""
    cells = Cells.of(tally)
    return cells.by_bin(cells.drawn(probabilities_stayed(curves.blurred(AS_SAVED), cells)), len(tally.mass))


def _with_labels(found: Judgement, curves: Curves, labels: BatchLabels, carry_over: bool) -> Judgement:
    """The judgement from the scores alone, revised by the labels."""
    mass, fits, cells = labels.tally.mass, found.verdict == "estimated", Cells.of(labels.tally)
    by_scores = [ratio(cells.by_bin(each, len(mass)), mass) for each in _posteriors(curves, cells, not fits)]
    alone = labels.alone(by_scores[0]) * mass
    if contradiction := labels.contradiction(by_scores):
        notice, positives = messages.contradicted(contradiction), np.concatenate([alone, found.positives])
        reasons = notice.message, *(() if fits else found.reasons)
        return Judgement(
            positives, "uncertain", messages.SCORES_OR_LABELS, reasons, messages.LOOK_AT_LABELS, (notice,)
        )
    if not carry_over:
        return replace(found, reasons=(*found.reasons, messages.RATES_STAY))
    positives = _positives(curves, labels.cells(), not fits)
    if not fits and labels.reach_low_scores and _width(alone) < _width(positives):
        return Judgement(alone, "estimated", messages.BY_LABELS, found.reasons, messages.CARRY_ON)
    return replace(
        found,
        positives=np.concatenate([positives, alone]) if labels.are_surprising(by_scores[0]) else positives,
        assumption=f"{found.assumption} {messages.AND_LABELS}",
        reasons=(*found.reasons, messages.LABELS_AGREE),
        next_step=messages.CARRY_ON if fits else found.next_step,
    )


def _with_clusters(found: Judgement, shares: Floats, mass: Floats, cut: int) -> Judgement:
    """More scenarios, in which these shares of the unflagged and the flagged rows are all of either class."""
    central, flagged = found.positives[:1], np.arange(len(mass)) >= cut
    # A tail may hold only the outer half of a cluster, and the flagged rows may be too few to show theirs.
    share = 2 * np.where(flagged, shares.max(), shares[0])
    ends = central * (1 - share), central + share * (mass - central)
    positives = np.concatenate(
        [found.positives, *(np.where(flagged, *pair) for pair in product(ends, repeat=2))]
    )
    return replace(found, positives=positives, reasons=(*found.reasons, messages.NEW_CLUSTER))


def _width(positives: Floats) -> float:
    low, high = interval(*positives.sum(axis=-1))
    return high - low
