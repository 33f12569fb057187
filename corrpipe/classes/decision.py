"""Choosing a class from the probabilities of the true classes, so as to do best in the target measure.

The rule reads only the probabilities, and no label or answer, so it cannot flatter its own figures.
"""

import numpy as np

from corrpipe.classes.crossing import one_hot
from corrpipe.contracts import Floats, Ints
from corrpipe.maths.mixture import TINY

#: F1's rule settles within a few steps, and so many rows fix it to a few tenths of a point. Both bound time.
STEPS, MOST_ROWS = 10, 50_000


def decide(probabilities: Floats, gains: Floats) -> Ints:
    """Each row's prediction: the class of the highest expected gain. `gains` is [true class, prediction]."""
    return np.asarray((probabilities @ gains).argmax(axis=1))


def gains_for(measure: str, probabilities: Floats, weight: Floats) -> Floats:
    """What each prediction gains for each true class, in "err", "ber" or "f1"."""
    priors = np.maximum(np.average(probabilities, axis=0, weights=weight), TINY)
    if measure != "f1":
        return np.diag(1 / priors) if measure == "ber" else np.eye(len(priors))
    every = slice(None, None, 1 + len(weight) // MOST_ROWS)
    return _for_f1(probabilities[every], weight[every] / weight[every].sum(), priors)


def _for_f1(probabilities: Floats, weight: Floats, priors: Floats) -> Floats:
    """The gains with the best expected mean F1, by the Frank-Wolfe method (Narasimhan et al., 2015).

    Predicting class k for one more row moves its F1 by (2·[it is k] − F1ₖ) / (priorₖ + predictedₖ).
    """
    gains, tried, sums = np.eye(len(priors)), [], np.zeros((2, len(priors)))
    for step in range(1, STEPS + 1):
        chosen = one_hot(decide(probabilities, gains), len(priors))
        own = np.array([weight @ (chosen * probabilities), weight @ chosen])
        tried.append((np.mean(own[0] / (priors + own[1])), gains))
        sums += own
        hits, predicted = sums / step
        gains = (np.eye(len(priors)) - hits / (priors + predicted)) / (priors + predicted)
    return max(tried, key=lambda each: each[0])[1]
