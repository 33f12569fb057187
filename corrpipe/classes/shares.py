"""From a table of the true class against the label or the prediction, to the replicates of its figures.

A class's figures need only two numbers: its *cell* in one column, and the *rest* of it, in all the others.
What a sample may have missed is allowed for in those two, figure by figure. A pseudo-count in each of the K²
cells at once would outweigh the sample, and with none an unseen cell would get an interval of no width.
"""

from itertools import product
from typing import NamedTuple

import numpy as np

from corrpipe.classes.estimate import Unseen
from corrpipe.contracts import Floats
from corrpipe.maths.bootstrap import DRAWS, POINT
from corrpipe.maths.mixture import TINY, ratio

_EXACT = Unseen(np.zeros(1), np.zeros(1))


class MassSplit(NamedTuple):
    """One scenario of a class's mass in a column, its mass in the others, and the column's whole mass."""

    cell: Floats
    rest: Floats
    column: Floats

    @property
    def prior(self) -> Floats:
        return np.minimum(self.cell + self.rest, 1)

    @property
    def recall(self) -> Floats:
        return ratio(self.cell, self.cell + self.rest)

    @property
    def missed(self) -> Floats:
        return 1 - self.recall

    @property
    def precision(self) -> Floats:
        return ratio(self.cell, self.column)

    @property
    def f1(self) -> Floats:
        return ratio(2 * self.cell, self.cell + self.rest + self.column)


class Shares:
    """Reads a `table` of [replicate, true class, column]. Each method gives scenarios, the central first."""

    def __init__(self, table: Floats, unseen: Unseen | None, seed: int) -> None:
        self.table, self.unseen, self.count = table, unseen or _EXACT, table.shape[1]
        self.columns, self.priors = table.sum(axis=1), table.sum(axis=2)
        self.unknown = table * self.unseen.unknown
        self.gammas = np.zeros((4, len(table), self.count))
        draws = self.gammas[:, DRAWS].shape
        self.gammas[:, DRAWS] = np.random.default_rng([seed, 6]).standard_gamma(0.5, draws)

    def splits(self, columns: int | None = None, reach: float = 1.0) -> list[MassSplit]:
        """Each class in one column, or else in its own, as replicates by classes.

        The unknown rows of the other columns can add this share of their mass, `reach`, to any one class.
        """
        classes, mass = np.arange(self.count), self.columns
        at = classes if columns is None else np.full(self.count, columns)
        cell, lost = self.table[:, classes, at], self.unknown[:, classes, at]
        one_check, unknown = self.unseen.one_check + 0 * mass[POINT], self.unknown.sum(axis=1)
        sizes = one_check * mass[POINT]
        elsewhere = ratio(np.maximum(sizes.sum() - sizes[at], 0), 1 - mass[POINT, at])
        cells = _varied(cell, mass[:, at], one_check[at], self.gammas[:2], lost, unknown[:, at])
        rests = _varied(
            self.priors - cell,
            1 - mass[:, at],
            elsewhere,
            self.gammas[2:],
            self.unknown.sum(axis=2) - lost,
            reach * (unknown.sum(axis=1, keepdims=True) - unknown[:, at]),
        )
        corners = product(cells[-2:], rests[-2:]) if unknown.any() else ()
        return [MassSplit(own, rest, mass[:, at]) for own, rest in [(cells[0], rests[0]), *corners]]

    def wrong(self) -> list[Floats]:
        """The share of all rows that are not in their own class's column."""
        right, lost = (np.trace(each, axis1=1, axis2=2) for each in (self.table, self.unknown))
        one_check, unknown = (
            np.sum(self.unseen.one_check * self.columns[POINT]),
            self.unknown.sum(axis=(1, 2)),
        )
        return [
            1 - each
            for each in _varied(right, 0 * right + 1, one_check, self.gammas[:2, :, 0], lost, unknown)
        ]

    def metric(self, name: str) -> list[Floats]:
        """The error, "err"; or "ber" or "f1", which are means over the classes that the rows have.

        In a mean, the pseudo-counts of all the classes would add up, so only their spread is kept.
        """
        if name == "err":
            return self.wrong()
        present = self.priors[POINT] + self.columns[POINT] * (name == "f1") > TINY
        plain, central, *others = (
            (each.f1 if name == "f1" else each.missed) @ present / max(present.sum(), 1)
            for each in (self.plain().splits()[0], *self.splits(reach=1 / self.count))
        )
        shift = np.zeros(len(central))
        shift[DRAWS] = (central - plain)[DRAWS].mean()
        return [np.clip(each - shift, 0, 1) for each in (central, *others)]

    def plain(self) -> "Shares":
        """The same table, with no allowance for what a sample missed."""
        return Shares(self.table, None, 0)


def _varied(
    part: Floats, whole: Floats, one_check: Floats, gammas: Floats, lost: Floats, unknown: Floats
) -> list[Floats]:
    """A `part` of a `whole` with its pseudo-counts; and then at its least and its most, if any is `unknown`.

    Each draw adds half a check and takes half a check away (Jeffreys's prior). With little room, a move
    shrinks to half the standard error of so small a count, which lets a part that no check saw reach 0.
    `lost` is how much of the part lies in the unknown rows.
    """
    part = part + np.clip(part[POINT], 0, np.maximum(whole[POINT], 0)) - part[POINT]
    more, fewer = (
        np.minimum(one_check, np.sqrt(one_check * np.maximum(room[POINT], 0)) / 2)
        for room in (whole - part, part)
    )
    central = part + gammas[0] * more - gammas[1] * fewer
    found = [central, central - lost, central - lost + unknown] if unknown.any() else [central]
    return [np.clip(each, 0, np.maximum(whole, 0)) for each in found]
