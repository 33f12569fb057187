"""The sequence from rows to findings, for a label with more than two classes."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class ClassLearner:
    """The `Learner` of the classes with these names."""

    names: tuple[Any, ...]
