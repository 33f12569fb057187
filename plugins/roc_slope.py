"""An estimator. In the YAML: `plugins: [plugins/roc_slope.py]` and `estimator: roc_slope`."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from corrpipe.contracts import Estimator, Floats, hookimpl


@dataclass
class RocSlope(Estimator):
    """The slope with which the observed ROC curve leaves the origin, fitted up to a recall of `reach`."""

    reach: Annotated[float, Field(gt=0, le=1)] = 0.3

    def ceiling(self, scores: Floats, pos: Floats, neg: Floats) -> float:
        # The ROC curve in counts, from the highest score down, read at evenly spaced recalls.
        hits, misses = np.append(0, np.cumsum(pos[::-1])), np.append(0, np.cumsum(neg[::-1]))
        at = np.linspace(0, self.reach * hits[-1], 21)[1:]
        misses_per_hit = np.interp(at, hits, misses) @ at / max(at @ at, 1e-12)
        return float(1 / (1 + misses_per_hit))


@hookimpl
def corrpipe_estimators() -> dict[str, type[Estimator]]:
    return {"roc_slope": RocSlope}
