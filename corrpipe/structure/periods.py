"""The cases reported and the cases estimated, period by period."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from corrpipe.contracts import Floats
from corrpipe.result import Figure, Period
from corrpipe.rows import Rows

#: The finest of days, months, quarters and years is taken that gives no more periods than this.
MOST_PERIODS = 36


def daily_sums(column: str, truth: Callable[[Rows], Floats], rows: Rows) -> pd.DataFrame:
    """They add up over the pieces of a table."""
    hidden = np.where(rows.labels == 1, 0, truth(rows))
    sums = {"rows": 1, "reported": rows.labels, "hidden": hidden, "variance": hidden * (1 - hidden)}
    weighted = {"mass": rows.weight, "seen": rows.weight * rows.labels}
    return pd.DataFrame(sums | weighted).groupby(np.floor(rows.conditions[column].to_numpy())).sum()


def periods(daily: pd.DataFrame, prior: Figure) -> tuple[Period, ...]:
    """A period's hidden cases vary by luck, and in step with the whole table's, as the prior allows."""
    days = pd.to_datetime(daily.index, unit="D")
    keys = next(
        (each for each in map(days.to_period, "DMQ") if each.nunique() <= MOST_PERIODS), days.to_period("Y")
    )
    sums, total = daily.groupby(keys).sum(), daily.sum()
    hidden = [max(share * total.mass - total.seen, 0) for share in (prior.value, prior.low, prior.high)]
    if not np.isclose(total.mass, total.rows):  # The cases are those among the rows, whatever their weights.
        hidden = [each * total.hidden / max(hidden[0], 1e-9) for each in hidden]
    shares = (sums.hidden + 1e-9) / (sums.hidden + 1e-9).sum()
    luck = 1.96 * np.sqrt(sums.variance)
    ends = [shares * hidden[0], shares * hidden[1] - luck, shares * hidden[2] + luck]
    cases = np.column_stack([sums.reported + each.clip(0, sums.rows - sums.reported) for each in ends]).round(
        1
    )
    return tuple(
        Period(str(key), int(each.rows), int(each.reported), replace(Figure(*figure), source=prior.source))
        for (key, each), figure in zip(sums.iterrows(), cases.tolist(), strict=True)
    )
