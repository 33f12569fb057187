"""The log loss with a floor and a ceiling built in, for boosting on one machine or on a cluster."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from corrpipe.contracts import Context, Floats
from corrpipe.maths.link import log_loss
from corrpipe.maths.ranks import top_bin
from corrpipe.maths.slices import slices

Range = tuple[float, float]
STRIDE = 5  # rounds between looks at the held-out loss
BLOCK_ROWS = 32_768  # whose gradients are taken at a time, so that the steps between stay in the cache


@dataclass(frozen=True)
class Loss:
    """The log loss of floor + span·sigmoid(margin), where the margin is the trees' sum plus `offset`."""

    floor: float = 0.0
    span: float = 1.0
    offset: float = 0.0

    @classmethod
    def within(cls, floor: float, ceiling: float, pos: Floats, neg: Floats) -> "Loss":
        """The loss for this floor and ceiling, offset so that boosting starts at these rows' label rate."""
        span, base_rate = ceiling - floor, pos.sum() / (pos.sum() + neg.sum())
        return cls(
            float(floor), float(span), float(logit(np.clip((base_rate - floor) / span, 1e-3, 1 - 1e-3)))
        )

    def total(self, margins: Floats, pos: Floats, neg: Floats) -> float:
        return log_loss(self.floor + self.span * expit(margins), pos, neg)

    def gradients(self, raw: Floats, pos: Floats, neg: Floats) -> tuple[Floats, Floats]:
        """Each row's gradient of the loss in the trees' sum `raw`, and a curvature to divide it by.

        The true second derivative can be negative. This curvature is at least the Fisher information, so
        that Newton steps do not overshoot.
        """
        found = np.empty((2, len(raw)), np.result_type(pos, np.float32))
        for rows in slices(len(raw), BLOCK_ROWS):
            found[0, rows], found[1, rows] = self._gradients(raw[rows], pos[rows], neg[rows])
        return found[0], found[1]

    def _gradients(self, raw: Floats, pos: Floats, neg: Floats) -> tuple[Floats, Floats]:
        # In float32, which is all that LightGBM keeps, and so with 1 − x never taken by subtraction.
        odds = np.exp(np.clip(-self.offset - raw.astype(np.float32), -30, 30))
        unit = 1 / (1 + odds)
        climbed = self.span * unit
        rest = climbed * odds
        slope = rest * unit
        pull = neg / (rest + max(1 - self.floor - self.span, 1e-9)) - pos / (climbed + max(self.floor, 1e-9))
        return slope * pull, (pos + neg) * slope * self.span

    def __call__(self, target: Floats, raw: Floats, weight: Floats | None) -> tuple[Floats, Floats]:
        """The gradients, as LightGBM's estimators ask an objective for them."""
        mass = 1 if weight is None else weight
        return self.gradients(raw, target * mass, (1 - target) * mass)


def range_of(margins: Floats, pos: Floats, neg: Floats, context: Context) -> Range:
    """The floor and the ceiling, estimated as the label rates at the lowest and the highest margins.

    An end that `context` fixes is used as given. Both are kept a little away from the overall label rate.
    """
    order = np.argsort(margins, kind="stable")
    pos, neg = pos[order], neg[order]
    base_rate = pos.sum() / (pos.sum() + neg.sum())
    floor = 1 - top_bin(neg[::-1], pos[::-1], 3.0) if context.floor is None else context.floor
    ceiling = top_bin(pos, neg, 3.0) if context.ceiling is None else context.ceiling
    return min(floor, 0.9 * base_rate), max(ceiling, 0.1 + 0.9 * base_rate)
