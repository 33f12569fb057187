"""Multinomial models of the true class, which are fitted to the checks and judged by cross-validation."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import softmax

from corrpipe.analysis.working_model import principal_axes
from corrpipe.contracts import Floats, Ints
from corrpipe.maths.bootstrap import PART_OF_BLOCK, PARTS
from corrpipe.maths.ridge_softmax import fit_softmax
from corrpipe.rows import ScoredRows


@dataclass(frozen=True)
class Multinomial:
    """P(k | row) ∝ exp(slopes·terms[:, row, k] + Σ columns[row]·weights[:, k]), over some sets of columns.

    The coefficients have a first axis of *fits*: that to all the checks, then one without each part's.
    """

    slopes: Floats
    weights: Mapping[str, Floats]
    #: The prior standard deviation of what each set adds to the log-odds.
    strengths: Mapping[str, float]

    def __call__(self, terms: Floats, columns: Mapping[str, Any], fits: Ints) -> Floats:
        """Each row's probabilities, by its entry of `fits`. A set that `columns` lacks adds nothing."""
        odds = np.einsum("ij,jik->ik", self.slopes[fits], terms)
        for fit in np.unique(fits):
            at = np.flatnonzero(fits == fit)
            for name in (name for name in self.weights if name in columns):
                odds[at] += columns[name][at] @ self.weights[name][fit]
        return np.asarray(softmax(odds, axis=1))


class Regressions:
    """Fits regressions on any of the `columns` to the checked rows' `answers`, as rows by classes."""

    def __init__(self, rows: ScoredRows, answers: Floats, columns: Mapping[str, Any]) -> None:
        self.answers, self.used = answers, fits_of(rows) != np.arange(PARTS + 1)[:, None]
        self.axes = {
            name: axes for name, each in columns.items() if (axes := principal_axes(each)) is not None
        }
        self.reduced = {name: columns[name] @ axes for name, axes in self.axes.items()}

    def fit(self, terms: Floats, mean: Floats, spread: Floats, strengths: Mapping[str, float]) -> Multinomial:
        """The regression on the `terms`, with this normal prior, and on the sets in `strengths`."""
        sets = [strength * self.reduced[name] for name, strength in strengths.items()]
        slopes, weights = fit_softmax(terms, np.hstack(sets), self.answers, self.used, mean, spread)
        each = np.split(weights, np.cumsum([own.shape[1] for own in sets])[:-1], axis=1)
        found = {
            name: strengths[name] * self.axes[name] @ own for name, own in zip(strengths, each, strict=True)
        }
        return Multinomial(slopes, found, strengths)


def fits_of(rows: ScoredRows) -> Ints:
    """For each row, the fit that left out the checks of its part."""
    return np.asarray(1 + PART_OF_BLOCK[rows.blocks])
