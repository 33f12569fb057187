"""The trained model of a label with more than two classes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from corrpipe.classes.link import Link
from corrpipe.contracts import Floats, Scorer
from corrpipe.learning.model import Predictor
from corrpipe.tables.features.encoder import Encoder
from corrpipe.threads import default_threads


@dataclass
class ClassModel(Predictor):
    """`scorers` has, for each class, each fold's model of that class against the rest. A row is predicted to
    be of the class with the largest probability times its entry in `gains`."""

    encoder: Encoder = field(repr=False)
    classes: tuple[Any, ...]
    scorers: Sequence[Sequence[Scorer]] = field(repr=False)
    link: Link = field(repr=False)
    gains: Floats = field(repr=False)
    backend: Mapping[str, Any]
    plugins: Sequence[Mapping[str, Any]] = field(repr=False)
    extras: dict[str, Any] = field(default_factory=dict, repr=False)
    threads: int = field(default_factory=default_threads, repr=False)
