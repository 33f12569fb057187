"""Learning from text with any backend, by blending it with a sparse linear model of the text's terms."""

from dataclasses import dataclass
from pathlib import Path
from typing import cast

import numpy as np
from scipy import sparse

from corrpipe.builtin.backends.blend import Mix, blend
from corrpipe.builtin.backends.terms import fit_terms
from corrpipe.builtin.backends.tuning import out_of_fold
from corrpipe.contracts import Backend, Context, CrossFit, Features, Floats, Folds, Sample, Scorer
from corrpipe.tables.text.columns import TextFeatures

FILE = "terms.npz"


@dataclass(frozen=True)
class Terms(Scorer):
    """A fitted linear model of the terms (words and character n-grams).

    `width` is the number of the table's dense features. The terms are not among those, so `importance`
    credits the last, which is one of the text's topics.
    """

    weights: Floats
    bias: float
    width: int

    def margin(self, features: Features) -> Floats:
        return np.asarray(_terms(features) @ self.weights + self.bias, dtype=float)

    def importance(self) -> Floats:
        return np.append(np.zeros(self.width - 1), 1)

    def save(self, folder: Path) -> None:
        np.savez(folder / FILE, **vars(self))


class WithText(Backend):
    """Blends a model of the terms with `backend`, which sees the other columns and the text's topics.

    The topics are the leading singular vectors of the matrix of terms.
    """

    def __init__(self, backend: Backend) -> None:
        self.backend = backend

    def cross_fit(self, sample: Sample, folds: Folds, context: Context) -> CrossFit:
        features = sample.features
        dense = Sample(Features(features.values, features.levels), sample.pos, sample.neg)
        fits = [self.backend.cross_fit(dense, folds, context), _cross_fit(sample, folds, context)]
        return blend(fits, sample, folds, context)

    def load(self, folder: Path) -> Scorer:
        return Mix.load(folder, lambda at, inner: _load(inner) if at else self.backend.load(inner))


def _load(folder: Path) -> Terms:
    with np.load(folder / FILE, allow_pickle=False) as saved:
        return Terms(saved["weights"], float(saved["bias"]), int(saved["width"]))


def _cross_fit(sample: Sample, folds: Folds, context: Context) -> CrossFit:
    """The models of the terms, one for each fold, and their out-of-fold margins."""
    features = sample.features
    solved = zip(*fit_terms(_terms(features), sample.pos, sample.neg, folds, context), strict=True)
    scorers = [Terms(weights, float(bias), len(features.levels)) for weights, bias in solved]
    return CrossFit(scorers, out_of_fold(folds, lambda k, rows: scorers[k].margin(features)[rows]))


def _terms(features: Features) -> sparse.csr_matrix:
    """The TF-IDF matrix, rows by terms. The encoder of a table with text always gives `TextFeatures`."""
    return cast(TextFeatures, features).terms
