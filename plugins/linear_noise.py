"""A noise model whose rates are straight lines in one column, such as the hour of a labeller's shift."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from corrpipe.contracts import Counts, Floats, VaryingNoise, hookimpl


class Linear(VaryingNoise):
    """Both flip rates are linear in a column of numbers."""

    def __init__(self, column: str) -> None:
        self.columns = {column: "number"}

    def ends(self, strata: pd.DataFrame, negatives: Counts, positives: Counts) -> tuple[Floats, Floats]:
        column = strata.iloc[:, 0]
        x = column.fillna(column.mean()).to_numpy()
        return line(x, negatives), line(x, positives)


def line(x: Floats, counts: Counts) -> Floats:
    """Least squares through each stratum's share of positive labels, for all replicates at once."""
    weights = counts.total / counts.total.sum(axis=1, keepdims=True)
    shares = counts.yes / np.maximum(counts.total, 1e-9)
    lead = x - (weights @ x)[:, None]
    slope = (weights * lead * shares).sum(axis=1) / ((weights * lead**2).sum(axis=1) + 1e-12)
    return np.asarray((weights * shares).sum(axis=1, keepdims=True) + slope[:, None] * lead)


@hookimpl
def corrpipe_noise_models() -> dict[str, Callable[..., VaryingNoise]]:
    return {"linear": Linear}
