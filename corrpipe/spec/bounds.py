"""The limits that `require` sets on one number of a result."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from corrpipe.errors import InputError

#: By the suffix of a condition's name, the part of a figure that it limits.
PARTS = {"": "value", "_low": "low", "_high": "high", "_observed": "observed", "_true": "true"}


@dataclass(frozen=True)
class Bound:
    """The limits on one figure. `place` is the path of keys to it in a result."""

    name: str
    place: tuple[str, ...]
    least: float
    most: float

    def failure(self, result: Mapping[str, Any]) -> str | None:
        value: Any = result
        for step in self.place:
            value = (value or {}).get(step)
        if value is None or math.isnan(value):
            return f"{self.name} is required, but this run cannot know it"
        if value < self.least:
            return f"{self.name} is {_apart(value, self.least)}, below the required {self.least:g}"
        if value > self.most:
            return f"{self.name} is {_apart(value, self.most)}, above the allowed {self.most:g}"
        return None


def limits(wanted: Any, more_is_better: bool | None, key: str) -> tuple[float, float]:
    """The minimum and maximum of a condition. A bare number is the worst that will do."""
    if not isinstance(wanted, dict):
        if more_is_better is None:
            raise InputError(
                f"{key} is neither better high nor low. Write {{min: ...}} or {{max: ...}}.", key
            )
        wanted = {"min" if more_is_better else "max": wanted}
    numbers = all(type(limit) in (int, float) for limit in wanted.values())
    if not (wanted and numbers and wanted.keys() <= {"min", "max"}):
        raise InputError(f"{key} should be a number such as 0.85, or {{min: ..., max: ...}}.", key)
    least, most = wanted.get("min", -math.inf), wanted.get("max", math.inf)
    if least > most:
        raise InputError(f"{key} has its min above its max. Swap them.", key)
    return least, most


def _apart(value: float, limit: float) -> str:
    """`value` with enough digits to differ from `limit`."""
    return f"{value:.4g}" if float(f"{value:.4g}") != limit else repr(value)
