"""Laying out sentences and tables for the terminal."""

import re
from collections.abc import Sequence
from dataclasses import replace

from rich import box
from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.table import Table
from rich.text import Text

from corrpipe.report.formatting import abridged, printable
from corrpipe.report.presenter import Step, Topic
from corrpipe.report.text_tables import TextTable

#: The size of a small screen.
HEIGHT, WIDTH = 20, 80
#: The room for a topic's heading, of which "Verdict: " is the longest.
MARGIN = 9
#: The rows of a table that is cut as short as can be: its first, a count of the rest, and its last.
FEWEST_ROWS = 3
#: A whole table keeps this much room for its rows' names.
WIDEST_NAMES = 28
COLOURS = {"given": "blue", "estimated": "cyan", "uncertain": "yellow", "verified": "green"}


def topic_lines(topic: Topic, as_list: bool = False) -> list[Text]:
    """The sentences as one paragraph, or each from a new line, with the heading in the margin."""
    paragraphs = topic.sentences if as_list else [" ".join(topic.sentences)]
    lines = [line for each in paragraphs for line in wrapped(each, width=WIDTH - MARGIN)]
    for verdict, colour in COLOURS.items():
        for first in lines[:1]:
            first.highlight_regex(rf"^{verdict}\b", f"bold {colour}")
    margins = [f"{topic.heading}:".ljust(MARGIN), *[" " * MARGIN] * len(lines)]
    return [Text.assemble((margin, "bold"), line) for margin, line in zip(margins, lines, strict=False)]


def step_lines(step: Step) -> list[Text]:
    """The step, and then its command, ready to copy. A long one loses its margin, and may go on after \\."""
    lines = [printable(step.command)] if step.command else []
    if lines and cell_len(lines[0]) <= WIDTH - MARGIN:
        lines = [" " * MARGIN + lines[0]]
    while lines and cell_len(lines[-1]) > WIDTH and (breaks := _breaks(lines[-1])):
        lines[-1:] = [f"{lines[-1][: breaks[-1]]} \\", f" {lines[-1][breaks[-1] :]}"]
    return topic_lines(Topic("Next", [step.words])) + [Text(line, "bold") for line in lines]


def _breaks(command: str) -> list[int]:
    """The spaces outside any quotes, but for those after an option, at which the line would still fit."""
    found = re.finditer(r"""'[^']*'|"[^"]*"|--\S+ |(?<=\S) (?=\S)""", command)
    return [
        each.start() for each in found if each[0] == " " and cell_len(command[: each.start()]) <= WIDTH - 2
    ]


def cut(table: TextTable, most: int) -> TextTable:
    """The table in `most` rows: its first ones, a count of those left out, and its last."""
    if len(table.rows) <= most:
        return table
    left_out = [f"({len(table.rows) - most + 1} more)", *[""] * (len(table.header) - 1)]
    return replace(table, rows=[*table.rows[: most - 2], left_out, table.rows[-1]])


def laid_out(table: TextTable) -> list[Text]:
    """A line for each row. If that would be too wide, the names give way, and then the last columns."""
    rows = [list(map(printable, row)) for row in ([table.title, *table.header[1:]], *table.rows)]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    while sum(widths[1:]) + 2 * len(widths[1:]) + min(widths[0], 8) > WIDTH:
        widths.pop()
    widths[0] = min(widths[0], WIDTH - sum(widths[1:]) - 2 * len(widths[1:]))
    return [Text(_line(row, widths), "" if at else "dim") for at, row in enumerate(rows)]


def _line(cells: Sequence[str], widths: Sequence[int]) -> str:
    name = cells[0] if cell_len(cells[0]) <= widths[0] else abridged(cells[0], widths[0])
    return "  ".join(map(set_cell_size, [name, *cells[1:]], widths)).rstrip()


def wrapped(*sentences: str, style: str = "", width: int = WIDTH) -> list[Text]:
    """The sentences as one paragraph. A wide character, as of Chinese, takes two columns."""
    text = printable(" ".join(filter(None, sentences)))
    return [Text(line.plain.rstrip(), style) for line in Text(text).wrap(Console(), width) if line]


def print_lines(console: Console, lines: Sequence[Text]) -> None:
    for line in lines:
        console.print(line, soft_wrap=True)


def print_table(console: Console, shown: TextTable) -> None:
    """The whole table. Long names are folded, and the columns that have no room go on below."""
    rows = [[shown.title, *shown.header[1:]], *shown.rows]
    widths = [
        max(cell_len(line) for cell in column for line in cell.split("\n"))
        for column in zip(*rows, strict=True)
    ]
    room, parts = console.width - min(widths[0], WIDEST_NAMES), [[0]]
    for at in range(1, len(widths)):
        if parts[-1][1:] and sum(widths[each] + 2 for each in (*parts[-1][1:], at)) > room:
            parts.append([0])
        parts[-1].append(at)
    for part in parts:
        table = Table(
            box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True, header_style=""
        )
        for at in part:
            style = "bold" * bool(at and shown.header[at] == shown.stressed)
            table.add_column(
                _cell(rows[0][at]),
                justify="right" if at else "left",
                overflow="fold",
                style=style,
                min_width=min(widths[at], room) if at else None,
            )
        for row in shown.rows:
            table.add_row(*(_cell(row[at]) for at in part))
        console.print()
        console.print(table)


def _cell(text: str) -> Text:
    return Text("\n".join(map(printable, text.split("\n"))))
