"""Tables of text, for the terminal and the page alike."""

from collections.abc import Sequence
from dataclasses import dataclass

#: The characters of a row that fit in one of a page's two columns.
HALF_A_PAGE = 66


@dataclass(frozen=True)
class TextTable:
    """A table of text cells. The first column names the rows, and `stressed` heads the one to set in bold."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    stressed: str = ""

    @property
    def is_wide(self) -> bool:
        """Whether it needs more than half of a page."""
        return (
            sum(max(map(len, column)) for column in zip(self.header, *self.rows, strict=True)) > HALF_A_PAGE
        )


def filled_table(title: str, header: list[str], rows: list[list[str]], stressed: str = "") -> TextTable:
    """The table without its empty columns."""
    kept = [column for column in range(len(header)) if any(row[column] for row in rows)]
    return TextTable(title, [header[i] for i in kept], [[row[i] for i in kept] for row in rows], stressed)
