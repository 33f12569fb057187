"""The new model and any champion on the test rows: their thresholds, and where they disagree."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from corrpipe.analysis.scored import Change, Scored
from corrpipe.contracts import Floats, Ints, Mask
from corrpipe.errors import Notice
from corrpipe.inference.assessment import Assessment
from corrpipe.inference.estimate import Members
from corrpipe.inference.summary import Summary, has_both
from corrpipe.maths.bootstrap import PARTS
from corrpipe.rows import ScoredRows

#: The share of the rows that another model must have been trained on for a warning. Fewer match by chance.
SEEN_SHARE = 0.02


@dataclass(frozen=True)
class Contender:
    """A model on the test rows: the `change` that gives them its scores, their summary, and its cut."""

    change: Change
    summary: Summary
    cut: int

    @property
    def cuts(self) -> Ints:
        return np.full(PARTS, self.cut)


def disagreement(assessment: Assessment, test: Scored) -> Members | None:
    """What picks the test rows that the model and the champion class differently. None with no champion."""
    return partial(disagree, contenders_on(assessment, test)) if test.total(_has_champion) else None


def disagree(models: Sequence[Contender], rows: ScoredRows) -> Mask:
    """Which of the rows the two models class differently."""
    one, two = (each.summary.bins.of(each.change(rows).scores) >= each.cut for each in models)
    return np.asarray(one != two)


def contenders_on(assessment: Assessment, test: Scored) -> list[Contender]:
    """The new model at its threshold, and then the champion if there is one.

    A champion with no threshold for this measure flags as many rows as the new model does. At a threshold
    that was made for something else, it could lose to a model that ranks worse.
    """
    noise, edge = assessment.method.noise, assessment.edge
    summary = test.summary(noise, edge)
    ours = Contender(replace, summary, summary.cut_at(edge))
    if not test.total(_has_champion):
        return [ours]
    own = test.total(_threshold, np.fmax)
    theirs = test.summary(noise, None if np.isnan(own) else own, _as_champion)
    as_many = int(np.abs(_flagged(theirs) - _flagged(summary)[ours.cut]).argmin())
    return [ours, Contender(_as_champion, theirs, as_many if np.isnan(own) else theirs.cut_at(own))]


def _flagged(summary: Summary) -> Floats:
    """For each cut, the mass of the rows at or above it."""
    tally = summary.labels if has_both(summary.labels) or not has_both(summary.truth) else summary.truth
    return np.append(np.cumsum((tally.pos + tally.neg).sum(axis=0)[::-1])[::-1], 0)


def _has_champion(rows: ScoredRows) -> bool:
    return "score" in rows.champion


def _threshold(rows: ScoredRows) -> float:
    return float(rows.champion["threshold"].max())


def _as_champion(rows: ScoredRows) -> ScoredRows:
    return replace(rows, scores=rows.champion["score"].to_numpy())


def _seen(rows: ScoredRows) -> float:
    return float(rows.champion["seen"].to_numpy().sum())


def trained_on_test(test: Scored) -> list[Notice]:
    """A warning if the champion was trained on some of the test rows, or if that is unknown."""
    seen, rows = test.total(_seen), len(test)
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
