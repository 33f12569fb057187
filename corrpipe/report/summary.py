"""What the terminal shows of a result: the answers on one small screen, and if asked, the rest."""

from collections.abc import Sequence
from dataclasses import replace

from rich.console import Console
from rich.text import Text

from corrpipe.report import terminal
from corrpipe.report.once import said_once
from corrpipe.report.presenter import Aside, Presenter, Topic
from corrpipe.report.terminal import FEWEST_ROWS, HEIGHT, print_lines, topic_lines, wrapped
from corrpipe.report.text_tables import TextTable

#: A table takes an empty line and its header, beside its rows.
AROUND_A_TABLE = 2


def print_summary(presenter: Presenter, console: Console, lines_after: int = 0) -> None:
    """Print the answers, what tables there is room for, and the next step, and leave `lines_after` free."""
    step, tables = terminal.step_lines(presenter.step()), [each for each in presenter.tables() if each.rows]
    room = HEIGHT - lines_after - len(step)
    kept = sum(map(_fewest_lines, tables[:1]))
    lines = _fitted(said_once(presenter).topics, room - kept)
    for at, table in enumerate(tables):
        lines += _table_lines(table, room - len(lines), tables[at + 1 :])
    print_lines(console, [*lines, *[Text()] * (bool(tables) and len(lines) < room), *step])


def print_details(presenter: Presenter, console: Console) -> None:
    """Print all the answers and the next step, and then every section but its pictures."""
    parts = said_once(presenter, with_sections=True)
    print_lines(console, [line for topic in parts.topics for line in topic_lines(topic, True)])
    print_lines(console, terminal.step_lines(presenter.step()))
    for section in (each for each in parts.sections if each.sentences or each.tables):
        print_lines(
            console,
            [
                Text(),
                *wrapped(section.title, style="bold underline"),
                *(line for each in section.sentences for line in wrapped(each)),
            ],
        )
        for table in section.tables:
            terminal.print_table(console, table)
        print_lines(console, wrapped(section.note * bool(section.tables), style="dim"))
    console.print()


def _fitted(topics: Sequence[Topic], room: int) -> list[Text]:
    """The topics in `room` lines: as lists, or else as paragraphs, less what sentences must go."""
    kept = list(topics)
    lines = [line for topic in kept for line in topic_lines(topic, as_list=True)]
    while len(lines) > room:
        lines = [line for topic in kept for line in topic_lines(topic)]
        if len(lines) <= room or not (spare := _spare(kept)):
            break
        at, place = spare[-1]
        kept[at] = replace(
            kept[at], sentences=[*kept[at].sentences[:place], *kept[at].sentences[place + 1 :]]
        )
    return lines


def _spare(topics: Sequence[Topic]) -> list[tuple[int, int]]:
    """The places of the asides. If none is left, of all but each topic's first sentence, the longest last."""
    places = [(at, place) for at, topic in enumerate(topics) for place in range(len(topic.sentences))]
    asides = [(at, place) for at, place in places if isinstance(topics[at].sentences[place], Aside)]
    return asides or sorted(
        (each for each in places if each[1]), key=lambda each: len(topic_lines(topics[each[0]]))
    )


def _fewest_lines(table: TextTable) -> int:
    """The lines that the table takes when it is cut as short as can be."""
    return AROUND_A_TABLE + min(len(table.rows), FEWEST_ROWS)


def _table_lines(table: TextTable, room: int, later: Sequence[TextTable]) -> list[Text]:
    """As much of the table as fits, if its ends do. Where it can, it leaves room for the later ones."""
    needed = [_fewest_lines(each) for each in (table, *later)]
    while sum(needed) > room:
        needed.pop()
    if not needed:
        return []
    return [Text(), *terminal.laid_out(terminal.cut(table, room - sum(needed[1:]) - AROUND_A_TABLE))]
