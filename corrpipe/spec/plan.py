"""A pipeline with its plugins resolved: all that can be checked without reading the table."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from corrpipe.errors import InputError, Notice
from corrpipe.learning.recipe import Recipe, make_recipe
from corrpipe.memory import release_memory
from corrpipe.redaction import redact_values
from corrpipe.registry import Registry
from corrpipe.spec.class_rules import check_classes
from corrpipe.spec.document import dump_document
from corrpipe.spec.gate import Gate, make_gate
from corrpipe.spec.reading import Reading, check_audit, check_injection, check_labels, check_selection
from corrpipe.spec.schema import PLUGIN_KEYS, Pipeline
from corrpipe.spec.settings import Settings
from corrpipe.threads import bounded_pools
from corrpipe.tracking import check_model_name


@dataclass(frozen=True)
class Plan:
    """What one run will do: train a model, evaluate given scores or audit the labels, as `reading` says."""

    settings: Settings
    recipe: Recipe
    reading: Reading
    gate: Gate
    notices: tuple[Notice, ...] = ()
    threshold: float | None = None
    #: Whether the scores to evaluate are cross-validated probabilities of the label.
    out_of_fold: bool = False

    @property
    def config(self) -> Pipeline:
        return self.settings.config

    @property
    def resolved(self) -> dict[str, Any]:
        """The pipeline with its defaults written out, and without credentials."""
        values = {"experiment": self.config.experiment, "seed": self.config.seed}
        given = {key: value for key, value in self.settings.values.items() if key not in values}
        unused = dict.fromkeys(("estimator", "measure") if self.reading.audits else ())
        return dict(redact_values({**values, **given, **self.recipe.specs, **unused}, keep_empty=False))

    @property
    def params(self) -> dict[str, Any]:
        """The resolved pipeline by dotted keys. A plugin's own key holds its name."""
        values = {key: value for key, value in self.resolved.items() if key != "tracking"}
        if self.reading.judges:
            judged = {"score": self.reading.scores, "model": redact_values(self.reading.models)}
            values |= {key: ",".join(names) or None for key, names in judged.items()}
            values |= {"threshold": self.threshold, "out_of_fold": self.out_of_fold or None}
        names = {f"{key}.name": key for key in PLUGIN_KEYS}
        return {names.get(key, key): value for key, value in flatten(values) if value is not None}

    @contextmanager
    def running(self) -> Iterator[None]:
        """Within this, the plan's limit on threads holds, and an error in a setting says where it is."""
        with self.settings.locating(), bounded_pools(self.recipe.threads):
            yield
        release_memory()

    def yaml(self) -> str:
        return dump_document(self.resolved)

    @property
    def data_key(self) -> str:
        """A key that is equal for plans that prepare the same data, and so can share it."""
        injected = self.config.inject and (self.config.inject, self.config.seed)
        # Whether a champion's own threshold can be used depends on the measure.
        champion = "beats" in self.config.require and self.config.measure
        return json.dumps(
            [self.settings.folder, self.config.data, self.reading, injected, champion], default=repr
        )

    @property
    def training_key(self) -> str:
        """A key that is equal for plans that train the same scorers, and so can share them."""
        return self.data_key + self.recipe.training_key


def make_plan(
    settings: Settings,
    scores: tuple[str, ...] = (),
    threshold: float | None = None,
    models: tuple[str, ...] = (),
) -> Plan:
    """Resolve the plugins, and refuse what cannot work together."""
    config = settings.config
    with settings.locating():
        if config.tracking.register_as is not None:
            check_model_name(config.tracking.register_as, config.tracking.alias)
        check_classes(config, models)
        registry = Registry([settings.path(name) for name in config.plugins])
        recipe = make_recipe(
            registry,
            noise=config.noise,
            backend=config.backend,
            estimator=config.estimator,
            measure=config.measure,
            seed=config.seed,
            threads=config.compute.threads,
            text=_text(settings),
            locate=partial(_earlier_result, settings),
        )
        columns = recipe.method.columns
        reading = Reading(
            recipe.label_kind, recipe.noise.instance.two_samples, scores, columns, models, recipe.trains
        )
        check_audit(config, reading)
        check_labels(config, reading)
        check_selection(config, reading)
        check_injection(config, reading)
        measure = next(plugin for plugin in recipe.plugins if plugin.kind == "measure")
        gate = make_gate(
            config.require,
            measure.name,
            measure.instance.greater_is_better,
            has_test=config.data.test is not None,
            has_truth=config.data.truth is not None or config.inject is not None,
            has_scores=not reading.audits,
            has_classes=config.data.classes is not None,
            subgroups=[each.column for each in config.data.subgroups],
        )
    return Plan(settings, recipe, reading, gate, tuple(registry.notices), threshold)


def _earlier_result(settings: Settings, reference: str) -> Path:
    """The file or folder that `noise.rates_from` names, or else the folder of the run that it names."""
    if reference != "latest" and settings.path(reference).exists():
        return settings.path(reference)
    try:
        return settings.store().find.run(reference).folder
    except InputError as error:
        raise InputError(str(error), "noise.rates_from") from None


def _text(settings: Settings) -> dict[str, Any]:
    """`data.text` as the recipe takes it, with an encoder's folder taken relative to the pipeline file."""
    data = settings.config.data
    model = data.text and data.text.model
    is_folder = model and settings.path(model).is_dir()
    return {"columns": data.text_columns, "model": settings.path(str(model)) if is_folder else model}


def flatten(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Nested mappings as pairs of a dotted key and a value."""
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value
