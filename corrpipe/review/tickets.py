"""The `ticket` column of a review sheet: all that a later run needs to know about how a row was drawn."""

import re
import zlib
from dataclasses import astuple, dataclass

BILLION = 10**9
_PATTERN = re.compile(r"(t1-([0-9a-fv]{10})-([0-9a-f]{6})-(\d+)-(\d+)-(\d+)-(\d+)-(\d+))-([0-9a-f]{4})")


@dataclass(frozen=True)
class Ticket:
    """How one row was drawn, written as a single word that a spreadsheet will not reformat.

    The word starts with its format version, and ends in a checksum. `table` is the start of the table's
    fingerprint, and `draw` names the draw. The row is at place `order` in a draw of `size` rows, made when
    `known` rows had been checked. `inclusion` is its probability of being drawn, in billionths, or 0 if it
    was not random.
    """

    table: str
    draw: str
    order: int
    size: int
    known: int
    row: int
    inclusion: int

    def __str__(self) -> str:
        body = "-".join(map(str, ("t1", *astuple(self))))
        return f"{body}-{_checksum(body)}"

    @classmethod
    def parse(cls, text: str) -> "Ticket | None":
        match = _PATTERN.fullmatch(text.strip().lower())
        if match is None or match[9] != _checksum(match[1]):
            return None
        return cls(match[2], match[3], *map(int, match.groups()[3:8]))


def _checksum(body: str) -> str:
    return f"{zlib.crc32(body.encode()) % 0x10000:04x}"
