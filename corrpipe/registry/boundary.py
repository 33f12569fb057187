"""The base of the guards: wrappers that check what a plugin returns, and name the plugin in any error."""

import math
from numbers import Real
from typing import Any, Generic, TypeVar

import numpy as np

from corrpipe.contracts import Floats
from corrpipe.errors import CannotSaveError, InputError, PluginError

T = TypeVar("T")
# These already say whose fault they are, or are nobody's.
_NOT_BLAMED = (InputError, PluginError, CannotSaveError, MemoryError)


class Guard(Generic[T]):
    """Wraps the plugin `inner`. `label` names it and its provider, as the subject of an error's sentence."""

    def __init__(self, inner: T, label: str) -> None:
        self.inner = inner
        self.label = label

    def __repr__(self) -> str:
        return repr(self.inner)

    def _call(self, method: str, *arguments: Any, passing: tuple[type[Exception], ...] = ()) -> Any:
        """Call the plugin's method. An error becomes a PluginError, unless it is ours or among `passing`."""
        try:
            return getattr(self.inner, method)(*arguments)
        except Exception as error:
            if isinstance(error, _NOT_BLAMED + passing):
                raise
            raise PluginError(f"{self.label} failed in {method}: {type(error).__name__}: {error}") from error

    def _fault(self, method: str, problem: str) -> PluginError:
        return PluginError(f"{self.label} broke its contract: {method} {problem}.")

    def _pair(self, method: str, value: Any) -> tuple[Any, Any]:
        try:
            first, second = value
        except (TypeError, ValueError):
            raise self._fault(method, f"must return a pair, and returned {brief(value)}") from None
        return first, second

    def _share(self, method: str, value: Any) -> float:
        """`value` as a float in [0, 1]."""
        if type(value) is float and 0 <= value <= 1:  # The usual case, many thousand times in each fit.
            return value
        if isinstance(value, np.ndarray) and value.ndim == 0:
            value = value.item()
        if not isinstance(value, float | Real) or math.isnan(value):
            raise self._fault(method, f"must return a number, and returned {brief(value)}")
        if not -1e-9 <= float(value) <= 1 + 1e-9:  # Rounding may overshoot.
            raise self._fault(method, f"returned {float(value):g}, which is outside [0, 1]")
        return min(max(float(value), 0.0), 1.0)

    def _array(self, method: str, value: Any, shape: tuple[int, ...]) -> Floats:
        """`value` as floats of this shape, without a copy if it already is."""
        try:
            array = np.asarray(value)
        except (TypeError, ValueError):
            array = np.asarray(None)
        if array.dtype.kind not in "fiub":
            raise self._fault(method, f"must return an array of numbers, and returned {brief(value)}")
        if array.shape != shape:
            raise self._fault(method, f"returned shape {array.shape} where {shape} was due")
        return array if array.dtype.kind == "f" else array.astype(float)

    def _finite(self, method: str, value: Any, shape: tuple[int, ...]) -> Floats:
        array = self._array(method, value, shape)
        if not np.isfinite(array).all():
            raise self._fault(method, "returned NaN or infinite values")
        return array

    def _amounts(self, method: str, value: Any, shape: tuple[int, ...]) -> Floats:
        """`value` as floats of this shape, which must be finite and not negative."""
        array = self._finite(method, value, shape)
        if (array < 0).any():
            raise self._fault(method, "returned negative values")
        return array


def brief(value: Any) -> str:
    """Describe a value for a message: a number as itself, and anything else by type, as it may hold user
    data.
    """
    return repr(value) if value is None or isinstance(value, Real) else f"a {type(value).__name__}"
