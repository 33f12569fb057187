"""Tables in which only some rows were investigated: their chances, and the columns that give that away."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from corrpipe.contracts import Floats, Mask
from corrpipe.errors import InputError, Notice
from corrpipe.tables.hashing import cell_hashes
from corrpipe.tables.names import counted, listed

#: The column in which `predict --explore` writes each row's inclusion probability.
CHANCE = "chance"
KEY = "noise.chance"
_PREDICTED = re.compile(r"row|score|probability|prediction|reason_\d+")
#: In fewer rows than this, a column may well hold one value by accident.
FEWEST_ALIKE = 30
#: A column gives the selection away if the draw would take all the rows in which it stands out less often
#: than this. An honest rare flag is then lost in one table of a thousand.
LEAST_LUCK = 1e-3


def read_chances(frame: pd.DataFrame | None, outcomes: Floats) -> Floats:
    """Each row's inclusion probability, or NaN where it has none. Without an outcome, 0 is a blank too.

    `frame` holds the noise model's columns, as numbers: that of the chances, or none.
    """
    if frame is None or frame.columns.empty:
        return np.full(len(outcomes), np.nan)
    name, chances, known = frame.columns[0], frame.iloc[:, 0].to_numpy(), ~np.isnan(outcomes)
    unplanned = known & ~(chances > 0)
    if unplanned.sum() > max(FEWEST_ALIKE, known.sum() / 2) and not outcomes[unplanned].any():
        raise InputError(
            f"{unplanned.sum():,} rows have no chance in {name!r}, and all are labelled negative. If they "
            "were not investigated, leave their label blank. If they were, give their chance.",
            KEY,
        )
    if (bad := (chances < 0) | (chances > 1) | (known & (chances == 0))).any():
        first, count = chances[bad.argmax()], counted(int(bad.sum()), "such row")
        fix = "Divide percentages by 100, and invert weights." if first > 1 else "An alert's is 1."
        raise InputError(
            f"{name!r} is {first:g} in row {frame.index[bad.argmax()]} ({count} in all). The chance of being "
            f"investigated lies above 0, and is at most 1. {fix}",
            KEY,
        )
    return np.where(chances > 0, chances, np.nan)


def give_aways(features: pd.DataFrame, outcomes: Floats, chances: Floats) -> list[str]:
    """The columns that `predict` wrote, and those that were filled in only by investigating a row.

    A model that leaned on them would look good on the investigated rows, and be blind on the others.
    """
    was_scored = {"probability", "prediction"} <= set(features)
    known = ~np.isnan(outcomes)
    rest = ~known & np.isnan(chances)
    rest = rest if rest.sum() >= FEWEST_ALIKE else ~known & (chances != 1)
    return [
        name
        for name, column in features.items()
        if name == CHANCE
        or (was_scored and _PREDICTED.fullmatch(str(name)))
        or (rest.sum() >= FEWEST_ALIKE and _follows_selection(column, rest, outcomes, chances))
    ]


def about_give_aways(names: Sequence[str]) -> list[Notice]:
    message = f"Left out of the features, as they come from an alert or its investigation: {listed(names)}."
    return [Notice("selection_columns", message)] if names else []


def _follows_selection(column: pd.Series, rest: Mask, outcomes: Floats, chances: Floats) -> bool:
    """Whether the column has one value in all the `rest`, and only an investigation can explain its others.

    That is so if the value is a blank, if the others go with just one outcome, or if too many explored rows
    have them. A flag that raises an alert passes all three tests.
    """
    first = np.flatnonzero(rest)[:FEWEST_ALIKE]
    if np.ptp(cell_hashes(column.iloc[first])):  # This spares a pass over nearly every column.
        return False
    cells = cell_hashes(column)
    differs = cells != cells[first[0]]
    if differs[rest].any() or not len(own := np.flatnonzero(differs & ~np.isnan(outcomes))):
        return False
    return bool(
        pd.isna(column.iloc[first[0]])
        or (len(own) >= FEWEST_ALIKE and not np.ptp(outcomes[own]))
        or np.nansum(np.log(chances[own])) < np.log(LEAST_LUCK)
    )
