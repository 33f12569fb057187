"""Several labels a row, where the label has more than two classes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from corrpipe.contracts import Floats, Mask
from corrpipe.errors import Notice
from corrpipe.tables.hashing import Purpose, uniform
from corrpipe.tables.labels.votes import LIKELY_RUN, Cast, Votes


@dataclass(frozen=True, kw_only=True)
class ClassVotes(Votes):
    """Votes whose matrix holds the code of a class plus 1. `count` is the number of classes."""

    count: int

    def ballots(self) -> Any:
        """A CSR matrix with a 1 for each vote, in the column `labeller * count + code`."""
        rows, labellers = self.matrix.shape
        columns = self.matrix.indices * self.count + self.matrix.data.astype(int) - 1
        return sparse.csr_matrix(
            (np.ones(len(columns), np.float32), columns, self.matrix.indptr), (rows, labellers * self.count)
        )

    def given(self) -> Floats:
        """Labellers by classes: how often each labeller gave each answer."""
        return np.asarray(self.ballots().getnnz(axis=0), float).reshape(-1, self.count)

    def tally(self, weights: Floats | float = 1.0) -> Floats:
        """Rows by classes: the number of votes, with each labeller's counted by its weight."""
        each = np.broadcast_to(weights, len(self.names))[:, None]
        return np.asarray((self.ballots() @ sparse.kron(each, sparse.eye(self.count))).toarray())

    def majority(self) -> Floats:
        """The code of each row's plurality, in which copies count once, or NaN if the row has no vote. Ties
        fall at random, alike in every run.
        """
        places = self._leaders().cumsum(axis=1)
        drawn = uniform(np.arange(len(places)), 0, Purpose.TIE) * places[:, -1]
        return np.where(places[:, -1] > 0, (places > drawn[:, None]).argmax(axis=1), np.nan)

    def tied(self) -> Mask:
        """Which rows have several classes with the most votes, so that a draw gave them their label."""
        return np.asarray(self._leaders().sum(axis=1) > 1)

    def _leaders(self) -> Mask:
        tally = self.counted.tally()
        return np.asarray(tally == np.maximum(tally.max(axis=1, keepdims=True), 1))


def read_class_votes(cast: Cast, codes: Floats, rows: int, count: int) -> tuple[ClassVotes, list[Notice]]:
    """The votes of a table with this many rows and classes, and the warnings about them.

    `codes` has the class of each of the cast's cells, or NaN for an abstention.
    """
    matrix, settled = cast.as_matrix(codes + 1, rows)
    votes = ClassVotes(matrix, cast.names, count=count)
    given = votes.given()
    sizes, share = given.sum(axis=1), (given.sum(axis=0) / matrix.nnz)[given.argmax(axis=1)]
    like_rules = (given.max(axis=1) == sizes) & (share**sizes < LIKELY_RUN)
    return votes.copies_found(like_rules), [*cast.notices, *settled]
