"""The trained model: from raw columns to a score, a probability and a prediction."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from corrpipe.analysis.teaching import Ranker
from corrpipe.contracts import Features, Floats, Scorer
from corrpipe.errors import Notice, warn
from corrpipe.inference.posterior import Posterior
from corrpipe.maths.calibration import Calibration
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

    def predict_batch(self, table: Any) -> tuple[pd.DataFrame, list[Notice], Census]:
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
        index = table.index if isinstance(table, pd.DataFrame) else None
        return pd.DataFrame(columns, index, copy=False), notices, self.encoder.census(features)

    def margins(self, features: Features) -> Floats:
        with bounded(self.threads):
            margins = mean_margin(self.scorers, features)
            return margins if self.ranker is None else self.ranker.margins(margins, features)


def mean_margin(scorers: Sequence[Scorer], features: Features) -> Floats:
    if not len(features):
        return np.empty(0)
    return np.asarray(sum(scorer.margin(features) for scorer in scorers) / len(scorers))
