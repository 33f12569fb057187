"""An additive model: a line for each column, bends where the labels show them, and products of columns.

Where the truth is smooth it needs far fewer rows than trees do, and it is cheap at any size.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from corrpipe.builtin.backends.design import BLOCK_ROWS, Design, learning_rows
from corrpipe.builtin.backends.lightgbm.trees import narrowed
from corrpipe.builtin.backends.logistic import tuned_weights
from corrpipe.builtin.backends.on_columns import selected
from corrpipe.builtin.backends.relevance import Relevance
from corrpipe.contracts import Backend, Context, CrossFit, Features, Floats, Folds, Ints, Sample, Scorer
from corrpipe.maths.slices import slices

FILE = "additive.npz"
#: A bent column's slope may change at these quantiles.
KNOTS = np.array([0.05, 0.17, 0.33, 0.5, 0.67, 0.83, 0.95])
#: A column is cut off at this many standard deviations, or one wild value would overrule the whole blend.
#: The factors of a product are cut off sooner, since their outliers multiply.
FARTHEST, FARTHEST_FACTOR = 10.0, 4.0


@dataclass(frozen=True)
class Basis:
    """The terms of an additive model: a design's linear columns z, then hinges, then products.

    Hinge h is max(z[bent[h]] − knots[h], 0). Each row of `products` is the positions in z of two factors.
    """

    design: Design
    bent: Ints
    knots: Floats
    products: Ints

    def __call__(self, linear: Floats) -> Floats:
        linear = linear.clip(-FARTHEST, FARTHEST)
        first, second = (linear[:, each].clip(-FARTHEST_FACTOR, FARTHEST_FACTOR) for each in self.products.T)
        return np.hstack([linear, np.maximum(linear[:, self.bent] - self.knots, 0), first * second])

    def matrix(self, features: Features) -> Floats:
        """The terms of these rows, in float32."""
        matrix = np.empty((len(features), len(self.sources)), np.float32)
        for at in slices(len(features), BLOCK_ROWS):
            matrix[at] = self(self.design.linear(features.take(at)))
        return matrix

    @property
    def key(self) -> tuple[bytes, ...]:
        """What is equal for bases that have the same terms, given the same linear columns."""
        return self.bent.tobytes(), self.knots.tobytes(), self.products.tobytes()

    @property
    def sources(self) -> Ints:
        """The two features behind each term. They are the same one, except in a product."""
        single = np.append(np.arange(len(self.design.sources)), self.bent)
        return self.design.sources.take(np.vstack([np.column_stack([single, single]), self.products]))


@dataclass(frozen=True)
class Sum(Scorer):
    """A fitted additive model, whose margin is its terms times `weights`, plus `bias`."""

    basis: Basis
    weights: Floats
    bias: float

    @property
    def design(self) -> Design:
        return self.basis.design

    def margin(self, features: Features) -> Floats:
        parts = slices(max(len(features), 1), BLOCK_ROWS)
        blocks = (self.design.linear(features.take(rows)) for rows in parts)
        return np.concatenate([self.margin_of_linear(block) for block in blocks])

    def margin_of_linear(self, linear: Floats) -> Floats:
        """The margins of rows whose linear columns are known."""
        return self.basis(linear) @ self.weights + self.bias

    def importance(self) -> Floats:
        """For each feature, the Euclidean norm of the coefficients of the terms that it is in."""
        squares = self.weights.repeat(2) ** 2 / 2
        return np.sqrt(np.bincount(self.basis.sources.ravel(), squares, len(self.design.levels)))

    def save(self, folder: Path) -> None:
        terms = {name: getattr(self.basis, name) for name in ("bent", "knots", "products")}
        np.savez(folder / FILE, weights=self.weights, bias=self.bias, **terms, **vars(self.design))

    @classmethod
    def load(cls, folder: Path) -> "Sum":
        with np.load(folder / FILE, allow_pickle=False) as saved:
            basis = Basis(Design.from_arrays(saved), saved["bent"], saved["knots"], saved["products"])
            return cls(basis, saved["weights"], float(saved["bias"]))

    @classmethod
    def summed(cls, terms: Sequence[tuple[float, "Sum"]]) -> "Sum":
        """One model for a weighted sum of several, which must have the same basis."""
        weights = np.sum([by * each.weights for by, each in terms], axis=0)
        return cls(terms[0][1].basis, weights, sum(by * each.bias for by, each in terms))


class Additive(Backend):
    """Fits each fold's model to the columns, bends and products that it has `found`.

    The folds share one matrix of all their terms, and each has a weight of 0 on those that are not its own.
    """

    def __init__(self, found: Sequence[Relevance]) -> None:
        self.columns, self.found = [each.columns for each in found], found

    def cross_fit(self, sample: Sample, folds: Folds, context: Context) -> CrossFit:
        used, width = np.unique(np.concatenate(self.columns)), len(sample.features.levels)
        features = narrowed(sample.features, used)
        basis = self._basis(learning_rows(features, context.seed), used)
        sources, lines = used[basis.sources], len(basis.design.sources)
        own = np.array([np.isin(sources, each).all(axis=1) for each in self.columns])
        for terms, found in zip(own, self.found, strict=True):
            hinges, products = np.split(sources[lines:], [len(basis.bent)])
            terms[lines:] &= np.append(
                np.isin(hinges[:, 0], found.bent), np.isin(products @ [width, 1], found.products @ [width, 1])
            )
        fit = tuned_weights(basis.matrix(features), sample, folds, (context.floor, context.ceiling), own=own)
        scorers = [selected(Sum(basis, *each), used, width) for each in fit.solutions]
        return CrossFit(scorers, fit.margins, fit.losses)

    def _basis(self, rows: Features, used: Ints) -> Basis:
        """The terms of all the folds, for rows that have only the `used` columns."""
        design = Design.fit(rows)
        numbers = used[design.levels == 0]
        bent = np.intersect1d(np.concatenate([each.bent for each in self.found]), numbers)
        products = np.unique(np.vstack([each.products for each in self.found]), axis=0)
        products = products[np.isin(products, numbers).all(axis=1)]
        bent, products = np.searchsorted(numbers, bent), np.searchsorted(numbers, products)
        knots = [np.unique(np.quantile(column, KNOTS)) for column in design.linear(rows)[:, bent].T]
        return Basis(
            design, bent.repeat([len(each) for each in knots]), np.concatenate([[], *knots]), products
        )


class Lines(Additive):
    """Fits each of this many `models` to all of a table's columns, with no bend and no product."""

    def __init__(self, width: int, models: int) -> None:
        super().__init__([Relevance.untested(width)] * models)
