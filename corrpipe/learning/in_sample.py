"""Noticing probabilities that come from a model which was trained on these very rows.

Such a model has learned the wrong labels too, so its probabilities show little or no noise. An honest model
of clean, well separated classes can give just the same, and no test on the probabilities tells the two apart.
"""

from dataclasses import dataclass

import numpy as np

from corrpipe.contracts import Floats, Ints
from corrpipe.errors import Notice

#: A share of the labels that is as good as none: honest models of the cleanest public tables miss more. The
#: second is as many as a small forest misses of its own training rows.
NONE, HARDLY_ANY = 0.002, 0.006
#: Of the disagreements that the probabilities themselves expect, a model that saw the labels has under the
#: first share. Under the second it may have: honest forests of clean labels are that timid too.
PLAINLY_FEW, SUSPICIOUSLY_FEW = 0.05, 0.5
#: Unless the probabilities expect this many disagreements, and this share, having none shows nothing.
FEWEST_EXPECTED, LEAST_EXPECTED = 10, 0.03
_FIX = "Give probabilities from cross-validation, or have some rows checked."


@dataclass(frozen=True)
class Doubt:
    """Why the noise cannot be read from some probabilities. `code` is that of its warning, if it has one."""

    reason: str
    code: str | None

    @property
    def notices(self) -> list[Notice]:
        return [Notice(self.code, self.reason)] if self.code else []


def doubt_about(probabilities: Floats, labels: Ints) -> Doubt | None:
    """The reason to doubt that these probabilities, rows by classes, are out of fold; or None.

    A row *disagrees* if its label is not its likeliest class. Each label counts equally in the shares.
    """
    top, sizes = probabilities.max(axis=1), np.bincount(labels)
    disagrees = probabilities[np.arange(len(labels)), labels] < top
    weights = 1 / sizes[labels]
    seen, expected = np.average(disagrees, weights=weights), np.average(1 - top, weights=weights)
    if disagrees[top >= np.median(top)].mean() > NONE:
        return None
    is_timid = expected >= LEAST_EXPECTED and (1 - top).sum() >= FEWEST_EXPECTED
    agreement = f"agree with {1 - disagrees.mean():.1%} of the labels"
    if (is_timid and seen < PLAINLY_FEW * expected) or (seen <= NONE and top.min() > 1 - 1e-5):
        return Doubt(
            f"The probabilities look in-sample: they {agreement}, as those of a model that was trained on "
            "these rows do. They would hide wrong labels, and flatter the model. Only clean labels of well "
            f"separated classes could look the same. {_FIX}",
            "in_sample",
        )
    if seen <= NONE or (is_timid and seen < SUSPICIOUSLY_FEW * expected):
        return Doubt(
            f"The probabilities {agreement}, and contradict none with confidence. Either the labels are "
            "clean, or the probabilities are in-sample and hide the wrong ones: they cannot show which. If "
            "they do come from cross-validation, few labels are wrong.",
            "no_disagreement" if seen <= HARDLY_ANY else None,
        )
    return None
