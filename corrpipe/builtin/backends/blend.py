"""The `blend` backend: a weighted sum of other backends' margins."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from corrpipe.builtin.backends.subsamples import SMALL_SUBSAMPLE
from corrpipe.builtin.backends.tuning import out_of_fold
from corrpipe.contracts import Backend, Context, CrossFit, Features, Floats, Folds, InputError, Sample, Scorer
from corrpipe.maths.link import fit_link, log_loss

#: Noisy labels fix weights poorly. Fitted weights that save this much total log loss over even ones get half
#: of the say, and more as they save more.
CHANCE_SAVING = 3.0
#: A smaller weight is set to 0, so that predictions do not pay for its member.
LEAST_WEIGHT = 0.02


@dataclass(frozen=True)
class Mix(Scorer):
    """A fitted blend: `bias`, plus each member's margin times its weight."""

    scorers: Sequence[Scorer]
    weights: Sequence[float]
    bias: float

    def margin(self, features: Features) -> Floats:
        total = np.full(len(features), self.bias)
        for scorer, weight in zip(self.scorers, self.weights, strict=True):
            if weight:
                total += weight * scorer.margin(features)
        return total

    def importance(self) -> Floats | None:
        """Each feature's share of each member's importance, summed with the members' weights."""
        known = [(w, scorer.importance()) for scorer, w in zip(self.scorers, self.weights, strict=True)]
        shares = [w * each / each.sum() for w, each in known if each is not None and each.any()]
        return np.sum(shares, axis=0) if shares else None

    def save(self, folder: Path) -> None:
        (folder / "mix.json").write_text(json.dumps({"weights": list(self.weights), "bias": self.bias}))
        for position, scorer in enumerate(self.scorers):
            (folder / str(position)).mkdir()
            scorer.save(folder / str(position))

    @classmethod
    def load(cls, folder: Path, load_member: Callable[[int, Path], Scorer]) -> "Mix":
        """Read a saved blend. `load_member` is given each member's position and folder."""
        saved = json.loads((folder / "mix.json").read_text())
        scorers = [load_member(at, folder / str(at)) for at in range(len(saved["weights"]))]
        return cls(scorers, saved["weights"], saved["bias"])


class Blend(Backend):
    """A weighted sum of several backends, with weights fitted to the corrupted labels."""

    def __init__(self, members: Sequence[Backend] = ("lightgbm", "logistic")) -> None:  # type: ignore[assignment]
        if not members:
            raise InputError("A blend needs members, such as [lightgbm, logistic].", "members")
        self.members = members

    def cross_fit(self, sample: Sample, folds: Folds, context: Context) -> CrossFit:
        return blend(
            [member.cross_fit(sample, folds, context) for member in self.members], sample, folds, context
        )

    def load(self, folder: Path) -> Scorer:
        return Mix.load(folder, lambda position, inner: self.members[position].load(inner))


def blend(fits: Sequence[CrossFit], sample: Sample, folds: Folds, context: Context) -> CrossFit:
    """Combine the members' fits into one, whose margin is a weighted mean of theirs.

    Each fold's weights are fitted to the out-of-fold margins of the other folds' rows, or on a hold-out to
    those of the spare rows.
    """
    stacked = np.column_stack([fit.margins for fit in fits])
    scorers = []
    for k, (train, _) in enumerate(folds.splits()):
        rows = train[folds.spare[train]] if folds.is_holdout else train
        rows = rows[:: 1 + len(rows) // SMALL_SUBSAMPLE]
        weights = _weights(stacked[rows], sample.pos[rows], sample.neg[rows], context)
        scorers.append(Mix([fit.scorers[k] for fit in fits], weights.tolist(), 0.0))
    margins = out_of_fold(folds, lambda k, rows: stacked[rows] @ scorers[k].weights)
    return CrossFit(scorers, margins, fits[0].losses)


def _weights(margins: Floats, pos: Floats, neg: Floats, context: Context) -> Floats:
    """The weights of maximum likelihood, shrunk toward even where the evidence is weak. They sum to 1."""
    mean, even = margins.mean(axis=1, keepdims=True), np.full(margins.shape[1], 1 / margins.shape[1])
    free, tied = (fit_link(each, pos, neg, context.floor, context.ceiling) for each in (margins, mean))
    if not free.weights.any():
        return even
    saving = max(log_loss(tied(mean), pos, neg) - log_loss(free(margins), pos, neg), 0)
    weights = saving * free.weights / free.weights.sum() + CHANCE_SAVING * even
    weights[weights < min(LEAST_WEIGHT * weights.sum(), weights.max())] = 0
    return np.asarray(weights / weights.sum())
