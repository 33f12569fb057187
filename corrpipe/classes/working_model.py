"""The working model of more than two classes: what a random sample of checks teaches about every other row.

It is a multinomial regression on the label, on what the estimate without checks says of each class, and on
the features and the votes if they help. Each fifth of the rows is predicted by a fit to the other fifths'
checks. The estimates use whichever of its forms, or the bare label, predicts the answers best.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from corrpipe.analysis.teaching import BATCH
from corrpipe.analysis.working_model import LEAST_EVIDENCE, SOFTNESS
from corrpipe.builtin.backends.design import Design, learning_rows
from corrpipe.classes.adjustment import Adjustment, class_terms, soft_log
from corrpipe.classes.crossing import one_hot
from corrpipe.classes.estimate import ClassEstimate
from corrpipe.classes.regression import Multinomial, Regressions, fits_of
from corrpipe.contracts import Floats
from corrpipe.maths.bootstrap import PARTS, POINT
from corrpipe.maths.mixture import ratio
from corrpipe.rows import ScoredRows
from corrpipe.tables.hashing import Purpose, uniform
from corrpipe.tables.labels.class_votes import ClassVotes

#: The prior of the slopes leans on the estimate without checks. It moves the intervals' width, and never a
#: figure's expectation. The terms are the label, the posterior, the two `class_terms` and the share of votes.
MEAN, SPREAD = np.array([0, 0.8, 0.2, 0, 0]), np.array([2, 0.4, 0.4, 0.4, 2])
#: The same for a saved model, which has the noise matrix in place of the posterior, and no votes.
SAVED_MEAN = np.array([0, 0.8, 0.8, 0])
#: The prior standard deviations that are tried for each set of columns, in log-odds. The first always stands.
LEAST_STRENGTH, STRENGTHS = 0.5, (1.5, 4.0)
#: The model is fitted to no more checks than this, which bounds its time. All of them count in the figures.
MOST_CHECKS = 3_000
#: Standard errors by which an adjustment must lower the squared error. With fewer, luck would spoil a model.
CONVINCING = 1.64


@dataclass(frozen=True)
class ClassPredictors:
    """Makes the working model's terms and columns for any rows. With no `design`, features are left out."""

    unchecked: ClassEstimate
    design: Design | None

    def terms(self, rows: ScoredRows) -> Floats:
        labels = one_hot(rows.labels, len(self.unchecked.sources))
        posterior = SOFTNESS * np.arcsinh(soft_log(self.unchecked.posterior(rows)) / SOFTNESS)
        scores = class_terms(
            self.unchecked.probabilities(rows), rows.scores if rows.scores.size else labels * 0
        )
        tally = rows.votes.tally() if isinstance(rows.votes, ClassVotes) else 0 * labels
        return np.array([labels, posterior, *scores, ratio(tally, tally.sum(axis=1, keepdims=True))])

    def columns(self, rows: ScoredRows) -> dict[str, Any]:
        labels = one_hot(rows.labels, len(self.unchecked.sources))
        found = {"labels": np.column_stack([labels, np.ones(len(rows))])}
        if isinstance(rows.votes, ClassVotes):
            found["votes"] = rows.votes.ballots()
        if self.design is not None and rows.features is not None:
            found["features"] = self.design(rows.features)
        return found


@dataclass(frozen=True)
class ClassWorkingModel:
    """What a random sample of checks says of each row's true class."""

    predictors: ClassPredictors
    #: The form that predicts the answers best, which gives a row's posterior.
    fullest: Multinomial
    #: The one whose cross-validated residuals give the narrowest intervals. None stands for the bare label.
    steadiest: Multinomial | None
    #: If the checks improve on the probabilities that the features give: an adjustment for each fit.
    adjustments: tuple[Adjustment, ...]

    @classmethod
    def fit(
        cls, table: ScoredRows, unchecked: ClassEstimate, seed: int, adjusts: bool
    ) -> "ClassWorkingModel":
        """Fit to the sampled checks of the `table`. Unless it `adjusts`, it looks for no adjustment."""
        kept = uniform(table.positions, seed, Purpose.FIT) < MOST_CHECKS / table.sampled.sum()
        rows, features = table.take(table.sampled & kept), table.features
        design = None if features is None else Design.fit(learning_rows(features, seed), squash=True)
        predictors, answers = (
            ClassPredictors(unchecked, design),
            one_hot(rows.answers, len(unchecked.sources)),
        )
        terms, columns = predictors.terms(rows), predictors.columns(rows)
        regressions = Regressions(rows, answers, columns)

        def expected(each: Multinomial | None) -> Floats:
            return terms[0] if each is None else each(terms, columns, fits_of(rows))

        def loss(each: Multinomial) -> float:
            return -float((soft_log(expected(each)) * answers).sum())

        fullest = regressions.fit(terms, MEAN, SPREAD, {"labels": LEAST_STRENGTH})
        tried: list[Multinomial | None] = [None, fullest]
        for name in regressions.axes:
            wider = [
                regressions.fit(terms, MEAN, SPREAD, {**fullest.strengths, name: each}) for each in STRENGTHS
            ]
            tried += wider
            if loss(best := min(wider, key=loss)) < loss(fullest) - LEAST_EVIDENCE:
                fullest = best
        steadiest = min(
            tried, key=lambda each: rows.represented**2 @ _squared_errors(expected(each), answers)
        )
        if not adjusts or not table.scores.size:
            return cls(predictors, fullest, steadiest, ())
        found = _adjustments(table, rows, predictors, regressions, fullest)
        before, after = (
            _squared_errors(each, answers)
            for each in (unchecked.probabilities(rows), _adjusted(found, unchecked, rows))
        )
        gains = rows.represented * (before - after)
        return cls(
            predictors, fullest, steadiest, found * bool(gains.sum() > CONVINCING * np.sqrt(gains @ gains))
        )

    def posterior(self, rows: ScoredRows) -> Floats:
        """Rows by classes, by the fit to all the checks."""
        return self._applied(self.fullest, rows, False)

    def expected(self, rows: ScoredRows) -> Floats:
        """What the estimates expect of each row, from a fit that did not see its answer."""
        if self.steadiest is None:
            return one_hot(rows.labels, len(self.predictors.unchecked.sources))
        return self._applied(self.steadiest, rows, True)

    def probabilities(self, rows: ScoredRows, cross_fitted: bool = False) -> Floats:
        """The probabilities by the features alone, with any adjustment."""
        unchecked = self.predictors.unchecked
        if not self.adjustments:
            return unchecked.probabilities(rows)
        if cross_fitted:
            return _adjusted(self.adjustments, unchecked, rows)
        return self.adjustments[0](unchecked.probabilities(rows), rows.scores, rows.features)

    def _applied(self, regression: Multinomial, rows: ScoredRows, cross_fitted: bool) -> Floats:
        own = (
            self.predictors
            if "features" in regression.weights
            else ClassPredictors(self.predictors.unchecked, None)
        )
        batches = map(rows.take, np.split(np.arange(len(rows)), range(BATCH, len(rows), BATCH)))
        return np.vstack(
            [regression(own.terms(each), own.columns(each), fits_of(each) * cross_fitted) for each in batches]
        )


def _adjustments(
    table: ScoredRows,
    rows: ScoredRows,
    predictors: ClassPredictors,
    regressions: Regressions,
    fullest: Multinomial,
) -> tuple[Adjustment, ...]:
    """The form of the `fullest` model that needs nothing but a label, which a saved model can sum over."""
    joint = np.maximum(predictors.unchecked.tables(table, None)[0].labelled[POINT], 0)
    by_label = np.array([np.eye(len(joint)), soft_log(ratio(joint, joint.sum(axis=1, keepdims=True))).T])
    terms = np.concatenate([by_label[:, rows.labels.astype(int)], predictors.terms(rows)[2:4]])
    strengths = {name: each for name, each in fullest.strengths.items() if name != "votes"}
    saved = regressions.fit(terms, SAVED_MEAN, SPREAD[:-1], strengths)
    features = saved.weights.get("features", np.empty((PARTS + 1, 0, len(joint))))
    design = predictors.design if features.size else None
    return tuple(
        Adjustment(
            np.tensordot(slopes[:2], by_label, 1) + labels[:-1] + labels[-1], slopes[2:], own.T, design
        )
        for slopes, labels, own in zip(saved.slopes, saved.weights["labels"], features, strict=True)
    )


def _adjusted(adjustments: tuple[Adjustment, ...], unchecked: ClassEstimate, rows: ScoredRows) -> Floats:
    """The rows' probabilities, each adjusted by the fit that left out its part."""
    found, fits = unchecked.probabilities(rows).copy(), fits_of(rows)
    for fit in np.unique(fits):
        at = np.flatnonzero(fits == fit)
        found[at] = adjustments[fit](found[at], rows.scores[at], rows.features and rows.features.take(at))
    return found


def _squared_errors(probabilities: Floats, answers: Floats) -> Floats:
    return np.asarray(((answers - probabilities) ** 2).sum(axis=1))
