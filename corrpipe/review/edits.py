"""Edits that a table was given because of a sample's answers: labels written back, and wrong rows deleted.

A sampled row with a wrong label represents many others, which nobody has corrected. Once it is corrected or
deleted, the sample shows fewer wrong labels than the table has.
"""

from dataclasses import dataclass, field

import numpy as np

from corrpipe.contracts import Floats, Ints, Mask
from corrpipe.errors import Notice
from corrpipe.review.frames import Frame
from corrpipe.review.identity import Identity
from corrpipe.tables.names import counted

#: An edit touched the sample alone if the other rows got at most this share of the edits that it implies.
ALONE = 0.1
#: Standard errors by which a sample may have been edited more often than the other rows were.
MOST_SURPLUS = 2.5
#: From this many wrong labels on, it is no accident if every one of them was edited.
FEWEST_WRONG = 5


@dataclass(frozen=True)
class Edits:
    """`restored` has, by position, the labels to put back. A `biased` sample can verify no figure."""

    restored: dict[int, float] = field(default_factory=dict)
    biased: bool = False
    notices: tuple[Notice, ...] = ()


def find_edits(
    name: str, frame: Frame, places: Ints, answers: Floats, weights: Floats, checked: Ints, identity: Identity
) -> Edits:
    """What became of the sample at these `places` of the table that it was drawn from.

    `weights` are its design weights, and `checked` the places of all the rows that any sheet has answered.
    """
    unchecked = np.ones(len(frame.labels), bool)
    unchecked[checked] = False
    wrong = answers != np.nan_to_num(frame.labels[places]).round()
    gone, changed = frame.positions < 0, frame.changed(identity.given)
    deleted, relabelled = (
        _Edit(edited[places], int(edited[unchecked].sum()), weights) for edited in (gone, changed)
    )
    if deleted.follows(wrong):
        cause = f"{counted(int((deleted.rows & wrong).sum()), 'row')} whose label was wrong left the table"
        return _biased("wrong_rows_deleted", name, cause, "Put those rows back")
    cause = f"{counted(int(relabelled.rows.sum()), 'checked row')} got another label"
    if relabelled.rows.any() and relabelled.is_alone and identity.is_plain:
        own = places[relabelled.rows]
        message = (
            f"After {name} was drawn, {cause}. The run takes those labels as they were at the draw, since "
            "they represent the wrong labels that nobody has checked."
        )
        restored = dict(zip(frame.positions[own].tolist(), frame.labels[own].tolist(), strict=True))
        return Edits(restored, notices=(Notice("answers_written_back", message),))
    if relabelled.follows(wrong):
        return _biased("answers_written_back", name, cause, "Give the labels as they were")
    return Edits()


@dataclass(frozen=True)
class _Edit:
    """Which of a sample's rows got one kind of edit, and how many unchecked rows got it too."""

    rows: Mask
    others: int
    weights: Floats

    @property
    def implied(self) -> float:
        """The sample's estimate of `others`, which is unbiased unless the edit was made for its answers."""
        return float((self.weights[self.rows] - 1).sum())

    @property
    def is_alone(self) -> bool:
        return self.others <= ALONE * self.implied

    def follows(self, wrong: Mask) -> bool:
        """Whether the edit went by the answers, and hides over half a standard error of the wrong labels."""
        hidden = (self.rows & wrong).sum()
        if hidden - self.rows.sum() * wrong.mean() <= np.sqrt(wrong.sum()) / 2:
            return False
        error = np.sqrt((self.weights * (self.weights - 1))[self.rows].sum())
        surplus = self.implied - self.others > MOST_SURPLUS * error
        return bool(self.is_alone or surplus or hidden == wrong.sum() >= FEWEST_WRONG)


def _biased(code: str, name: str, cause: str, remedy: str) -> Edits:
    message = (
        f"After {name} was drawn, {cause}. Its rows are now cleaner than the unchecked ones, so they verify "
        f"no figure. {remedy}, or draw a new sheet."
    )
    return Edits(biased=True, notices=(Notice(code, message),))
