"""The best label for each row of more than two classes, on the grounds that `review.cleaning` gives.

A row is a suspect if another class is likelier than its label. The suspects are changed if the random checks
among them found that class significantly more often than the label; or where the labels alone show that kind
of error. Either way, a label whose checked suspects were mostly right is left alone.
"""

import numpy as np

from corrpipe.classes.assessing import ClassAssessment
from corrpipe.classes.shares import Shares
from corrpipe.contracts import Floats, Mask
from corrpipe.maths.bootstrap import interval
from corrpipe.maths.mixture import TINY
from corrpipe.review.cleaning import is_majority
from corrpipe.review.routing import LABELLED, TEST
from corrpipe.tables.labels.class_votes import ClassVotes


def best_labels(assessment: ClassAssessment) -> dict[str, tuple[Floats, Floats]]:
    """For the labelled rows and any test rows: the best labels, and the probability that each is right.

    A row's own answer has no part in it, and a test label is never changed.
    """
    rows, test = assessment.rows, assessment.test
    posterior = assessment.estimate.posterior(rows)
    best = np.where(_changed(assessment, posterior), posterior.argmax(axis=1), rows.labels)
    found = {LABELLED: (best, _at(posterior, best))}
    if test is not None and (labelled := ~np.isnan(test.labels)).any():
        right = np.full(len(test), np.nan)
        right[labelled] = _at(assessment.estimate.posterior(test.take(labelled)), test.labels[labelled])
        found[TEST] = test.labels, right
    return found


def _changed(assessment: ClassAssessment, posterior: Floats) -> Mask:
    """Which labels give way to the likeliest class.

    The checks that test the suspects are picked by a working model that did not see their answers, since any
    model suspects the wrong labels that it was shown.
    """
    rows, likeliest = assessment.rows, posterior.argmax(axis=1)
    cross_fitted = likeliest if rows.taught is None else rows.taught.expected.argmax(axis=1)
    suspect, kept = posterior.max(axis=1) > _at(posterior, rows.labels), rows.answers == rows.labels

    def are_right(picked: Mask) -> bool:
        return is_majority(kept[picked & rows.checked], np.ones(np.count_nonzero(picked & rows.checked)))

    tested = cross_fitted != rows.labels
    sample = tested & rows.sampled & (kept | (rows.answers == cross_fitted))
    overturned = tested & is_majority(~kept[sample], rows.checks.design_weights[sample])
    change = (_shown_by_labels(assessment)[likeliest] & (not are_right(suspect))) | overturned
    for label in np.unique(rows.labels):
        own = rows.labels == label
        # Where every row of a label is a suspect, nothing tells them apart, and a whole class would be lost.
        if suspect[own].all() or are_right(own & suspect):
            change[own] = False
    return np.asarray(suspect & (change | (isinstance(rows.votes, ClassVotes) and rows.votes.tied())))


def _shown_by_labels(assessment: ClassAssessment) -> Mask:
    """For each class: whether the estimate that no check has a part in is sound, and rules out that all its
    rows are labelled right. Votes need only the former, since each row has its own evidence.
    """
    rows, unchecked = assessment.rows, assessment.unchecked
    sound = (np.array(unchecked.sources) != "uncertain") & (not assessment.estimate.conflicts)
    if rows.votes is not None or not sound.any():
        return np.asarray(sound)
    right = np.array(
        [Shares(each.labelled, None, 0).splits()[0].recall for each in unchecked.tables(rows, None)]
    )
    return np.asarray(sound & [interval(*right[..., at])[1] < 1 - TINY for at in range(len(sound))])


def _at(posterior: Floats, labels: Floats) -> Floats:
    return np.asarray(posterior[np.arange(len(labels)), labels.astype(int)])
