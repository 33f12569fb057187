"""Laying out sentences and tables for the terminal."""

import re
from collections.abc import Sequence
from dataclasses import replace

from rich import box
from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.table import Table
from rich.text import Text

from corrpipe.report.formatting import Json, printable
from corrpipe.report.text_tables import TextTable

#: The size of a small screen.
HEIGHT, WIDTH = 20, 80
#: The reasons may take this many lines. The report has them all.
MOST_REASON_LINES = 3
#: The rows of a table that is cut as short as can be: its first, a count of the rest, and its last.
FEWEST_ROWS = 3
COLOURS = {"given": "blue", "estimated": "cyan", "uncertain": "yellow", "verified": "green"}


def basis(verdict: str, reasons: Sequence[str]) -> list[Text]:
    """The verdict, and as many whole sentences of its reasons as fit."""
    word, sentences = f"{verdict.capitalize()}.", re.split(r"(?<=\.) ", " ".join(reasons))
    while sentences[1:] and len(wrapped(word, *sentences)) > MOST_REASON_LINES:
        sentences.pop()
    lines = wrapped(word, *sentences)
    lines[0].stylize(f"bold {COLOURS[verdict]}", 0, len(word))
    return lines


def next_step(result: Json) -> list[Text]:
    """The step up to its command, which has an unwrapped line to itself, so that it can be copied."""
    step, run = result["next_step"], result["run_id"]
    before, start, rest = (step.replace(run, run[:8]) if run else step).partition("`corrpipe review ")
    command = start[1:] + rest.partition("`")[0]
    if not before:
        return [Text(f"Next: {command}")] * bool(command)
    return wrapped("Next:", before.replace("`", "")) + [Text(command)] * bool(command)


def cut(table: TextTable, most: int) -> TextTable:
    """The table in `most` rows: its first ones, a count of those left out, and its last."""
    if len(table.rows) <= most:
        return table
    left_out = [f"({len(table.rows) - most + 1} more)", *[""] * (len(table.header) - 1)]
    return replace(table, rows=[*table.rows[: most - 2], left_out, table.rows[-1]])


def laid_out(table: TextTable) -> list[Text]:
    """The table's lines. The names give way if they would be too long, and then the last columns."""
    rows = [list(map(printable, row)) for row in ([table.title, *table.header[1:]], *table.rows)]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    while sum(widths[1:]) + 2 * len(widths[1:]) + min(widths[0], 8) > WIDTH:
        widths.pop()
    widths[0] = min(widths[0], WIDTH - sum(widths[1:]) - 2 * len(widths[1:]))
    return [Text(_line(row, widths), "" if at else "dim") for at, row in enumerate(rows)]


def _line(cells: Sequence[str], widths: Sequence[int]) -> str:
    name = cells[0] if cell_len(cells[0]) <= widths[0] else f"{set_cell_size(cells[0], widths[0] - 1)}…"
    return "  ".join(map(set_cell_size, [name, *cells[1:]], widths)).rstrip()


def wrapped(*sentences: str, style: str = "") -> list[Text]:
    """The sentences as one paragraph. A wide character, as of Chinese, takes two columns."""
    text = printable(" ".join(filter(None, sentences)))
    return [Text(line.plain.rstrip(), style) for line in Text(text).wrap(Console(), WIDTH) if line]


def print_table(console: Console, shown: TextTable) -> None:
    if not shown.rows:
        return
    table = plain_table()
    table.add_column(Text(shown.title, "bold"), overflow="fold")
    for name in shown.header[1:]:
        table.add_column(
            Text(name), justify="right", no_wrap=True, style="bold" if name == shown.stressed else ""
        )
    for row in shown.rows:
        table.add_row(*(Text("\n".join(map(printable, cell.split("\n")))) for cell in row))
    console.print(table)
    console.print()


def plain_table() -> Table:
    return Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True, header_style="")
