"""Records with one entry a row, which can be cut and joined whole."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from corrpipe.contracts import Features, Ints, Mask


@dataclass(frozen=True)
class PerRow:
    """A record whose fields each have one entry a row, or are None. `take` and `+` carry every field."""

    def take(self, keep: Mask | Ints) -> Self:
        """The rows that a mask or a list of indices picks."""
        if keep.dtype == bool:
            if keep.all():
                return self
            keep = np.flatnonzero(keep)
        return replace(self, **{name: _take(each, keep) for name, each in vars(self).items()})

    def __add__(self, other: Self) -> Self:
        return replace(self, **{name: _join(each, getattr(other, name)) for name, each in vars(self).items()})

    def __sizeof__(self) -> int:
        """The bytes in the arrays. Dask sends work to whichever of its inputs is the largest."""
        return sum(getattr(each, "nbytes", 0) for each in vars(self).values())


def stacked(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    """The rows of both frames, with the types that they would have had if read as one."""
    if not len(first) or not len(second):
        return second if len(second) else first
    both = pd.concat([first, second])
    categories = [name for name, dtype in first.dtypes.items() if isinstance(dtype, pd.CategoricalDtype)]
    both = both.astype(dict.fromkeys(categories, "category")) if categories else both
    both.attrs = first.attrs
    return both


def _take(values: Any, keep: Any) -> Any:
    if isinstance(values, pd.DataFrame | Features | PerRow):
        return values.take(keep)
    return None if values is None else values[keep]


def _join(first: Any, second: Any) -> Any:
    if isinstance(first, pd.DataFrame):
        return stacked(first, second)
    if isinstance(first, Features):
        return replace(first, values=np.concatenate([first.values, second.values]))
    if isinstance(first, PerRow):
        return first + second
    return None if first is None else np.concatenate([first, second])
