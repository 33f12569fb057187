"""The records of all that travels with a row, from reading to the result."""

from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from corrpipe.contracts import Features, Floats, Ints, Mask, NoiseModel
from corrpipe.per_row import PerRow
from corrpipe.tables.labels.chances import read_chances
from corrpipe.tables.labels.votes import Votes
from corrpipe.tables.labels.weights import effective, weight_sums

#: The rows on each side of one half that give every fold some of both labels.
FEWEST_ROUNDED = 20


@dataclass(frozen=True)
class Checks(PerRow):
    """What someone found on checking a row's true label, and how the row came to be checked."""

    #: The true label, or NaN for a row that was not checked.
    answers: Floats
    #: One over the row's inclusion probability: how many of the table's rows the check represents.
    design_weights: Floats
    #: The number of the random round that drew the row, from 1. It is 0 for any other row.
    rounds: Ints
    #: The share of that round's rows that got no answer.
    skipped: Floats
    #: Whether no round could have drawn the row, as when it joined the table later.
    unsampled: Mask
    #: How many answers the row got, and whether they differ. `answers` has the majority's, or NaN for a tie.
    looks: Ints
    disputed: Mask
    #: Whether the user picked the row, and has not declared that it was at random.
    undeclared: Mask

    @classmethod
    def none(cls, rows: int) -> "Checks":
        """The record of rows of which none is checked. It takes no memory."""
        blanks = np.nan, 0.0, np.int16(0), np.float32(0), False, np.int16(0), False, False
        return cls(*(np.broadcast_to(blank, rows) for blank in blanks))


@dataclass(frozen=True)
class Selection(PerRow):
    """Which rows were investigated, and how they were picked, under the noise model `selected`."""

    #: The true label, or NaN for a row that was not investigated.
    outcomes: Floats
    #: The row's inclusion probability, or NaN if it has none.
    chances: Floats

    @classmethod
    def of(cls, rows: "Rows") -> "Selection":
        """The rows' selection; or, under another noise model, one in which every row was investigated."""
        return rows.selection or cls(rows.labels, np.ones(len(rows)))

    @property
    def known(self) -> Mask:
        return ~np.isnan(self.outcomes)


@dataclass(frozen=True)
class Rows(PerRow):
    """A table's rows, or one piece of them, as they were read. `Rows.of` makes one."""

    #: The raw columns: a DataFrame, an array, a sparse matrix, or None.
    columns: Any
    #: 1 and 0, or confidences. Only a test row may have NaN.
    labels: Floats
    _: KW_ONLY
    #: Rising. In memory they count the rows from 0; in a partitioned table, each is the row's `row`.
    positions: Ints
    checks: Checks
    #: The next three frames have no column where there is nothing to hold. This has the name of the row's
    #: subgroup under each column of `data.subgroups`.
    subgroups: pd.DataFrame
    #: The columns that the noise model reads, such as a label's source.
    conditions: pd.DataFrame
    #: For test rows, from the model to beat: its `score`, its `threshold` or NaN, and as `seen` how many of
    #: its own training rows this row represents.
    champion: pd.DataFrame
    #: The column `data.truth`, which is only ever scored against. NaN where it is blank.
    truth: Floats | None = None
    #: Any keys. Rows with one key are not independent.
    groups: NDArray[Any] | None = None
    #: Rows with one key are one item under different subgroups, and in one group.
    items: NDArray[np.uint64] | None = None
    #: Scaled to sum to the effective sample size.
    weights: Floats | None = None
    #: When each row began: dates, or numbers.
    times: NDArray[Any] | None = None
    #: The votes whose majority the label is, or the probability that it rounds.
    votes: Votes | None = None
    soft_labels: Floats | None = None
    #: If there is one, a label says whether the row was found positive, and each outcome is also an answer.
    selection: Selection | None = None

    @classmethod
    def of(cls, columns: Any, labels: Floats, **facts: Any) -> "Rows":
        """Rows that are numbered from 0 and unchecked. `facts` are any other fields, or None."""
        rows = len(labels)
        frames = dict.fromkeys(("subgroups", "conditions", "champion"), pd.DataFrame(index=range(rows)))
        usual: dict[str, Any] = {"positions": np.arange(rows), "checks": Checks.none(rows), **frames}
        return cls(
            columns, labels, **usual | {name: each for name, each in facts.items() if each is not None}
        )

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def answers(self) -> Floats:
        return self.checks.answers

    @property
    def checked(self) -> Mask:
        return ~np.isnan(self.answers)

    @property
    def sampled(self) -> Mask:
        """Which rows were checked as part of a random sample."""
        return self.checks.rounds > 0

    @property
    def weight(self) -> Floats:
        """Each row's weight, which is 1 in a table without weights."""
        return np.broadcast_to(1.0, len(self)) if self.weights is None else self.weights

    @property
    def represented(self) -> Floats:
        """The weight of all the rows that each check represents: its own, times its design weight."""
        return self.weight * self.checks.design_weights

    @property
    def soft(self) -> Floats:
        """Each row's soft label. A plain label is its own."""
        return self.labels if self.soft_labels is None else self.soft_labels

    @property
    def all_votes(self) -> Votes:
        """Each row's votes. A plain label is the vote of a single labeller."""
        return self.votes or Votes.of_labels(self.labels)

    def weighted(self, pos: Floats, neg: Floats) -> tuple[Floats, Floats]:
        return (pos, neg) if self.weights is None else (pos * self.weights, neg * self.weights)

    def masses(self, noise: NoiseModel) -> tuple[Floats, Floats]:
        """How much each row counts as a positive and as a negative, in training and in every figure."""
        known = ~np.isnan(self.labels)
        if known.all() and len(self):
            return self.weighted(*noise.masses(self.labels))
        pos, neg = np.zeros((2, len(self)))
        if known.any():
            pos[known], neg[known] = noise.masses(self.labels[known])
        return self.weighted(pos, neg)

    def true_masses(self) -> tuple[Floats, Floats] | None:
        """Each row's positive and negative mass by the truth column. A row with no truth has none."""
        return None if self.truth is None else self.weighted(*np.nan_to_num([self.truth, 1 - self.truth]))

    def with_effective_weights(self, sums: Floats | None = None) -> Self:
        """The rows with weights that sum to the effective sample size. A piece gets the table's `sums`."""
        if self.weights is None:
            return self
        sums = weight_sums(self.weights, self.labels) if sums is None else sums
        return replace(self, weights=effective(self.weights, sums))

    def rounded(self, cut: float) -> Self:
        """The rows with their labels as `soft_labels`, and a new label that is positive from `cut` up."""
        labels = np.where(np.isnan(self.labels), np.nan, self.labels >= cut)
        return replace(self, labels=labels, soft_labels=self.labels)

    def as_found(self) -> Self:
        """The rows with their labels as outcomes, and a new label that is positive where a case was found."""
        selection = Selection(self.labels, read_chances(self.conditions, self.labels))
        return replace(
            self, labels=np.nan_to_num(self.labels), selection=selection, conditions=self.conditions[[]]
        )

    def corrected(self) -> Self:
        """The rows to train on: an answer replaces its label, unless it is kept to judge the model.

        Of selected rows, only those with an answer keep a label.
        """
        if self.selection is not None:
            return replace(self, labels=self.answers)
        chosen = self.checked & ~self.sampled
        return replace(self, labels=np.where(chosen, self.answers, self.labels)) if chosen.any() else self

    def with_scores(self, scores: Floats, blocks: Ints, **more: Any) -> "ScoredRows":
        """`more` are other fields of `ScoredRows`. Unless they say otherwise, every row is measured."""
        more = {"measured": np.broadcast_to(True, len(self)), "group_blocks": blocks, **more}
        return ScoredRows(**vars(self), scores=scores, blocks=blocks, **more)


@dataclass(frozen=True)
class Taught(PerRow):
    """What the working model, which is fitted to a random sample of checks, says of each row."""

    #: What the estimates expect its true label to be, from a fit that did not see its own answer.
    expected: Floats
    #: Its probability of being truly positive, from the best fit to all the answers.
    posterior: Floats
    #: The row's score before the working model moved it, if it moved the scores.
    untaught: Floats | None = None


@dataclass(frozen=True, kw_only=True)
class ScoredRows(Rows):
    """Rows with their scores: a backend's margins, a caller's own, or all 0 where there is no model."""

    scores: Floats
    #: The bootstrap's block of each row; and its block if only groups are kept together, and not copies.
    blocks: Ints
    group_blocks: Ints
    #: The rows that the figures are taken on: those whose scores come from a model that did not see them.
    measured: Mask
    #: A group together with the copies of its rows. A unit stays in one fold, and in one block.
    units: Ints | None = None
    features: Features | None = None
    taught: Taught | None = None

    @property
    def expected(self) -> Floats:
        """The working model's cross-fitted probability of being truly positive, or else the label."""
        return self.labels if self.taught is None else self.taught.expected

    def unscored(self) -> Self:
        """The rows as in a table with no features: no scores, and no copies to keep together."""
        return replace(self, scores=np.zeros(len(self)), blocks=self.group_blocks)

    def without_columns(self) -> Self:
        """The rows without their raw columns and features, and so light enough to keep or to send."""
        return replace(self, columns=None, features=None)


def rounding_cut(soft_labels: Floats) -> float:
    """The soft label from which a row counts as labelled positive.

    It is one half, unless a class is too rare to reach that. It then keeps the mean of the labels.
    """
    if min(np.count_nonzero(soft_labels >= 0.5), np.count_nonzero(soft_labels < 0.5)) >= FEWEST_ROUNDED:
        return 0.5
    return float(np.quantile(soft_labels, 1 - soft_labels.mean(), method="higher"))
