"""The four plugins of a fit, resolved and checked against each other."""

import itertools
import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from pathlib import Path
from typing import Any

from corrpipe import __version__
from corrpipe.contracts import Backend, Context, Estimator, LabelKind, Measure, NoiseModel
from corrpipe.errors import InputError
from corrpipe.inference.earlier import EarlierRun
from corrpipe.inference.method import Method
from corrpipe.learning.rates_from import Locate, earlier_run, read_earlier
from corrpipe.learning.scikit_learn import adopt
from corrpipe.registry import Plugin, Registry
from corrpipe.tables.text.columns import NO_TEXT, TextSpec
from corrpipe.threads import default_threads

DEFAULT_BACKEND, DEFAULT_ESTIMATOR, DEFAULT_MEASURE = "auto", "plateau", "err"
#: `backend: none`. It is never asked to train, and is no plugin that a blend could have as a member.
NO_BACKEND = Plugin("backend", "none", {}, "corrpipe", __version__, None, Backend())


@dataclass(frozen=True)
class Recipe:
    """`noise` is the model at the middle of any ranges, which `noise_spec` keeps as they were given."""

    noise: Plugin[NoiseModel]
    backend: Plugin[Backend]
    estimator: Plugin[Estimator]
    measure: Plugin[Measure]
    noise_spec: Mapping[str, Any]
    variants: tuple[NoiseModel, ...]
    corners: tuple[NoiseModel, ...]
    seed: int
    threads: int
    text: TextSpec = NO_TEXT
    earlier: EarlierRun | None = None

    @property
    def label_kind(self) -> LabelKind:
        return self.noise.instance.label_kind

    @property
    def trains(self) -> bool:
        """Whether there is a backend. Without one, only the labels are judged."""
        return self.backend is not NO_BACKEND

    @property
    def plugins(self) -> list[Plugin[Any]]:
        return [self.noise, self.backend, *self.backend.nested, self.estimator, self.measure]

    @property
    def provenance(self) -> list[dict[str, Any]]:
        """The name, provider and version of each plugin, as a saved model records them."""
        return [
            {"kind": each.kind, "name": each.name, "provider": each.provider, "version": each.version}
            | {"file": each.file and Path(each.file).name}
            for each in self.plugins
        ]

    @property
    def specs(self) -> dict[str, Any]:
        others = {plugin.kind: plugin.spec for plugin in (self.backend, self.estimator, self.measure)}
        return {"noise": dict(self.noise_spec), **others}

    @property
    def context(self) -> Context:
        """Given rates stay out of training, so that the data can still contradict them."""
        return Context(self.seed, self.threads, *self.noise.instance.traits.ends)

    @cached_property
    def method(self) -> Method:
        estimator, measure = self.estimator.instance, self.measure
        return Method(
            self.noise.name,
            self.variants,
            self.corners,
            estimator,
            measure.name,
            measure.instance,
            self.seed,
            self.earlier,
        )

    @property
    def training_key(self) -> str:
        """Recipes with equal keys train the same scorers on the same data."""
        noise = self.noise.instance
        masses = self.noise_spec if getattr(noise, "has_own_masses", True) else None
        ends = noise.traits.ends
        return json.dumps([self.backend.spec, self.backend.version, self.seed, masses, ends], sort_keys=True)


def make_recipe(
    registry: Registry,
    *,
    noise: Any,
    backend: Any = None,
    estimator: Any = None,
    measure: Any = None,
    seed: int = 0,
    threads: int | None = None,
    text: Any = None,
    locate: Locate = Path,
) -> Recipe:
    """Resolve the plugins, and refuse before any training those that cannot work together.

    `locate` finds the earlier result that a text under `rates_from` names.
    """
    if threads is not None and threads < 1:
        raise InputError(f"threads is {threads}. Give a whole number of at least 1.", "compute.threads")
    carried, noise = _without_earlier(noise)
    ranges = _ranges(noise)

    def at(steps: tuple[float, ...]) -> Plugin[NoiseModel]:
        rates = zip(ranges.items(), steps, strict=True)
        values = {name: (1 - step) * low + step * high for (name, (low, high)), step in rates}
        return registry.noise({**noise, **values} if ranges else noise)

    corners = [at(steps) for steps in itertools.product((0.0, 1.0), repeat=len(ranges)) if ranges]
    grid = itertools.product((0.5, 0.25, 0.75, 0.0, 1.0), repeat=len(ranges))
    variants = [at(steps) for steps in sorted(grid, key=lambda steps: sum(abs(step - 0.5) for step in steps))]
    recipe = Recipe(
        variants[0],
        _backend(registry, backend),
        registry.estimator(DEFAULT_ESTIMATOR if estimator is None else estimator),
        registry.measure(DEFAULT_MEASURE if measure is None else measure),
        {**variants[0].spec, **{name: {"low": low, "high": high} for name, (low, high) in ranges.items()}},
        tuple(variant.instance for variant in variants),
        tuple(corner.instance for corner in corners),
        seed,
        int(threads or default_threads()),
        TextSpec.of(text),
    )
    if carried is not None:
        name, result = read_earlier(carried, locate)
        earlier = earlier_run(name, result, noise, recipe.noise.instance)
        recipe = replace(recipe, earlier=earlier, noise_spec={**recipe.noise_spec, "rates_from": name})
    _check_fit_together(recipe)
    return recipe


def _backend(registry: Registry, spec: Any) -> Plugin[Backend]:
    if isinstance(spec, str | Mapping) and spec in (NO_BACKEND.name, NO_BACKEND.spec):
        return NO_BACKEND
    return registry.backend(DEFAULT_BACKEND if spec is None else adopt(spec))


def _without_earlier(noise: Any) -> tuple[Any, Any]:
    """The value of `rates_from`, which is no option of any plugin, and the noise model's spec without it."""
    if not isinstance(noise, Mapping):
        return None, noise
    return noise.get("rates_from"), {key: value for key, value in noise.items() if key != "rates_from"}


def _ranges(noise: Any) -> dict[str, tuple[float, float]]:
    """The options that were given as {low, high}."""
    ranges = {}
    for name, value in noise.items() if isinstance(noise, Mapping) else ():
        if isinstance(value, Mapping) and {"low", "high"} & set(value):
            low, high = value.get("low"), value.get("high")
            if len(value) != 2 or not (isinstance(low, Real) and isinstance(high, Real) and low <= high):
                raise InputError(
                    f"The range for {name} needs two numbers in order, such as {{low: 0.1, high: 0.3}}.",
                    f"noise.{name}",
                )
            ranges[name] = (float(low), float(high))
    return ranges


def _check_fit_together(recipe: Recipe) -> None:
    noise, measure, estimator = recipe.noise, recipe.measure, recipe.estimator
    if measure.instance.needs_prior and noise.instance.traits.prior == "unknown":
        if not recipe.trains:
            raise InputError(
                f"The noise model {noise.name} cannot find the true share of positives. If the rows are one "
                "sample of a population, use ccn.",
                "noise",
            )
        raise InputError(
            f"The measure {measure.name} needs the true share of positives, which the noise model "
            f"{noise.name} cannot find. Give it, as in noise: {{name: {noise.name}, prior: 0.3}}, or choose "
            "a measure that needs none: ber, auc or minimax.",
            "measure",
        )
    if estimator.instance.needs_clean_positives and recipe.context.floor is None:
        raise InputError(
            f"The estimator {estimator.name} holds only when no positive label is wrong, and {noise.name} "
            f"allows wrong ones. Use a PU noise model, or another estimator, such as {DEFAULT_ESTIMATOR}.",
            "estimator",
        )
