"""Saying of each figure in a result which rows it speaks of."""

from collections.abc import Mapping
from dataclasses import is_dataclass, replace
from typing import Any, TypeVar

from corrpipe.result import (
    Challenge,
    Difference,
    Figure,
    Gain,
    HeldOut,
    Investigated,
    NoiseBy,
    Period,
    Subgroup,
)

T = TypeVar("T")
INVESTIGATED = "investigated rows"
#: The records whose figures speak of other rows than the result's own.
OWN_ROWS = {
    HeldOut: "test rows",
    Challenge: "test rows",
    Subgroup: "rows of the subgroup",
    Difference: "rows of the two subgroups",
    Investigated: INVESTIGATED,
    Period: "rows of the period",
    NoiseBy: "rows that it labelled",
}


def among(record: T, rows: str | None) -> T:
    """The record, with `rows` as the `among` of each figure within it, unless `OWN_ROWS` names others."""
    found: Any = record
    if isinstance(found, Figure | Gain):
        found = replace(found, among=rows)
    elif is_dataclass(found) and not isinstance(found, type):
        found = replace(found, **among(vars(found), OWN_ROWS.get(type(found), rows)))
    elif isinstance(found, Mapping):
        found = {key: among(each, rows) for key, each in found.items()}
    elif isinstance(found, tuple):
        found = tuple(among(each, rows) for each in found)
    named: T = found
    return named
