"""Whether checked rows can be what they claim: a random sample, with the true labels."""

import numpy as np
from scipy.special import expit, log_expit, logit
from scipy.stats import rankdata

from corrpipe.errors import Notice
from corrpipe.inference.contradictions import SIGNIFICANT, association
from corrpipe.inference.from_checks import FEWEST_SAMPLED
from corrpipe.inference.summary import Summary
from corrpipe.maths.calibration import fit_sigmoid
from corrpipe.rows import ScoredRows

#: Standard errors by which a sample may differ from the table. Three would fault one honest sheet in a
#: hundred. At four, a sheet of 30 positives from a table of 30% still fails under any useful score.
MOST_DEVIATION = 4.0
#: With fewer answers, a round may well disagree with most labels by chance.
FEWEST_IN_A_ROUND = 15
#: The log-likelihood ratio from which a sample's labels count as free of a noise that the table's have.
MOST_CLEANER = 2.0
WRITTEN_BACK = Notice(
    "answers_written_back",
    "No checked row has a wrong label, and their labels follow the scores better than the other rows' "
    "do. Were the answers copied over the labels, or the wrong rows deleted? They then verify no figure: "
    "give the table as it was before.",
)


def flaw(rows: ScoredRows, summary: Summary) -> Notice | None:
    """A warning if checked rows that claim to be a random sample cannot be one, or their answers are
    inverted.
    """
    if (inverted := _inverted(rows)) or rows.sampled.sum() < FEWEST_SAMPLED:
        return inverted
    return _overwritten(rows, summary) or _unrepresentative(rows, summary)


def _overwritten(rows: ScoredRows, summary: Summary) -> Notice | None:
    """A warning if no sampled label is wrong, and those labels follow the scores better than the table's do.

    That is what is left when the answers were copied over the labels, or the wrong rows were deleted. The
    table's labels follow a sigmoid of the score between a floor and a ceiling, and true labels would follow
    it from 0 to 1. Both are tilted by how much likelier a row of one label was to be drawn. Where the design
    fixed how many of each label were drawn, that depends on how many of each the table would then have.
    """
    sample = rows.take(rows.sampled)
    positive, weights = sample.labels == 1, sample.checks.design_weights
    if (sample.labels != sample.answers).any():
        return None
    pos, neg = summary.labels.pos.sum(axis=0), summary.labels.neg.sum(axis=0)
    curve = fit_sigmoid(summary.margins, pos, neg)
    margins = summary.margins[summary.bins.of(sample.scores)]
    tilt = np.log(weights[~positive].mean() / weights[positive].mean()) if np.ptp(sample.labels) else 0.0
    true_share = np.average(expit(curve.z(summary.margins)), weights=pos + neg)
    surplus = logit(true_share) - np.log(pos.sum() / neg.sum()) if abs(tilt) > 1e-6 else 0.0
    clean, noisy = (
        log_expit(np.where(positive, 1, -1) * (odds + tilt)).sum()
        for odds in (curve.z(margins) - surplus, logit(curve(margins)))
    )
    if clean - noisy <= MOST_CLEANER:
        return None
    return WRITTEN_BACK


def _unrepresentative(rows: ScoredRows, summary: Summary) -> Notice | None:
    """A warning if the weighted sample differs from the table in its labels or scores by more than chance."""
    pos, neg = summary.labels.pos.sum(axis=0), summary.labels.neg.sum(axis=0)
    if summary.unsampled is not None:
        pos, neg = pos - summary.unsampled.pos.sum(axis=0), neg - summary.unsampled.neg.sum(axis=0)
    shares = (pos + neg) / (pos + neg).sum()
    ranks, base_rate = np.cumsum(shares) - shares / 2 - 0.5, pos.sum() / (pos + neg).sum()
    weights, answers = rows.represented / rows.represented.sum(), rows.answers[rows.sampled]
    if not np.ptp(answers) and (rows.labels[rows.sampled] != answers).sum() >= FEWEST_IN_A_ROUND:
        message = f"Every answer in the sample is {('negative', 'positive')[int(answers[0])]}, so it verifies"
        return Notice("not_a_random_sample", f"{message} no figure. Answer every row with its true label.")
    for name, leads, variance in (
        ("labelled positive", rows.labels - base_rate, base_rate * (1 - base_rate)),
        ("scored high", ranks[summary.bins.of(rows.scores)], shares @ ranks**2),
    ):
        # A weighted draw may miss a stratum, or take whole groups, so the largest variance counts.
        by_group = np.bincount(rows.group_blocks, weights * (leads - weights @ leads))
        robust = weights**2 @ leads**2, 0 if rows.groups is None else by_group @ by_group
        error = np.sqrt(max(*robust, weights @ weights * variance) + variance / summary.rows)
        if abs(lead := weights @ leads) > MOST_DEVIATION * error + 1e-9:
            return Notice(
                "not_a_random_sample",
                f"The checked rows are far {'more' if lead > 0 else 'less'} often {name} than a random "
                "sample's would be, so they verify no figure. Answer every row of the sample, the negatives "
                "too. If you drew them from each label apart, declare them random `within_label`.",
            )
    return None


def _inverted(rows: ScoredRows) -> Notice | None:
    """A warning if a round's answers seem to be the opposite of the true labels, or to mark the wrong
    labels.
    """
    for number in np.unique(rows.checks.rounds[rows.sampled]):
        among = rows.sampled & (rows.checks.rounds == number)
        labels, weights = rows.labels[among].astype(int), rows.represented[among]
        wrong = np.bincount(labels, weights * (rows.answers[among] != labels), 2)
        totals = np.bincount(labels, weights, 2)
        worse_than_chance = not totals.all() or (wrong / totals).sum() > 1
        opposite = among.sum() >= FEWEST_IN_A_ROUND and worse_than_chance and wrong.sum() > totals.sum() / 2
        ranks, positives = rankdata(rows.scores[among]), labels == 1
        trends = [
            association(ranks[at], rows.answers[among][at], weights[at]) for at in (positives, ~positives)
        ]
        if opposite or (trends[0] < -SIGNIFICANT and trends[1] > 0):
            return Notice(
                "answers_inverted",
                "One sheet's answers run against the labels, so the checks verify no figure. Its `verified` "
                "column must hold each row's true label, not whether the label is wrong. If it does, the "
                "labels are swapped: see data.positive.",
            )
    return None
