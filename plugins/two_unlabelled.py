"""A noise model. In the YAML: `noise: {name: two_unlabelled, richer: 0.8, poorer: 0.3, population: 0.4}`.

The label says which sample a row came from: 1 for the one that is richer in positives.
"""

from dataclasses import dataclass

from corrpipe.contracts import Evidence, InputError, NoiseModel, hookimpl


@dataclass
class TwoUnlabelled(NoiseModel):
    """Two unlabelled samples, each with a known share of positives."""

    richer: float
    poorer: float
    population: float | None = None
    two_samples = True

    def __post_init__(self) -> None:
        if not 0 <= self.poorer < self.richer <= 1:
            raise InputError("Give two shares from 0 to 1, with richer above poorer.", "richer")
        if self.population is not None and not 0 < self.population < 1:
            raise InputError("Give the population's share of positives, between 0 and 1.", "population")

    def mixture(self, evidence: Evidence) -> tuple[float, float]:
        return 1 - self.richer, self.poorer

    def prior(self, alpha: float, beta: float, base_rate: float) -> float | None:
        return self.population


@hookimpl
def corrpipe_noise_models() -> dict[str, type[NoiseModel]]:
    return {"two_unlabelled": TwoUnlabelled}
