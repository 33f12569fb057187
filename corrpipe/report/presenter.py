"""What every kind of result can show of itself. `presenters.presenter_of` chooses the kind."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

from rich.console import Console

from corrpipe.report.formatting import Json


@dataclass(frozen=True)
class Presenter(ABC):
    """One result, in its JSON form, for people: in the terminal, on a page and in MLflow."""

    result: Json
    #: The file of its page, in `templates/`.
    template: ClassVar[str]

    @abstractmethod
    def headline(self) -> str:
        """The result in a few sentences, with what it rests on. A failed requirement comes first."""

    @abstractmethod
    def print(self, console: Console, room: int) -> None:
        """Print the summary, for which a small screen has `room` lines. Warnings are the caller's to show."""

    @abstractmethod
    def page(self) -> dict[str, Any]:
        """The values that its template needs, beyond those that `page.run_report` gives to all."""

    @abstractmethod
    def tags(self) -> dict[str, str]:
        """The main figures as text, for MLflow's table of runs. An uncertain one is only a range."""
