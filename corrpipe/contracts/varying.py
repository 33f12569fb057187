"""Noise models whose rates vary from row to row.

Each label has its own *floor* and *ceiling*: the probability that it is positive if its row is truly
negative, and if it is truly positive. Labels that were made under the same conditions form a *stratum*.
corrpipe fits them as EM does: it alternates between the expected counts of each stratum's labels by true
class, and the floor and ceiling that the noise model fits to those counts.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np

from corrpipe.contracts.noise import LabelKind
from corrpipe.contracts.types import Floats, Mask

if TYPE_CHECKING:
    import pandas as pd

ColumnKind = Literal["number", "category", "date"]
#: Among a noise model's columns, this name means the one that `data.time` names.
TIME = "data.time"
#: A table's `attrs` have this key if its "date" columns hold plain numbers, such as day numbers.
PLAIN_NUMBERS = "plain_numbers"


def is_placeholder(days: Floats) -> Mask:
    """Which dates, as days since 1970, are before the year 1000 or from 2999 on, as 9999-12-31 is."""
    first, last = np.array(["1000", "2999"], "datetime64[D]").astype(float)
    return np.asarray((days < first) | (days >= last))


@dataclass(frozen=True)
class Counts:
    """The expected counts of labels on rows of one true class. They are fractional, and may be 0.

    Parameters
    ----------
    yes : ndarray of shape (n_replicates, n_strata)
        The positive labels, in each bootstrap replicate and stratum.
    total : ndarray of shape (n_replicates, n_strata)
        All the labels.
    """

    yes: Floats
    total: Floats


class VaryingNoise(ABC):
    """How the labels went wrong, where that depends on something recorded with them. Define `ends`.

    Attributes
    ----------
    label_kind : {"binary", "positive_unlabelled", "votes"}, default="binary"
        Under "positive_unlabelled" the floor is 0. Under "votes" the strata are the labellers.
    columns : dict of str to {"number", "category", "date"}
        The columns that it needs, which are then not used as features. A date arrives as days since 1970,
        and a time that is a plain number as it is. It is empty only under "votes".
    assumption : str, default=""
        What the model assumes, as a sentence for the result's reasons.
    warnings : dict of str to str, default={}
        The messages, by code, that `prepared` has for the result's warnings.
    about_test_rows : str, default=""
        A sentence from `prepared`, if the training rows cannot show the held-out rows' rates. The test
        verdict is then "uncertain".
    known_prior : float, default=None
        Under "votes", the true share of positives among the rows that have a label, if it is known.
    """

    label_kind: LabelKind = "binary"
    columns: Mapping[str, ColumnKind] = {}
    assumption: str = ""
    warnings: Mapping[str, str] = {}
    about_test_rows: str = ""
    known_prior: float | None = None

    def prepared(self, table: "pd.DataFrame", labels: Floats) -> "VaryingNoise":
        """Learn whatever `conditions` needs from the whole table.

        Parameters
        ----------
        table : DataFrame of shape (n_rows, n_columns)
            The model's `columns`.
        labels : ndarray of shape (n_rows,)
            1 or 0, and NaN for a held-out row.

        Returns
        -------
        VaryingNoise
            The model to use from then on. By default, this one.
        """
        return self

    def conditions(self, table: "pd.DataFrame", labels: Floats) -> "pd.DataFrame":
        """Compute what each row's rates depend on, from that row alone. Raise `InputError` for a bad row.

        Parameters
        ----------
        table : DataFrame of shape (n_rows, n_columns)
            The model's `columns`.
        labels : ndarray of shape (n_rows,)
            The rows' labels.

        Returns
        -------
        DataFrame of shape (n_rows, n_conditions)
            Rows that agree in it form a stratum. By default, `table`.
        """
        return table

    def doubt(
        self, table: "pd.DataFrame", labels: Floats, scores: Floats, ceilings: Floats, has_plateau: bool
    ) -> str:
        """Say whether the scores may have learned the noise. If so, nothing bounds it, and the verdict is
        "uncertain".

        Parameters
        ----------
        table : DataFrame of shape (n_rows, n_columns)
            The model's `columns`.
        labels, scores, ceilings : ndarray of shape (n_rows,)
            Each row's label, out-of-fold score, and fitted ceiling.
        has_plateau : bool
            Whether the noise can otherwise be read from the labels.

        Returns
        -------
        str
            A sentence for the result's reasons. By default it is empty, for no doubt.
        """
        return ""

    @abstractmethod
    def ends(self, strata: "pd.DataFrame", negatives: Counts, positives: Counts) -> tuple[Floats, Floats]:
        """Fit the floor and the ceiling to the counts, in each replicate separately.

        Parameters
        ----------
        strata : DataFrame of shape (n_strata, n_conditions)
            The conditions of each stratum. Close numbers share a stratum, which has their median.
            Under "votes" the columns are `labeller` and `rule`.
        negatives, positives : Counts
            The labels of the true negatives, and of the true positives.

        Returns
        -------
        floor, ceiling : ndarray of shape (n_replicates, n_strata)
            The probability of a positive label for a true negative, and for a true positive.
        """
