"""Tables of text, for the terminal and the page alike."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class TextTable:
    """A table of text cells. The first column names the rows, and `stressed` heads the one to set in bold."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    stressed: str = ""


def filled_table(title: str, header: list[str], rows: list[list[str]], stressed: str = "") -> TextTable:
    """The table without its empty columns."""
    kept = [column for column in range(len(header)) if any(row[column] for row in rows)]
    return TextTable(title, [header[i] for i in kept], [[row[i] for i in kept] for row in rows], stressed)
