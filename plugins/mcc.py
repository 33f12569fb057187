"""A measure. In the YAML: `plugins: [plugins/mcc.py]` and `measure: mcc`."""

import numpy as np

from corrpipe.contracts import Floats, Measure, hookimpl


class Matthews(Measure):
    """Matthews' correlation between the predictions and the true labels."""

    greater_is_better = True

    def value(self, fpr: Floats, fnr: Floats, prior: Floats) -> Floats:
        flagged = prior * (1 - fnr) + (1 - prior) * fpr
        # A model that flags all rows, or none, has no variance and scores 0.
        variance = np.maximum(flagged * (1 - flagged), 1e-12)
        return (1 - fpr - fnr) * np.sqrt(prior * (1 - prior) / variance)


@hookimpl
def corrpipe_measures() -> dict[str, type[Measure]]:
    return {"mcc": Matthews}
