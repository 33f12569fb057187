"""The pools that review sheets are drawn from, where the label has more than two classes."""

import numpy as np

from corrpipe.classes.assessing import ClassAssessment
from corrpipe.contracts import Floats
from corrpipe.inference.assessment import CAUTION
from corrpipe.result import Verdict
from corrpipe.review.candidates import MOST_CANDIDATES, UNSEEN_ERRORS, pool_of_unlabelled
from corrpipe.review.pool import CLASSES, Pool
from corrpipe.review.routing import LABELLED, TEST, UNLABELLED
from corrpipe.review.suspects import worst_first
from corrpipe.rows import ScoredRows
from corrpipe.tables.hashing import Purpose, uniform

#: As `UNSEEN_ERRORS`, where the noise is uncertain. A model may then have learned the labels' errors, and
#: look sure of them. With this, the surest rows are drawn about a third as often as the least sure.
UNSEEN_IF_UNCERTAIN = 0.05


def pools_of(assessment: ClassAssessment) -> dict[str, Pool]:
    """By name, the pools of the labelled rows, of any labelled test rows, and of any rows with no vote."""
    rows, test = assessment.rows, assessment.test
    pools = {LABELLED: _pool(assessment, rows, assessment.posterior, assessment.estimate.verdict)}
    if test is not None and len(test := test.take(~np.isnan(test.labels))):
        pools[TEST] = _pool(assessment, test, assessment.estimate.posterior(test), "uncertain")
    if assessment.unlabelled and rows.votes is not None:
        pools[UNLABELLED] = pool_of_unlabelled(assessment.unlabelled, assessment.seed)
    return pools


def _pool(assessment: ClassAssessment, rows: ScoredRows, posterior: Floats, verdict: Verdict) -> Pool:
    """The pool of the unchecked rows, each with a priority that follows the spread of its true class.

    Until checks have verified the noise, that leans toward the classes which the features alone suggest.
    """
    labels, checked = rows.labels.astype(int), int(rows.checked.sum())
    suspicion = np.where(rows.checked, 0, 1 - posterior[np.arange(len(rows)), labels])
    likeliest = worst_first(suspicion, MOST_CANDIDATES)
    likeliest = likeliest[suspicion[likeliest] > 0]
    entered = _entry_probabilities(rows)
    keys = rows.positions if rows.items is None else rows.items
    at = np.flatnonzero(~rows.checked & (uniform(keys, assessment.seed + checked, Purpose.POOL) < entered))
    # Ties are shuffled, or a table that repeats in a cycle could fall into step with the systematic draw.
    at = np.random.default_rng(assessment.seed).permutation(at)
    at = at[np.lexsort((suspicion[at], posterior[at].argmax(axis=1), labels[at]))]
    own, cautious = rows.take(at), posterior[at]
    if verdict != "verified":
        cautious = cautious + CAUTION * (assessment.estimate.probabilities(own) - cautious)
    spread = (1 - (cautious**2).sum(axis=1)) / 2  # Of two classes, this is p·(1 − p).
    codes = None if own.subgroups.empty else own.subgroups.apply(lambda each: each.factorize()[0]).to_numpy()
    return Pool(
        positions=own.positions,
        labels=own.labels,
        entered=entered[at],
        priority=np.sqrt(spread + (UNSEEN_IF_UNCERTAIN if verdict == "uncertain" else UNSEEN_ERRORS))
        * own.weight,
        wrong=1 - cautious[np.arange(len(at)), labels[at]],
        likeliest=rows.positions[likeliest],
        suspicion=suspicion[likeliest],
        rows=len(rows),
        checked=checked,
        sampled=int(rows.sampled.sum()),
        design=CLASSES,
        verdict=verdict,
        weights=own.weights,
        subgroups=codes,
        unsampled=own.checks.unsampled,
        likely=suspicion[at],
        items=own.items,
    )


def _entry_probabilities(rows: ScoredRows) -> Floats:
    """Each row's probability of entering the pool. The labels get equal parts, so no rare one is lost."""
    labels, unchecked = rows.labels.astype(int), int(np.count_nonzero(~rows.checked))
    if unchecked <= MOST_CANDIDATES or rows.items is not None:
        return np.full(len(rows), min(1, MOST_CANDIDATES / max(unchecked, 1)), float)
    sizes = np.maximum(np.bincount(labels, ~rows.checked), 1)
    return np.asarray(np.minimum(1, MOST_CANDIDATES / len(sizes) / sizes)[labels])
