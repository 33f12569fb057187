"""The one record of all that travels with a row, from reading to the result."""

from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from corrpipe.contracts import Features, Floats, Ints, Mask, NoiseModel
from corrpipe.tables.labels.votes import Votes
from corrpipe.tables.labels.weights import effective, weight_sums

#: A field that is always there by the time that it is used.
_LATER: Any = None
#: The rows on each side of one half that give every fold some of both labels.
FEWEST_ROUNDED = 20


@dataclass(frozen=True)
class Rows:
    """A table's rows, or one piece of them. Each field has one entry a row, or is None until it is known.

    `take` and `+` carry every field, so a new one needs no more than its line here.
    """

    #: The raw columns: a DataFrame, an array, a sparse matrix, or None.
    columns: Any
    #: 1 and 0, or degrees. Only a test row may have NaN.
    labels: Floats
    _: KW_ONLY
    #: Rising. In memory they count the rows from 0; in a partitioned table, each is the row's `row`.
    positions: Ints = _LATER
    #: Only ever scored against. NaN where unknown.
    truth: Floats | None = None
    #: Any keys. Rows with one key are not independent.
    groups: Any = None
    #: Scaled to sum to the effective sample size.
    weights: Floats | None = None
    #: A DataFrame with the name of the row's subgroup under each column.
    subgroups: Any = None
    #: When each row began: dates, or numbers.
    times: Any = None
    #: What else was recorded with a label: the noise model's columns, the votes whose majority it is, or the
    #: probability that it rounds.
    conditions: Any = None
    votes: Votes | None = None
    chances: Floats | None = None

    #: The true label that a check found, or NaN. A checked row `stands_for` that many rows, and is `sampled`
    #: if it was drawn at random: in the round numbered `rounds`, of which a share was `skipped`.
    answers: Floats = _LATER
    stands_for: Floats = _LATER
    sampled: Mask = _LATER
    rounds: Ints = _LATER
    skipped: Floats = _LATER
    #: Where the table has grown: the rows that no sample could draw.
    unsampled: Mask | None = None

    features: Features = _LATER
    #: A group together with the copies of its rows. A unit stays in one fold, and in one bootstrap block.
    units: Ints | None = None
    blocks: Ints = _LATER
    #: A backend's margins, or a caller's scores. The figures are taken on the `measured` rows.
    scores: Floats = _LATER
    measured: Mask = _LATER
    #: What a sample of checks teaches: the row's chance of being positive, by the other parts' checks and by
    #: all of them; and its score before, if the scores moved.
    expected: Floats | None = None
    posterior: Floats | None = None
    untaught: Floats | None = None
    #: For test rows, a DataFrame from the model to beat: its `score`, its `threshold` or NaN, and how many of
    #: its own training rows this one is `seen` to stand for.
    champion: Any = None

    def __post_init__(self) -> None:
        count = len(self.labels)
        if self.positions is None:
            object.__setattr__(self, "positions", np.arange(count))
        for name, default in (
            ("answers", np.nan),
            ("stands_for", 0.0),
            ("sampled", False),
            ("rounds", np.int8(0)),
            ("skipped", np.float32(0)),
            ("measured", True),
        ):
            if getattr(self, name) is None:
                object.__setattr__(self, name, np.broadcast_to(default, count))

    def __len__(self) -> int:
        return len(self.labels)

    def __sizeof__(self) -> int:
        """Dask sends work to whichever of its inputs is the largest."""
        return sum(getattr(each, "nbytes", 0) for each in vars(self).values())

    @property
    def checked(self) -> Mask:
        return ~np.isnan(self.answers)

    @property
    def weight(self) -> Floats:
        return np.broadcast_to(1.0, len(self)) if self.weights is None else self.weights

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
        """The same by the truth. A row with no truth has no mass."""
        return None if self.truth is None else self.weighted(*np.nan_to_num([self.truth, 1 - self.truth]))

    def with_effective_weights(self, sums: Floats | None = None) -> "Rows":
        """`sums` are those of the whole table, if these rows are a piece of it."""
        if self.weights is None:
            return self
        return replace(
            self,
            weights=effective(self.weights, weight_sums(self.weights, self.labels) if sums is None else sums),
        )

    def rounded(self, cut: float) -> "Rows":
        """With labels that are probabilities as the `chances`, and a label that is positive from `cut`."""
        return replace(
            self, labels=np.where(np.isnan(self.labels), np.nan, self.labels >= cut), chances=self.labels
        )

    def corrected(self) -> "Rows":
        """With the labels to train on: checks correct them, but a random sample only judges the model."""
        chosen = self.checked & ~self.sampled
        return replace(self, labels=np.where(chosen, self.answers, self.labels)) if chosen.any() else self

    def take(self, keep: Mask | Ints) -> "Rows":
        if keep.dtype == bool:
            if keep.all():
                return self
            keep = np.flatnonzero(keep)
        return Rows(**{name: _take(each, keep) for name, each in vars(self).items()})

    def without_columns(self) -> "Rows":
        """Light enough to keep, or to send."""
        return replace(self, columns=None, features=_LATER)

    def __add__(self, other: "Rows") -> "Rows":
        return Rows(**{name: _join(each, getattr(other, name)) for name, each in vars(self).items()})


def rounding_cut(chances: Floats) -> float:
    """One half; or, if a class is too rare to reach it, where the labels get the right share of positives."""
    if min(np.count_nonzero(chances >= 0.5), np.count_nonzero(chances < 0.5)) >= FEWEST_ROUNDED:
        return 0.5
    return float(np.quantile(chances, 1 - chances.mean(), method="higher"))


def stacked(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    """The rows of both, with the types that they would have had if read as one."""
    if first.empty or second.empty:
        return second if len(second) > len(first) else first
    both = pd.concat([first, second])
    categories = [name for name, dtype in first.dtypes.items() if isinstance(dtype, pd.CategoricalDtype)]
    both = both.astype(dict.fromkeys(categories, "category")) if categories else both
    both.attrs = first.attrs
    return both


def _take(values: Any, keep: Any) -> Any:
    if isinstance(values, pd.DataFrame | Features):
        return values.take(keep)
    return None if values is None else values[keep]


def _join(first: Any, second: Any) -> Any:
    if isinstance(first, pd.DataFrame):
        return stacked(first, second)
    if isinstance(first, Features):
        return replace(first, values=np.concatenate([first.values, second.values]))
    return None if first is None else np.concatenate([first, second])
