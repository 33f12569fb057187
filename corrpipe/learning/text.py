"""Text beside any backend: a sparse linear model of the terms, blended with the backend's of the columns."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from corrpipe.builtin.backends.blend import Mix, blend
from corrpipe.builtin.backends.tuning import best_steps, tuning_splits
from corrpipe.contracts import Backend, Context, CrossFit, Features, Floats, Folds, Ints, Sample, Scorer
from corrpipe.maths.link import fit_link, log_loss
from corrpipe.tables.text.columns import TextColumns, TextFeatures

FILE = "terms.npz"
#: scikit-learn's C, in the order tried. The search stops when the held-out loss no longer falls.
LOOSENESS = (0.1, 0.4, 1.6, 6.4)
REAL_GAIN = 0.003  # as a share of the loss
#: A term is scaled by √(|log ratio of its rates in the two labels| + FLOOR), after Wang and Manning (2012).
#: SMOOTHING rows of each label are added to every term. The `text` benchmark shows their effect.
FLOOR, SMOOTHING = 0.1, 3.0
MOST_WORDS = 15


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
    terms, splits = sample.features.terms, list(tuning_splits(folds))
    scales = _scales(sample, [train for train, _ in splits])
    path, losses = [], []
    for looseness in LOOSENESS:
        path.append(
            [_fit(sample, train, scale, looseness) for (train, _), scale in zip(splits, scales, strict=True)]
        )
        margins = [
            each.margin(sample.features)[rows, None] for each, (_, rows) in zip(path[-1], splits, strict=True)
        ]
        losses.append(
            [_loss(each, sample, rows, context) for each, (_, rows) in zip(margins, splits, strict=True)]
        )
        if len(losses) > 1 and sum(losses[-1]) > (1 - REAL_GAIN) * sum(losses[-2]):
            break
    scorers = [path[step][k] for k, step in enumerate(best_steps(np.array(losses).T))]
    found = np.empty(terms.shape[0])
    for scorer, (_, held) in zip(scorers, folds.splits(), strict=True):
        scored = slice(None) if folds.is_holdout else held
        found[scored] = scorer.margin(sample.features)[scored]
    return CrossFit(scorers, found)


def _loss(margins: Floats, sample: Sample, rows: Ints, context: Context) -> float:
    """After calibration, since only the ranking is kept."""
    pos, neg = sample.pos[rows], sample.neg[rows]
    return log_loss(fit_link(margins, pos, neg, context.floor, context.ceiling)(margins), pos, neg)


def _scales(sample: Sample, trains: Sequence[Ints]) -> list[Floats]:
    """For each model, from its own training rows. An embedding's signed columns stay as they are."""
    terms: Any = sample.features.terms  # type: ignore[attr-defined]
    present = sparse.csr_matrix((np.ones_like(terms.data), terms.indices, terms.indptr), terms.shape)
    is_count, scales = np.bincount(terms.indices[terms.data < 0], minlength=terms.shape[1]) == 0, []
    for train in trains:
        masses = np.zeros((terms.shape[0], 2), np.float32)
        masses[train] = np.column_stack([sample.pos, sample.neg])[train]
        counts = present.T @ masses + 2 * SMOOTHING * masses.sum(axis=0) / masses.sum()
        rates = counts / masses.sum(axis=0)
        scale = np.sqrt(np.abs(np.log(rates[:, 0] / rates[:, 1])) + FLOOR)
        usual = np.average(scale, weights=counts.sum(axis=1) * is_count + 1e-9)
        scales.append(np.where(is_count, scale / usual, 1))
    return scales


def _fit(sample: Sample, train: Ints, scale: Floats, looseness: float) -> Terms:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    pos, neg = train[sample.pos[train] > 0], train[sample.neg[train] > 0]
    terms = sample.features.terms[np.append(pos, neg)]  # type: ignore[attr-defined]
    terms.data = terms.data * scale[terms.indices]
    model = LogisticRegression(C=looseness, solver="liblinear", dual=True, tol=1, max_iter=30, random_state=0)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(terms, np.arange(terms.shape[0]) < len(pos), np.append(sample.pos[pos], sample.neg[neg]))
    weights = (model.coef_[0] * scale).astype(np.float32)
    return Terms(weights, float(model.intercept_[0]), len(sample.features.levels))


def column_shares(text: TextColumns, scorers: Sequence[Scorer]) -> dict[str, float]:
    """How the text's importance is shared among its columns."""
    weights = _mean_weights(scorers)
    sizes = np.add.reduceat(np.append(weights**2, 0), text.starts(len(weights))) + 1e-12
    return dict(zip(text.ngrams, (sizes / sizes.sum()).tolist(), strict=True))


def telling_words(text: TextColumns, scorers: Sequence[Scorer]) -> dict[str, dict[str, float]]:
    """For each column, the words that count most each way, by weight, and by how common they are."""
    weights, found = _mean_weights(scorers), {}
    for (name, ngrams), start in zip(text.ngrams.items(), text.starts(len(weights)), strict=True):
        count = len(ngrams.words)
        effects = weights[start : start + count] * (ngrams.counts[:count] / ngrams.texts) ** 0.25
        order = np.argsort(-effects, kind="stable")
        ends = dict.fromkeys([*order[:MOST_WORDS], *order[-MOST_WORDS:]])
        found[name] = {ngrams.words[at]: round(float(effects[at]), 6) for at in ends}
    return found


def _mean_weights(scorers: Sequence[Any]) -> Floats:
    return np.asarray(np.mean([mix.scorers[1].weights for mix in scorers], axis=0))
