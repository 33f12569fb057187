"""A pair of rates for each source or labeller, drawn toward those of the rest where it has few labels."""

from typing import TYPE_CHECKING

import numpy as np

from corrpipe.builtin.noise import Censoring, ClassConditional
from corrpipe.contracts import Counts, Floats, InputError, LabelKind, Mask, NoiseModel, VaryingNoise

if TYPE_CHECKING:
    import pandas as pd

#: How many labels the rest count as. It is fitted to how much the rates differ, within these limits. With
#: less, a handful of labels gives a rate of 0; with more, a small source that differs would be hidden.
LEAST_PULL, MOST_PULL = 3.0, 30.0


def ccn(
    rho_pos: float | None = None,
    rho_neg: float | None = None,
    prior: float | None = None,
    by: str | None = None,
) -> NoiseModel | VaryingNoise:
    """Each label was flipped at a rate that depends only on the true class, and on the column `by`."""
    return _by(by, "binary", rho_pos, rho_neg, prior) if by else ClassConditional(rho_pos, rho_neg, prior)


def pu_censoring(
    rho_pos: float | None = None, prior: float | None = None, by: str | None = None
) -> NoiseModel | VaryingNoise:
    """One table in which some positives were labelled, at a rate that may depend on the column `by`."""
    return _by(by, "positive_unlabelled", rho_pos, prior) if by else Censoring(rho_pos, prior)


def _by(column: str, kind: LabelKind, *given: float | None) -> VaryingNoise:
    if any(rate is not None for rate in given):
        raise InputError(
            "With `by`, each source's rates are estimated. Remove the given rates, or `by`.", "by"
        )
    return BySource(column, kind)


class BySource(VaryingNoise):
    def __init__(self, column: str, label_kind: LabelKind) -> None:
        self.columns, self.label_kind = {column: "category"}, label_kind

    def ends(self, strata: "pd.DataFrame", negatives: Counts, positives: Counts) -> tuple[Floats, Floats]:
        return pooled(negatives), pooled(positives)


class Labellers(VaryingNoise):
    """Several votes a row, each labeller with its own rates: a crowd, rules, LLM judges or tests."""

    label_kind = "votes"

    def ends(self, strata: "pd.DataFrame", negatives: Counts, positives: Counts) -> tuple[Floats, Floats]:
        """A rule is not like the rest, and is taken at its word about which way it points."""
        is_rule = strata["rule"].to_numpy()
        floor, ceiling = (
            np.where(is_rule, (each.yes + 0.5) / (each.total + 1), pooled(each, ~is_rule))
            for each in (negatives, positives)
        )
        middle, backwards = (floor + ceiling) / 2, is_rule & (ceiling < floor)
        return np.where(backwards, middle, floor), np.where(backwards, middle, ceiling)


def pooled(counts: Counts, among: Mask | bool = True) -> Floats:
    """The mean of each stratum's beta posterior, with a prior that is fitted by moments to those `among`."""
    yes, total = counts.yes * among, counts.total * among
    size, strata = (each.sum(axis=1, keepdims=True) for each in (total, np.minimum(total, 1)))
    mean = (yes.sum(axis=1, keepdims=True) + 0.5) / (size + 1)
    squares = ((yes - mean * total) ** 2 / np.maximum(total, 1)).sum(axis=1, keepdims=True)
    excess = (squares / (mean * (1 - mean)) - strata) / (size + 1)
    pull = np.clip(1 / np.maximum(excess, 1e-9) - 1, LEAST_PULL, MOST_PULL)
    return np.asarray((counts.yes + pull * mean) / (counts.total + pull))
