"""The parts of one screen, with each sentence only where it first stands."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from corrpipe.report import status
from corrpipe.report.formatting import sentences_of
from corrpipe.report.presenter import PageSection, Presenter, Topic


@dataclass(frozen=True)
class Screen:
    """The failed requirements, the warnings, the answers and the rest. None of its parts is empty."""

    unmet: list[str]
    warnings: list[str]
    topics: list[Topic]
    sections: list[PageSection]


def said_once(presenter: Presenter, with_sections: bool = False) -> Screen:
    said: set[str] = set()

    def new(texts: Iterable[str]) -> list[str]:
        """The texts without the sentences that were said before."""
        found = []
        for text in texts:
            sentences = [each for each in dict.fromkeys(sentences_of(text)) if each not in said]
            said.update(sentences)
            found.append(type(text)(" ".join(sentences)))
        return list(filter(None, found))

    unmet, warnings = new(status.unmet(presenter.result)), new(status.warnings(presenter.result))
    topics = [replace(each, sentences=new(each.sentences)) for each in presenter.topics()]
    new([presenter.step().words])
    sections = [
        replace(each, sentences=new(each.sentences), tables=[table for table in each.tables if table.rows])
        for each in (presenter.sections() if with_sections else ())
    ]
    filled = [each for each in sections if each.sentences or each.tables or each.drawings]
    return Screen(unmet, warnings, [each for each in topics if each.sentences], filled)
