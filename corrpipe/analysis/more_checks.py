"""How many more checks would halve the prior's interval, or settle a gap between two subgroups.

With n checks, a verified figure's variance is about floor + spread/n. The floor is the variance of what the
working model expects, since the table is itself a sample. The spread is read from the figure's interval if
that is verified, and else from the noisiest scenario.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtri

from corrpipe.analysis.differences import Gap
from corrpipe.analysis.scored import Scored
from corrpipe.contracts import Floats
from corrpipe.inference.assessment import Assessment
from corrpipe.inference.estimate import NoiseEstimate
from corrpipe.inference.from_checks import FEWEST_SAMPLED
from corrpipe.inference.method import Method
from corrpipe.inference.summary import Summary
from corrpipe.maths.bootstrap import DRAWS, POINT
from corrpipe.maths.mixture import ratio
from corrpipe.result import Figure, MoreChecks

#: The probability that the advised checks show a gap that is as large as it now seems. The usual power.
POWER = 0.8


def more_checks(assessment: Assessment, scored: Scored, gaps: Sequence[Gap]) -> MoreChecks | None:
    """None if the table is not one sample with a prior, since checks then do not simply narrow that."""
    method, prior = assessment.method, assessment.noise["prior"]
    if prior is None or not method.has_flip_rates:
        return None
    sampled = 0 if scored.flaw else int(scored.checked.sampled.sum())

    def more(figure: Figure, error: float, floor: float, guess: float, fewest: float) -> int | None:
        """The further checks that give the figure this standard `error`, if the table has enough rows."""
        if error**2 <= floor:
            return None
        spread = (standard_error(figure) ** 2 - floor) * sampled if figure.source == "verified" else guess
        needed = rounded_up(max(max(spread / (error**2 - floor), fewest) - sampled, 1))
        return needed if needed <= len(scored) - len(scored.checked) else None

    floor, guess = _expected(method, assessment.summary).var(), _residual_variance(assessment.estimate)
    is_range = prior.source == "uncertain"  # Checks replace a range, and do not just narrow it.
    to_halve = None if is_range else more(prior, standard_error(prior) / 2, floor, guess, FEWEST_SAMPLED)
    sides = {side for gap in gaps for side in (gap.of, gap.over)}
    expected = {side: _expected(method, side.summary) for side in sides}
    residual = {side: _residual_variance(side.estimate) for side in sides}
    found = []
    for gap in (each for each in gaps if not each.difference.differs):
        figure = gap.difference.prior
        shares = {side: side.summary.rows / assessment.summary.rows for side in (gap.of, gap.over)}
        guess = sum(residual[side] / share for side, share in shares.items())
        floor = (expected[gap.of] - expected[gap.over]).var()
        fewest = 0 if figure.source == "verified" else FEWEST_SAMPLED / min(shares.values())
        size = abs((figure.observed or 0) if figure.source == "uncertain" else figure.value)
        rows = more(figure, size / (gap.needed + ndtri(POWER)), floor, guess, fewest)
        if rows is not None:
            found.append(MoreChecks(to_halve, rows, gap.of.column, gap.of.value, gap.over.value))
    return min(found, key=lambda each: each.to_settle or 0, default=MoreChecks(to_halve))


def standard_error(figure: Figure) -> float:
    return float((figure.high - figure.low) / 2 / ndtri(0.975))


def _expected(method: Method, summary: Summary) -> Floats:
    """The draws of the share of these rows that is expected to be truly positive."""
    summary = summary.unscored or summary
    tallies = summary.expected, summary.labels
    return ratio(*(method.weights[DRAWS] @ (each.pos + each.neg).sum(axis=1) for each in tallies))


def _residual_variance(estimate: NoiseEstimate) -> float:
    """The variance of a true label, given its label, in the noisiest scenario."""
    rate, alpha, beta = np.array(
        [[each.base_rate[POINT], each.alpha[POINT], each.beta[POINT]] for each in estimate.scenarios]
    ).T
    return float(np.max(rate * alpha * (1 - alpha) + (1 - rate) * beta * (1 - beta)))


def rounded_up(rows: float) -> int:
    """To two digits, and at least to a whole ten, since the number is rough."""
    step = 10 ** max(int(np.log10(rows)) - 1, 1)
    return int(np.ceil(round(rows / step, 6)) * step)
