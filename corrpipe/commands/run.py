"""One tracked run, from top to bottom."""

from dataclasses import replace
from pathlib import Path

from corrpipe.cluster.client import UNUSED, require_dask
from corrpipe.data.preparing import prepare
from corrpipe.data.sources import blaming
from corrpipe.errors import Progress
from corrpipe.runs.outputs import check_out
from corrpipe.runs.recording import record, register
from corrpipe.runs.steps import Outcome, conclude, judge_scores, params_of, train
from corrpipe.spec.plan import Plan
from corrpipe.spec.settings import Settings
from corrpipe.tables.formats.parquet import is_partitioned
from corrpipe.tables.places import find_table
from corrpipe.tracking.store import RunKind


def run_plan(plan: Plan, out: Path | None, progress: Progress) -> Outcome:
    """Read, learn, evaluate, report, track."""
    check_out(plan, out)
    if plan.config.compute.dask is not None:
        if not plan.reading.judges and _is_parquet(plan.settings):
            from corrpipe.cluster.running import run_on_cluster

            return run_on_cluster(plan, out, progress)
        with plan.settings.locating():
            require_dask()
        plan = replace(plan, notices=(*plan.notices, UNUSED))
    progress("Reading the table")
    prepared = prepare(plan)

    store = plan.settings.store()
    kind: RunKind = "evaluate" if plan.reading.judges else "run"
    progress(f"Starting a run on {len(prepared.identity.rows):,} rows of {prepared.source}")
    with store.start_run(plan.config.experiment, params=params_of(plan, prepared), kind=kind) as run:
        if plan.reading.judges:
            outcome = judge_scores(plan, prepared, progress)
        else:
            trained = train(plan, prepared, progress)
            progress("Estimating the noise and the true metrics")
            outcome = conclude(plan, prepared, trained)
        progress("Writing the report and logging the run")
        outcome = record(run, plan, prepared, outcome, out)
    return replace(outcome, registered=register(store, plan.settings, outcome.result))


def _is_parquet(settings: Settings) -> bool:
    if settings.frame is not None or not (names := settings.config.data.paths):
        return False
    with settings.locating(), blaming("data.path"):
        return is_partitioned(*find_table(names, settings.folder))
