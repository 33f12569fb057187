"""The best label for each row, and the rule for when an unchecked label may be changed.

A change pays if the label is likelier wrong than right, so no other cut than one half is needed. But that
probability is only as good as the model behind it. So the suspects among the positive labels, and those among
the negative ones, are each changed only on one of two grounds: the random checks among them were wrong
significantly more than half of the time; or the labels alone show that kind of error, and no check disagrees.
"""

import zipfile
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Self

import numpy as np

from corrpipe.contracts import Floats, Ints, Mask
from corrpipe.errors import InputError
from corrpipe.files import atomic_path
from corrpipe.inference.assessment import Assessment
from corrpipe.inference.from_checks import CheckedEstimate
from corrpipe.maths.bootstrap import interval
from corrpipe.maths.mixture import TINY
from corrpipe.per_row import PerRow
from corrpipe.review.suspects import Suspects
from corrpipe.rows import Rows

FORMAT_VERSION = 1
#: The values of `clean_source`. Files hold their places in this list.
SOURCES = ("given", "inferred", "checked")
GIVEN, INFERRED, CHECKED = range(3)
#: The label of a row that has none.
BLANK = -1
#: Standard errors by which the share of wrong labels must differ from one half: those of a 95% interval.
SIGNIFICANT = 1.96


@dataclass(frozen=True)
class CleanLabels(PerRow):
    """For each of the table's `rows`: the label that it was `given` and its best one, as 1, 0 or `BLANK`;
    the source of the best label; and the probability that it is right, or NaN if that is not known.

    The rows are in rising order, and are only those that the run knew something of.
    """

    rows: Ints
    given: Ints
    labels: Ints
    sources: Ints
    probability: Floats

    @classmethod
    def of(cls, rows: Ints, given: Floats, answers: Floats, best: Floats, probability: Floats) -> Self:
        """Each row's answer if it has one, and else its `best` label, which is right with this `probability`.

        All the labels are 1, 0 or NaN.
        """
        checked = ~np.isnan(answers)
        before, after = (
            np.nan_to_num(each, nan=BLANK).astype(np.int8)
            for each in (given, np.where(checked, answers, best))
        )
        sources = np.select([checked, after != before], [CHECKED, INFERRED], GIVEN).astype(np.int8)
        known = np.select([checked, after == BLANK], [1, np.nan], probability).astype(np.float32)
        return cls(rows, before, after, sources, known)

    @property
    def changed(self) -> int:
        """How many rows had a label, and now have the other."""
        return int(np.count_nonzero((self.given != BLANK) & (self.labels != self.given)))

    def at(self, rows: Ints) -> "CleanLabels":
        """The entries for these row numbers. A row that has no entry gets one with no label."""
        found = self.take(np.minimum(self.rows.searchsorted(rows), len(self.rows) - 1))
        blanks = {"given": BLANK, "labels": BLANK, "sources": GIVEN, "probability": np.nan}
        is_here = found.rows == rows
        return CleanLabels(
            rows, **{name: np.where(is_here, getattr(found, name), each) for name, each in blanks.items()}
        )

    def save(self, path: Path) -> None:
        with atomic_path(path) as draft:
            np.savez(draft, format_version=FORMAT_VERSION, **vars(self))

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            with np.load(path, allow_pickle=False) as saved:
                if saved["format_version"] <= FORMAT_VERSION:
                    return cls(*(saved[each.name] for each in fields(cls)))
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
            raise InputError(f"{path} is missing or damaged. Repeat the run.") from None
        raise InputError(f"{path} was written by a newer corrpipe. Upgrade corrpipe to clean that run.")


def best_labels(suspects: Suspects, assessment: Assessment) -> tuple[Floats, Floats]:
    """The best label of each of these training rows, and the probability that it is right, but for any answer
    of its own.
    """
    rows, suspicion = suspects.rows, suspects.suspicion.copy()
    if rows.selection is not None:  # Its labels are true, and its blanks are filled in as any others are.
        is_sound = assessment.verdict != "uncertain" and assessment.summary.scale != "none"
        best = np.where(is_sound & ~rows.selection.known, suspicion >= 0.5, rows.selection.outcomes)
        return best, np.maximum(suspicion, 1 - suspicion)
    suspicion[rows.checked] = assessment.suspicion(rows.take(rows.checked))
    return relabelled(rows, suspicion, np.abs(rows.labels - rows.expected), _shown_by_labels(assessment))


def relabelled(
    rows: Rows, suspicion: Floats, cross_fitted: Floats, shown: tuple[bool, bool]
) -> tuple[Floats, Floats]:
    """The rows' labels with the suspects changed where there is ground, and the probability that each is
    right.

    `cross_fitted` is the suspicion by a working model that did not see the row's own answer. Only that may
    pick the checks which test the suspects, since any model suspects the wrong labels that it was shown.
    `shown` says whether the labels alone show that some negative labels are wrong, and some positive ones.
    """
    change = tied(rows) & (suspicion > 0.5)
    for label, is_shown in enumerate(shown):
        own = rows.labels == label
        suspect, tested = own & (suspicion > 0.5), own & (cross_fitted > 0.5)
        if np.array_equal(suspect, own):  # Nothing tells these rows apart, and a whole class would be lost.
            continue
        checks, sample = rows.checks.take(suspect & rows.checked), rows.checks.take(tested & rows.sampled)
        if is_shown and not is_majority(checks.answers == label, np.ones(len(checks.answers))):
            change |= suspect
        elif is_majority(sample.answers != label, sample.design_weights):
            change |= suspect & tested
    return np.abs(rows.labels - change), np.where(change, suspicion, 1 - suspicion)


def tied(rows: Rows) -> Mask:
    """Which rows have as many votes for as against, so that a coin gave them their label."""
    return np.zeros(len(rows), bool) if rows.votes is None else rows.votes.tied()


def is_majority(holds: Mask, weights: Floats) -> bool:
    """Whether something holds of significantly over half of a weighted sample, by a sign test with a
    continuity correction.
    """
    lead = weights @ (2.0 * holds - 1)
    return bool(len(weights) and lead - weights.mean() > SIGNIFICANT * np.sqrt(weights @ weights))


def _shown_by_labels(assessment: Assessment) -> tuple[bool, bool]:
    """For negative labels and for positive ones: whether the estimate that no check has a part in is sound,
    and rules out that all of them are right. Votes need only the former, since each row has its own evidence.
    """
    estimate = assessment.estimate
    unchecked = estimate.unchecked if isinstance(estimate, CheckedEstimate) else estimate
    if estimate.conflicts or assessment.verdict_of(unchecked) == "uncertain":
        return False, False
    if assessment.method.noise.label_kind == "votes":
        return True, True
    betas, alphas = zip(*((each.beta, each.alpha) for each in unchecked.scenarios), strict=True)
    return interval(*betas)[0] > TINY, interval(*alphas)[0] > TINY
