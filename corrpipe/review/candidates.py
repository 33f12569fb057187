"""Gathering the pools that review sheets are drawn from."""

from dataclasses import replace
from functools import partial

import numpy as np

from corrpipe.analysis.contenders import disagreement
from corrpipe.analysis.scored import Scored
from corrpipe.contracts import Floats
from corrpipe.inference.assessment import Assessment
from corrpipe.inference.estimate import Members
from corrpipe.review.pool import ALL_POSITIVE, Pool
from corrpipe.review.suspects import Suspects, find_suspects, worst_first
from corrpipe.rows import Rows, ScoredRows
from corrpipe.tables.hashing import Purpose, uniform

MOST_CANDIDATES = 50_000
#: The share of wrong labels that is allowed for even among the surest rows. A few hundred checks cannot rule
#: it out, so a sheet that left those rows thinly sampled would get wider intervals than a uniform one.
UNSEEN_ERRORS = 0.01
#: The share of a test sheet that goes where the model and its champion disagree. Only those rows move their
#: difference at a threshold, and the rest keep each model's own figures verified.
CONTESTED = 0.7


def make_pool(
    scored: Scored, assessment: Assessment, suspects: Suspects, contested: Members | None = None
) -> Pool:
    """The pool of the unchecked rows that have a label. Any `contested` ones get most of the priority."""
    method, checked = assessment.method, scored.checked
    unchecked = len(scored) - len(checked), scored.counts[2] - int((checked.labels == 1).sum())
    rows = scored.total(partial(_candidates, unchecked, scored.seed + len(checked)))
    along = rows.scores if rows.votes is None else assessment.posterior(rows)
    rows = rows.take(np.lexsort((_shuffled(rows, scored.seed), along, rows.labels == 1)))
    entered, wrong = _entry_probabilities(rows, *unchecked), assessment.cautious_suspicion(rows)
    priority = np.sqrt(wrong * (1 - wrong) + UNSEEN_ERRORS) * rows.weight  # Neyman's allocation
    if contested is not None and (apart := contested(rows)).any():
        share = float(np.average(apart, weights=priority / entered))
        priority = (
            np.where(apart & (share < CONTESTED), CONTESTED / (1 - CONTESTED) * (1 - share) / share, 1)
            * priority
        )
    suspicion = np.where(suspects.rows.checked, 0, suspects.suspicion)
    likeliest = worst_first(suspicion, MOST_CANDIDATES)
    likeliest = likeliest[suspicion[likeliest] > 0]
    codes = (
        None if rows.subgroups.empty else rows.subgroups.apply(lambda each: each.factorize()[0]).to_numpy()
    )
    design = "two_samples" if method.noise.two_samples else "one_sample"
    return Pool(
        rows.positions, rows.labels, entered, priority, wrong,
        suspects.rows.positions[likeliest], suspicion[likeliest],
        len(scored), len(checked), int(checked.sampled.sum()),
        ALL_POSITIVE if method.noise.traits.all_positive else design, assessment.estimate.verdict,
        rows.weights, codes, rows.checks.unsampled, assessment.suspicion(rows), rows.items,
    )  # fmt: skip


def pool_of_test(test: Scored, assessment: Assessment) -> Pool:
    """The pool of the test rows, which leans to those where the model and any champion disagree."""
    pool = make_pool(test, assessment, find_suspects(test, assessment), disagreement(assessment, test))
    return replace(pool, verdict="uncertain")


def pool_of_unlabelled(rows: Rows, seed: int) -> Pool:
    """The pool of the rows with no label. Nothing is assumed of them, so each is drawn by its weight."""
    checked, share = int(rows.checked.sum()), min(1, MOST_CANDIDATES / len(rows))
    own = rows.take(~rows.checked & (uniform(rows.positions, seed + checked, Purpose.POOL) < share))
    own = own.take(np.argsort(_shuffled(own, seed)))
    ones, none = np.ones(len(own)), np.empty(0, int)
    return Pool(
        own.positions, 0 * ones, share * ones, ones * own.weight, ones / 2, none, 1.0 * none,
        len(rows), checked, int(rows.sampled.sum()), "one_sample", "uncertain", own.weights,
    )  # fmt: skip


def _shuffled(rows: Rows, seed: int) -> Floats:
    """A random key for each row, by which a pool's ties are sorted.

    In its own order, a table that repeats in a cycle could fall into step with the systematic draw.
    """
    return uniform(rows.positions, seed, Purpose.ORDER)


def _candidates(unchecked: tuple[int, int], seed: int, rows: ScoredRows) -> ScoredRows:
    keys = rows.positions if rows.items is None else rows.items
    enters = uniform(keys, seed, Purpose.POOL) < _entry_probabilities(rows, *unchecked)
    return rows.without_columns().take(enters & ~rows.checked & ~np.isnan(rows.labels))


def _entry_probabilities(rows: ScoredRows, unchecked: int, positives: int) -> Floats:
    """Each row's probability of entering the pool. Each label gets half of it, so a rare one is not lost.

    The rows of an item enter together, and so all have one probability.
    """
    if unchecked <= MOST_CANDIDATES or rows.items is not None:
        return np.full(len(rows), min(1, MOST_CANDIDATES / max(unchecked, 1)), float)
    alike = np.where(rows.labels == 1, max(positives, 1), max(unchecked - positives, 1))
    return np.minimum(1, MOST_CANDIDATES / 2 / alike)
