"""Handing an outcome to the store, so that nothing is lost when that fails."""

import tempfile
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from corrpipe.data.preparing import Prepared
from corrpipe.errors import CannotSaveError, Notice
from corrpipe.learning.storage import fingerprint, save
from corrpipe.report import status
from corrpipe.report.presenters import presenter_of
from corrpipe.result import Result
from corrpipe.runs.outputs import MODEL, RESULT, copy_out, write_outputs, write_result
from corrpipe.runs.steps import Outcome
from corrpipe.spec.plan import Plan
from corrpipe.spec.settings import Settings
from corrpipe.tracking import DataSource, Run, Store, TrackingError
from corrpipe.tracking.batches import MODEL_TAG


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
        tags={**shown_tags(result, bool(plan.config.require)), MODEL_TAG: model},
        rows=plan.config.tracking.rows,
    )
    return replace(outcome, folder=out or run.folder)


def shown_tags(result: Mapping[str, Any], has_requirements: bool) -> dict[str, Any]:
    """What the runs table shows of a result."""
    failures = " ".join(status.unmet(result))
    outcome = {"require": "failed" if failures else "passed", "require.reasons": failures or None}
    return presenter_of(result).tags() | (outcome if has_requirements else {})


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
    return replace(
        result, warnings=(*kept, Notice("requirement_failed", f"A requirement failed: {failure}."))
    )


def _has_failed(result: Result) -> bool:
    return any(notice.code == "requirement_failed" for notice in result.warnings)


def register(store: Store, settings: Settings, result: Result, sweep_id: str | None = None) -> str | None:
    """The model's new version in the registry, if the pipeline asks for one and every requirement is met."""
    tracking = settings.config.tracking
    if tracking.register_as is None or _has_failed(result) or result.run_id is None:
        return None
    if result.model_uri is None:
        run, model = (f"Sweep {sweep_id}", "best model") if sweep_id else (f"Run {result.run_id}", "model")
        raise CannotSaveError(
            f"{run} is tracked, but its {model} cannot be saved, so it was not registered. "
            "Use a backend that can be saved, or remove tracking.register."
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
