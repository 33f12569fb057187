"""An estimate that is in doubt, and the test of whether two sets of rows were labelled alike."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from corrpipe.classes.crossing import one_hot, tables_if
from corrpipe.classes.estimate import ClassEstimate, ClassTables, Unseen
from corrpipe.contracts import Floats, Ints, Mask
from corrpipe.inference.contradictions import SIGNIFICANT
from corrpipe.maths.mixture import ratio
from corrpipe.result import Result
from corrpipe.rows import ScoredRows

#: Labels that agree with the model by less than this more or less often count as alike, however many rows
#: there are. The model's own calibration is no better.
LEAST_GAP = 0.03


@dataclass(frozen=True, kw_only=True)
class Doubted(ClassEstimate):
    """An `uncertain` estimate. Its intervals span the `doubted` one's, right labels, and useless ones."""

    doubted: ClassEstimate
    seed: int
    #: The share of the rows that may have any true class at all.
    unknown: float = 0.0

    @classmethod
    def of(cls, estimate: ClassEstimate, seed: int, unknown: float = 0.0) -> "Doubted":
        return cls(
            sources=tuple("uncertain" for _ in estimate.sources),
            link=estimate.link,
            reasons=estimate.reasons,
            notices=estimate.notices,
            doubted=estimate,
            seed=seed,
            unknown=unknown,
        )

    def probabilities(self, rows: ScoredRows) -> Floats:
        return self.doubted.probabilities(rows)

    def posterior(self, rows: ScoredRows) -> Floats:
        return self.doubted.posterior(rows)

    def tables(
        self, rows: ScoredRows, predictions: Ints | None, among: Mask | None = None
    ) -> Sequence[ClassTables]:
        count, weight = len(self.sources), rows.weight * rows.measured * (True if among is None else among)
        unseen = Unseen(np.zeros(count), np.full(count, self.unknown))
        ends = one_hot(rows.labels, count), self.probabilities(rows)
        own = [
            tables_if(with_answers(each, rows), rows, predictions, weight, self.seed, unseen) for each in ends
        ]
        return [*self.doubted.tables(rows, predictions, among), *own]

    def added_to(self, result: Result, rows: ScoredRows) -> Result:
        return self.doubted.added_to(result, rows)


def with_answers(probabilities: Floats, rows: ScoredRows) -> Floats:
    """The probabilities of the classes, with each checked row's replaced by its answer."""
    if not rows.checked.any():
        return probabilities
    return np.where(rows.checked[:, None], one_hot(rows.answers, probabilities.shape[1]), probabilities)


@dataclass(frozen=True)
class Agreement:
    """Whether each row is labelled as its likeliest class, less the probability that it would be."""

    surplus: Floats
    weight: Floats
    blocks: Ints

    @classmethod
    def of(cls, rows: ScoredRows, probabilities: Floats, matrix: Floats) -> "Agreement":
        """`probabilities` are those of the true classes by the features, and `matrix` is the noise matrix."""
        likeliest = probabilities.argmax(axis=1)
        expected = (probabilities * matrix.T[likeliest]).sum(axis=1)
        return cls((rows.labels == likeliest) - expected, rows.weight * rows.measured, rows.blocks)

    def among(self, picked: Mask) -> "Agreement":
        return replace(self, weight=self.weight * picked)

    def differs(self, other: "Agreement") -> bool:
        """Whether the two sets of rows cannot have the same noise."""
        (one, first), (two, second) = self._mean(), other._mean()
        return bool(
            other.weight.any() and abs(one - two) > max(SIGNIFICANT * np.sqrt(first + second), LEAST_GAP)
        )

    def _mean(self) -> tuple[float, float]:
        """The mean surplus and its variance, which is no less than that of rows that each stand alone."""
        shares = ratio(self.weight, self.weight.sum())
        mean = float(shares @ self.surplus)
        by_block = np.bincount(self.blocks, shares * (self.surplus - mean))
        return mean, float(max(by_block @ by_block, shares @ shares * self.surplus.var()))
