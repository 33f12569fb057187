"""What every kind of result says of itself. The terminal, the page and MLflow all show these same parts."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar

from corrpipe.report import own_words, status
from corrpipe.report.formatting import Json
from corrpipe.report.text_tables import TextTable
from corrpipe.tables.names import counted

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Aside(str):
    """A sentence that a small screen may leave to `--details`. A caution is never one."""


@dataclass(frozen=True)
class Topic:
    """One of the answers with which a result opens."""

    heading: str
    sentences: Sequence[str]


@dataclass(frozen=True)
class Step:
    """What to do next, and the command that does it, which runs as it is printed."""

    words: str
    command: str = ""


@dataclass(frozen=True)
class Drawing:
    """A plot that is not yet drawn. Its title names its rows, and its size is in inches."""

    title: str
    caption: str
    draw: Callable[["Axes"], None]
    size: tuple[float, float] = (5.2, 3.6)


@dataclass(frozen=True)
class PageSection:
    """A part of the rest of a result, which `--details` prints and the page folds away.

    `note` tells how to read its tables. The terminal leaves out the drawings.
    """

    title: str
    sentences: Sequence[str] = ()
    tables: Sequence[TextTable] = ()
    drawings: Sequence[Drawing] = ()
    note: str = ""


@dataclass(frozen=True)
class Surroundings:
    """What a tracked command knows beyond its result. Paths and options are quoted for a shell."""

    #: The options that find the run from the current folder, with a space before each.
    options: str = ""
    #: The path of the table, if it is one local file.
    table: str = ""
    #: The name for the next review sheet.
    sheet: str = "review.csv"
    #: How many labels `corrpipe clean` would change.
    corrections: int = 0
    #: The table's word for a positive, where the result's settings do not give it.
    positive: str = ""
    #: For a monitored batch, all those of its model.
    batches: Sequence[Json] = ()


@dataclass(frozen=True)
class Presenter(ABC):
    """One result, in its JSON form, for people. `presenters.presenter_of` chooses the kind."""

    result: Json
    around: Surroundings = field(default_factory=Surroundings)
    #: The file of its page, in `templates/`.
    template: ClassVar[str] = "run.html"

    @abstractmethod
    def topics(self) -> list[Topic]:
        """The answers and their verdict, with the best evidence first."""

    @abstractmethod
    def step(self) -> Step:
        """The one thing to do next."""

    @abstractmethod
    def picture(self) -> Drawing | None:
        """The one picture that goes with the answers."""

    @abstractmethod
    def sections(self) -> list[PageSection]:
        """All the rest. Sentences that a topic or a warning has said are taken out for it."""

    @abstractmethod
    def tags(self) -> dict[str, str]:
        """The main figures as text, for MLflow's table of runs: `labels`, `model` and `evidence` first."""

    def tables(self) -> list[TextTable]:
        """The tables that the summary shows under the answers, as far as there is room."""
        return []

    def suspects_caption(self) -> str:
        """What the most suspect rows are. Empty if no row is more suspect than another with its label."""
        return "The unchecked labels most likely to be wrong"

    @property
    def word(self) -> str:
        """What the table calls a positive, as in "truly 'churned'"."""
        return self.around.positive or own_words.of_result(self.result)

    def correctable(self) -> str:
        """A sentence on how many labels `corrpipe clean` would change, unless that is the next step."""
        if not self.around.corrections or self.step().command.startswith("corrpipe clean"):
            return ""
        return Aside(f"The clean command would change {counted(self.around.corrections, 'label')}.")

    def headline(self) -> str:
        """The answers as one paragraph. A failed requirement comes first."""
        *answers, verdict = ([*filter(None, topic.sentences)] for topic in self.topics())
        said = [sentence for topic in answers for sentence in topic]
        return " ".join([*status.unmet(self.result), *said, "Verdict:", *verdict])
