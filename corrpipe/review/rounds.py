"""Adding up rounds of checked rows.

Each random round gives an unbiased estimate of its own: the rows known before it count once, and each of its
own counts 1/p times. The rounds are averaged in proportion to their sizes.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from corrpipe.contracts import Floats, Ints, Mask
from corrpipe.errors import InputError, Notice
from corrpipe.review.tickets import BILLION, Ticket
from corrpipe.rows import Rows

KEY = "data.verified"


@dataclass(frozen=True)
class Checks:
    """Rows whose true label someone checked. Each stands for `weights` rows; `sampled` ones were random."""

    positions: Ints
    truth: Floats
    weights: Floats
    sampled: Mask
    notices: Sequence[Notice] = ()

    def onto(self, rows: Rows) -> Rows:
        """These rows, with the answers that are theirs."""
        here, mine = np.isin(rows.positions, self.positions), np.isin(self.positions, rows.positions)
        answers, weights, sampled = np.full(len(rows), np.nan), np.zeros(len(rows)), np.zeros(len(rows), bool)
        answers[here], weights[here], sampled[here] = self.truth[mine], self.weights[mine], self.sampled[mine]
        return replace(rows, answers=answers, stands_for=weights, sampled=sampled)


@dataclass
class _Round:
    """`chances` maps a position to its inclusion probability in the whole draw, or to 0 if not random."""

    name: str
    size: int
    known: int
    chances: dict[int, float] = field(default_factory=dict)
    last: int = -1


class Rounds:
    def __init__(self, rows: Ints, size: int) -> None:
        self.rows, self.size = rows, size
        self.answers: dict[int, float] = {}
        self.drawn: dict[str, _Round] = {}
        self.declared: set[int] = set()
        self.chosen: set[int] = set()

    def add_drawn(self, name: str, tickets: Sequence[Ticket], answers: Floats) -> None:
        positions = np.searchsorted(self.rows, [ticket.row for ticket in tickets])
        self._answer(name, positions, answers)
        for ticket, position in zip(tickets, positions.tolist(), strict=True):
            batch = self.drawn.setdefault(ticket.draw, _Round(name, ticket.size, ticket.known))
            batch.chances[position] = ticket.chance / BILLION
            batch.last = max(batch.last, ticket.order)

    def add_chosen(self, name: str, positions: Ints, answers: Floats, random: bool) -> None:
        self._answer(name, positions, answers)
        (self.declared if random else self.chosen).update(positions.tolist())

    def checks(self, notices: Sequence[Notice]) -> Checks:
        positions = sorted(self.answers)
        if len(positions) == self.size:  # with every row checked, it does not matter how they were picked
            ones = np.ones(self.size)
            return Checks(
                np.array(positions), np.array([self.answers[at] for at in positions]), ones, ones > 0, notices
            )
        random = [batch for batch in self.drawn.values() if any(batch.chances.values())]
        samples = [(self._known_before(batch), _shrunk(batch)) for batch in random]
        if self.declared:
            samples.append((set(), dict.fromkeys(self.declared, len(self.declared) / self.size)))
        total = sum(len(chances) for _, chances in samples)
        weights = np.zeros(len(positions)) if samples else np.ones(len(positions))
        for known, chances in samples:
            own = [1 if at in known else 1 / chances[at] if at in chances else 0 for at in positions]
            weights += len(chances) / total * np.array(own)
        sampled = np.array([any(at in chances for _, chances in samples) for at in positions], dtype=bool)
        truth = np.array([self.answers[at] for at in positions])
        skips = [notice for batch in random if (notice := _skipped(batch))]
        return Checks(np.array(positions, dtype=int), truth, weights, sampled, [*notices, *skips])

    def _answer(self, name: str, positions: Ints, answers: Floats) -> None:
        for position, answer in zip(positions.tolist(), answers.tolist(), strict=True):
            if self.answers.setdefault(position, answer) != answer:
                raise InputError(
                    f"Row {self.rows[position]} has two different answers, one in {name}. Keep one.",
                    KEY,
                )

    def _known_before(self, batch: _Round) -> set[int]:
        """The rows that this round could not draw. Without their answers, it would say nothing about them."""
        earlier = [each.chances for each in self.drawn.values() if each.known < batch.known]
        known = self.chosen.union(*earlier, self.declared if batch.known else ())
        if len(known) < batch.known:
            raise InputError(
                f"{batch.name} was drawn after {batch.known} other rows had been checked, and it leaves "
                "them out. List the earlier sheets in data.verified too.",
                KEY,
            )
        return known


def _shrunk(batch: _Round) -> dict[int, float]:
    """The order is random, so the answered part of a sheet is a smaller sample of the same design."""
    return {at: chance * len(batch.chances) / batch.size for at, chance in batch.chances.items()}


def _skipped(batch: _Round) -> Notice | None:
    if not (skipped := batch.last + 1 - len(batch.chances)):
        return None
    return Notice(
        "rows_skipped",
        f"{skipped} rows of {batch.name} were skipped before its last answer. If they were hard to judge, "
        "the verified figures are biased. Fill the sheet in from the top, in the order that it came in.",
    )
