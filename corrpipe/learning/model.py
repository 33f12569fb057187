"""The trained model: from raw columns to a score, a probability and a prediction."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from corrpipe.analysis.teaching import Ranker
from corrpipe.builtin.backends.blend import Mix
from corrpipe.builtin.backends.shared_work import SHARING, SharedSum
from corrpipe.contracts import Features, Floats, Scorer
from corrpipe.errors import Notice, warn
from corrpipe.inference.posterior import Posterior
from corrpipe.maths.calibration import Calibration
from corrpipe.registry.backend_guard import GuardedScorer
from corrpipe.tables.features.encoder import Encoder
from corrpipe.tables.features.profile import Census
from corrpipe.tables.text.embedding import Effort
from corrpipe.threads import bounded, default_threads


@dataclass
class Model:
    """`backend` is the spec that can load the scorers, and `plugins` says where each plugin came from."""

    encoder: Encoder = field(repr=False)
    scorers: Sequence[Scorer] = field(repr=False)
    calibration: Calibration = field(repr=False)
    posterior: Posterior = field(repr=False)
    threshold: float
    backend: Mapping[str, Any]
    plugins: Sequence[Mapping[str, Any]] = field(repr=False)
    extras: dict[str, Any] = field(default_factory=dict, repr=False)
    threads: int = field(default_factory=default_threads, repr=False)
    #: What checked rows taught, if they changed the ranking.
    ranker: Ranker | None = field(default=None, repr=False)

    def predict(self, table: Any) -> pd.DataFrame:
        """One row for each of the table's, with its index.

        `score` is the corrupted probability. `probability` is that of being truly positive, or NaN when
        the prior is unknown. `prediction` is 1 where the score is at or above the threshold, else 0.
        """
        predictions, notices = self.predict_noting(table)
        warn(notices)
        return predictions

    def predict_noting(self, table: Any) -> tuple[pd.DataFrame, list[Notice]]:
        """The predictions for a whole table, and its warnings."""
        predictions, notices, census = self.predict_batch(table)
        return predictions, notices + self.encoder.drift(census, notices)

    def predict_batch(
        self, table: Any, with_margins: bool = False
    ) -> tuple[pd.DataFrame, list[Notice], Census]:
        """The predictions for a part of a table, and what adds up to the warnings of the whole."""
        table = self.encoder.table_of(table)
        features, notices = self.encoder.transform_noting(table, Effort(self.threads))
        margins = self.margins(features)
        scores = self.calibration(margins)
        known = self.posterior.prior is not None
        columns = {
            "score": scores,
            "probability": self.posterior.in_population(margins) if known else np.full(len(scores), np.nan),
            "prediction": (scores >= self.threshold).astype(np.int64),
        }
        columns |= {"margin": margins} if with_margins else {}
        index = table.index if isinstance(table, pd.DataFrame) else None
        return pd.DataFrame(columns, index, copy=False), notices, self.encoder.census(features)

    def margins(self, features: Features) -> Floats:
        with bounded(self.threads):
            margins = self._mean.margin(features, self.threads)
            return margins if self.ranker is None else self.ranker.margins(margins, features)

    @cached_property
    def _mean(self) -> SharedSum:
        return mean_of(self.scorers)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_mean"}


def mean_of(scorers: Sequence[Scorer]) -> SharedSum:
    """The mean of the scorers, with every blend taken apart. A plugin's scorer keeps its guard."""
    terms, bias = [], 0.0
    waiting = [(1 / len(scorers), scorer) for scorer in scorers]
    for weight, scorer in waiting:
        inner = scorer.inner if isinstance(scorer, GuardedScorer) else scorer
        if type(inner) is Mix:
            bias += weight * inner.bias
            waiting += [
                (weight * by, each) for by, each in zip(inner.weights, inner.scorers, strict=True) if by
            ]
        else:
            terms.append((weight, inner if type(inner) in SHARING else scorer))
    return SharedSum(terms, bias)
