"""All that is learned from a table: the result, the model, and what is known of each row.

This is what runs, the classifier and audits read, whether the label is yes/no or has more classes.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from corrpipe.contracts import Floats, Ints
from corrpipe.learning.model import Predictor
from corrpipe.result import Result
from corrpipe.review.pool import Pool


@dataclass(frozen=True)
class Findings(ABC):
    """There is a `model` only if a backend was trained. Arrays follow the order of the training rows."""

    result: Result
    model: Predictor | None

    @property
    @abstractmethod
    def suspicion(self) -> Floats:
        """For each labelled row, the probability that its label is wrong."""

    @property
    @abstractmethod
    def posterior(self) -> Floats:
        """For each labelled row, the probability of being truly positive, or one for each class."""

    @property
    @abstractmethod
    def posterior_of_unlabelled(self) -> Floats:
        """The same for the rows that have no label."""

    @property
    @abstractmethod
    def pools(self) -> Mapping[str, Pool]:
        """By name, the pool of each set of rows that a review sheet can be drawn from."""

    @property
    @abstractmethod
    def best_labels(self) -> Mapping[str, tuple[Floats, Floats]]:
        """By the name of a set of rows: each one's best label, and the probability that it is right.

        Only a check changes a test label, or the model would be tested against its own predictions. A blank
        label is filled in only if there is a model, and its verdict is not `uncertain`.
        """

    @property
    @abstractmethod
    def replicates(self) -> Mapping[str, Floats]:
        """The bootstrap's replicates of each figure, by which a sweep compares its trials."""

    @property
    @abstractmethod
    def has_one_labeller(self) -> bool:
        """Whether `result.noise_by`, if there is one, speaks of the label column itself."""

    @abstractmethod
    def inferred(self, posterior: Floats) -> dict[str, Any]:
        """The columns of `inferred_labels.csv`, for rows with this posterior."""

    @abstractmethod
    def about_suspects(self, rows: Ints) -> dict[str, Any]:
        """The columns that `suspects.csv` adds for these labelled rows."""
