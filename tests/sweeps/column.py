"""A local backend for tests of sweeps: a line on one column. It notes each training beside this file."""

import json
import os
from pathlib import Path

import numpy as np

from corrpipe.contracts import Backend, Scorer, hookimpl

HERE = Path(__file__).parent


class Line(Scorer):
    def __init__(self, index, slope, intercept):
        self.index, self.slope, self.intercept = index, slope, intercept

    def margin(self, features):
        return self.slope * features.values[:, self.index].astype(float) + self.intercept

    def save(self, folder):
        (folder / "line.json").write_text(json.dumps(vars(self)))


class Column(Backend):
    """A file named `interrupt-INDEX` or `crash-INDEX` stops that column's next training."""

    def __init__(self, index: int = 0):
        self.index = index

    def cross_fit(self, sample, folds, context):
        with (HERE / "trainings.log").open("a") as log:
            log.write(f"{os.getpid()} {self.index}\n")
        if self._is_told_to("interrupt"):
            raise KeyboardInterrupt
        if self._is_told_to("crash"):
            os._exit(1)
        return super().cross_fit(sample, folds, context)

    def fit(self, train, valid, context):
        slope, intercept = np.polyfit(train.features.values[:, self.index], 4 * train.target - 2, 1)
        return Line(self.index, float(slope), float(intercept))

    def load(self, folder):
        return Line(**json.loads((folder / "line.json").read_text()))

    def _is_told_to(self, what):
        order = HERE / f"{what}-{self.index}"
        return order.exists() and order.unlink() is None


@hookimpl
def corrpipe_backends():
    return {"column": Column}
