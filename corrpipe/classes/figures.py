"""The figures of a set of rows with more than two classes, with their intervals."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from corrpipe.classes.crossing import one_hot, tables_if
from corrpipe.classes.doubts import Agreement
from corrpipe.classes.estimate import ClassEstimate, ClassTables, Unseen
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
#: A quantity as scenarios by replicates; then its replicates by the labels as given, and by the truth.
Found = tuple[Floats, Floats | None, Floats | None]


@dataclass(frozen=True)
class TableVersions:
    """One kind of table: in each scenario, if the labels were right, and by the truth column."""

    scenarios: Sequence[Shares]
    observed: Shares | None
    true: Shares | None

    def of(self, read: Callable[[Shares], Sequence[Floats]]) -> Found:
        observed, true = (read(each)[0] if each else None for each in (self.observed, self.true))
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
    #: Whether the rows' labels are real ones, as those of test rows with only a truth are not.
    has_labels: bool = True

    @cached_property
    def inside(self) -> Mask:
        return np.broadcast_to(True, len(self.rows)) if self.among is None else self.among

    @cached_property
    def weight(self) -> Floats:
        """Each row's weight in the figures, which is 0 for a row that they leave out."""
        return self.rows.weight * (self.rows.measured & self.inside)

    @cached_property
    def blocks(self) -> float:
        """Kish's effective number of bootstrap blocks, or of the groups or rows if those are few."""
        sizes = np.bincount(self.rows.blocks, self.weight)
        return float(sizes.sum() ** 2 / max(sizes @ sizes, 1e-300))

    @cached_property
    def units(self) -> float:
        """The independent units that the figures rest on: the blocks, or any fewer checked groups."""
        if self.rows.taught is None:
            return self.blocks
        return min(
            self.blocks, checked_units(self.rows.without_columns().take(self.inside & self.rows.checked))
        )

    @cached_property
    def scenarios(self) -> Sequence[ClassTables]:
        return self.estimate.tables(self.rows, self.predictions, self.among)

    @cached_property
    def _one_row(self) -> Unseen:
        """What the rows themselves may have missed, so that 60 right out of 60 is no certainty."""
        count, share = len(self.names), ratio(self.weight @ self.weight, self.weight.sum() ** 2)
        return Unseen(np.full(count, share), np.zeros(count))

    @cached_property
    def _plain(self) -> tuple[ClassTables | None, ClassTables | None]:
        """The tables if the labels were right, and by the truth column."""

        def plain(codes: Floats | None) -> ClassTables | None:
            if codes is None or not self.weight[~np.isnan(codes)].any():
                return None
            return tables_if(
                one_hot(codes, len(self.names)), self.rows, self.predictions, self.weight, self.seed
            )

        return plain(self.rows.labels if self.has_labels else None), plain(self.rows.truth)

    def _readings(self, pick: Callable[[ClassTables], Shares]) -> TableVersions:
        observed, true = (pick(each) if each else None for each in self._plain)
        return TableVersions([pick(each) for each in self.scenarios], observed, true)

    @cached_property
    def labelled(self) -> TableVersions:
        return self._readings(
            lambda each: Shares(each.labelled, each.unseen_labelled or self._one_row, self.seed)
        )

    @cached_property
    def predicted(self) -> TableVersions:
        return self._readings(
            lambda each: Shares(np.asarray(each.predicted), each.unseen_predicted or self._one_row, self.seed)
        )

    @cached_property
    def priors(self) -> Found:
        return self.labelled.of(lambda shares: [each.prior for each in shares.splits()])

    @cached_property
    def values(self) -> dict[str, Found]:
        """The replicates of each of the `MEASURES`, as `Readings.of` gives them. Empty with no model."""
        if self.predictions is None:
            return {}
        return {name: self.predicted.of(partial(Shares.metric, name=name)) for name in MEASURES}

    @cached_property
    def mislabelled(self) -> Figure:
        scenarios, _, true = self.labelled.of(Shares.wrong)
        return self.figure(scenarios, None, true, self.estimate.verdict)

    @cached_property
    def central_matrix(self) -> Floats:
        """The noise matrix's values. A cell that falls below 0 is raised, and its row scaled back to 1."""
        central, apart = self.labelled.scenarios[0], 1 - np.eye(len(self.names))
        right, others = central.splits()[0].recall[POINT], np.maximum(central.table[POINT], 0) * apart
        others = np.where(others.sum(axis=1, keepdims=True) > TINY, others, apart)
        wrong = (1 - right)[:, None] * ratio(others, others.sum(axis=1, keepdims=True))
        return np.asarray(np.diag(right) + wrong)

    @cached_property
    def agreement(self) -> Agreement:
        return Agreement.of(self.rows, self.estimate.probabilities(self.rows), self.central_matrix)

    def noise(self) -> Figures:
        """The share of wrong labels, beside the rates of a yes/no label, which are all None."""
        return {**dict.fromkeys(RATES), "mislabelled": self.mislabelled}

    def metrics(self) -> Figures:
        found = {name: self.figure(*each, self._source(name)) for name, each in self.values.items()}
        return {**dict.fromkeys(METRICS), **found}

    def classes(self) -> tuple[ClassFigures, ...]:
        priors, labels = self.priors[0], self.rows.labels[self.inside & self.has_labels]
        found: list[list[Any]] = [
            self.by_class((_led_by(priors[0, POINT] / priors[0, POINT].sum(), priors), *self.priors[1:]))
        ]
        found.append(self._shares(self.labelled, "missed") if self.has_labels else [None] * len(self.names))
        if self.predictions is not None:
            found += [self._shares(self.predicted, name) for name in ("precision", "recall", "f1")]
        return tuple(
            ClassFigures(name, int(np.count_nonzero(labels == at)), *(each[at] for each in found))
            for at, name in enumerate(self.names)
        )

    def matrix(self) -> tuple[tuple[Figure, ...], ...]:
        """The noise matrix, as [true class][label]."""

        def column(label: int) -> list[Figure]:
            scenarios, _, true = self.labelled.of(
                lambda shares: [each.recall for each in shares.splits(label)]
            )
            return self.by_class(
                (_led_by(self.central_matrix[:, label], scenarios), None, self._where_present(true))
            )

        return tuple(zip(*map(column, range(len(self.names))), strict=True))

    def by_class(self, found: Found) -> list[Figure]:
        """A figure for each class, from replicates whose last axis is the classes."""
        return [self.figure(*_entry(found, at), source) for at, source in enumerate(self.estimate.sources)]

    def _shares(self, readings: TableVersions, name: str) -> list[Any]:
        """Each class's figure for this property of a `MassSplit`. Only a metric has an observed value."""
        scenarios, observed, true = readings.of(
            lambda shares: [getattr(each, name) for each in shares.splits()]
        )
        return self.by_class((scenarios, None if name == "missed" else observed, self._where_present(true)))

    def lead(self, measure: str, others: Ints | None) -> Gain:
        """By how much the predictions beat the `others` in the measure, paired within each scenario."""
        if others is None or np.array_equal(others, self.predictions):  # type: ignore[arg-type]
            return Gain(measure, 0.0, 0.0, 0.0, self._source(measure))
        theirs, sign = replace(self, predictions=others).predicted, 1 if measure == "f1" else -1
        leads = [
            sign * (each - two.plain().metric(measure)[0])
            for one, two in zip(self.predicted.scenarios, theirs.scenarios, strict=True)
            for each in one.metric(measure)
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


def _entry(found: Found, at: int) -> Found:
    observed, true = (None if each is None else each[..., at] for each in found[1:])
    return found[0][..., at], observed, true


def _led_by(values: Floats, scenarios: Floats) -> Floats:
    """The scenarios, after one that has these `values` in every replicate."""
    return np.concatenate([np.broadcast_to(values.round(DIGITS), scenarios[:1].shape), scenarios])
