"""Several labels a row, from a column for each labeller or from a list of votes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from corrpipe.contracts import Floats, Ints, Mask
from corrpipe.errors import AUDIT_INSTEAD, InputError, Notice
from corrpipe.tables.hashing import Purpose, uniform
from corrpipe.tables.labels.column import Labels, read_labels
from corrpipe.tables.labels.distinct import LabelValues, blanked, meaning
from corrpipe.tables.labels.folding import Folding, count_texts
from corrpipe.tables.names import counted
from corrpipe.tables.values.cells import distinct_texts, distinct_values
from corrpipe.tables.values.spelling import Origin

_WRITTEN_LIST = re.compile(r"[\[{].*,.*[\]}]", re.DOTALL)
#: Labellers with just the same votes are copies if they gave this many. With fewer, careful people who were
#: handed the same batch would be. Rules that fire on the same rows need fewer.
FEWEST_COPIED, FEWEST_COPIED_ONE_WAY = 50, 10
#: A labeller with one answer is held to the larger number too if so long a run of that answer is at least
#: this probable, as in a batch with no positive.
LIKELY_RUN = 0.01


@dataclass(frozen=True)
class Votes:
    """A CSR matrix of rows by labellers: 1 for a positive vote, −1 for a negative, and nothing for none.

    `originals` has the position of the first labeller whose votes are exactly each one's, if any are copies.
    `unvoted` is the label of a row with no vote: NaN, or the other answer if all votes go one way.
    `with_copies` is each row's majority if the copies count too, and None if there are none.
    """

    matrix: Any
    names: tuple[str, ...]
    originals: tuple[int, ...] = ()
    unvoted: float = np.nan
    with_copies: Floats | None = None

    @classmethod
    def of(cls, matrix: Any, names: tuple[str, ...]) -> "Votes":
        """A whole table's votes, with its copies found, and whether all votes go one way."""
        sizes, leads = matrix.getnnz(axis=0), np.asarray(matrix.sum(axis=0, dtype=float)).ravel()
        unvoted = float(leads.sum() < 0) if abs(leads.sum()) == matrix.nnz else np.nan
        votes, share = cls(matrix, names, (), unvoted), (1 + np.sign(leads) * leads.sum() / matrix.nnz) / 2
        return votes.copies_found((np.abs(leads) == sizes) & (votes.is_one_way | (share**sizes < LIKELY_RUN)))

    @classmethod
    def of_labels(cls, labels: Floats) -> "Votes":
        """One column of 1, 0 and NaN, as the votes of a single labeller."""
        return cls(sparse.csr_matrix(np.nan_to_num(2 * labels - 1)[:, None]), ("label",))

    def copies_found(self, like_rules: Mask) -> Self:
        """The votes with their `originals`. `like_rules` marks the labellers that seem to be rules."""
        digests = self.matrix.T @ np.random.default_rng(0).random(self.matrix.shape[0])
        _, firsts, sets = np.unique(digests, return_index=True, return_inverse=True)
        is_copy = self.matrix.getnnz(axis=0) >= np.where(like_rules, FEWEST_COPIED_ONE_WAY, FEWEST_COPIED)
        originals = tuple(np.where(is_copy, firsts[sets], np.arange(len(self.names))).tolist())
        if len(set(originals)) == len(self.names):
            return self
        return replace(self, originals=originals, with_copies=self.majority())

    def __getitem__(self, rows: Any) -> Self:
        with_copies = None if self.with_copies is None else self.with_copies[rows]
        return replace(self, matrix=self.matrix[rows], with_copies=with_copies)

    @property
    def is_one_way(self) -> bool:
        return not np.isnan(self.unvoted)

    @property
    def counted(self) -> Self:
        """The votes without those of the copies."""
        if not self.originals:
            return self
        kept = np.unique(self.originals)
        names = tuple(self.names[at] for at in kept)
        return replace(self, matrix=self.matrix[:, kept], names=names, originals=(), with_copies=None)

    @property
    def voices(self) -> Ints:
        """For each labeller, the column of `counted` that has its votes."""
        return np.unique(self.originals or range(len(self.names)), return_inverse=True)[1]

    def majority(self) -> Floats:
        """Each row's majority vote as 1 or 0, in which copies count once. Ties fall at random, alike in
        every run.
        """
        lead = np.asarray(self.counted.matrix.sum(axis=1)).ravel()
        coin = uniform(np.arange(len(lead)), 0, Purpose.TIE) - 0.5
        return np.where(self.matrix.getnnz(axis=1) > 0, 1.0 * (lead + coin > 0), self.unvoted)

    def tied(self) -> Mask:
        """Which rows have as many votes for as against, so that a coin gave them their label."""
        lead = np.asarray(self.counted.matrix.sum(axis=1)).ravel()
        return np.asarray((lead == 0) & (self.matrix.getnnz(axis=1) > 0))


@dataclass(frozen=True)
class Cast:
    """Votes as they were written: for each, the position of its row, that of its labeller, and its cell."""

    rows: Ints
    labellers: Ints
    cells: pd.Series
    names: tuple[str, ...]
    notices: tuple[Notice, ...] = ()

    @classmethod
    def of_columns(cls, frame: pd.DataFrame) -> "Cast":
        for name, column in frame.items():
            _refuse_lists(column, name)
        filled = [np.flatnonzero(column.notna()) for _, column in frame.items()]
        cells = [frame.iloc[rows, at] for at, rows in enumerate(filled) if len(rows)] or [pd.Series([])]
        labellers = np.repeat(np.arange(len(filled)), list(map(len, filled)))
        return cls(np.concatenate(filled), labellers, pd.concat(cells), tuple(map(str, frame.columns)))

    @classmethod
    def of_lines(cls, rows: Ints, labellers: pd.Series, cells: pd.Series) -> "Cast":
        """From one line a vote. The spellings of a labeller's name are taken as one."""
        _refuse_lists(cells, cells.name)
        name = str(labellers.name)
        folding = Folding.of(
            count_texts(labellers.to_frame(), [name]), Origin.of(labellers).spelling.letter_case
        )
        codes, names = distinct_texts(folding.texts(labellers))
        return cls(rows, codes, cells, tuple(names.to_pylist()), folding.notices)

    def on(self, kept: Mask, with_idle: bool) -> "Cast":
        """The votes on the `kept` rows. A labeller who then has none stays only `with_idle`."""
        own = kept[self.rows]
        labellers, names = self.labellers[own], self.names
        if not with_idle:
            labellers, present = pd.factorize(labellers)
            names = tuple(names[at] for at in present)
        return replace(self, rows=self.rows[own], labellers=labellers, cells=self.cells[own], names=names)

    def read(self, rows: int, name: str, positive: Any, abstain: Sequence[Any] = ()) -> tuple[Votes, Labels]:
        """The votes as a matrix with this many rows, and their majority as `Labels`."""
        answers = LabelValues.of(blanked(pd.Series(self.cells.unique()), abstain)).values
        labels = partial(
            read_labels,
            self.cells,
            "binary",
            positive=positive,
            abstain=abstain,
            name=name,
            rows=self.cells.index,
        )
        read = labels(need_both=len(answers) != 1)
        if len(answers) == 1 and meaning(answers[0].key) is None and not (read.values == 1).any():
            read = labels()  # An unfamiliar word that `positive` does not name is refused, as a likely slip.
        if len(answers) == 1 and meaning(answers[0].key) is None:
            read = replace(read, spelling=(f"not {read.spelling[1]}", read.spelling[1]))
        matrix, settled = self.as_matrix(2 * read.values - 1, rows)
        votes = Votes.of(matrix, self.names)
        if votes.is_one_way and votes.matrix.getnnz(axis=1).all():
            raise InputError(
                f"Every vote is {answers[0].text!r}, and every row has one, so no row has the other answer.",
                "data",
            )
        notices = [notice for notice in read.notices if notice.code != "blank_labels"]
        return votes, replace(read, values=votes.majority(), notices=[*self.notices, *notices, *settled])

    def as_matrix(self, votes: Floats, rows: int) -> tuple[Any, list[Notice]]:
        """A CSR matrix of rows by labellers, from a number other than 0 for each cell, or NaN for no vote."""
        cast = pd.DataFrame({"row": self.rows, "labeller": self.labellers, "vote": votes})
        cast, settled = self._one_vote_each(cast.dropna())
        if cast["labeller"].nunique() < 2:
            raise InputError(
                f"The votes are of one labeller. Name several, or use the noise model ccn. {AUDIT_INSTEAD}",
                "data",
            )
        places, shape = (cast["row"], cast["labeller"]), (rows, len(self.names))
        return sparse.csr_matrix((cast["vote"].astype(np.float32), places), shape), settled

    def _one_vote_each(self, cast: pd.DataFrame) -> tuple[pd.DataFrame, list[Notice]]:
        """A labeller's votes on a row as one: the answer given most often, or none in a tie."""
        if (cast["labeller"] * (cast["row"].max() + 1) + cast["row"]).diff().iloc[1:].gt(0).all():
            return cast, []  # Votes from columns come in this order, and so cannot repeat.
        pair, distinct = ["row", "labeller"], cast.drop_duplicates()
        if not (changed := distinct.index[distinct.duplicated(pair)]).size:
            return distinct, []
        times = cast.groupby([*pair, "vote"]).size()
        most = times[times == times.groupby(pair).transform("max")].index.to_frame(index=False)
        message = (
            f"In {counted(len(changed), 'case')}, a labeller gave one item different votes (the first is "
            f"{self.names[self.labellers[changed[0]]]!r}, in row {self.cells.index[changed[0]]} of the "
            "votes). The answer that they gave most often counts, and a tie is no vote."
        )
        return most.drop_duplicates(pair, keep=False), [Notice("conflicting_votes", message)]


def _refuse_lists(cells: pd.Series, name: Any) -> None:
    """Refuse cells that hold several votes, as a list or as its text: they do not say who gave which."""
    if cells.dtype.kind != "O":
        return
    is_first = ~pd.Index(distinct_values(cells)[0]).duplicated()
    for row, cell in cells[is_first].items():
        if pd.api.types.is_list_like(cell) or _WRITTEN_LIST.fullmatch(str(cell)):
            raise InputError(
                f"Column {name!r} has a list in row {row}: {cell!s:.60}. A cell holds one vote. Give each "
                "labeller a column, or write one line a vote and name that file in data.votes.",
                "data.label",
            )
