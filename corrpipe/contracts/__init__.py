"""All that a plugin's author imports: the base classes, the records they exchange, and `hookimpl`."""

from corrpipe.contracts.backend import (
    Backend,
    ClusterSample,
    Context,
    CrossFit,
    Features,
    Folds,
    Sample,
    Scorer,
)
from corrpipe.contracts.hooks import hookimpl
from corrpipe.contracts.noise import Estimator, Evidence, LabelKind, Measure, NoiseModel, Traits
from corrpipe.contracts.types import Floats, Ints, Mask
from corrpipe.contracts.varying import Counts, VaryingNoise
from corrpipe.errors import InputError

__all__ = [
    "Backend",
    "ClusterSample",
    "Context",
    "Counts",
    "CrossFit",
    "Estimator",
    "Evidence",
    "Features",
    "Floats",
    "Folds",
    "InputError",
    "Ints",
    "LabelKind",
    "Mask",
    "Measure",
    "NoiseModel",
    "Sample",
    "Scorer",
    "Traits",
    "VaryingNoise",
    "hookimpl",
]
