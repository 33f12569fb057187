"""The four hooks. Each takes no arguments, and returns factories by the name that a user writes.

A name has letters, digits, `_`, `.` and `-`. A factory is usually the plugin's class, and the first line of
its docstring is its description. The YAML options become its keyword arguments:

- pydantic checks each against its annotation. A factory with `**kwargs` gets unknown options unchecked.
- To refuse a value yourself, raise ``InputError("cause and fix", "option_name")``.
- An option annotated `Backend` or `Sequence[Backend]` is written as `backend` is, and arrives built.
"""

from collections.abc import Callable, Mapping

import pluggy

from corrpipe.contracts.backend import Backend
from corrpipe.contracts.noise import Estimator, Measure, NoiseModel
from corrpipe.contracts.varying import VaryingNoise

hookspec = pluggy.HookspecMarker("corrpipe")
hookimpl = pluggy.HookimplMarker("corrpipe")


@hookspec
def corrpipe_noise_models() -> Mapping[str, Callable[..., NoiseModel | VaryingNoise]]:
    """Offer values for the `noise` key."""
    raise NotImplementedError


@hookspec
def corrpipe_backends() -> Mapping[str, Callable[..., Backend]]:
    """Offer values for the `backend` key."""
    raise NotImplementedError


@hookspec
def corrpipe_estimators() -> Mapping[str, Callable[..., Estimator]]:
    """Offer values for the `estimator` key."""
    raise NotImplementedError


@hookspec
def corrpipe_measures() -> Mapping[str, Callable[..., Measure]]:
    """Offer values for the `measure` key."""
    raise NotImplementedError
