"""The four kinds of plugin."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from corrpipe.contracts import Backend, Estimator, Measure, NoiseModel, VaryingNoise
from corrpipe.registry.backend_guard import GuardedBackend
from corrpipe.registry.guards import GuardedEstimator, GuardedMeasure
from corrpipe.registry.varying_guard import guard_noise


@dataclass(frozen=True)
class Kind:
    """`key` is the YAML key that names a plugin of this kind, and `noun` is what messages call it."""

    key: str
    noun: str
    hook: str
    base: type
    guard: Callable[[Any, str], Any]
    #: Other base classes that will do.
    also: tuple[type, ...] = ()

    @property
    def bases(self) -> tuple[type, ...]:
        return self.base, *self.also


NOISE = Kind("noise", "noise model", "corrpipe_noise_models", NoiseModel, guard_noise, (VaryingNoise,))
BACKEND = Kind("backend", "backend", "corrpipe_backends", Backend, GuardedBackend)
ESTIMATOR = Kind("estimator", "estimator", "corrpipe_estimators", Estimator, GuardedEstimator)
MEASURE = Kind("measure", "measure", "corrpipe_measures", Measure, GuardedMeasure)
KINDS = (NOISE, BACKEND, ESTIMATOR, MEASURE)
