"""The plugins and settings that turn scores into a result."""

from dataclasses import dataclass
from functools import cached_property

from corrpipe.contracts import Estimator, Floats, Measure, NoiseModel, VaryingNoise
from corrpipe.contracts.varying import ColumnKind
from corrpipe.inference.earlier import EarlierRun
from corrpipe.maths.bootstrap import block_weights


@dataclass(frozen=True)
class Method:
    """The noise model, estimator and measure of a run, and its seed.

    `variants` is the noise model alone or, when rates were given as ranges, the model at a grid of values
    from the middle outward. `corners` are those at the ends of the ranges.
    """

    noise_name: str
    variants: tuple[NoiseModel, ...]
    corners: tuple[NoiseModel, ...]
    estimator: Estimator
    measure_name: str
    measure: Measure
    seed: int
    #: The run whose rates are carried over, under `rates_from`.
    earlier: EarlierRun | None = None

    @property
    def noise(self) -> NoiseModel:
        return self.variants[0]

    @property
    def yes_no(self) -> bool:
        """Whether each row's label names a class, and is not a confidence."""
        return self.noise.label_kind != "confidence"

    @property
    def varying(self) -> VaryingNoise | None:
        return getattr(self.noise, "varying", None)

    @property
    def columns(self) -> dict[str, ColumnKind]:
        """The columns that the noise model reads, each with its kind."""
        if self.varying is not None:
            return dict(self.varying.columns)
        return {} if self.noise.chance is None else {self.noise.chance: "number"}

    @property
    def has_flip_rates(self) -> bool:
        """Whether the table is one sample with yes/no labels, so that ρ₊ and ρ₋ mean something."""
        return self.yes_no and not self.noise.two_samples

    @cached_property
    def weights(self) -> Floats:
        """The bootstrap's weight of each block in each replicate."""
        return block_weights(self.seed)
