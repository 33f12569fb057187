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
#: Up to so many honest neighbours give a label no vote about a third as often as one vote, or more often.
#: So if this many labels have one vote, it is no chance that none has fewer.
MOST_NEIGHBOURS, FEWEST_LONE_VOTES = 20, 20
#: The fit cannot rank probabilities above the first. If this share of the rows has one, its clearest rows
#: are just its ordinary ones, and the model's own mistakes would pass for wrong labels.
CERTAIN, MOSTLY = 1 - 1e-5, 0.9
_FIX = "Give probabilities from cross-validation, or have some rows checked."


@dataclass(frozen=True)
class Doubt:
    """Why the noise cannot be read from some probabilities. `code` is that of its warning, if it has one."""

    reason: str
    code: str | None

    @property
    def notices(self) -> list[Notice]:
        return [Notice(self.code, self.reason)] if self.code else []


UNGRADED = Doubt(
    "Nearly all the probabilities are 0 or 1, so they cannot tell the model's own mistakes from wrong "
    "labels. Give graded ones, or have some rows checked.",
    None,
)


def doubt_about(probabilities: Floats, labels: Ints) -> Doubt | None:
    """The reason to doubt that these probabilities, rows by classes, are graded and out of fold; or None.

    A row *disagrees* if its label is not its likeliest class. Each label counts equally in the shares.
    """
    top, sizes = probabilities.max(axis=1), np.bincount(labels)
    disagrees = probabilities[np.arange(len(labels)), labels] < top
    weights = 1 / sizes[labels]
    seen, expected = np.average(disagrees, weights=weights), np.average(1 - top, weights=weights)
    if neighbours := _counts_itself(probabilities, labels):
        return Doubt(
            f"The probabilities look in-sample: each row seems to be one of its own {neighbours} nearest "
            f"neighbours, since no label has a probability of 0. They would hide wrong labels. {_FIX}",
            "in_sample",
        )
    surer = top >= np.median(top)
    slips, allowed = disagrees[surer].sum(), (1 - top[surer]).sum()
    is_spotless = (
        allowed >= max(FEWEST_EXPECTED, LEAST_EXPECTED * surer.sum()) and slips < PLAINLY_FEW * allowed
    )
    if slips > NONE * surer.sum() and not is_spotless:
        return UNGRADED if np.mean(top > CERTAIN) > MOSTLY else None
    is_timid = expected >= LEAST_EXPECTED and (1 - top).sum() >= FEWEST_EXPECTED
    agreement = f"agree with {1 - disagrees.mean():.1%} of the labels"
    if (is_timid and seen < PLAINLY_FEW * expected) or (seen <= NONE and top.min() > CERTAIN):
        return Doubt(
            f"The probabilities look in-sample: they {agreement}, as those of a model that was trained on "
            "these rows do. They would hide wrong labels, and flatter the model. Only clean labels of well "
            f"separated classes could look the same. {_FIX}",
            "in_sample",
        )
    if seen <= NONE or is_spotless or (is_timid and seen < SUSPICIOUSLY_FEW * expected):
        return Doubt(
            f"The probabilities {agreement}, and contradict next to none with confidence. Either the "
            "labels are clean, or the probabilities are in-sample and hide the wrong ones: they cannot show "
            "which. If they do come from cross-validation, few labels are wrong.",
            "no_disagreement" if seen <= HARDLY_ANY else None,
        )
    return None


def _counts_itself(probabilities: Floats, labels: Ints) -> int | None:
    """How many neighbours voted, if these are shares of their votes, and each row's own is among them."""
    own = probabilities[np.arange(len(labels)), labels]
    neighbours = round(1 / max(own.min(), 1e-9))
    if not 1 < neighbours <= MOST_NEIGHBOURS or np.sum(own < 1.5 / neighbours) < FEWEST_LONE_VOTES:
        return None
    votes = neighbours * probabilities
    are_whole = np.abs(votes - votes.round()).max() < 0.02  # Allows for rounding to three decimals.
    return neighbours if are_whole and np.sum(votes < 0.5) >= np.sum(votes.round() == 1) / 2 else None
