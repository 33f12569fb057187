"""One account of the noise, for every replicate of the bootstrap."""

from dataclasses import dataclass, replace

import numpy as np

from corrpipe.contracts import Evidence, Floats, NoiseModel
from corrpipe.maths.mixture import mixtures_from_ranges, positive_share, range_from_mixture

#: The least share of the signal, 1 − α − β, that a correction divides by. It only keeps figures finite.
LEAST_KEPT = 1e-4


@dataclass(frozen=True)
class Scenario:
    """One account of the noise: the mixture (α, β) and the prior, with one entry a bootstrap replicate.

    `unseen` are the shares of all negatives that the table does not show, and that would score below, and
    above, every row in it.
    """

    noise: NoiseModel
    base_rate: Floats
    alpha: Floats
    beta: Floats
    prior: Floats | None
    unseen: tuple[float, float] = (0.0, 0.0)

    @classmethod
    def of(cls, noise: NoiseModel, base_rate: Floats, alpha: Floats, beta: Floats) -> "Scenario":
        """The scenario with this mixture, and the prior that the noise model derives. α + β is kept under
        1.
        """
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
        """The scenario that the noise model derives from a base rate, a floor and a ceiling."""
        rows = np.column_stack(np.broadcast_arrays(base_rate, floor, ceiling)).tolist()
        alpha, beta = np.array([noise.mixture(Evidence(c, low, high, *clear)) for c, low, high in rows]).T
        return cls.of(noise, base_rate, alpha, beta)

    @property
    def ends(self) -> tuple[Floats, Floats]:
        """The floor and the ceiling: how often a true negative, and a true positive, is labelled positive."""
        return range_from_mixture(self.base_rate, self.alpha, self.beta)

    @property
    def share(self) -> Floats:
        """The truly positive share of the table's mass. In a table of one sample, it is the prior."""
        return positive_share(self.base_rate, self.alpha, self.beta)

    def rates(self) -> dict[str, Floats | None]:
        """The replicates of each noise rate and of the prior, by name."""
        floor, ceiling = self.ends
        return {
            "rho_pos": 1 - ceiling,
            "rho_neg": floor,
            "alpha": self.alpha,
            "beta": self.beta,
            "prior": self.prior,
        }

    def with_unseen(self, below: float, above: float) -> "Scenario":
        """This scenario if these shares of the negatives were missing from the table, which changes the
        prior.

        A negative share means that the table shows more negatives than there are.
        """
        if (below, above) == self.unseen == (0, 0):
            return self
        base_rate = self.base_rate / (self.base_rate + (1 - self.base_rate) / (1 - below - above))
        prior = Scenario.of(self.noise, base_rate, self.alpha, self.beta).prior
        return replace(self, prior=prior, unseen=(below, above))

    def at(self, base_rate: Floats) -> "Scenario":
        """The same noise in other rows, whose share of positive labels is `base_rate`.

        A table of one sample keeps its flip rates, and one of two samples keeps its mixture.
        """
        if self.noise.two_samples:
            return Scenario.of(self.noise, base_rate, self.alpha, self.beta)
        alpha, beta = mixtures_from_ranges(base_rate, *self.ends)
        return Scenario.of(self.noise, base_rate, alpha, beta).with_unseen(*self.unseen)

    def within(self, base_rate: Floats) -> "Scenario":
        """The scenario of a subgroup with this share of positive labels, and the same floor and ceiling.

        A prior that the user gave is the whole population's, so the subgroup then has none.
        """
        noise, (alpha, beta) = self.noise.without_rates(), mixtures_from_ranges(base_rate, *self.ends)
        scenario = Scenario.of(noise, base_rate, alpha, beta).with_unseen(*self.unseen)
        return replace(scenario, prior=None) if noise.traits.prior == "given" else scenario


def priors(noise: NoiseModel, base_rate: Floats, alpha: Floats, beta: Floats) -> Floats | None:
    """The noise model's prior in each replicate, or None if it cannot know one."""
    found = list(map(noise.prior, alpha.tolist(), beta.tolist(), base_rate.tolist()))
    return None if found[0] is None else np.clip(np.array(found, dtype=float), 1e-9, 1 - 1e-9)
