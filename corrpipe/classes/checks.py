"""What the result says of the checks of more than two classes, and of the rows that have no label."""

from dataclasses import replace
from itertools import product

import numpy as np

from corrpipe.analysis.checks import second_looks
from corrpipe.analysis.more_checks import rounded_up, standard_error
from corrpipe.classes.crossing import one_hot, tables_if
from corrpipe.classes.figures import Measured
from corrpipe.classes.from_checks import checked_tables
from corrpipe.classes.shares import Shares
from corrpipe.inference import messages
from corrpipe.maths.bootstrap import DRAWS, POINT, random_blocks
from corrpipe.result import Checked, MoreChecks, Result
from corrpipe.rows import Rows


def about_the_checks(measured: Measured, test: Rows | None, unlabelled: Rows | None) -> Checked | None:
    """The result's account of the checked training rows, and of all second looks, if there are any."""
    rows = measured.rows
    looks = np.sum([second_looks(each) for each in (rows, test, unlabelled) if each is not None], axis=0)
    if not rows.checked.any() and not looks[0]:
        return None
    sampled = 0 if rows.taught is None else int(rows.sampled.sum())
    wrong = int(np.count_nonzero(rows.checked & (rows.labels != rows.answers)))
    return Checked(
        int(rows.checked.sum()),
        sampled,
        wrong,
        bool(measured.estimate.conflicts),
        None,
        None,
        *looks.tolist(),
    )


def more_checks(measured: Measured, result: Result) -> MoreChecks:
    """How many more checks would halve the widest of the verified priors' intervals.

    With n checks its variance is floor + spread/n, where the floor is that of what the working model expects.
    """
    rows, errors = measured.rows, [standard_error(each.prior) for each in result.classes or ()]
    if rows.taught is None:
        return MoreChecks(None)
    expected = tables_if(rows.expected, rows, None, measured.weight, measured.seed).labelled
    floor, variance = expected[DRAWS, np.argmax(errors)].sum(axis=1).var(), max(errors) ** 2
    if variance / 4 <= floor:
        return MoreChecks(None)
    needed = rounded_up(rows.sampled.sum() * ((variance - floor) / (variance / 4 - floor) - 1))
    return MoreChecks(needed if needed <= np.count_nonzero(~rows.checked) else None)


def with_unlabelled(result: Result, measured: Measured, unlabelled: Rows, among: str) -> Result:
    """The result with priors that take in the `unlabelled` rows, if checks sampled both them and the rest.

    `among` then names all the rows. Otherwise they stay those of the labelled rows, and a reason says so.
    """
    if result.verdict != "verified" or result.classes is None:
        return result
    if not unlabelled.sampled.any():
        reason = messages.not_sampled(len(unlabelled), result.classes[0].prior.among)
        return replace(result, reasons=(*result.reasons, reason))
    (ours, observed, true), seed, zeros = measured.priors, measured.seed, np.zeros(len(unlabelled))
    rows = replace(unlabelled, labels=zeros).with_scores(zeros, random_blocks(len(zeros), None, seed + 2))
    tables = checked_tables(rows, np.tile(ours[0, POINT], (len(rows), 1)), None, None, seed)
    theirs = [each.prior for each in Shares(tables.labelled, tables.unseen_labelled, seed + 2).splits()]
    part = rows.weight.sum() / (rows.weight.sum() + measured.rows.weight.sum())
    whole = np.array([(1 - part) * one + part * two for one, two in product(ours, theirs)])
    if true is not None and rows.truth is not None and not np.isnan(rows.truth).all():
        masses = rows.weight @ one_hot(rows.truth, len(result.classes))
        true = (1 - part) * true + part * masses / masses.sum()
    else:
        true = None
    priors = measured.by_class((whole, observed, true))
    classes = (
        replace(each, prior=replace(own, among=among))
        for each, own in zip(result.classes, priors, strict=True)
    )
    return replace(result, classes=tuple(classes))
