"""One tracked run, from top to bottom."""

from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import replace
from pathlib import Path

from corrpipe.cluster.client import UNUSED, require_dask
from corrpipe.data.sources import blaming
from corrpipe.errors import Progress
from corrpipe.learning.class_limits import refusal
from corrpipe.runs.outputs import check_out
from corrpipe.runs.recording import attempting, claim_alias, failing, record, register, subject_of
from corrpipe.runs.steps import Job, Outcome, job_in_memory, params_of
from corrpipe.spec.plan import Plan, make_plan
from corrpipe.spec.settings import Settings
from corrpipe.tables.places import find_table
from corrpipe.tracking.store import RunKind


def run_pipeline(settings: Settings, out: Path | None, progress: Progress) -> Outcome:
    """Run a pipeline that has no sweep. If its plugins or settings are refused, that is tracked too."""
    with attempting("run", settings):
        plan = make_plan(settings)
    return run_plan(plan, out, progress)


def run_plan(plan: Plan, out: Path | None, progress: Progress) -> Outcome:
    """Read, learn, evaluate, report, track."""
    kind: RunKind = "evaluate" if plan.reading.judges else "audit" if plan.reading.audits else "run"
    judged = [*plan.reading.scores, *plan.reading.models]
    with ExitStack() as held:
        with attempting(kind, plan.settings, judged):
            check_out(plan, out)
            job = held.enter_context(_job(plan, progress))
        store, params = plan.settings.store(), params_of(plan, job.prepared)
        progress(f"Starting a run on {job.prepared.identity.size:,} rows of {job.prepared.source}")
        name = subject_of(kind, plan.settings, judged)
        with store.start_run(plan.config.experiment, params=params, kind=kind, name=name) as run:
            prepared, outcome = job.work()
            progress("Writing the report and logging the run")
            recorded = record(run, plan, prepared, outcome, out)
            # The alias is looked at last, since no lock keeps a run on another machine from moving it.
            if failure := claim_alias(store, plan.settings, outcome.result, held):
                outcome = replace(outcome, result=failing(outcome.result, failure), unmet=(failure,))
                recorded = record(run, plan, prepared, outcome, out)
        return replace(recorded, registered=register(store, plan.settings, recorded.result))


def _job(plan: Plan, progress: Progress) -> AbstractContextManager[Job]:
    """The run's work: on the cluster that the plan names if that can read the table, or else in memory."""
    if plan.config.compute.dask is not None:
        if plan.config.data.classes is not None:
            with plan.settings.locating():
                raise refusal("compute.dask")
        if plan.recipe.trains and not plan.reading.judges and _is_parquet(plan.settings):
            from corrpipe.cluster.running import cluster_job

            return cluster_job(plan, progress)
        with plan.settings.locating():
            require_dask()
        plan = replace(plan, notices=(*plan.notices, UNUSED))
    return nullcontext(job_in_memory(plan, progress))


def _is_parquet(settings: Settings) -> bool:
    if settings.frame is not None or not (names := settings.config.data.paths):
        return False
    with settings.locating(), blaming("data.path"):
        return find_table(names, settings.folder).are_parquet
