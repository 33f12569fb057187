"""Handing an outcome to the store, so that nothing is lost when that fails."""

import tempfile
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, suppress
from dataclasses import replace
from pathlib import Path, PurePath
from typing import Any

from corrpipe.data.preparing import Prepared
from corrpipe.errors import CannotSaveError
from corrpipe.learning.storage import fingerprint, save
from corrpipe.redaction import redact, redact_values
from corrpipe.report.presenters import presenter_of
from corrpipe.result import Result
from corrpipe.runs.outputs import MODEL, RESULT, copy_out, write_outputs, write_result
from corrpipe.runs.steps import Outcome
from corrpipe.spec.gate import failed_requirement
from corrpipe.spec.plan import Plan, flatten
from corrpipe.spec.settings import Settings
from corrpipe.tables.places import source_name
from corrpipe.tracking import DataSource, Run, Store, TrackingError
from corrpipe.tracking.batches import MODEL_TAG
from corrpipe.tracking.endings import OUTCOME, REASON, UNMET
from corrpipe.tracking.registering import registering
from corrpipe.tracking.store import RunKind


def record(run: Run, plan: Plan, prepared: Prepared, outcome: Outcome, out: Path | None) -> Outcome:
    """Write the run's files, copy them to `out`, and log them."""
    try:
        outcome = write_outputs(plan, prepared, outcome, run.folder, run.id, run.model_uri)
        if out is not None:
            copy_out(run.folder, out)
    except Exception as error:
        kept = _rescue(outcome, run.folder, out)
        raise TrackingError(f"The run's files could not all be written. {error}\n{kept}") from error
    result, identity = outcome.result.to_dict(), prepared.identity
    model = None if outcome.model is None else fingerprint(run.folder / MODEL)
    run.log(
        result,
        data=DataSource(prepared.source, identity.fingerprint, identity.size, len(prepared.roles.features)),
        plugins=plan.recipe.plugins,
        description=presenter_of(result).headline(),
        tags={**shown_tags(result, outcome.unmet, bool(plan.config.require)), MODEL_TAG: model},
        rows=plan.config.tracking.rows,
    )
    return replace(outcome, folder=out or run.folder)


def shown_tags(result: Mapping[str, Any], unmet: Sequence[str], has_requirements: bool) -> dict[str, Any]:
    """What the runs table shows of a result that failed the `unmet` conditions of `require`."""
    outcome, reasons = result["verdict"], [*result["reasons"]] * (result["verdict"] == "uncertain")
    if (tested := result.get("test", {}).get("verdict")) not in (None, outcome):
        outcome += f", test {tested}"
    if tested == "uncertain":
        reasons += result["test"].get("reasons", ())
    if unmet:
        outcome, reasons = UNMET, ["; ".join(unmet)]
    tags = {OUTCOME: outcome, REASON: " ".join(dict.fromkeys(reasons)) or None}
    if has_requirements:
        tags["require"] = "failed" if unmet else "passed"
        tags["require.reasons"] = " ".join(failed_requirement(each).message for each in unmet) or None
    return presenter_of(result).tags() | tags


def subject_of(kind: RunKind, settings: Settings, judged: Sequence[str] = ()) -> str:
    """What a run is of, such as `run backend=logistic on churn.csv` or `audit judge on answers.csv`.

    It names the columns or models that are `judged`, and the plain values that `--set` gave.
    """
    data = settings.config.data
    names = filter(None, [*data.paths, data.example, data.positives, data.unlabelled])
    files = (PurePath(redact(name)).name or name for name in names)
    table = source_name(files, data.sql.uri if data.sql else None)
    changed = [
        f"{key}={value}"
        for key, value in _given(settings).items()
        if settings.origins.get(key) == f"--set {key}" and key not in ("data.path", "experiment")
    ]
    details = ", ".join([*map(redact, data.labels if kind == "audit" else judged), *changed])
    return " ".join(filter(None, [kind, details, "on", table]))


def attempting(kind: RunKind, settings: Settings, judged: Sequence[str] = ()) -> AbstractContextManager[None]:
    """Track a failure within the block, which comes before the run starts, as a run with these settings."""
    params, name = _given(settings), subject_of(kind, settings, judged)
    return settings.store().before_run(settings.config.experiment, params=params, kind=kind, name=name)


def _given(settings: Settings) -> dict[str, Any]:
    """The settings by dotted keys, like `Plan.params`, but without the defaults that only a plan knows."""
    values = {key: value for key, value in redact_values(settings.values).items() if key != "tracking"}
    return {key.removesuffix(".name"): value for key, value in flatten(values)}


def claim_alias(store: Store, settings: Settings, result: Result, held: ExitStack) -> str | None:
    """Keep other runs from moving `tracking.alias` until `held` is closed, and look where it points.

    Returns the failed requirement, as a phrase, if `require.beats` names that alias and it has moved since
    this result was compared with it.
    """
    tracking = settings.config.tracking
    if tracking.alias is None or _has_failed(result):
        return None
    held.enter_context(store.alias_lock())
    alias = f"models:/{tracking.register_as}@{tracking.alias}"
    if settings.config.require.get("beats") != alias or result.champion is None:
        return None
    before, now = result.champion.model, store.find.registered(alias)
    if now == before:
        return None
    return (
        f"{alias} moved from {before or 'no model'} to {now or 'no model'} during this run, so the model was "
        "not compared with today's champion: run it again"
    )


def failing(result: Result, failure: str) -> Result:
    """The result with one more failed requirement, and without the note that there is no champion to beat."""
    kept = (notice for notice in result.warnings if notice.code != "no_champion")
    return replace(result, warnings=(*kept, failed_requirement(failure)))


def _has_failed(result: Result) -> bool:
    return any(notice.code == "requirement_failed" for notice in result.warnings)


def register(store: Store, settings: Settings, result: Result, sweep_id: str | None = None) -> str | None:
    """The model's new version in the registry, if the pipeline asks for one and every requirement is met."""
    tracking = settings.config.tracking
    if tracking.register_as is None or _has_failed(result) or result.run_id is None:
        return None
    with registering(store.connection, sweep_id or result.run_id):
        if result.model_uri is None:
            run = f"Sweep {sweep_id}" if sweep_id else f"Run {result.run_id}"
            raise CannotSaveError(
                f"{run} is tracked, but its {'best ' * bool(sweep_id)}model cannot be saved, so it was not "
                "registered. Use a backend that can be saved, or remove tracking.register."
            )
        return store.register(result.run_id, tracking.register_as, tracking.alias)


def _rescue(outcome: Outcome, own: Path, out: Path | None) -> str:
    """Save the model and the result wherever there is room, and say where."""
    if (own / RESULT).is_file():  # It is written after the model.
        return (
            f"{'The model and the result are' if (own / MODEL).is_dir() else 'The result is'} kept in {own}"
        )
    for place in [out, None] if out else [None]:
        with suppress(Exception):
            folder = place or Path(tempfile.mkdtemp(prefix="corrpipe-"))
            kept = "The result is"
            if outcome.model is not None:
                with suppress(CannotSaveError):
                    save(outcome.model, folder / MODEL)
                    kept = "The model and the result are"
            write_result(outcome.result, folder)
            return f"{kept} kept in {folder}"
    return "No other place had room for the model and the result."
