"""Text beside any backend: a sparse linear model of the terms, blended with the backend's of the columns."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from corrpipe.builtin.backends.blend import Mix, blend
from corrpipe.builtin.backends.terms import fit_terms
from corrpipe.contracts import Backend, Context, CrossFit, Features, Floats, Folds, Sample, Scorer
from corrpipe.tables.text.columns import TextFeatures

FILE = "terms.npz"


@dataclass(frozen=True)
class Terms(Scorer):
    """`width` counts the dense features. The last is a topic, and stands for the text in the importance."""

    weights: Floats
    bias: float
    width: int

    def margin(self, features: Features) -> Floats:
        assert isinstance(features, TextFeatures)
        return np.asarray(features.terms @ self.weights + self.bias, dtype=float)

    def importance(self) -> Floats:
        return np.append(np.zeros(self.width - 1), 1)

    def save(self, folder: Path) -> None:
        np.savez(folder / FILE, **vars(self))


class WithText(Backend):
    """The backend sees the columns and the topics."""

    def __init__(self, backend: Backend) -> None:
        self.backend = backend

    def cross_fit(self, sample: Sample, folds: Folds, context: Context) -> CrossFit:
        features = sample.features
        dense = Sample(Features(features.values, features.levels), sample.pos, sample.neg)
        fits = [self.backend.cross_fit(dense, folds, context), _cross_fit(sample, folds, context)]
        return blend(fits, sample, folds, context, even=0)

    def load(self, folder: Path) -> Scorer:
        return Mix.load(folder, lambda at, inner: _load(inner) if at else self.backend.load(inner))


def _load(folder: Path) -> Terms:
    with np.load(folder / FILE, allow_pickle=False) as saved:
        return Terms(saved["weights"], float(saved["bias"]), int(saved["width"]))


def _cross_fit(sample: Sample, folds: Folds, context: Context) -> CrossFit:
    assert isinstance(sample.features, TextFeatures)
    features = sample.features
    solved = zip(*fit_terms(features.terms, sample.pos, sample.neg, folds, context), strict=True)
    scorers = [Terms(weights, float(bias), len(features.levels)) for weights, bias in solved]
    margins = np.empty(len(features))
    for scorer, (_, held) in zip(scorers, folds.splits(), strict=True):
        scored = slice(None) if folds.is_holdout else held
        margins[scored] = scorer.margin(features)[scored]
    return CrossFit(scorers, margins)
