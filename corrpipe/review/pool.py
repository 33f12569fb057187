"""What a run keeps so that rows can be drawn for review later."""

import zipfile
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

from corrpipe.contracts import Floats, Ints
from corrpipe.errors import InputError
from corrpipe.files import atomic_path

FORMAT_VERSION = 1
#: The `design` of a table of known positives, as pools store it.
ALL_POSITIVE = "confidence"


@dataclass(frozen=True)
class Pool:
    """What a draw needs to know about the unchecked rows.

    The candidates are in order of label and score. In a large table they are a random part of the rows, each
    there with probability `entered`. `wrong` is a cautious guess that a label is wrong, and `priority` is in
    proportion to the chance of being drawn. `likeliest` are the most suspect rows, worst first.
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
    design: str  # "one_sample", "two_samples" or ALL_POSITIVE
    verdict: str

    def save(self, path: Path) -> None:
        with atomic_path(path) as draft:
            np.savez(draft, format_version=FORMAT_VERSION, **vars(self))

    @classmethod
    def load(cls, path: Path) -> "Pool":
        try:
            with np.load(path, allow_pickle=False) as saved:
                version = int(saved["format_version"])
                if version <= FORMAT_VERSION:
                    arrays = [saved[field.name] for field in fields(cls)]
                    return cls(*(array if array.ndim else array.item() for array in arrays))
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
            raise InputError(
                f"{path} is missing or damaged. Repeat the run, and review the new one."
            ) from None
        raise InputError(f"{path} was written by a newer corrpipe. Upgrade corrpipe to review that run.")
