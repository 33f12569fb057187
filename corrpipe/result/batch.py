"""The parts of a result that only a monitored batch has."""

from dataclasses import dataclass

from corrpipe.result.figures import Figure, Figures


@dataclass(frozen=True)
class Move:
    """A column whose values in a new batch are unlike those of training.

    Attributes
    ----------
    column : str
        Its name.
    size : Figure
        The share of its values that would have to change for it to look as in training.
    how : str
        What happened, as the end of a sentence that names the column, such as "is higher".
    explained : bool or None
        Whether a change in the share of positives accounts for the move. None if the model cannot tell.
    """

    column: str
    size: Figure
    how: str
    explained: bool | None


@dataclass(frozen=True)
class Batch:
    """What `monitor` found in a new batch, beside its prior and its metrics.

    Attributes
    ----------
    positives : Figure
        How many of its rows are truly positive, or with weights how much of their weight.
    flagged : int
        How many of its rows are predicted positive.
    assumption : str
        What the figures assume, in words.
    moved : tuple of Move, or None
        The columns that have moved: first those that are not explained, and then by size. None if the model
        keeps no profile of its columns.
    training : dict of str to Figure
        The prior and the metrics of the training rows, where the model remembers them.
    labelled, labelled_positive : float
        How many rows have a label that was used, and a positive one; or with weights, how much weight.
    weight : float or None
        The rows' total weight, unless that is their number.
    """

    positives: Figure
    flagged: int
    assumption: str
    moved: tuple[Move, ...] | None
    training: Figures
    labelled: float = 0.0
    labelled_positive: float = 0.0
    weight: float | None = None
