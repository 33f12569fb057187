"""What a run keeps so that rows can be drawn for review later."""

import zipfile
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

from corrpipe.contracts import Floats, Ints, Mask
from corrpipe.errors import InputError
from corrpipe.files import atomic_path
from corrpipe.tables.hashing import Hashes

FORMAT_VERSION = 2
#: The `design` of a table of known positives, as pools store it.
ALL_POSITIVE = "confidence"
#: The `design` of one sample whose labels are the codes of classes.
CLASSES = "classes"


@dataclass(frozen=True)
class Pool:
    """The unchecked rows that a draw chooses from, and what it needs to know about them.

    The candidates, at `positions`, are sorted by label and score. In a large table they are a random
    subset of the rows, each included with probability `entered`. `wrong` is a cautious estimate of the
    probability that a label is wrong, and a row's inclusion probability will be in proportion to its
    `priority`.

    `likeliest` are the positions of the most suspect rows, worst first, and `suspicion` is the probability
    that each has a wrong label. Of the table's `rows`, `checked` have been checked, and `sampled` of those
    were drawn at random.
    """

    positions: Ints
    labels: Floats
    entered: Floats
    priority: Floats
    wrong: Floats
    likeliest: Ints
    suspicion: Floats
    rows: int
    checked: int
    sampled: int
    design: str  # "one_sample", "two_samples", CLASSES or ALL_POSITIVE
    verdict: str
    #: For each candidate, where these apply: its weight, its subgroups' codes, whether no earlier round could
    #: draw it, and the probability that its label is wrong, without the caution that `wrong` has.
    weights: Floats | None = None
    subgroups: Ints | None = None
    unsampled: Mask | None = None
    likely: Floats | None = None
    #: Each candidate's item, under `data.pair`.
    items: Hashes | None = None

    @property
    def row_weights(self) -> Floats:
        return np.ones(len(self.positions)) if self.weights is None else self.weights

    @property
    def expected_wrong(self) -> Floats:
        return self.wrong if self.likely is None else self.likely

    def save(self, path: Path) -> None:
        with atomic_path(path) as draft:
            known = {name: value for name, value in vars(self).items() if value is not None}
            np.savez(draft, format_version=FORMAT_VERSION, **known)

    @classmethod
    def load(cls, path: Path) -> "Pool":
        try:
            with np.load(path, allow_pickle=False) as saved:
                version = int(saved["format_version"])
                if version <= FORMAT_VERSION:
                    arrays = {each.name: saved[each.name] for each in fields(cls) if each.name in saved}
                    return cls(**{name: each if each.ndim else each.item() for name, each in arrays.items()})
        except (OSError, TypeError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
            raise InputError(
                f"{path} is missing or damaged. Repeat the run, and review the new one."
            ) from None
        raise InputError(f"{path} was written by a newer corrpipe. Upgrade corrpipe to review that run.")
