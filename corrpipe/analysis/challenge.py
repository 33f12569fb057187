"""The new model against the champion, on the same test rows."""

from dataclasses import replace

import numpy as np

from corrpipe.analysis.scored import Scored
from corrpipe.contracts import Floats
from corrpipe.errors import Notice
from corrpipe.inference.assessment import Assessment
from corrpipe.inference.summary import Summary, has_both
from corrpipe.result import Challenge, Verdict
from corrpipe.rows import Rows

#: The share of the rows that a rival model must have seen for a warning. Fewer match by chance.
SEEN_SHARE = 0.02


def has_champion(rows: Rows) -> bool:
    return rows.champion is not None


def challenge(
    assessment: Assessment, test: Scored, ours: tuple[Summary, int], verdict: Verdict
) -> tuple[Challenge, list[Notice]]:
    """`ours` is the new model's tally of the test rows, and its cut.

    A champion with no threshold for this measure flags as many rows as the new model does. At a threshold
    that was made for something else, it could lose to a model that ranks worse.
    """
    own = test.total(_threshold, np.fmax)
    theirs = test.summary(assessment.method.noise, None if np.isnan(own) else own, _as_champion)
    flagged = _flagged(ours[0])[ours[1]]
    cut = int(np.abs(_flagged(theirs) - flagged).argmin()) if np.isnan(own) else theirs.cut_at(own)
    gain, metrics = (
        assessment.lead_on_test(ours, (theirs, cut)),
        assessment.on_test(theirs, cut, verdict).metrics,
    )
    return Challenge(None, gain, metrics), _notices(test.total(_seen), len(test))


def _flagged(summary: Summary) -> Floats:
    """The mass from each cut up."""
    tally = summary.labels if has_both(summary.labels) else summary.truth
    return np.append(np.cumsum((tally.pos + tally.neg).sum(axis=0)[::-1])[::-1], 0)


def _threshold(rows: Rows) -> float:
    return float(rows.champion["threshold"].max())


def _as_champion(rows: Rows) -> Rows:
    return replace(rows, scores=rows.champion["score"].to_numpy())


def _seen(rows: Rows) -> float:
    return float(rows.champion["seen"].to_numpy().sum())


def _notices(seen: float, rows: int) -> list[Notice]:
    advice = "That would flatter it: test on rows that are new to both models."
    if np.isnan(seen):
        message = (
            "The champion has no record of its training rows, and may have been trained on the test rows."
        )
        return [Notice("champion_rows_unknown", f"{message} {advice}")]
    message = (
        f"The champion was trained on about {min(seen, rows):,.0f} of the {rows:,} test rows, or on others "
        f"with the same ids. {advice}"
    )
    return [Notice("champion_trained_on_test", message)] if seen > SEEN_SHARE * rows else []
