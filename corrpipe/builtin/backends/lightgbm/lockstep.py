"""Boosting all folds side by side, on features that are binned once."""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import Any

import lightgbm
import numpy as np
from scipy.special import logit

from corrpipe.builtin.backends.lightgbm.loss import STRIDE, Loss, Range, range_of
from corrpipe.builtin.backends.lightgbm.trees import Narrowed, Trees, narrowed
from corrpipe.builtin.backends.tuning import best_steps, tuning_splits
from corrpipe.contracts import Context, CrossFit, Floats, Folds, Ints, Sample
from corrpipe.threads import results_of

#: Boosting stops once PATIENCE looks at the held-out log loss a row have lowered it by less than REAL_GAIN.
PATIENCE, REAL_GAIN = 3, 4e-4
#: The floor and the ceiling are estimated once the rounds times the learning rate have reached this.
WARM_UP = 1.25


class Boosting:
    """A table that LightGBM has binned and split into folds."""

    def __init__(
        self, sample: Sample, folds: Folds, params: dict[str, Any], columns: Sequence[Ints] | None = None
    ) -> None:
        """`columns` has, for each fold's model, the columns that it may use. The default is all."""
        self.sample, self.folds, self.params = sample, folds, dict(params)
        self.rounds = self.params.pop("num_iterations")
        self.splits = list(tuning_splits(folds))
        self.columns = columns or [np.arange(len(sample.features.levels))] * len(self.splits)
        binned = {key: self._binned(each) for key, each in {e.tobytes(): e for e in self.columns}.items()}
        self.subsets = [
            [binned[shown.tobytes()].subset(rows).construct() for rows in split]  # type: ignore[arg-type]
            for split, shown in zip(self.splits, self.columns, strict=True)
        ]
        # Small tables gain more from a thread a fold than from many threads on one tree.
        self.workers = min(self.params["num_threads"], len(self.splits))
        self.params["num_threads"] //= self.workers

    def _binned(self, columns: Ints) -> lightgbm.Dataset:
        features, weight = narrowed(self.sample.features, columns), self.sample.weight
        return lightgbm.Dataset(
            features.values,
            label=self.sample.target.astype(np.float32),
            weight=None if (weight == 1).all() else weight.astype(np.float32),
            categorical_feature=[column for column, levels in enumerate(features.levels) if levels],
            params=self.params,
        ).construct()

    def run(
        self, noise: Context | None = None, real_gain: float = REAL_GAIN, patience: int = PATIENCE
    ) -> CrossFit:
        """Boost until the held-out loss stalls, then cut each model back as `best_steps` says.

        With `noise`, the first rounds find each model's floor and ceiling, unless `noise` fixes them, and
        its loss then has them built in.
        """
        models = [
            _FoldBooster(self.sample, split, subsets, self.params, aware=noise is not None)
            for split, subsets in zip(self.splits, self.subsets, strict=True)
        ]
        watched_mass = sum(model.pos.sum() + model.neg.sum() for model in models)
        curve: list[tuple[int, float]] = []
        with ThreadPoolExecutor(self.workers, initializer=self._quieten) as pool:
            first = 0 if noise is None else self._warm_up(models, pool, noise)
            strides = {done: min(STRIDE, self.rounds - done) for done in range(first, self.rounds, STRIDE)}
            # A free worker starts on the next stride, and so a model may go one further than is looked at.
            turns = (pool.submit(model.advance, stride) for stride in strides.values() for model in models)
            losses = results_of(turns, self.workers - 1)
            for done, stride in strides.items():
                curve.append((done + stride, float(sum(islice(losses, len(models))) / watched_mass)))
                if len(curve) > patience and _stalled([loss for _, loss in curve], real_gain, patience):
                    break
        margins = np.empty(len(self.sample.features))
        scorers = []
        steps = best_steps(np.array([model.losses[: len(curve)] for model in models]))
        width = len(self.sample.features.levels)
        for model, step, (train, watched), shown in zip(
            models, steps, self.splits, self.columns, strict=True
        ):
            trees = model.cut_back(int(step))
            scorers.append(trees if len(shown) == width else Narrowed(trees, shown, width).widened())
            margins[watched] = model.watched_margins[step]
            if self.folds.is_holdout:
                held = np.flatnonzero(self.folds.part >= 0)
                margins[train] = model.trained_margins(int(step))
                margins[held] = scorers[0].margin(self.sample.features.take(held), self.params["num_threads"])
        return CrossFit(scorers, margins, curve)

    def _warm_up(self, models: Sequence["_FoldBooster"], pool: ThreadPoolExecutor, noise: Context) -> int:
        """Boost a few rounds, give each model its floor and ceiling, and return the number of rounds.

        A model's estimate leaves out the rows that it will score.
        """
        rounds: int = min(math.ceil(WARM_UP / self.params["learning_rate"]), self.rounds // 2)
        margins, pos, neg = np.empty(len(self.sample.features)), self.sample.pos, self.sample.neg
        boosted = pool.map(_FoldBooster.boost, models, [rounds] * len(models))
        for (_, watched), found in zip(self.splits, boosted, strict=True):
            margins[watched] = found
        for model, (train, watched) in zip(models, self.splits, strict=True):
            rows = watched if self.folds.is_holdout else train
            model.bound(range_of(margins[rows], pos[rows], neg[rows], noise))
        return rounds

    def _quieten(self) -> None:
        """Silence LightGBM in this thread. It sets a thread's log level only on reading parameters."""
        settings = {name: self.params[name] for name in ("verbosity", "num_threads")}
        lightgbm.Dataset(np.eye(2), params=settings).construct()


def _stalled(losses: list[float], real_gain: float, patience: int) -> bool:
    """Whether the last `patience` losses beat the earlier ones by less than `real_gain`.

    Less gain is asked for where the loss was small from the start, as with a rare label.
    """
    return min(losses[:-patience]) - min(losses[-patience:]) < real_gain * min(1, 5 * losses[0])


class _FoldBooster:
    """One fold's booster. If `aware`, its loss is that of floor + (ceiling − floor)·sigmoid(margin)."""

    def __init__(
        self,
        sample: Sample,
        split: tuple[Ints, Ints],
        subsets: Sequence[lightgbm.Dataset],
        params: dict[str, Any],
        aware: bool,
    ) -> None:
        train, watched = split
        self.pos, self.neg = sample.pos[watched], sample.neg[watched]
        self.aware, self.loss = aware, Loss()
        if aware:
            self.train_pos, self.train_neg = (
                each[train].astype(np.float32) for each in (sample.pos, sample.neg)
            )
            self.bound((0.0, 1.0))
        self.booster = lightgbm.Booster({**params, "objective": "none"} if self.aware else params, subsets[0])
        self.booster.add_valid(subsets[1], "watched")
        self.losses: list[float] = []
        self.watched_margins: list[Floats] = []
        self.trees: list[int] = []

    def bound(self, ends: Range) -> None:
        """Build this floor and ceiling into the loss."""
        self.loss = Loss.within(*ends, self.train_pos, self.train_neg)

    def boost(self, rounds: int) -> Floats:
        """Boost this many more rounds, and return the margins of the validation rows."""
        for _ in range(rounds):
            self.booster.update(fobj=self._gradients if self.aware else None)
        return self.margins(self.booster.eval_valid)

    def advance(self, rounds: int) -> float:
        """Boost this many more rounds, and return the total loss on the validation rows."""
        margins = self.boost(rounds)
        self.watched_margins.append(margins)
        self.trees.append(self.booster.current_iteration())
        self.losses.append(self.loss.total(margins, self.pos, self.neg))
        return self.losses[-1]

    def margins(self, evaluate: Any) -> Floats:
        """The margins of the training rows (given `eval_train`) or validation rows (`eval_valid`).

        LightGBM hands them to a custom metric, which spares a prediction.
        """
        held = []

        def keep(outputs: Floats, _: lightgbm.Dataset) -> tuple[str, float, bool]:
            held.append(outputs if self.aware else logit(np.clip(outputs, 1e-15, 1 - 1e-15)))
            return "kept", 0.0, False

        evaluate(keep)
        return held[0] + self.loss.offset

    def cut_back(self, step: int) -> Trees:
        """The trees as they were after call number `step` of `advance`, counting from 0."""
        return Trees.from_text(self.booster.model_to_string(self.trees[step]), self.loss.offset)

    def trained_margins(self, step: int) -> Floats:
        """The margins of the training rows as they were at that step. The later trees are taken back."""
        while self.booster.current_iteration() > self.trees[step]:
            self.booster.rollback_one_iter()
        return self.margins(self.booster.eval_train)

    def _gradients(self, raw: Floats, _: lightgbm.Dataset) -> tuple[Floats, Floats]:
        return self.loss.gradients(raw, self.train_pos, self.train_neg)
