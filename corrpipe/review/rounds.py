"""Adding up rounds of checked rows.

Each random round gives an unbiased estimate of its own: the rows known before it count once, and each of its
own counts 1/p times. The rounds are averaged by size, over the rows that each could draw.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from corrpipe.contracts import Floats, Ints, Mask
from corrpipe.contracts.arguments import AtRandom
from corrpipe.errors import InputError, Notice
from corrpipe.inference.from_checks import FEWEST_SAMPLED
from corrpipe.review.edits import find_edits
from corrpipe.review.frames import Frame
from corrpipe.review.identity import Identity
from corrpipe.review.tickets import BILLION, Ticket
from corrpipe.rows import Checks, Rows
from corrpipe.tables.names import counted

KEY = "data.verified"
#: The share of a sheet that may be skipped. The intervals widen by this share, so beyond it they say little.
MOST_SKIPPED = 0.25
#: The answers that must fall among new rows before they stand for those. Fewer would give too narrow an
#: interval.
FEWEST_AMONG_NEW = 15
#: For each answer: when it was given, as a text, or None if its sheet does not say.
Times = NDArray[np.object_]


@dataclass(frozen=True)
class Answers:
    """All the checks of a table, by the positions of their rows, with the warnings about their sheets."""

    positions: Ints
    checks: Checks
    notices: Sequence[Notice] = ()
    #: For every row of a table in memory that has grown: whether no round could draw it.
    unsampled: Mask | None = None
    #: By position: the label that a row had when it was drawn, where its answer was written over it since.
    restored: Mapping[int, float] = field(default_factory=dict)

    def onto(self, rows: Rows) -> Rows:
        """These rows, with the checks that are theirs, and any labels that were overwritten put back."""
        here, mine = np.isin(rows.positions, self.positions), np.isin(self.positions, rows.positions)
        fields = {name: blank.copy() for name, blank in vars(Checks.none(len(rows))).items()}
        for name, values in vars(self.checks).items():
            fields[name][here] = values[mine]
        if self.unsampled is not None:
            fields["unsampled"] = self.unsampled
        labels = rows.labels
        if self.restored:
            labels = labels.copy()
            labels[list(self.restored)] = list(self.restored.values())
        return replace(rows, labels=labels, checks=Checks(**fields))


@dataclass
class _Round:
    """`probabilities` has each position's inclusion probability in the whole draw, or 0 if not random."""

    name: str
    size: int
    known: int
    probabilities: dict[int, float] = field(default_factory=dict)
    last: int = -1
    #: If it was drawn from an earlier table: that table, and by place in it each row's first answer and
    #: inclusion probability. `gone` has the order in the draw of the answered rows that have since left.
    frame: Frame | None = None
    then: dict[int, tuple[float, float]] = field(default_factory=dict)
    gone: set[int] = field(default_factory=set)

    @property
    def answered(self) -> int:
        return len(self.probabilities) + len(self.gone)

    @property
    def skipped(self) -> float:
        """The share of rows with no answer, of those up to the last that was answered or marked."""
        return 1 - self.answered / (self.last + 1)

    @property
    def covered(self) -> Mask | None:
        """Which of the current rows it could have drawn, or None for all of them."""
        return None if self.frame is None else self.frame.covered

    @property
    def is_random(self) -> bool:
        return any(self.probabilities.values())

    def without(self, positions: set[int]) -> "_Round":
        """The round as if these rows had been skipped."""
        return replace(
            self, probabilities={at: p for at, p in self.probabilities.items() if at not in positions}
        )


class Rounds:
    """The answers for one table's rows, gathered sheet by sheet. `checks` adds them up."""

    def __init__(self, identity: Identity) -> None:
        self.identity, self.size = identity, identity.size
        #: Every answer that each position got, and the positions that each sheet answered.
        self.looks: dict[int, list[float]] = {}
        self.by_sheet: dict[str, set[int]] = {}
        self._seen: set[tuple[int, float, str | None]] = set()
        self.drawn: dict[str, _Round] = {}
        self.declared: list[_Round] = []
        self.within_label = False
        self.chosen: set[int] = set()
        self.notices: list[Notice] = []

    def add_drawn(
        self,
        name: str,
        tickets: Sequence[Ticket],
        places: Ints,
        answers: Floats,
        times: Times,
        frame: Frame | None = None,
    ) -> Ints:
        """Add rows that corrpipe drew, and return their positions, with −1 for those that have left.

        `places` are in the earlier table `frame`, or else in the current one. A place of −1 is unknown.
        """
        positions = places if frame is None else np.where(places < 0, -1, frame.positions[places])
        self._answer(name, positions[positions >= 0], answers[positions >= 0], times[positions >= 0])
        for ticket, place, position, answer in zip(tickets, places, positions.tolist(), answers, strict=True):
            batch = self.drawn.setdefault(ticket.draw, _Round(name, ticket.size, ticket.known, frame=frame))
            batch.last = max(batch.last, ticket.order)
            if position >= 0:
                batch.probabilities[position] = ticket.inclusion / BILLION
            else:
                batch.gone.add(ticket.order)
            if frame is not None and place >= 0:
                batch.then.setdefault(int(place), (answer, ticket.inclusion / BILLION))
        return positions

    def add_skipped(self, tickets: Sequence[Ticket]) -> None:
        """Count these drawn rows as skipped, even if no answer follows them. Add the answers first."""
        for ticket in tickets:
            if batch := self.drawn.get(ticket.draw):
                batch.last = max(batch.last, ticket.order)

    def add_chosen(
        self, name: str, positions: Ints, answers: Floats, times: Times, random: AtRandom, blanks: int
    ) -> None:
        """Add rows that the user picked. `blanks` were skipped, if `random` declares them a sample."""
        self._answer(name, positions, answers, times)
        if not random:
            self.chosen.update(positions.tolist())
        elif probabilities := dict.fromkeys(positions.tolist(), 1.0):
            self.within_label |= random == "within_label"
            size = len(probabilities)
            self.declared.append(_Round(name, size, 0, probabilities, size + blanks - 1))

    def checks(self) -> Answers:
        """Each row's settled answer and design weight. A row whose answers are tied counts as skipped."""
        positions = np.array(sorted(self.looks), dtype=int)
        looks = [self.looks[at] for at in positions.tolist()]
        answers = np.array([settled(each) for each in looks], dtype=float)
        tied = np.isnan(answers)
        notices, restored = [*self.notices, *_ties(self.identity.rows[positions[tied]])], dict[int, float]()
        rounds, skipped = np.zeros(len(positions), np.int16), np.zeros(len(positions), np.float32)
        counts = np.array([len(each) for each in looks], np.int16)
        disputed = np.array([len(set(each)) > 1 for each in looks], bool)
        undeclared = np.isin(positions, list(self.chosen))

        def found(weights: Floats, unsampled: Mask | None = None) -> Answers:
            design = weights * ~tied, rounds, skipped, np.zeros_like(tied)
            checks = Checks(answers, *design, counts, disputed, undeclared & (rounds == 0))
            return Answers(positions, checks, notices, unsampled, restored)

        # With every row checked, it does not matter how they were picked.
        if len(positions) == self.size and tied.mean() <= MOST_SKIPPED:
            rounds[~tied], skipped[~tied] = 1, tied.mean()
            return found(np.full(self.size, 1 / (1 - tied.mean())))
        drawn = [batch for batch in self.drawn.values() if batch.is_random]
        notices += [_skips(batch) for batch in (*drawn, *self.declared) if batch.skipped]
        drawn = [batch for batch in drawn if self._survives_edits(batch, restored, notices)]
        drawn, declared = (_usable(each, set(positions[tied].tolist())) for each in (drawn, self.declared))
        samples = [(self._known_before(each), _shrunk(each), each.covered) for each in drawn]
        if pooled := self._pooled(declared, notices):
            samples.append((set(), pooled, None))
        # A sheet of second looks is smaller than the first, in whose round its rows stay.
        declared = sorted(declared, key=lambda batch: -batch.size) if pooled else []
        for number, batch in enumerate([*drawn, *declared], 1):
            own = np.isin(positions, list(batch.probabilities)) & (rounds == 0)
            rounds[own], skipped[own] = number, batch.skipped
        if not samples:
            return found(np.ones(len(positions)))
        covers = [np.broadcast_to(True, self.size) if each is None else each for *_, each in samples]
        covers = _well_covered(covers, positions[rounds > 0])
        weights, unsampled = _weights(positions, samples, covers), ~np.logical_or.reduce(covers)
        unsampled[positions[~tied]] = False
        if unsampled.any():
            notices.append(_grown(int(unsampled.sum())))
        return found(weights, unsampled if self.identity.total is None else None)

    def labels_at_the_draw(self) -> Floats:
        """Each row's label, which for a row that was drawn from an earlier table is the one it had there."""
        labels = self.identity.given.copy()
        for batch in reversed(self.drawn.values()):
            if (frame := batch.frame) is not None:
                places = [place for place in batch.then if frame.positions[place] >= 0]
                labels[frame.positions[places]] = frame.labels[places]
        return labels

    def _answer(self, name: str, positions: Ints, answers: Floats, times: Times) -> None:
        """Add looks. An answer with the time of an earlier one to its row is that one, exported again."""
        self.by_sheet.setdefault(name, set()).update(positions.tolist())
        earlier = self._seen.copy()  # In one export, two annotators' answers may share a time.
        for position, answer, time in zip(positions.tolist(), answers.tolist(), times, strict=True):
            if time is None or (position, answer, time) not in earlier:
                self.looks.setdefault(position, []).append(answer)
            self._seen.add((position, answer, time))

    def _survives_edits(self, batch: _Round, restored: dict[int, float], notices: list[Notice]) -> bool:
        """Whether the round is still a random sample. Adds to `restored` the labels that make it one."""
        if (frame := batch.frame) is None:
            return True
        places, (answers, inclusion) = np.array(list(batch.then)), np.array(list(batch.then.values())).T
        checked = np.append(places, np.flatnonzero(np.isin(frame.positions, list(self.looks))))
        weights = np.maximum(batch.size / batch.answered / inclusion, 1)
        edits = find_edits(batch.name, frame, places, answers, weights, checked, self.identity)
        restored |= edits.restored
        notices += edits.notices
        return not edits.biased

    def _pooled(self, declared: Sequence[_Round], notices: list[Notice]) -> dict[int, float]:
        """The inclusion probability of each row that is declared random. They all make one sample.

        It is empty, with a warning, if they were drawn within each label and one label has none of them.
        """
        positions = np.array(sorted(set().union(*(batch.probabilities for batch in declared))), dtype=int)
        if not len(positions):
            return {}
        strata, sizes = np.zeros(len(positions), int), np.array([self.size])
        if self.within_label:
            strata, sizes = _strata(self.identity, positions)
        drawn = np.bincount(strata, minlength=len(sizes))
        if (absent := (drawn == 0) & (sizes > 0)).any():
            notices.append(_one_label(declared[0].name, (*self.identity.names, "blank")[absent.argmax()]))
            return {}
        answers = [settled(self.looks[at]) for at in positions.tolist()]
        if len(positions) >= FEWEST_SAMPLED and np.array_equal(answers, self.identity.given[positions]):
            notices.append(_all_right(declared[0].name, len(positions)))
        return dict(zip(positions.tolist(), (drawn[strata] / sizes[strata]).tolist(), strict=True))

    def _known_before(self, batch: _Round) -> set[int]:
        """The rows that this round could not draw. Without their answers, it would say nothing about them.

        A second look at a sampled row does not make it one of them.
        """
        samples = [*(each for each in self.drawn.values() if each.is_random), *self.declared]
        earlier = [each for each in self.drawn.values() if each.known < batch.known]
        known = self.chosen.union(*(each.probabilities for each in earlier))
        known = known.difference(*(each.probabilities for each in samples))
        known = known.union(*(each.probabilities for each in earlier if each.is_random))
        known = known.union(*(each.probabilities for each in self.declared if batch.known))
        listed = self.chosen.union(known, *(each.probabilities for each in earlier))
        if len(listed) + sum(len(each.gone) for each in self.drawn.values()) < batch.known:
            raise InputError(
                f"{batch.name} was drawn after {batch.known} other rows had been checked, and it leaves "
                "them out. List the earlier sheets in data.verified too.",
                KEY,
            )
        return known


def settled(looks: Sequence[float]) -> float:
    """The answer that a row's looks gave more often than any other, or NaN if there is none."""
    (answer, most), *others = Counter(looks).most_common(2)
    return np.nan if others and others[0][1] == most else float(answer)


def _usable(batches: Sequence[_Round], tied: set[int]) -> list[_Round]:
    """The rounds without their `tied` rows, less those that then lack too many answers."""
    return [each for batch in batches if (each := batch.without(tied)).skipped <= MOST_SKIPPED]


def _strata(identity: Identity, positions: Ints) -> tuple[Ints, Ints]:
    """The label of each of these rows, and how many of the table's rows have each. Blank comes last."""
    strata = np.nan_to_num(identity.given, nan=len(identity.names)).astype(int)
    if identity.positives is not None:
        return strata[positions] % 2, np.array([identity.size - identity.positives, identity.positives])
    return strata[positions], np.bincount(strata)


def _well_covered(covers: Sequence[Mask], sampled: Ints) -> list[Mask]:
    """Without the newest rows, while too few of them have an answer."""
    for older in sorted(covers, key=np.count_nonzero, reverse=True):
        new = np.logical_or.reduce(covers) & ~older
        if new[sampled].sum() < min(new.sum(), FEWEST_AMONG_NEW):
            covers = [each & older for each in covers]
    return list(covers)


def _weights(
    positions: Ints, samples: Sequence[tuple[set[int], dict[int, float], Mask | None]], covers: Sequence[Mask]
) -> Floats:
    """Rows that the same rounds could draw are a stratum, in which each round counts as much as it drew."""
    strata = np.unique([each[positions] for each in covers], axis=1, return_inverse=True)[1]
    weights, total = np.zeros((2, len(positions)))
    for (known, probabilities, _), covered in zip(samples, covers, strict=True):
        own = np.array([probabilities.get(at, 0) for at in positions.tolist()])
        size = np.bincount(strata, own > 0)[strata] * covered[positions]
        weights += size * np.where(np.isin(positions, list(known)), 1, (own > 0) / np.maximum(own, 1e-12))
        total += size
    return np.where(total > 0, weights / np.maximum(total, 1), 1)


def _grown(rows: int) -> Notice:
    return Notice(
        "rows_not_sampled",
        f"The table has gained {counted(rows, 'row')} since the sample was drawn. The intervals allow for "
        "any truth in them. The next sheet will draw from them first.",
    )


def _shrunk(batch: _Round) -> dict[int, float]:
    """The order is random, so the answered part of a sheet is a smaller sample of the same design."""
    return {at: chance * batch.answered / batch.size for at, chance in batch.probabilities.items()}


def _skips(batch: _Round) -> Notice:
    effect = (
        "That is too many for a random sample, so its answers only correct their own labels"
        if batch.skipped > MOST_SKIPPED
        else "The intervals allow for any answer to them"
    )
    return Notice(
        "rows_skipped",
        f"{batch.last + 1 - batch.answered} rows of {batch.name} were skipped. "
        f"{effect}. Answer every row, whatever its class, from the top and in the order that they came in.",
    )


def _ties(rows: Ints) -> list[Notice]:
    if not len(rows):
        return []
    message = (
        f"The answers disagree on {counted(len(rows), 'row')} (the first is row {rows[0]}). Each counts as "
        "skipped, which widens the intervals, until another answer settles it. To draw them, run `corrpipe "
        "review latest --again SHEET --out FILE`, or in Python `review(again=sheets)`."
    )
    return [Notice("answers_disagree", message)]


def _one_label(name: str, absent: str) -> Notice:
    return Notice(
        "not_a_random_sample",
        f"{name} is declared random within each label, but has no row whose label is "
        f"{absent}, so it verifies no figure. Check some of those too.",
    )


def _all_right(name: str, rows: int) -> Notice:
    return Notice(
        "checks_equal_labels",
        f"All {rows:,} answers of {name} equal their labels. If they were copied over the labels, or the "
        "wrong rows were deleted, the noise reads too low: give the table as it was before.",
    )
