"""The figures of each subgroup where the label has more than two classes, and which truly differ."""

from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from corrpipe.analysis.differences import FALSE_ALARMS
from corrpipe.analysis.scored import Scored
from corrpipe.analysis.subgroups import FEWEST_UNITS, LEAST_WEIGHT, is_apart, sizes_of
from corrpipe.classes.doubts import Doubted
from corrpipe.classes.figures import Measured
from corrpipe.classes.shares import Shares
from corrpipe.contracts import Floats
from corrpipe.inference.estimate import Membership
from corrpipe.inference.figures import DIGITS
from corrpipe.result import METRICS, RATES, Subgroup
from corrpipe.tables.labels.subgroups import in_order


def subgroups(whole: Measured) -> tuple[Subgroup, ...]:
    """The figures of each value of each subgroup column."""
    return tuple(
        _subgroup(whole, Membership(column, value), len(sizes))
        for column, sizes in sizes_of(Scored([whole.rows], whole.seed)).items()
        for value in in_order(sizes)
    )


def _subgroup(whole: Measured, members: Membership, values: int) -> Subgroup:
    """One of a column's `values`. With no checks it has the table's noise, unless its labels differ."""
    among, has_model = members(whole.rows), whole.predictions is not None
    own, rows = replace(whole, among=among), int(among.sum())
    share = round(float(own.weight.sum() / whole.weight.sum()), DIGITS)
    if own.blocks < FEWEST_UNITS or own.weight.sum() < LEAST_WEIGHT * rows:
        nothing = dict.fromkeys((*RATES, "mislabelled")), dict.fromkeys(METRICS)
        return Subgroup(members.column, members.value, rows, "uncertain", *nothing, share=share)
    if (estimate := whole.estimate.within(whole.rows, among)) is not None:
        own = replace(own, estimate=estimate)
    elif has_model and whole.agreement.among(among).differs(whole.agreement.among(~among)):
        own = replace(own, estimate=Doubted.of(whole.estimate, whole.seed))
    verdict, differs = own.estimate.verdict, []
    # With no model, nothing but checks can tell a subgroup that differs from one that the labels favour.
    if verdict == "verified" or (has_model and verdict != "uncertain"):
        ours, theirs = _compared(own), _compared(whole)
        for name, draws in ours.items():
            needed = -ndtri(FALSE_ALARMS / 2 / len(ours) / values / len(draws))
            if any(is_apart(one, two, needed) for one, two in zip(draws, theirs[name], strict=True)):
                differs.append(name)
    figures = own.noise(), own.metrics(), tuple(differs), share, own.classes()
    return Subgroup(members.column, members.value, rows, verdict, *figures)


def _compared(measured: Measured) -> dict[str, Floats]:
    """What subgroups are compared by. Each name has one or more figures, by scenarios, by replicates."""
    found = {
        "prior": np.moveaxis(measured.priors[0], 2, 0),
        "mislabelled": measured.labelled.of(Shares.wrong)[0][None],
    }
    return found | {"err": measured.values["err"][0][None]} if measured.values else found
