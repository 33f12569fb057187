"""The estimate of the noise, whether it comes from the labels or from checked rows."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from corrpipe.contracts import Floats
from corrpipe.errors import Notice
from corrpipe.inference.posterior import Posterior
from corrpipe.inference.scenario import Scenario
from corrpipe.inference.summary import Resampled, Summary
from corrpipe.maths.calibration import Calibration
from corrpipe.result import Verdict

WEAKEST_FIRST: tuple[Verdict, ...] = ("uncertain", "estimated", "given", "verified")


@dataclass(frozen=True)
class View:
    """A tally, and the scenario that turns its observed rates into true ones."""

    sample: Resampled
    scenario: Scenario


@dataclass(frozen=True)
class NoiseEstimate(ABC):
    """The first scenario gives each figure's value. An interval spans all the scenarios."""

    scenarios: Sequence[Scenario]
    sources: Mapping[str, Verdict]
    reasons: Sequence[str]
    notices: Sequence[Notice]

    @property
    def verdict(self) -> Verdict:
        return min(self.sources.values(), key=WEAKEST_FIRST.index)

    def mass(self, labels: Resampled, row: int) -> Floats:
        """By bin, the mass of the rows that the posteriors describe."""
        return np.asarray(labels.pos[row] + labels.neg[row])

    @abstractmethod
    def views(self, summary: Summary, labels: Resampled, same_rows: bool = True) -> list[View]:
        """The ways to read true rates from these rows, the central one first."""

    @abstractmethod
    def posteriors(
        self, summary: Summary, labels: Resampled, row: int
    ) -> tuple[Calibration, list[Posterior]]:
        """The calibration of the labels, and each plausible posterior, from one row of the weights."""

    @abstractmethod
    def within(self, summary: Summary, labels: Resampled) -> "NoiseEstimate":
        """The estimate for a subgroup of the rows."""
