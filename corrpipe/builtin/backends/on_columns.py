"""Models that see only some of a table's columns, and fitting them when the folds have chosen differently."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from corrpipe.builtin.backends.lightgbm.trees import narrowed
from corrpipe.builtin.backends.tuning import out_of_fold
from corrpipe.contracts import Backend, Context, CrossFit, Features, Floats, Folds, Ints, Sample, Scorer

FILE = "columns.json"


@dataclass(frozen=True)
class OnSomeColumns(Scorer):
    """A scorer that was trained on only these `columns` of a table that has `width` columns."""

    scorer: Scorer
    columns: Ints
    width: int

    def margin(self, features: Features) -> Floats:
        return self.scorer.margin(narrowed(features, self.columns))

    def importance(self) -> Floats | None:
        known = self.scorer.importance()
        return None if known is None else np.bincount(self.columns, known, self.width).astype(float)

    def save(self, folder: Path) -> None:
        (folder / FILE).write_text(json.dumps({"columns": self.columns.tolist(), "width": self.width}))
        (folder / "scorer").mkdir()
        self.scorer.save(folder / "scorer")

    @classmethod
    def load(cls, folder: Path, load_scorer: Callable[[Path], Scorer]) -> "OnSomeColumns":
        saved = json.loads((folder / FILE).read_text())
        return cls(load_scorer(folder / "scorer"), np.array(saved["columns"]), saved["width"])


def selected(scorer: Scorer, columns: Ints, width: int) -> Scorer:
    """A scorer of the whole table, from one that was trained on these columns."""
    return scorer if len(columns) == width else OnSomeColumns(scorer, columns, width)


def distinct(columns: Sequence[Ints]) -> dict[bytes, Ints]:
    """The different choices of columns among these, each under its bytes."""
    return {each.tobytes(): each for each in columns}


class OnColumns(Backend):
    """Fits `backend` to each fold's own `columns`. Folds that chose alike share one fit.

    A fold takes its model and its margins from the fit on its own choice, since the others saw its labels.
    One that is alone in its choice is fitted as a hold-out, which trains one model and not five. That needs
    spare rows outside the fold, which a table of very few groups may lack.
    """

    def __init__(self, backend: Backend, columns: Sequence[Ints]) -> None:
        self.backend, self.columns = backend, columns

    def cross_fit(self, sample: Sample, folds: Folds, context: Context) -> CrossFit:
        scorers, margins, width = {}, {}, len(sample.features.levels)
        for key, columns in distinct(self.columns).items():
            alike = [k for k, each in enumerate(self.columns) if each.tobytes() == key]
            is_alone = len(alike) == 1 < len(self.columns) and folds.spare[folds.part != alike[0]].any()
            own = replace(folds, part=np.where(folds.part == alike[0], folds.part, -1)) if is_alone else folds
            fit = self.backend.cross_fit(
                replace(sample, features=narrowed(sample.features, columns)), own, context
            )
            for k in alike:
                scorers[k], margins[k] = (
                    selected(fit.scorers[0 if is_alone else k], columns, width),
                    fit.margins,
                )
        return CrossFit(
            [scorers[k] for k in sorted(scorers)], out_of_fold(folds, lambda k, rows: margins[k][rows])
        )
