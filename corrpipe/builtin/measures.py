"""The measures, as functions of the true FPR, FNR and prior."""

import numpy as np

from corrpipe.contracts import Floats, InputError, Measure
from corrpipe.maths.metrics import error_rate, f_score, precision


class BalancedError(Measure):
    """The mean of the error rates on the two classes. Its threshold needs no noise estimate."""

    needs_prior = False

    def value(self, fpr: Floats, fnr: Floats, prior: Floats) -> Floats:
        return (fpr + fnr) / 2

    def cutoff(self, prior: float) -> float:
        return prior


class Error(Measure):
    """The share of rows that are misclassified."""

    def value(self, fpr: Floats, fnr: Floats, prior: Floats) -> Floats:
        return error_rate(fpr, fnr, prior)

    def cutoff(self, prior: float) -> float:
        return 0.5


class FBeta(Measure):
    """The F-score, with recall `beta` times as important as precision."""

    greater_is_better = True

    def __init__(self, beta: float = 1.0) -> None:
        self.beta = _positive("beta", beta)

    def value(self, fpr: Floats, fnr: Floats, prior: Floats) -> Floats:
        return f_score(fpr, fnr, prior, self.beta)


class Cost(Measure):
    """The mean cost a row, when the two kinds of mistake cost different amounts."""

    def __init__(self, false_positive: float = 1.0, false_negative: float = 1.0) -> None:
        self.false_positive = _positive("false_positive", false_positive)
        self.false_negative = _positive("false_negative", false_negative)

    def value(self, fpr: Floats, fnr: Floats, prior: Floats) -> Floats:
        return self.false_positive * (1 - prior) * fpr + self.false_negative * prior * fnr

    def cutoff(self, prior: float) -> float:
        return self.false_positive / (self.false_positive + self.false_negative)


class Minimax(Measure):
    """The larger of the error rates on the two classes."""

    needs_prior = False

    def value(self, fpr: Floats, fnr: Floats, prior: Floats) -> Floats:
        return np.maximum(fpr, fnr)


class RecallAtPrecision(Measure):
    """The highest recall that keeps the precision at or above a target."""

    greater_is_better = True

    def __init__(self, precision: float = 0.9) -> None:
        if not 0 < precision < 1:
            raise InputError(f"precision is {precision:g}. Give a share between 0 and 1.", "precision")
        self.precision = precision

    def value(self, fpr: Floats, fnr: Floats, prior: Floats) -> Floats:
        return 1 - fnr

    def objective(self, fpr: Floats, fnr: Floats, prior: Floats) -> Floats:
        """The recall where the target is met; elsewhere the shortfall, so that the nearest miss wins."""
        shortfall = precision(fpr, fnr, prior) - self.precision
        return np.where(shortfall >= 0, 1 - fnr, shortfall)


class RecallAtCapacity(Measure):
    """The highest recall when at most this share of the rows is flagged."""

    greater_is_better = True

    def __init__(self, share: float = 0.02) -> None:
        if not 0 < share < 1:
            raise InputError(f"share is {share:g}. Give a share between 0 and 1, such as 0.02.", "share")
        self.share = self.capacity = share

    def value(self, fpr: Floats, fnr: Floats, prior: Floats) -> Floats:
        return 1 - fnr


def auc() -> Measure:
    """The area under the ROC curve. It needs no threshold, so predictions use that of ber."""
    return BalancedError()


def f1() -> Measure:
    """The harmonic mean of precision and recall."""
    return FBeta(1.0)


def _positive(name: str, number: float) -> float:
    if not 0 < number < np.inf:
        raise InputError(f"{name} is {number:g}. Give a number above 0.", name)
    return number
