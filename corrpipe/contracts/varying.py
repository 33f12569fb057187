"""Noise models whose rates vary from row to row.

Each label has its own *floor* and *ceiling*: the chance that it is positive if its row is truly negative,
and if it is truly positive. That is its likelihood. corrpipe puts like labels in a *stratum*, counts each
stratum's labels by true class as far as it can tell, and asks the noise model for the ends. Then it counts
again.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from corrpipe.contracts.noise import LabelKind
from corrpipe.contracts.types import Floats

if TYPE_CHECKING:
    import pandas as pd

ColumnKind = Literal["number", "category", "date"]
#: Among a noise model's columns, it stands for the one that `data.time` names.
TIME = "data.time"


@dataclass(frozen=True)
class Counts:
    """The labels of one true class: `total` in all, of which `yes` are positive.

    Both are replicates by strata, and hold fractions. A stratum may be empty.
    """

    yes: Floats
    total: Floats


class VaryingNoise(ABC):
    """How the labels went wrong, where that depends on something that was recorded with them."""

    #: Under "positive_unlabelled" the floor is 0. Under "votes" the strata are the labellers.
    label_kind: LabelKind = "binary"
    #: The columns that it needs, which are then no features. A date arrives as days since 1970.
    columns: Mapping[str, ColumnKind] = {}
    #: What it takes for granted, as a sentence for the result's reasons.
    assumption: str = ""

    def prepared(self, table: "pd.DataFrame", labels: Floats) -> "VaryingNoise":
        """This model, with whatever it learns from its columns and the labels alone."""
        return self

    def conditions(self, table: "pd.DataFrame", labels: Floats) -> "pd.DataFrame":
        """What each row's rates depend on, from that row's own columns. Refuse a bad row here."""
        return table

    @abstractmethod
    def ends(self, strata: "pd.DataFrame", negatives: Counts, positives: Counts) -> tuple[Floats, Floats]:
        """The floor and the ceiling that fit these counts, by replicate and stratum.

        `strata` has the conditions of each stratum. Close numbers share one, under their median.
        """
