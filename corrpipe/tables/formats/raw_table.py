"""What every format hands to the reader."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pyarrow as pa

from corrpipe.errors import InputError, Notice

MOST_COLUMNS = 100_000
BATCH_CELLS = 1 << 20


@dataclass(frozen=True)
class RawTable:
    """A table whose cells are all text, trimmed, and null where blank.

    `batches` starts again from the first row at each call, and appends to the list that it is given whatever
    the user should know about the rows. `assumed` holds keys of `ReadOptions`.
    """

    names: list[str]
    batches: Callable[[list[Notice]], Iterator[pa.Table]]
    assumed: dict[str, Any]
    notices: list[Notice] = field(default_factory=list)


def text_table(rows: Sequence[Sequence[str]], names: list[str]) -> pa.Table:
    """Rows of exactly one cell for each name, as a table."""
    columns = zip(*rows, strict=True) if rows else [()] * len(names)
    return pa.table([pa.array(column, pa.large_string()) for column in columns], names=names)


def check_width(width: int, path: Path) -> None:
    if width > MOST_COLUMNS:
        raise InputError(
            f"{path} has {width:,} columns, and the limit is {MOST_COLUMNS:,}. "
            "Keep fewer, or pass a sparse matrix from Python."
        )
