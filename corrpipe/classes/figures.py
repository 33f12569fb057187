"""The figures of a set of rows with more than two classes, with their intervals."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from corrpipe.classes.crossing import one_hot, tables_if
from corrpipe.classes.estimate import ClassEstimate, Tables
from corrpipe.classes.shares import Shares
from corrpipe.contracts import Floats, Ints, Mask
from corrpipe.inference.caveats import widened
from corrpipe.inference.estimate import weakest
from corrpipe.inference.figures import DIGITS, figure_of
from corrpipe.inference.from_checks import checked_units
from corrpipe.maths.bootstrap import DRAWS, POINT
from corrpipe.maths.mixture import TINY, ratio
from corrpipe.result import METRICS, RATES, ClassFigures, Figure, Figures, Gain, Verdict
from corrpipe.rows import ScoredRows

MEASURES = ("ber", "err", "f1")


@dataclass(frozen=True)
class Readings:
    """One kind of table: in each scenario, if the labels were right, and by the truth column."""

    scenarios: Sequence[Shares]
    observed: Shares | None
    true: Shares | None

    def of(self, read: Callable[[Shares], Sequence[Floats]]) -> tuple[Floats, Floats | None, Floats | None]:
        """What `read` finds in them: as scenarios by replicates, and then the observed and the true."""
        observed, true = (each and read(each)[0] for each in (self.observed, self.true))
        return np.array([each for shares in self.scenarios for each in read(shares)]), observed, true


@dataclass(frozen=True)
class Measured:
    """The measured `rows`, or those `among` them, under an estimate. No model means no `predictions`."""

    estimate: ClassEstimate
    rows: ScoredRows
    predictions: Ints | None
    names: Sequence[str]
    seed: int
    among: Mask | None = None

    @cached_property
    def inside(self) -> Mask:
        return np.broadcast_to(True, len(self.rows)) if self.among is None else self.among

    @cached_property
    def weight(self) -> Floats:
        """Each row's weight in the figures, which is 0 for a row that they leave out."""
        return self.rows.weight * (self.rows.measured & self.inside)

    @cached_property
    def units(self) -> float:
        """Kish's effective number of bootstrap blocks, or of checked groups if the figures rest on fewer."""
        sizes = np.bincount(self.rows.blocks, self.weight)
        units = float(sizes.sum() ** 2 / max(sizes @ sizes, 1e-300))
        if self.estimate.verdict != "verified":
            return units
        return min(units, checked_units(self.rows.without_columns().take(self.inside & self.rows.checked)))

    @cached_property
    def _tables(self) -> tuple[Sequence[Tables], Tables | None, Tables | None]:
        def plain(codes: Floats | None) -> Tables | None:
            if codes is None or not self.weight[~np.isnan(codes)].any():
                return None
            return tables_if(
                one_hot(codes, len(self.names)), self.rows, self.predictions, self.weight, self.seed
            )

        scenarios = self.estimate.tables(self.rows, self.predictions, self.among)
        return scenarios, plain(self.rows.labels), plain(self.rows.truth)

    def _readings(self, pick: Callable[[Tables], Shares]) -> Readings:
        scenarios, observed, true = self._tables
        return Readings([pick(each) for each in scenarios], observed and pick(observed), true and pick(true))

    @cached_property
    def labelled(self) -> Readings:
        return self._readings(lambda each: Shares(each.labelled, each.unseen_labelled, self.seed))

    @cached_property
    def predicted(self) -> Readings:
        return self._readings(
            lambda each: Shares(np.asarray(each.predicted), each.unseen_predicted, self.seed)
        )

    @cached_property
    def priors(self) -> tuple[Floats, Floats | None, Floats | None]:
        return self.labelled.of(lambda shares: [each.prior for each in shares.splits()])

    @cached_property
    def values(self) -> dict[str, tuple[Floats, Floats | None, Floats | None]]:
        """The replicates of each of the `MEASURES`, as `Readings.of` gives them. Empty with no model."""
        if self.predictions is None:
            return {}
        found = self.predicted.of(lambda shares: list(np.stack(list(shares.metrics().values()), axis=-1)))
        return {name: _entry(found, at) for at, name in enumerate(MEASURES)}

    def noise(self) -> Figures:
        """The share of wrong labels, among the rates of a yes/no label, which are all None."""
        scenarios, _, true = self.labelled.of(Shares.wrong)
        return {
            **dict.fromkeys(RATES),
            "mislabelled": self.figure(scenarios, None, true, self.estimate.verdict),
        }

    def metrics(self) -> Figures:
        found = {name: self.figure(*each, self._source(name)) for name, each in self.values.items()}
        return {**dict.fromkeys(METRICS), **found}

    def classes(self) -> tuple[ClassFigures, ...]:
        priors = self.priors[0]
        scenarios, _, true = self.labelled.of(lambda shares: [1 - each.recall for each in shares.splits()])
        found = {
            "prior": (_led_by(priors[0, POINT] / priors[0, POINT].sum(), priors), *self.priors[1:]),
            "mislabelled": (scenarios, None, self._where_present(true)),
        }
        if self.predictions is not None:
            for name in ("precision", "recall", "f1"):
                scenarios, observed, true = self.predicted.of(
                    lambda shares, name=name: [getattr(each, name) for each in shares.splits()]  # type: ignore[misc]
                )
                found[name] = scenarios, observed, self._where_present(true)
        labels = self.rows.labels[self.inside]
        return tuple(
            ClassFigures(
                name,
                int(np.count_nonzero(labels == at)),
                **{key: self.figure(*_entry(each, at), source) for key, each in found.items()},
            )
            for at, (name, source) in enumerate(zip(self.names, self.estimate.sources, strict=True))
        )

    def matrix(self) -> tuple[tuple[Figure, ...], ...]:
        """The noise matrix. An estimated cell can fall below 0, so each row is scaled back to sum to 1."""
        count, central = len(self.names), self.labelled.scenarios[0]
        right, others = (
            central.splits()[0].recall[POINT],
            np.maximum(central.table[POINT], 0) * (1 - np.eye(count)),
        )
        others = np.where(others.sum(axis=1, keepdims=True) > TINY, others, 1 - np.eye(count))
        values = np.diag(right) + (1 - right)[:, None] * ratio(others, others.sum(axis=1, keepdims=True))

        def column(label: int) -> list[Figure]:
            scenarios, _, true = self.labelled.of(
                lambda shares: [each.recall for each in shares.splits(label)]
            )
            found = _led_by(values[:, label], scenarios), None, self._where_present(true)
            return [
                self.figure(*_entry(found, at), source) for at, source in enumerate(self.estimate.sources)
            ]

        return tuple(zip(*map(column, range(count)), strict=True))

    def lead(self, measure: str, others: Ints | None) -> Gain:
        """By how much the predictions beat the `others` in the measure, paired within each scenario."""
        if others is None or np.array_equal(others, self.predictions):  # type: ignore[arg-type]
            return Gain(measure, 0.0, 0.0, 0.0, self._source(measure))
        theirs, sign = replace(self, predictions=others).predicted, 1 if measure == "f1" else -1
        leads = [
            sign * (each - two.plain().metrics()[measure][0])
            for one, two in zip(self.predicted.scenarios, theirs.scenarios, strict=True)
            for each in one.metrics()[measure]
        ]
        return self._gain(measure, leads)

    def baseline(self) -> Gain | None:
        """By how much the error is lower than that of always predicting the commonest class."""
        if self.predictions is None:
            return None
        scenarios = self.predicted.scenarios
        leads = [1 - shares.priors.max(axis=1) - each for shares in scenarios for each in shares.wrong()]
        return self._gain("err", leads)

    def replicates(self) -> dict[str, Floats]:
        """The bootstrap's draws of each metric. Those of two runs on the same rows and seed are paired."""
        draws = {name: each[0][0] for name, each in self.values.items()}
        draws |= {f"{name}_observed": each[1] for name, each in self.values.items() if each[1] is not None}
        return {name: each[DRAWS] for name, each in draws.items()}

    def figure(
        self, scenarios: Floats, observed: Floats | None, true: Floats | None, source: Verdict
    ) -> Figure:
        true = None if true is None or np.isnan(true[POINT]) else true
        return widened(figure_of(list(scenarios), observed, true, source), self.units, (0.0, 1.0))

    def _gain(self, measure: str, leads: Sequence[Floats]) -> Gain:
        found = figure_of(leads)
        return widened(Gain(measure, found.value, found.low, found.high, self._source(measure)), self.units)

    def _source(self, measure: str) -> Verdict:
        """A mean over the classes is no firmer than the weakest of them."""
        return self.estimate.verdict if measure == "err" else weakest(self.estimate.sources)

    def _where_present(self, true: Floats | None) -> Floats | None:
        """These true values of each class, with NaN for a class that the truth column does not have."""
        priors = self.priors[2]
        return None if true is None or priors is None else np.where(priors[POINT] > TINY, true, np.nan)


def _entry(
    found: tuple[Floats, Floats | None, Floats | None], at: int
) -> tuple[Floats, Floats | None, Floats | None]:
    observed, true = (None if each is None else each[..., at] for each in found[1:])
    return found[0][..., at], observed, true


def _led_by(values: Floats, scenarios: Floats) -> Floats:
    """The scenarios, after one that has these `values` in every replicate."""
    return np.concatenate([np.broadcast_to(values.round(DIGITS), scenarios[:1].shape), scenarios])
