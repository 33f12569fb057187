"""Noise models, estimators and measures whose every answer is checked."""

from functools import cached_property
from typing import get_args

import numpy as np

from corrpipe.contracts import Estimator, Evidence, Floats, LabelKind, Measure, NoiseModel, Traits
from corrpipe.registry.boundary import Guard, brief
from corrpipe.registry.traits import declared_traits, probed_traits


class GuardedNoiseModel(Guard[NoiseModel], NoiseModel):
    def __init__(self, inner: NoiseModel, label: str) -> None:
        super().__init__(inner, label)
        if inner.label_kind not in (kinds := [kind for kind in get_args(LabelKind) if kind != "votes"]):
            raise self._fault("label_kind", f"must be one of {', '.join(kinds)}")
        self.label_kind = inner.label_kind
        self.chance = inner.chance if inner.label_kind == "selected" else None
        self.two_samples = bool(inner.two_samples)

    @cached_property
    def traits(self) -> Traits:
        return declared_traits(self.inner) or probed_traits(self)

    @property
    def has_own_masses(self) -> bool:
        return getattr(self.inner.masses, "__func__", None) is not NoiseModel.masses

    def masses(self, labels: Floats) -> tuple[Floats, Floats]:
        pair = self._pair("masses", self._call("masses", labels))
        pos, neg = (self._amounts("masses", mass, labels.shape) for mass in pair)
        if ((pos == 0) & (neg == 0)).any():
            raise self._fault("masses", "gave a row no mass at all")
        return pos, neg

    def mixture(self, evidence: Evidence) -> tuple[float, float]:
        alpha, beta = self._pair("mixture", self._call("mixture", evidence))
        return self._share("mixture", alpha), self._share("mixture", beta)

    def prior(self, alpha: float, beta: float, base_rate: float) -> float | None:
        prior = self._call("prior", alpha, beta, base_rate)
        return None if prior is None else self._share("prior", prior)

    def without_rates(self) -> NoiseModel:
        model = self._call("without_rates")
        if not isinstance(model, NoiseModel):
            raise self._fault("without_rates", f"must return a NoiseModel, and returned {brief(model)}")
        return self if model is self.inner else GuardedNoiseModel(model, self.label)

    def doubts(self, pos: Floats, neg: Floats) -> list[str]:
        doubts = self._call("doubts", pos, neg)
        if not (isinstance(doubts, list | tuple) and all(isinstance(doubt, str) for doubt in doubts)):
            raise self._fault("doubts", f"must return a list of sentences, and returned {brief(doubts)}")
        return list(doubts)


class GuardedEstimator(Guard[Estimator], Estimator):
    def __init__(self, inner: Estimator, label: str) -> None:
        super().__init__(inner, label)
        self.needs_clean_positives = bool(inner.needs_clean_positives)

    def ceiling(self, scores: Floats, pos: Floats, neg: Floats) -> float:
        return self._share("ceiling", self._call("ceiling", scores, pos, neg))


class GuardedMeasure(Guard[Measure], Measure):
    def __init__(self, inner: Measure, label: str) -> None:
        super().__init__(inner, label)
        self.greater_is_better = bool(inner.greater_is_better)
        self.needs_prior = bool(inner.needs_prior)
        self.capacity = None if inner.capacity is None else self._share("capacity", inner.capacity)

    def value(self, fpr: Floats, fnr: Floats, prior: Floats) -> Floats:
        return self._elementwise("value", fpr, fnr, prior)

    def objective(self, fpr: Floats, fnr: Floats, prior: Floats) -> Floats:
        return self._elementwise("objective", fpr, fnr, prior)

    def cutoff(self, prior: float) -> float | None:
        cutoff = self._call("cutoff", prior)
        return None if cutoff is None else self._share("cutoff", cutoff)

    def _elementwise(self, method: str, fpr: Floats, fnr: Floats, prior: Floats) -> Floats:
        shape = np.broadcast_shapes(np.shape(fpr), np.shape(fnr), np.shape(prior))
        values = self._array(method, self._call(method, fpr, fnr, prior), shape)
        bad = ~np.isfinite(values)
        if bad.any():
            # Unknown rates may give an unknown value, and an objective rules a threshold out with −∞.
            bad = bad & np.isfinite(fpr + fnr + (prior if self.needs_prior else 0))
            if method == "objective":
                bad = bad & (values != -np.inf)
            if bad.any():
                rates = (np.broadcast_to(rate, shape)[bad][0] for rate in (fpr, fnr, prior))
                at = "fpr {:g}, fnr {:g} and prior {:g}".format(*rates)
                raise self._fault(method, f"returned NaN or an infinite value at {at}")
        return values
