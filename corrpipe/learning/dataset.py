"""A table, ready to learn from or to judge scores on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from corrpipe.contracts import Floats, Ints, Mask
from corrpipe.errors import Notice
from corrpipe.inference.from_checks import CheckedRows


@dataclass(frozen=True)
class Checks:
    """Rows whose true label someone checked. Each stands for `weights` rows; `sampled` ones were random."""

    positions: Ints
    truth: Floats
    weights: Floats
    sampled: Mask
    notices: Sequence[Notice] = ()


@dataclass(frozen=True)
class Dataset:
    """`labels` are 1 and 0, or confidences; only held-out rows may have NaN. `truth` is NaN where unknown."""

    features: Any
    labels: Floats
    groups: Any = None
    truth: Floats | None = None
    checks: Checks | None = None

    def group_codes(self) -> Ints | None:
        """Codes from 0. A row with no group is a group of its own."""
        if self.groups is None:
            return None
        codes: Ints = pd.factorize(np.asarray(self.groups))[0]
        alone = codes < 0
        codes[alone] = codes.max() + 1 + np.arange(alone.sum())
        return codes

    def checked_rows(self, values: Floats, blocks: Ints) -> CheckedRows | None:
        if (checks := self.checks) is None or not len(checks.positions):
            return None
        at = checks.positions
        return CheckedRows(
            values[at], self.labels[at], checks.truth, checks.weights, checks.sampled, blocks[at], len(values)
        )
