"""Weighing the checks of more than two classes against the estimate that the labels gave without them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from corrpipe.analysis.reach import uneven_reach
from corrpipe.analysis.scored import SCREENED_ROWS, Scored, screening_sample
from corrpipe.classes.adjustment import label_probabilities
from corrpipe.classes.crossing import one_hot
from corrpipe.classes.doubts import Doubted
from corrpipe.classes.estimate import ClassEstimate
from corrpipe.classes.figures import Measured
from corrpipe.classes.from_checks import FEWEST_OF_A_CLASS, estimate_from_checks
from corrpipe.classes.joint import Z
from corrpipe.errors import Notice
from corrpipe.inference import messages
from corrpipe.inference.contradictions import COUNT_SLACK, SIGNIFICANT, association
from corrpipe.inference.from_checks import FEWEST_SAMPLED
from corrpipe.inference.sampling import FEWEST_IN_A_ROUND, WRITTEN_BACK
from corrpipe.maths.ranks import wilson_lower
from corrpipe.result import Figure
from corrpipe.rows import ScoredRows
from corrpipe.tables.names import listed

#: Intervals are stretched by this before they are said to part, since every class is tested: to 3 standard
#: errors, from 2.
STRETCH = 1.5
#: Where the mere counts of checks refute an estimate, this share of the rows is left open. More would say
#: that most labels may be wrong, which leaves the classes no meaning.
OPEN_SHARE = 0.5
#: Standard errors by which a sample with no wrong label may agree with the model more often than the table
#: does. One honest sheet of a clean table in a hundred passes it.
MOST_CLEANER = 2.33
#: Answers are unrelated to the labels if their kappa is surely under this. With more, a poor labeller could
#: not be verified; with less, 100 answers on the wrong rows would pass.
LEAST_KAPPA = 0.15
UNRELATED = Notice(
    "answers_inverted",
    "One sheet's answers agree with the labels hardly more than by chance, so the checks verify no figure. "
    "Each must be its own row's true class: were the classes numbered otherwise, or one column sorted alone?",
)


def with_checks(
    rows: ScoredRows,
    names: Sequence[str],
    unchecked: ClassEstimate,
    seed: int,
    flaw: Notice | None,
    adjusts: bool,
) -> tuple[ClassEstimate, ScoredRows]:
    """The estimate once the checks are counted, and the rows with whatever those taught.

    A random sample with no `flaw` replaces the `unchecked` estimate. Other checks can only contradict it.
    """
    if not rows.checked.any():
        return unchecked, rows
    before, estimate = Measured(unchecked, rows, None, names, seed), unchecked
    if flaw is None:
        estimate, rows = estimate_from_checks(rows, unchecked, seed, adjusts)
        conflicts = _disagreements(before, Measured(estimate, rows, None, names, seed))
        estimate = _with_thin_classes(estimate, unchecked, names, bool(conflicts))
    elif flaw is UNRELATED:
        estimate, conflicts = replace(Doubted.of(unchecked, seed, OPEN_SHARE), reasons=(flaw.message,)), []
    elif conflicts := [messages.OUTSIDE_COUNTS] * _is_outside_counts(before):
        estimate = Doubted.of(unchecked, seed, OPEN_SHARE)
    contradicted = Notice("noise_model_contradicted", " ".join(conflicts)) if conflicts else None
    notices = (*estimate.notices, *filter(None, [contradicted, flaw]))
    return replace(estimate, conflicts=tuple(conflicts), notices=notices), rows


def flaw_of(
    rows: ScoredRows, feature_names: Sequence[str], seed: int, has_labels: bool = True
) -> Notice | None:
    """Why these rows' checks verify no figure: too few are random, or they are not what they claim.

    Unless the table `has_labels`, predictions stand in for them, and may be as bad as they like.
    """
    if (sampled := int(rows.sampled.sum())) < FEWEST_SAMPLED:
        return messages.too_few_sampled(sampled, FEWEST_SAMPLED)
    labels, answers = rows.labels[rows.sampled], rows.answers[rows.sampled]
    if not np.ptp(answers) and np.count_nonzero(labels != answers) >= FEWEST_IN_A_ROUND:
        advice = "Answer every row with its true class."
        return Notice("not_a_random_sample", f"Every answer is the same, so they verify no figure. {advice}")
    conditions = {"label": pd.Categorical(rows.labels)}
    if rows.scores.size:
        if (labels == answers).all() and _is_cleaner(rows):
            return WRITTEN_BACK
        fits = label_probabilities(rows.scores)[np.arange(len(rows)), rows.labels.astype(int)]
        conditions["the model's belief in the label"] = fits
    sample = screening_sample(
        replace(rows, conditions=pd.DataFrame(conditions)), SCREENED_ROWS / rows.measured.sum(), seed
    )
    if uneven := uneven_reach(Scored([rows], seed, sample=sample, names=feature_names)):
        return uneven
    rounds = rows.checks.rounds
    sheets = (rows.without_columns().take(rounds == each) for each in np.unique(rounds[rows.sampled]))
    return UNRELATED if has_labels and any(map(_is_unrelated, sheets)) else None


def _is_unrelated(sheet: ScoredRows) -> bool:
    """Whether most answers differ from the labels, and surely agree with them little more than by chance."""
    weights = sheet.represented / sheet.represented.sum()
    count = int(max(sheet.labels.max(), sheet.answers.max())) + 1
    labels, answers = (weights @ one_hot(each, count) for each in (sheet.labels, sheet.answers))
    differ, by_chance = weights @ (sheet.labels != sheet.answers), 1 - labels @ answers
    surely = wilson_lower(np.minimum(differ, 1), 1 / (weights @ weights), Z)
    return bool(len(sheet) >= FEWEST_IN_A_ROUND and surely > max(0.5, (1 - LEAST_KAPPA) * by_chance))


def _is_cleaner(rows: ScoredRows) -> bool:
    """Whether the sample's labels follow the scores better than the table's do."""
    agrees, weights = rows.scores.argmax(axis=1) == rows.labels, rows.checks.design_weights
    share, weights = agrees[rows.measured].mean(), weights / weights.sum()
    return bool(
        weights @ agrees - share > MOST_CLEANER * np.sqrt(share * (1 - share) * (weights @ weights)) + 1e-9
    )


def _with_thin_classes(
    estimate: ClassEstimate, unchecked: ClassEstimate, names: Sequence[str], contradicted: bool
) -> ClassEstimate:
    """A class with too few checks keeps the source that the labels gave it, unless `contradicted`."""
    if not (thin := [name for name, each in zip(names, estimate.sources, strict=True) if each != "verified"]):
        return estimate
    sources = tuple(
        own if own == "verified" or contradicted else before
        for own, before in zip(estimate.sources, unchecked.sources, strict=True)
    )
    reason = f"The checks found under {FEWEST_OF_A_CLASS} rows of {listed(thin)}: too few to verify a class."
    return replace(estimate, sources=sources, reasons=(*estimate.reasons, reason))


def _disagreements(before: Measured, after: Measured) -> list[str]:
    """A sentence for each way in which a random sample of checks contradicts the noise model.

    Either a verified figure lies outside what the labels alone gave, or wrong labels depend on the scores.
    """
    pairs = [("the share of wrong labels", before.mislabelled, after.mislabelled)]
    for one, two in zip(before.classes(), after.classes(), strict=True):
        pairs.append((f"the true share of {one.name!r}", one.prior, two.prior))
    found = [
        f"The checked rows put {phrase} at {two.value:.0%}, where the labels alone gave {one.value:.0%}."
        for phrase, one, two in pairs
        if one.source != "uncertain" and two.source == "verified" and _are_apart(one, two)
    ][:1]
    rows = after.rows.without_columns().take(after.rows.sampled)
    if rows.units is not None:  # A group's labels may be wrong together, so it counts once.
        rows = rows.take(np.sort(np.unique(rows.units, return_index=True)[1]))
    if rows.scores.size and rows.votes is None:
        clarity = pd.Series(rows.scores[np.arange(len(rows)), rows.answers.astype(int)]).groupby(rows.answers)
        ranks = ((clarity.rank() - 0.5) / clarity.transform("size")).to_numpy()
        if abs(association(ranks, 1.0 * (rows.labels != rows.answers), rows.represented)) > SIGNIFICANT:
            found.append(
                "Among the checked rows of a class, whether the label is wrong depends on the score, so the "
                "noise depends on the features."
            )
    return found


def _are_apart(one: Figure, two: Figure) -> bool:
    lower, upper = sorted((one, two), key=lambda each: each.value)
    reach = STRETCH * np.hypot(lower.high - lower.value, upper.value - upper.low)
    return bool(upper.value - lower.value > reach + COUNT_SLACK)


def _is_outside_counts(measured: Measured) -> bool:
    """Whether the mere counts of checks, however they were picked, rule out the share of wrong labels."""
    rows, figure = measured.rows, measured.mislabelled
    right = np.average(rows.answers == rows.labels, weights=rows.weight)
    wrong = np.average(rows.checked, weights=rows.weight) - right
    return bool(figure.high < wrong - COUNT_SLACK or figure.low > 1 - right + COUNT_SLACK)
