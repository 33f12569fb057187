"""The findings for a label with more than two classes."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from corrpipe.classes.assessing import ClassAssessment
from corrpipe.classes.cleaning import best_labels
from corrpipe.classes.crossing import one_hot
from corrpipe.classes.pools import pools_of
from corrpipe.contracts import Floats, Ints
from corrpipe.learning.classes.model import ClassModel
from corrpipe.learning.findings import Findings
from corrpipe.review.pool import Pool
from corrpipe.review.routing import UNLABELLED


@dataclass(frozen=True)
class ClassFindings(Findings):
    """`names` are the classes as the labels spell them, in the order of the posterior's columns."""

    model: ClassModel | None
    names: tuple[Any, ...]
    assessment: ClassAssessment

    @property
    def posterior(self) -> Floats:
        return self.assessment.posterior

    @cached_property
    def suspicion(self) -> Floats:
        return suspicion_of(self.posterior, self.assessment.rows.labels.astype(int))

    @cached_property
    def posterior_of_unlabelled(self) -> Floats:
        """A row with no label has its answer, or goes by its features, or else has the others' mean."""
        if not (rows := self.assessment.unlabelled):
            return np.empty((0, len(self.names)))
        guess = self.posterior.mean(axis=0)
        if self.model is not None:
            guess = self.model.probabilities(self.model.encoder.transform(rows.columns))
        return np.where(rows.checked[:, None], one_hot(rows.answers, len(self.names)), guess)

    @cached_property
    def pools(self) -> dict[str, Pool]:
        return pools_of(self.assessment)

    @property
    def best_labels(self) -> Mapping[str, tuple[Floats, Floats]]:
        best = best_labels(self.assessment)
        if self.model is not None and self.result.verdict != "uncertain":
            posterior = self.posterior_of_unlabelled
            best[UNLABELLED] = posterior.argmax(axis=1).astype(float), posterior.max(axis=1)
        return best

    @property
    def replicates(self) -> Mapping[str, Floats]:
        return self.assessment.replicates

    @property
    def has_one_labeller(self) -> bool:
        return self.assessment.rows.votes is None

    def inferred(self, posterior: Floats) -> dict[str, Any]:
        each = {f"probability_{name}": own for name, own in zip(self.names, posterior.T, strict=True)}
        return {"probability": posterior.max(axis=1), "label": likeliest(posterior, self.names), **each}

    def about_suspects(self, rows: Ints) -> dict[str, Any]:
        return {"likeliest": likeliest(self.posterior[rows], self.names), "suspicion": self.suspicion[rows]}


def suspicion_of(posterior: Floats, labels: Ints) -> Floats:
    """The probability of all the classes but each row's label. Summed, so that tiny ones keep their order."""
    others = labels[:, None] != np.arange(posterior.shape[1])
    return np.asarray(posterior.sum(axis=1, where=others).clip(0, 1))


def likeliest(posterior: Floats, names: tuple[Any, ...]) -> Any:
    """The name of each row's likeliest class, as a column."""
    return pd.Index(names).array.take(posterior.argmax(axis=1))
