"""One account of the noise, for every replicate of the bootstrap."""

from dataclasses import dataclass, replace

import numpy as np

from corrpipe.contracts import Evidence, Floats, NoiseModel
from corrpipe.maths.mixture import mixture_from_range, range_from_mixture

#: The least share of the signal, 1 − α − β, that a correction divides by. It only keeps figures finite.
LEAST_KEPT = 1e-4


@dataclass(frozen=True)
class Scenario:
    """A mixture and a prior, one entry a replicate.

    `unseen` is the share of all negatives that the table does not show, and that score below, and above,
    every row in it.
    """

    noise: NoiseModel
    base_rate: Floats
    alpha: Floats
    beta: Floats
    prior: Floats | None
    unseen: tuple[float, float] = (0.0, 0.0)

    @classmethod
    def of(cls, noise: NoiseModel, base_rate: Floats, alpha: Floats, beta: Floats) -> "Scenario":
        shrink = np.minimum(1, (1 - LEAST_KEPT) / np.maximum(alpha + beta, LEAST_KEPT))
        alpha, beta = alpha * shrink, beta * shrink
        return cls(noise, base_rate, alpha, beta, priors(noise, base_rate, alpha, beta))

    @classmethod
    def solve(
        cls,
        noise: NoiseModel,
        base_rate: Floats,
        floor: Floats | float,
        ceiling: Floats | float,
        clear: tuple[bool, bool] = (True, True),
    ) -> "Scenario":
        """What the noise model makes of this evidence."""
        rows = np.column_stack(np.broadcast_arrays(base_rate, floor, ceiling)).tolist()
        alpha, beta = np.array([noise.mixture(Evidence(c, low, high, *clear)) for c, low, high in rows]).T
        return cls.of(noise, base_rate, alpha, beta)

    @property
    def ends(self) -> tuple[Floats, Floats]:
        """The floor and the ceiling."""
        return range_from_mixture(self.base_rate, self.alpha, self.beta)

    def rates(self) -> dict[str, Floats | None]:
        floor, ceiling = self.ends
        return {
            "rho_pos": 1 - ceiling,
            "rho_neg": floor,
            "alpha": self.alpha,
            "beta": self.beta,
            "prior": self.prior,
        }

    def with_unseen(self, below: float, above: float) -> "Scenario":
        """A negative share means that the table shows more negatives than there are."""
        base_rate = self.base_rate / (self.base_rate + (1 - self.base_rate) / (1 - below - above))
        prior = Scenario.of(self.noise, base_rate, self.alpha, self.beta).prior
        return replace(self, prior=prior, unseen=(below, above))

    def at(self, base_rate: Floats) -> "Scenario":
        """The same noise in other rows. One sample keeps its flip rates; two keep their mixture."""
        if self.noise.two_samples:
            return Scenario.of(self.noise, base_rate, self.alpha, self.beta)
        rows = np.column_stack([base_rate, *self.ends]).tolist()
        alpha, beta = np.array([mixture_from_range(*row) for row in rows]).T
        return Scenario.of(self.noise, base_rate, alpha, beta).with_unseen(*self.unseen)

    def within(self, base_rate: Floats) -> "Scenario":
        """A subgroup has the same floor and ceiling. A prior that was given is not its own."""
        rows, noise = np.column_stack([base_rate, *self.ends]).tolist(), self.noise.without_rates()
        alpha, beta = np.array([mixture_from_range(*row) for row in rows]).T
        scenario = Scenario.of(noise, base_rate, alpha, beta).with_unseen(*self.unseen)
        return replace(scenario, prior=None) if noise.traits.prior == "given" else scenario


def priors(noise: NoiseModel, base_rate: Floats, alpha: Floats, beta: Floats) -> Floats | None:
    found = [noise.prior(*row) for row in np.column_stack([alpha, beta, base_rate]).tolist()]
    return None if found[0] is None else np.clip(np.array(found, dtype=float), 1e-9, 1 - 1e-9)
