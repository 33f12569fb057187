"""The noise among classes, as the labels and the out-of-fold margins alone show it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from corrpipe.classes import scenarios
from corrpipe.classes.clarity import Clarity
from corrpipe.classes.estimate import ClassEstimate, ClassTables
from corrpipe.classes.joint import Joint, fit_joint
from corrpipe.classes.link import ClassLink
from corrpipe.classes.plateaus import JointRows
from corrpipe.classes.screening import screen
from corrpipe.classes.undoing import undone_tables
from corrpipe.contracts import Floats, Ints, Mask
from corrpipe.inference import messages
from corrpipe.maths.bootstrap import block_weights
from corrpipe.result import Verdict
from corrpipe.rows import ScoredRows


@dataclass(frozen=True, kw_only=True)
class ClassLabelEstimate(ClassEstimate):
    """A fitted noise `matrix`, with `matrices` for the intervals: its own replicates, and then others."""

    matrix: Floats
    matrices: Sequence[Floats]
    seed: int

    def posterior(self, rows: ScoredRows) -> Floats:
        """A row with no label gets the probabilities by its features alone."""
        known = ~np.isnan(rows.labels)
        labels = np.where(known, rows.labels, 0).astype(int)
        posterior = Joint(self.link, self.matrix).posterior(rows.scores, labels)
        posterior[~known] = self.link(rows.scores[~known])
        return posterior

    def tables(
        self, rows: ScoredRows, predictions: Ints | None, among: Mask | None = None
    ) -> list[ClassTables]:
        return undone_tables(self, self.matrices, rows.without_columns(), predictions, among, self.seed)


def estimate_from_labels(
    rows: ScoredRows, names: Sequence[str], seed: int, feature_names: Sequence[str] = (), threads: int = 1
) -> ClassLabelEstimate:
    """Fit the noise matrix to the measured rows, and decide for each class whether to believe its figures.

    If the scores were learned from the rows' features, their `feature_names` have those screened for faults.
    """
    rows = replace(rows, columns=None).take(rows.measured & ~np.isnan(rows.labels))
    count, labels, weights = len(names), rows.labels.astype(int), rows.weight
    if not rows.scores.shape[1]:
        return _without_scores(np.bincount(labels, weights, count).astype(float), seed)
    joint = fit_joint(rows.scores, labels, weights, seed)
    fitted = JointRows(joint, joint.link(rows.scores), labels, weights, rows.blocks)
    found = screen(rows, joint.link, feature_names, seed, threads)
    clarity, faults = Clarity.of(fitted), [*found.about_scores, *found.about_noise]
    clear = clarity.clear & (not faults)
    matrices = scenarios.from_plateaus(fitted, clear, seed)
    central = matrices[0]
    if not clear.all():
        matrices += scenarios.ranges(central, ~clear, () if found.about_scores else fitted.plateaus, seed)
    if clarity.placeless.any():
        matrices.append(scenarios.without_noise_into(central, clarity.placeless))
    sources: list[Verdict] = ["estimated" if each else "uncertain" for each in clear]
    return ClassLabelEstimate(
        sources=tuple(sources),
        link=joint.link,
        reasons=tuple([each.message for each in faults] or clarity.reasons(names)),
        notices=(*faults, *found.cautions),
        matrix=joint.matrix,
        matrices=matrices,
        seed=seed,
    )


def _without_scores(sizes: Floats, seed: int) -> ClassLabelEstimate:
    """Takes the labels to be right, with ranges that allow any noise under which each is likeliest right."""
    count = len(sizes)
    same = np.broadcast_to(np.eye(count), (len(block_weights(seed)), count, count))
    uncertain: Verdict = "uncertain"
    return ClassLabelEstimate(
        sources=(uncertain,) * count,
        link=ClassLink(np.zeros((0, count)), np.log(sizes + 1e-9)),
        reasons=(messages.NO_SCORES,),
        matrix=np.eye(count),
        matrices=[same, *scenarios.ranges(same, np.full(count, True), (), seed)],
        seed=seed,
    )
