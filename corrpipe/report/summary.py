"""What the terminal shows of a result: the answers on one small screen, and if asked, the rest."""

from collections.abc import Sequence
from dataclasses import replace

from rich.console import Console
from rich.text import Text

from corrpipe.report import terminal
from corrpipe.report.once import said_once
from corrpipe.report.presenter import Presenter, Topic
from corrpipe.report.terminal import FEWEST_ROWS, HEIGHT, print_lines, topic_lines, wrapped
from corrpipe.report.text_tables import TextTable

#: A table takes an empty line and its header, beside its rows.
AROUND_A_TABLE = 2


def print_summary(presenter: Presenter, console: Console, lines_after: int = 0) -> None:
    """Print the answers, what tables there is room for, and the next step, and leave `lines_after` free."""
    step, tables = terminal.step_lines(presenter.step()), [each for each in presenter.tables() if each.rows]
    room = HEIGHT - lines_after - len(step)
    kept = sum(AROUND_A_TABLE + min(len(each.rows), FEWEST_ROWS) for each in tables[:1])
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
    """The topics as lists if there is `room`, or else as paragraphs, of which the longest lose sentences."""
    if len(lines := [line for topic in topics for line in topic_lines(topic, as_list=True)]) <= room:
        return lines
    kept = list(topics)
    while sum(len(topic_lines(each)) for each in kept) > room:
        long = [at for at, each in enumerate(kept) if each.sentences[1:]]
        if not long:
            break
        at = max(long, key=lambda at: len(topic_lines(kept[at])))
        kept[at] = replace(kept[at], sentences=kept[at].sentences[:-1])
    return [line for topic in kept for line in topic_lines(topic)]


def _table_lines(table: TextTable, room: int, later: Sequence[TextTable]) -> list[Text]:
    """As much of the table as fits, if its ends do. Where it can, it leaves room for the later ones."""
    needed = [AROUND_A_TABLE + min(len(each.rows), FEWEST_ROWS) for each in (table, *later)]
    while sum(needed) > room:
        needed.pop()
    if not needed:
        return []
    return [Text(), *terminal.laid_out(terminal.cut(table, room - sum(needed[1:]) - AROUND_A_TABLE))]
