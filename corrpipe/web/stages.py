"""The stages of a review: checking a sheet, waiting for a run or a draw, and reading what was found."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from corrpipe.errors import Progress
from corrpipe.report.formatting import Json
from corrpipe.review.pictures import Pictures
from corrpipe.web.sheet import SheetFile


@dataclass(frozen=True)
class Button:
    """An answer: the key or two digits that give it, its words on the page, and its spelling in the sheet."""

    key: str
    words: str
    cell: str


@dataclass(frozen=True)
class Checking:
    """A sheet to check. It holds nothing that a checker must not see.

    `label` names the label's column, if there is just one. `planned` gives a sentence on the interval that
    was planned for a number of answers. `finish` runs the pipeline again with them.
    """

    sheet: SheetFile
    label: str | None
    choices: Sequence[Button]
    pictures: Pictures
    planned: Callable[[int], str]
    finish: Callable[[Progress], "Finished"]
    #: The keys of the rows that were answered or skipped on this page, oldest first.
    history: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Waiting:
    """Work that is under way, and the steps that it has begun."""

    title: str
    steps: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class WrongLabel:
    """A row whose answer differs from its label. `name` is its id or number, and `text` its longest cell."""

    name: str
    text: str
    label: str
    answer: str


@dataclass(frozen=True)
class Finished:
    """The results before and after the checks, and the ways to go on.

    `setting` is the value of `data.verified` that lists all the sheets. `another_round` draws a number of
    new rows, by default `round_size`, and `second_look` draws the answers that are in doubt.
    """

    before: Json
    after: Json
    wrong: Sequence[WrongLabel]
    report: Path
    setting: str
    registered: str | None
    round_size: int
    another_round: Callable[[int], Checking]
    second_look: Callable[[], Checking]
