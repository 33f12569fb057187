"""Handing an outcome to the store, so that nothing is lost when that fails."""

import tempfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from corrpipe.errors import CannotSaveError
from corrpipe.spec.settings import Settings, project_tracking
from corrpipe.tracking import DataSource, Run, Store, TrackingError

if TYPE_CHECKING:
    from corrpipe.data.preparing import Prepared
    from corrpipe.runs.steps import Outcome
    from corrpipe.spec.plan import Plan


def store_of(settings: Settings) -> Store:
    return Store(settings.folder, settings.config.tracking.uri)


def current_store() -> Store:
    """The store of the current folder's project, for commands that take no pipeline file."""
    return Store(Path.cwd(), project_tracking(Path.cwd()).uri)


def source_of(prepared: "Prepared") -> DataSource:
    return DataSource(
        prepared.source, prepared.identity.fingerprint, prepared.identity.size, prepared.roles.features
    )


def record(run: Run, plan: "Plan", prepared: "Prepared", outcome: "Outcome", out: Path | None) -> "Outcome":
    """Write the run's files, copy them to `out`, and log them."""
    from corrpipe.report.summary import headline
    from corrpipe.runs.outputs import copy_out, write_outputs

    try:
        outcome = write_outputs(plan, outcome, run.folder, run.id, run.model_uri)
        if out is not None:
            copy_out(run.folder, out)
    except Exception as error:
        kept = _rescue(outcome, run.folder, out)
        raise TrackingError(f"The run's files could not all be written. {error}\n{kept}") from error
    result = outcome.result.to_dict()
    run.log(
        result,
        data=source_of(prepared),
        plugins=plan.recipe.plugins,
        description=headline(result),
        tags={"require": "failed" if outcome.unmet else "passed"} if plan.config.require else None,
        rows=plan.config.tracking.rows,
    )
    return replace(outcome, folder=out or run.folder)


def register(store: Store, plan: "Plan", outcome: "Outcome") -> "Outcome":
    """Put the model in the registry, if the pipeline asks for that and every requirement is met."""
    tracking, run_id = plan.config.tracking, outcome.result.run_id
    if tracking.register_as is None or outcome.unmet or run_id is None:
        return outcome
    if outcome.model is None:
        raise CannotSaveError(
            f"Run {run_id} is tracked, but its model cannot be saved, so it was not registered. "
            "Use a backend that can be saved, or remove tracking.register."
        )
    return replace(outcome, registered=store.register(run_id, tracking.register_as, tracking.alias))


def _rescue(outcome: "Outcome", own: Path, out: Path | None) -> str:
    """Save the model and the result wherever there is room, and say where."""
    from corrpipe.learning.storage import save
    from corrpipe.runs.outputs import MODEL, RESULT, write_result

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
