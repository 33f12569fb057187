"""From `sweep.grid` to trials: their names, their plans, and which of them can share training."""

import hashlib
import itertools
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import corrpipe
from corrpipe.errors import InputError, PluginError
from corrpipe.redaction import redact
from corrpipe.spec.plan import Plan, make_plan
from corrpipe.spec.settings import Settings
from corrpipe.sweeps.names import differences, spell


@dataclass(frozen=True)
class Trial:
    """One point of the grid. `varied` holds the keys that differ between trials.

    `differs` spells their values as briefly as tells the trials apart.
    `plan` is an error for a combination that is refused, which fails this trial and no other.
    """

    number: int
    values: Mapping[str, Any]
    varied: Mapping[str, Any]
    differs: str
    plan: Plan | Exception

    @property
    def name(self) -> str:
        return spell(self.varied or self.values)

    @property
    def params(self) -> dict[str, Any]:
        return self.plan.params if isinstance(self.plan, Plan) else dict(self.values)


def expand(settings: Settings) -> list[Trial]:
    """A trial for every combination of values, in order. If all are refused, the first error is raised."""
    grid = {key: _distinct(values) for key, values in settings.config.grid.items()}
    points = [dict(zip(grid, each, strict=True)) for each in itertools.product(*grid.values())]
    trials = []
    for number, (values, differs) in enumerate(zip(points, differences(points), strict=True)):
        varied = {key: value for key, value in values.items() if len(grid[key]) > 1}
        try:
            trials.append(Trial(number, values, varied, differs, _plan(settings.trial(values))))
        except (InputError, PluginError) as error:
            trials.append(Trial(number, values, varied, differs, error))
    if isinstance(refusal := trials[0].plan, Exception) and not plans_of(trials):
        raise refusal
    return trials


def _plan(settings: Settings) -> Plan:
    if not (plan := make_plan(settings)).recipe.trains:
        raise InputError(
            "A sweep ranks models, and backend: none has none. Remove one of the two.", "backend"
        )
    return plan


def plans_of(trials: Iterable[Trial]) -> list[Plan]:
    """The plans of those trials that were not refused."""
    return [trial.plan for trial in trials if isinstance(trial.plan, Plan)]


def batches(trials: Iterable[Trial]) -> list[list[Trial]]:
    """The runnable trials, grouped by shared training. Groups that share a table are neighbours."""
    tables: dict[str, dict[str, list[Trial]]] = {}
    for trial in trials:
        if isinstance(plan := trial.plan, Plan):
            tables.setdefault(plan.data_key, {}).setdefault(plan.training_key, []).append(trial)
    return [batch for table in tables.values() for batch in table.values()]


def digest(settings: Settings, trials: Sequence[Trial], more: Sequence[Any] = ()) -> str:
    """A hash of the settings (but for `compute`), input files, plugin versions and `more`.

    A sweep resumes only an earlier attempt with the same hash.
    """
    plans = plans_of(trials)
    values = {key: value for key, value in settings.values.items() if key != "compute"}
    versions = sorted({f"{each.provider} {each.version}" for plan in plans for each in plan.recipe.plugins})
    inputs = dict.fromkeys(path for plan in plans for path in plan.settings.inputs if path != settings.file)
    contents = [
        _content(file) for path in inputs for file in sorted([path, *path.rglob("*")]) if file.is_file()
    ]
    text = redact(json.dumps([corrpipe.__version__, values, versions, contents, *more], default=str))
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def _distinct(values: Iterable[Any]) -> list[Any]:
    return list({json.dumps(value, sort_keys=True): value for value in values}.values())


def _content(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
