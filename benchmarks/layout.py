"""How a benchmark's cases become a Markdown table."""

from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

#: How the page writes a result's figures.
SYMBOLS = {"rho_pos": "ρ₊", "rho_neg": "ρ₋", "prior": "Prior", "auc": "AUC", "err": "ERR", "f1": "F1"}


def means(runs: pd.DataFrame, by: Any, headings: Mapping[str, str], total: str | None = None) -> pd.DataFrame:
    """100 times each group's mean of the columns that have a heading. `total` names a row of all runs."""
    values = 100 * runs[list(headings)].astype(float).rename(columns=headings)
    found = values.groupby(runs[by] if isinstance(by, str) else by, sort=False).mean()
    return found if total is None else pd.concat([found, values.mean().to_frame(total).T])


def with_mean(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame above a row of its means. A column with a blank has none."""
    return pd.concat([frame, frame.mean(skipna=False).to_frame("Mean").T])


def rates_of(runs: pd.DataFrame) -> pd.Series:
    """Each run's flip rates, as the name of a row."""
    return runs.rho_pos.map("{:g}, ".format) + runs.rho_neg.map("{:g}".format)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def number(value: float, digits: int) -> str:
    return f"{value:z,.{digits}f}".replace("-", "−")


def _cell(value: Any, digits: int) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if pd.isna(value):
        return ""
    return number(value, 0 if isinstance(value, Integral) else digits) if isinstance(value, Real) else value


def table(caption: str, rows: str, frame: pd.DataFrame, digits: int | list[int] = 1) -> str:
    """The frame under its caption, with `rows` as the heading of its index.

    `digits` is one number, or one for each column. A heading that ends in % is of whole numbers.
    """
    places = np.where([name.endswith("%") for name in frame], 0, digits)
    lines = [[rows, *frame], ["---", *["--:"] * len(places)]]
    lines += [[_cell(name, 1), *map(_cell, values, places)] for name, *values in frame.itertuples(name=None)]
    return f"{caption}\n\n" + "\n".join(f"| {' | '.join(line)} |" for line in lines)
