"""A measure. In the YAML: `plugins: [plugins/lee_liu.py]` and `measure: lee_liu`."""

import numpy as np

from corrpipe.contracts import Floats, Measure, hookimpl


class LeeLiu(Measure):
    """Lee and Liu's criterion for PU data: recall squared, over the share of rows predicted positive."""

    greater_is_better = True

    def value(self, fpr: Floats, fnr: Floats, prior: Floats) -> Floats:
        flagged = prior * (1 - fnr) + (1 - prior) * fpr
        return (1 - fnr) ** 2 / np.maximum(flagged, 1e-12)


@hookimpl
def corrpipe_measures() -> dict[str, type[Measure]]:
    return {"lee_liu": LeeLiu}
