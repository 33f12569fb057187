"""What a random sample of checked rows teaches about every other row.

The truth's log-odds are a₁·s + a₀·(1 − s) + b·z + d·z·(s − ½) + w·φ, where s is the label, z the log-odds
that the labels alone suggest, and φ the features. The evidence chooses the ridge on w, so w vanishes where
the noise ignores the features. Each fifth of the rows is judged by a fit to the other fifths' checks.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit, logit

from corrpipe.builtin.backends.design import Design
from corrpipe.contracts import Features, Floats, Ints
from corrpipe.inference.method import Method
from corrpipe.inference.summary import Summary
from corrpipe.maths.bootstrap import PART_OF_BLOCK, PARTS
from corrpipe.maths.calibration import Calibration, fit_sigmoid
from corrpipe.maths.ridge_logit import fit_with_prior
from corrpipe.rows import Rows
from corrpipe.structure.channel import Channel

#: The prior of a₁, a₀, b and d leans toward class-conditional noise. Its spreads trade luck in a small sample
#: against bias in a large one. They move the intervals' width, never a figure's expectation.
MEAN, SPREAD = np.array([2.0, -2.0, 1.0, 0.0]), np.array([2.5, 2.5, 0.7, 0.5])
#: Where the labels have structure, a fifth term has its log-odds, and the prior leans on that alone.
STRUCTURED_MEAN, STRUCTURED_SPREAD = np.array([0, 0, 0, 0, 1.0]), np.array([1.5, 1.5, 0.5, 0.3, 0.4])
#: The prior standard deviations of w·φ that are tried, in log-odds.
STRENGTHS = (0.5, 1.0, 2.0, 4.0)
#: The log of the Bayes factor that a block of terms must earn to change the ranking. With less, luck
#: would reshuffle a good one.
LEAST_EVIDENCE = 2.0
#: φ is cut to this many principal axes of the checked rows, found from no more rows than this. Both bound
#: time.
MOST_AXES, MOST_AXIS_ROWS = 120, 1_500
#: A structure's log-odds are drawn in beyond this, since many votes that agree prove less than they seem to.
SOFTNESS = 3.0
LARGEST_Z, BATCH = 8.0, 50_000


@dataclass(frozen=True)
class Lesson:
    """The coefficients, from all the checks and then without each part's. `weights` are those of each
    block."""

    terms: Floats
    weights: Sequence[Floats | None]


@dataclass(frozen=True)
class Ranker:
    """The margin of P(y | x) = Σₛ P(s | x)·P(y | x, s), which needs no label."""

    curve: Calibration
    design: Design
    terms: Floats
    weights: Floats

    def margins(self, margins: Floats, features: Features, fits: Ints | int = 0) -> Floats:
        fits = np.broadcast_to(fits, len(margins))
        shift, z = (
            _shifts(self.design, features, self.weights)[np.arange(len(fits)), fits],
            _z(self.curve, margins),
        )
        yes, no = (expit((_terms(0 * z + s, z) * self.terms[fits]).sum(axis=1) + shift) for s in (1, 0))
        chance = self.curve(margins)
        return np.asarray(logit(np.clip(chance * yes + (1 - chance) * no, 1e-12, 1 - 1e-12)))

    def save(self, file: Path) -> None:
        curve = {f"curve_{name}": value for name, value in vars(self.curve).items()}
        np.savez(file, terms=self.terms[:1], weights=self.weights[:1], **curve, **vars(self.design))

    @classmethod
    def load(cls, file: Path) -> "Ranker":
        with np.load(file, allow_pickle=False) as saved:
            floor, ceiling, knots, odds = (
                saved[f"curve_{each.name}"].tolist() for each in fields(Calibration)
            )
            curve = Calibration(floor, ceiling, tuple(knots), tuple(odds))
            return cls(curve, Design.from_arrays(saved), saved["terms"], saved["weights"])


@dataclass(frozen=True)
class Teacher:
    """`sure` holds the labels that the noise model rules out as wrong, and no check has contradicted."""

    curve: Calibration
    to_margins: tuple[Floats, Floats] | None
    channel: Channel | None
    design: Design | None
    lesson: Lesson
    sure: tuple[float, ...]
    ranker: Ranker | None = None

    @classmethod
    def fit(cls, method: Method, summary: Summary, sample: Rows, channel: Channel | None) -> "Teacher":
        """`sample` holds the sampled checks. If it has features, its other rows help to scale them."""
        rows, ends = sample.take(sample.sampled), method.noise.traits.ends
        curve = fit_sigmoid(
            summary.margins, summary.labels.pos.sum(axis=0), summary.labels.neg.sum(axis=0), *ends
        )
        to_margins = (summary.bins.centres, summary.margins) if summary.scale == "caller" else None
        sure = tuple(
            label
            for label, end in zip((1.0, 0.0), ends, strict=True)
            if end is not None and (rows.answers[rows.labels == label] == label).all()
        )
        design = None if rows.features is None else Design.fit(sample.features, squash=True)
        teacher = cls(curve, to_margins, channel, design, Lesson(np.empty(0), ()), sure)
        terms, features = teacher._terms(rows), None if design is None else design(rows.features)
        prior = (MEAN, SPREAD) if channel is None else (STRUCTURED_MEAN, STRUCTURED_SPREAD)
        least = LEAST_EVIDENCE if channel is None else 0.0
        lesson = plain = _learn(rows, terms, [features, rows.votes and rows.votes.matrix], *prior, least)
        if design is None or to_margins is not None:
            return replace(teacher, lesson=lesson)
        if channel is not None:
            plain = _learn(rows, terms[:, : len(MEAN)], [features], MEAN, SPREAD, LEAST_EVIDENCE)
        ranker = None if plain.weights[0] is None else Ranker(curve, design, plain.terms, plain.weights[0])
        return replace(teacher, lesson=lesson, ranker=ranker)

    def taught(self, rows: Rows, cross_fitted: bool = True) -> Rows:
        """With each row's expected truth, and with new scores if the features taught anything."""
        fits = (1 + PART_OF_BLOCK[rows.blocks]) * cross_fitted
        terms, (by_features, by_votes) = self._terms(rows), self.lesson.weights
        odds = terms @ self.lesson.terms.T
        if self.design is not None and by_features is not None:
            odds += _shifts(self.design, rows.features, by_features)
        if rows.votes is not None and by_votes is not None:
            odds += rows.votes.matrix @ by_votes.T
        chances = np.where(np.isin(rows.labels, self.sure)[:, None], rows.labels[:, None], expit(odds))
        rows = replace(rows, expected=chances[np.arange(len(rows)), fits], posterior=chances[:, 0].copy())
        if self.ranker is None:
            return rows
        return replace(
            rows, scores=self.ranker.margins(rows.scores, rows.features, fits), untaught=rows.scores
        )

    def _terms(self, rows: Rows) -> Floats:
        z = _z(
            self.curve, rows.scores if self.to_margins is None else np.interp(rows.scores, *self.to_margins)
        )
        terms = _terms(np.nan_to_num(rows.labels), z)
        if self.channel is None:
            return terms
        odds = np.clip(np.nan_to_num(self.channel.odds(rows, z)), -4 * LARGEST_Z, 4 * LARGEST_Z)
        return np.column_stack([terms, SOFTNESS * np.arcsinh(odds / SOFTNESS)])


def _z(curve: Calibration, margins: Floats) -> Floats:
    return np.clip(curve.z(margins), -LARGEST_Z, LARGEST_Z)


def _terms(labels: Floats, z: Floats) -> Floats:
    return np.column_stack([labels, 1 - labels, z, z * (labels - 0.5)])


def _shifts(design: Design, features: Features, weights: Floats) -> Floats:
    starts = range(0, max(len(features), 1), BATCH)
    return np.vstack([design(features.take(slice(at, at + BATCH))) @ weights.T for at in starts])


def _learn(
    rows: Rows, terms: Floats, blocks: Sequence[Any], mean: Floats, spread: Floats, least: float
) -> Lesson:
    """Each block of terms joins in turn, at the strength with the most evidence, if it adds `least`."""
    design, axes, evidence = terms, [], fit_with_prior(terms, rows.answers, mean, spread)[1]
    for block in blocks:
        axes.append(None if block is None else _axes(block))
        if (own := axes[-1]) is None:
            continue
        wider, centred = np.hstack([design, block @ own]), np.append(mean, np.zeros(own.shape[1]))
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
    return Lesson(own_terms, [None if a is None else w @ a.T for a, w in zip(axes, others, strict=True)])


def _axes(block: Any) -> Floats | None:
    """The block's principal axes, scaled so that a row's mean squared length is 1. No answer is used."""
    block = block[:MOST_AXIS_ROWS]
    gram = block @ block.T
    sizes, vectors = np.linalg.eigh(gram.toarray() if sparse.issparse(gram) else gram)
    kept = np.flatnonzero(sizes > 1e-6 * sizes[-1] + 1e-9)[-MOST_AXES:]
    if not len(kept):
        return None
    return np.asarray(block.T @ (vectors[:, kept] / np.sqrt(sizes[kept] * sizes.sum() / len(sizes))))
