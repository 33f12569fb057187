"""The plan behind `corrpipe monitor`: all that can be checked without reading the table."""

import shlex
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Any

from corrpipe.commands.loading import load_named
from corrpipe.commands.streaming import STREAM_KEYS, Streaming, refuse_other_keys
from corrpipe.errors import InputError, Notice
from corrpipe.learning.label_memory import LabelMemory
from corrpipe.learning.model import Predictor
from corrpipe.learning.monitoring import Monitor
from corrpipe.redaction import redact, redact_values
from corrpipe.report.own_words import word_for
from corrpipe.report.presenter import Surroundings
from corrpipe.runs.surroundings import local_table
from corrpipe.spec.batch_gate import SHARED, batch_gate
from corrpipe.spec.gate import Gate
from corrpipe.spec.plan import flatten
from corrpipe.spec.schema import Pipeline
from corrpipe.spec.settings import Settings, current_store, project_requirements, project_values
from corrpipe.spec.validation import validate
from corrpipe.tables.places import source_name
from corrpipe.tracking import Store
from corrpipe.tracking.batches import RUN_NAME

_KEYS = ("require", "noise.as_of", "data.weight", *STREAM_KEYS, "experiment", "tracking.uri")


@dataclass(frozen=True)
class MonitorPlan:
    """Which model to monitor on which table, what to require of the batch, and where to track it."""

    monitor: Monitor
    #: The model's local folder.
    folder: Path
    table: str
    label: str | None
    weight: str | None
    streaming: Streaming
    gate: Gate
    has_requirements: bool
    store: Store
    experiment: str
    name: str
    params: Mapping[str, Any]
    notices: tuple[Notice, ...]
    around: Surroundings


def monitor_plan(
    reference: str,
    table: str,
    label: str | None,
    overrides: Mapping[str, Any],
    plugins: Sequence[Path],
    project: Path | None,
) -> MonitorPlan:
    """Check the `--set` keys, and open the model. The pipeline file gives only the store and experiment."""
    refuse_other_keys("monitor", overrides, _KEYS)
    places = {"--project": project, "--tracking-uri": overrides.get("tracking.uri")}
    project = project or Path.cwd()
    values = Settings(project_values(project), project).overridden(overrides).values
    streaming, gate = Streaming.of(values, plugins), batch_gate(values.get("require", {}))
    as_of = values.get("noise", {}).get("as_of")
    if as_of is not None and (label is None or type(as_of) not in (str, int, float)):
        raise InputError("noise.as_of takes the day up to which the labels of --label are in. Give both.")
    # The schema checks the rest, as it would in a pipeline file.
    place = {key: values.get(key) for key in ("experiment", "tracking")}
    data = {"path": table, "label": "label", "weight": values.get("data", {}).get("weight")}
    config = validate(Pipeline, {"data": data, "noise": "ccn", **place})
    store = current_store(project, config.tracking.uri)
    params = {"experiment": config.experiment, "model": reference, "data.path": table, "data.label": label}
    params |= flatten({key: value for key, value in values.items() if key not in place})
    params = redact_values({key: value for key, value in params.items() if value is not None})
    name = RUN_NAME + "/".join(PurePath(source_name([table])).parts[-2:])
    # A model that is missing because this is the wrong folder must not leave a new store there.
    is_new = store.connection.database is not None and not store.connection.database.exists
    with (
        nullcontext()
        if is_new
        else store.before_run(config.experiment, params=params, kind="monitor", name=name)
    ):
        folder = store.find.model(reference)
        monitor = Monitor.of(load_named(reference, folder, plugins), label is not None, as_of)
    options = "".join(f" {flag} {shlex.quote(redact(str(each)))}" for flag, each in places.items() if each)
    return MonitorPlan(
        monitor=monitor,
        folder=folder,
        table=table,
        label=label,
        weight=config.data.weight,
        streaming=streaming,
        gate=gate,
        has_requirements=bool(values.get("require")),
        store=store,
        experiment=config.experiment,
        name=name,
        params=params,
        notices=() if values.get("require") else _about_the_pipelines_conditions(project),
        around=Surroundings(options, local_table([Path(table)]), positive=_word(monitor.model, label)),
    )


def _word(model: Predictor, label: str | None) -> str:
    """What the model's table called a positive. A released model does not remember its label's name."""
    memory = LabelMemory.of(model)
    return word_for(model.extras.get("label") or label, memory.positive_label or memory.positive)


def _about_the_pipelines_conditions(project: Path) -> tuple[Notice, ...]:
    """A warning, if the pipeline file has a condition that a user could take to hold for batches too."""
    if not (names := [name for name in project_requirements(project) if name in SHARED]):
        return ()
    message = (
        f"The pipeline's require is for training, so its {', '.join(names)} was not checked. "
        f"To require it of a batch, add --set require.{names[0]}=VALUE."
    )
    return (Notice("require_not_applied", message),)
