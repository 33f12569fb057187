"""The working model: what a random sample of checked rows teaches about every other row.

The true label's log-odds are a₁·s + a₀·(1 − s) + b·z + d·z·(s − ½) + w·φ, where s is the label, z the
log-odds that the labels alone suggest, and φ the features. The marginal likelihood chooses the ridge on w,
so w vanishes where the noise ignores the features. Each fifth of the rows is predicted by a fit to the
other fifths' checks.

The estimates use whichever of this model, its simpler forms and the bare label predicts the answers best, so
that more columns cannot widen an interval.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit, logit

from corrpipe.analysis.teaching import LARGEST_Z, Ranker, feature_odds, label_odds, label_terms
from corrpipe.builtin.backends.design import Design
from corrpipe.contracts import Floats, Ints
from corrpipe.inference.method import Method
from corrpipe.inference.summary import Summary
from corrpipe.maths.bootstrap import PART_OF_BLOCK, PARTS
from corrpipe.maths.calibration import Calibration, fit_sigmoid
from corrpipe.maths.ridge_logit import fit_with_prior
from corrpipe.rows import ScoredRows, Taught
from corrpipe.structure.base import FittedStructure

#: The prior of a₁, a₀, b and d leans toward class-conditional noise. Its spreads trade luck in a small sample
#: against bias in a large one. They move the intervals' width, never a figure's expectation.
MEAN, SPREAD = np.array([2.0, -2.0, 1.0, 0.0]), np.array([2.5, 2.5, 0.7, 0.5])
#: Where the labels have structure, a fifth term has its log-odds, and the prior leans on that alone.
STRUCTURED_MEAN, STRUCTURED_SPREAD = np.array([0, 0, 0, 0, 1.0]), np.array([1.5, 1.5, 0.5, 0.3, 0.4])
#: The prior standard deviations of w·φ that are tried, in log-odds.
STRENGTHS = (0.5, 1.0, 2.0, 4.0)
#: The log of the Bayes factor that a set of terms must earn to change the ranking. With less, luck
#: would reshuffle a good one.
LEAST_EVIDENCE = 2.0
#: φ is cut to this many principal axes of the checked rows, found from no more rows than this. Both bound
#: time.
MOST_AXES, MOST_AXIS_ROWS = 120, 1_500
#: A structure's log-odds are drawn in beyond this, since many votes that agree prove less than they seem to.
SOFTNESS = 3.0


@dataclass(frozen=True)
class Coefficients:
    """The working model's coefficients: one row from all the checks, then one without each part's.

    `weights` has those of the features, of the votes and of the subgroups, each None if it was not worth
    including.
    """

    terms: Floats
    weights: Sequence[Floats | None]


@dataclass(frozen=True)
class Predictors:
    """Makes the working model's terms for any rows: those of the label and the score, and the structure's."""

    #: From a margin to the probability of a positive label. With None, the scores are left out.
    curve: Calibration | None
    #: The points between which a caller's scores are turned into margins.
    to_margins: tuple[Floats, Floats] | None
    structure: FittedStructure | None

    def __call__(self, rows: ScoredRows) -> Floats:
        margins = rows.scores if self.to_margins is None else np.interp(rows.scores, *self.to_margins)
        z = 0 * margins if self.curve is None else label_odds(self.curve, margins)
        terms = label_terms(np.nan_to_num(rows.labels), z)
        if rows.taught is not None:  # Another working model has taken in all that is known of these rows.
            odds = logit(rows.taught.posterior)
        elif self.structure is not None:
            odds = self.structure.odds(rows, z)
        else:
            return terms
        odds = np.clip(np.nan_to_num(odds), -4 * LARGEST_Z, 4 * LARGEST_Z)
        return np.column_stack([terms, SOFTNESS * np.arcsinh(odds / SOFTNESS)])


@dataclass(frozen=True)
class SubgroupTerms:
    """Makes two terms for each of these `values` of each subgroup column: 1, and the label less a half.

    With them, labels that favour one subgroup, or tell less in it, do not widen its interval.
    """

    values: Mapping[str, pd.Index]

    def __call__(self, rows: ScoredRows) -> sparse.csr_matrix:
        blocks, leads = [sparse.csr_matrix((len(rows), 0))], np.nan_to_num(rows.labels) - 0.5
        for column, values in self.values.items():
            codes = values.get_indexer(rows.subgroups.get(column, pd.Index([])))
            at = np.flatnonzero(codes >= 0)
            for term in (np.ones(len(at)), leads[at]):
                blocks.append(sparse.csr_matrix((term, (at, codes[at])), (len(rows), len(values))))
        return sparse.hstack(blocks, format="csr")


@dataclass(frozen=True)
class Regression:
    """One logistic model of the true label, on the terms and any features, votes and subgroups it weighs."""

    terms: Predictors
    design: Design | None
    coefficients: Coefficients
    #: The labels that the noise model rules out as wrong, and that no check has contradicted.
    sure: tuple[float, ...]
    subgroups: SubgroupTerms

    def __call__(self, rows: ScoredRows) -> Floats:
        """Each row's probability of being truly positive: by all the checks, then without each part's."""
        odds = self.terms(rows) @ self.coefficients.terms.T
        by_features, by_votes, by_subgroups = self.coefficients.weights
        if self.design is not None and rows.features is not None and by_features is not None:
            odds += feature_odds(self.design, rows.features, by_features)
        if rows.votes is not None and by_votes is not None:
            odds += rows.votes.matrix @ by_votes.T
        if by_subgroups is not None:
            odds += self.subgroups(rows) @ by_subgroups.T
        return np.where(np.isin(rows.labels, self.sure)[:, None], rows.labels[:, None], expit(odds))


@dataclass(frozen=True)
class WorkingModel:
    """What a random sample of checks says of each row's true label."""

    #: The model of everything that is known about a row, which gives its posterior.
    fullest: Regression
    #: The one whose cross-validated residuals give the narrowest intervals. None stands for the bare label.
    steadiest: Regression | None
    #: What moves the scores, if the features explain the answers and the scores are a backend's.
    ranker: Ranker | None

    @classmethod
    def fit(
        cls, method: Method, summary: Summary, sample: ScoredRows, structure: FittedStructure | None
    ) -> "WorkingModel":
        """Fit to the sampled checks among `sample`. Its other rows only help to scale the features."""
        rows, ends, labels = sample.take(sample.sampled), method.noise.traits.ends, summary.labels
        curve = fit_sigmoid(summary.margins, labels.pos.sum(axis=0), labels.neg.sum(axis=0), *ends)
        to_margins = (summary.bins.centres, summary.margins) if summary.scale == "other" else None
        sure = tuple(
            label
            for label, end in zip((1.0, 0.0), ends, strict=True)
            if end is not None and (rows.answers[rows.labels == label] == label).all()
        )
        design, features, ranker, terms = None, None, None, Predictors(curve, to_margins, structure)
        if sample.features is not None:
            design = Design.fit(sample.features, squash=True)
            features = design(sample.features.take(np.flatnonzero(sample.sampled)))
        is_plain = structure is None and rows.taught is None
        prior = (MEAN, SPREAD, LEAST_EVIDENCE) if is_plain else (STRUCTURED_MEAN, STRUCTURED_SPREAD, 0.0)

        subgroups = SubgroupTerms(
            {name: pd.Index(sorted(set(each))) for name, each in rows.subgroups.items()}
        )

        def candidate(
            terms: Predictors, features: Any = None, votes: Any = None, by: Any = None
        ) -> Regression:
            found = _learn(rows, terms(rows), [features, votes, by], *prior)
            return Regression(terms, design, found, sure, subgroups)

        votes, unscored = rows.votes and rows.votes.matrix, replace(terms, curve=None)
        fullest = candidate(terms, features, votes)
        # Subgroups only narrow the intervals. They stay out of the posterior, which a saved model must give.
        extras = [(None, None), *[(votes, None)] * (votes is not None)]
        extras += [(votes, subgroups(rows))] * bool(subgroups.values)
        simpler = [
            candidate(each, None, *extra)
            for each in ([unscored] if summary.scale == "none" else [unscored, terms])
            for extra in extras
        ]
        if design is not None and summary.scale == "margin":
            plain = fullest.coefficients
            if structure is not None:  # A saved model has no labels to make the structure's term from.
                plain = _learn(rows, terms(rows)[:, : len(MEAN)], [features], MEAN, SPREAD, LEAST_EVIDENCE)
            if plain.weights[0] is not None:
                ranker = Ranker(curve, design, plain.terms, plain.weights[0])
        return cls(fullest, min([None, *simpler, fullest], key=partial(_residual_variance, rows)), ranker)

    def taught(self, rows: ScoredRows, cross_fitted: bool = True) -> ScoredRows:
        """The rows with their probabilities of being truly positive, and with the ranker's scores if any.

        With `cross_fitted`, each row's `expected` and score come from the fit that left out its part.
        """
        fits = (1 + PART_OF_BLOCK[rows.blocks]) * cross_fitted
        taught = Taught(_expected(self.steadiest, rows, fits), self.fullest(rows)[:, 0].copy())
        if self.ranker is None or rows.features is None:
            return replace(rows, taught=taught)
        scores = self.ranker.margins(rows.scores, rows.features, fits)
        return replace(rows, scores=scores, taught=replace(taught, untaught=rows.scores))


def _expected(candidate: Regression | None, rows: ScoredRows, fits: Ints) -> Floats:
    return np.nan_to_num(rows.labels) if candidate is None else candidate(rows)[np.arange(len(rows)), fits]


def _residual_variance(rows: ScoredRows, candidate: Regression | None) -> float:
    """The variance of an estimated total under this candidate, from the checks' cross-validated residuals."""
    residuals = rows.represented * (rows.answers - _expected(candidate, rows, 1 + PART_OF_BLOCK[rows.blocks]))
    return float(residuals @ residuals)


def _learn(
    rows: ScoredRows, terms: Floats, sets: Sequence[Any], mean: Floats, spread: Floats, least: float
) -> Coefficients:
    """Fit the answers to `terms`, under a normal prior with this `mean` and `spread`, and to any useful
    `sets`.

    Each set of further columns is tried in turn at every ridge strength. It is included, at its best, if
    that raises the log marginal likelihood by at least `least`.
    """
    design, axes, evidence = terms, [], fit_with_prior(terms, rows.answers, mean, spread)[1]
    for columns in sets:
        axes.append(None if columns is None else principal_axes(columns))
        if (own := axes[-1]) is None:
            continue
        wider, centred = np.hstack([design, columns @ own]), np.append(mean, np.zeros(own.shape[1]))
        spreads = [np.append(spread, np.full(own.shape[1], strength)) for strength in STRENGTHS]
        found = [fit_with_prior(wider, rows.answers, centred, each)[1] for each in spreads]
        if max(found) < evidence + least:
            axes[-1] = None
        else:
            design, mean, spread, evidence = wider, centred, spreads[int(np.argmax(found))], max(found)
    parts = PART_OF_BLOCK[rows.blocks]
    used = (parts != left for left in range(-1, PARTS))
    fits = np.array([fit_with_prior(design[at], rows.answers[at], mean, spread)[0] for at in used])
    bounds = np.cumsum([terms.shape[1], *(0 if each is None else each.shape[1] for each in axes)])
    own_terms, *others = np.split(fits, bounds[:-1], axis=1)
    return Coefficients(
        own_terms, [None if a is None else w @ a.T for a, w in zip(axes, others, strict=True)]
    )


def principal_axes(columns: Any) -> Floats | None:
    """The principal axes of these columns, scaled so that a row's mean squared length along them is 1."""
    columns = columns[:MOST_AXIS_ROWS]
    is_narrow = columns.shape[1] < columns.shape[0]  # The smaller product has the same eigenvalues.
    gram = columns.T @ columns if is_narrow else columns @ columns.T
    sizes, vectors = np.linalg.eigh(gram.toarray() if sparse.issparse(gram) else gram)
    kept = np.flatnonzero(sizes > 1e-6 * sizes[-1] + 1e-9)[-MOST_AXES:]
    if not len(kept):
        return None
    axes = vectors[:, kept] if is_narrow else columns.T @ (vectors[:, kept] / np.sqrt(sizes[kept]))
    return np.asarray(axes / np.sqrt(sizes.sum() / columns.shape[0]))
