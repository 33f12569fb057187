"""Running a sweep: check it, run or resume its trials, rank them, and register the best."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NoReturn

from corrpipe.cluster.client import LOCAL, open_cluster, require_dask
from corrpipe.cluster.workers import Workers
from corrpipe.data.preparing import Prepared
from corrpipe.errors import InputError, PluginError, Progress
from corrpipe.runs.outputs import check_out
from corrpipe.runs.recording import attempting, claim_alias, failing, register
from corrpipe.spec.settings import Settings
from corrpipe.sweeps import execution, grid, summary
from corrpipe.sweeps.execution import Finish, Tables
from corrpipe.sweeps.grid import Trial
from corrpipe.sweeps.records import FailedTrial, FinishedTrial, SweepResult
from corrpipe.sweeps.trials import TrialRuns
from corrpipe.tracking import Run, Store
from corrpipe.tracking.finding import SWEEP_FILE
from corrpipe.tracking.history import past_runs

_DIGEST = "corrpipe.sweep"


def run_sweep(settings: Settings, *, out: Path | None, progress: Progress) -> SweepResult:
    """Run every trial that has not yet finished, rank them all, and register the best."""
    with attempting("sweep", settings):
        trials, tables = grid.expand(settings), Tables()
        progress("Reading the table")
        first = _check_before_training(settings, trials, tables, out)

    store = settings.store()
    with ExitStack() as held:
        with _parent_run(store, settings, trials, first) as parent:
            sweep = _run_trials(settings, trials, tables, TrialRuns(store, parent), progress)
            if failure := claim_alias(store, settings, sweep.best, held):
                sweep = replace(sweep, best=failing(sweep.best, failure), unmet=(failure,))
            summary.publish(sweep, settings, store, parent, out)
        return replace(sweep, registered=register(store, settings, sweep.best, sweep.run_id))


def _run_trials(
    settings: Settings, trials: Sequence[Trial], tables: Tables, runs: TrialRuns, progress: Progress
) -> SweepResult:
    """Run the trials that `runs` does not hold yet, and rank them all."""
    with ExitStack() as stack:
        ends: dict[int, FinishedTrial | FailedTrial] = dict(runs.recover())
        if ends:
            progress(f"Resuming sweep {runs.parent.id}: {len(ends)} of {len(trials)} trials are already done")
        waiting = [trial for trial in trials if trial.number not in ends]
        for trial, finish in _work(settings, waiting, tables, stack):
            progress(f"Trial {len(ends) + 1} of {len(trials)}: {trial.name}")
            end = ends[trial.number] = runs.record(trial, finish)
            if isinstance(end, FailedTrial):
                progress(f"That trial failed: {end.error}")
    if all(isinstance(end, FailedTrial) for end in ends.values()):
        raise PluginError(f"All {len(trials)} trials failed. The first: {getattr(ends[0], 'error', '')}")
    progress("Ranking the trials")
    return summary.summarise(runs.parent.id, [(trial, ends[trial.number]) for trial in trials])


def _check_before_training(
    settings: Settings, trials: Sequence[Trial], tables: Tables, out: Path | None
) -> Prepared:
    """Refuse what would fail the whole sweep: a missing Dask, a bad `--out`, or no table that can be read."""
    if settings.config.compute.dask:
        with settings.locating():
            require_dask()
    plans = list({plan.data_key: plan for plan in grid.plans_of(trials)}.values())
    for plan in plans:
        check_out(plan, out, SWEEP_FILE, summary.SWEEP_PAGE)
    refusals = []
    for plan in plans:
        try:
            return tables.of(plan)
        except InputError as error:
            refusals.append(error)
    raise refusals[0]


def _parent_run(
    store: Store, settings: Settings, trials: Sequence[Trial], first: Prepared
) -> AbstractContextManager[Run]:
    """The sweep's parent run: this project's last attempt at it if that was cut short, else a new run."""
    table = [first.identity.fingerprint, first.champion] if first.fleeting or first.champion else []
    config, tags = settings.config, {_DIGEST: grid.digest(settings, trials, table)}
    with settings.locating():
        experiment_id = store.open_experiment(config.experiment)
    attempts = past_runs(store.connection, experiment_id, tags)
    last = next((run for run in attempts if store.journal.files(run.id).is_dir()), None)
    if last and last.status in ("KILLED", "FAILED"):
        return store.resume_run(last.id, "sweep")

    one, *others = (plan.params for plan in grid.plans_of(trials))
    shared = {key: value for key, value in one.items() if all(value == each.get(key) for each in others)}
    params = {**shared, **{f"sweep.grid.{key}": values for key, values in config.grid.items()}}
    name = f"sweep of {', '.join(trials[0].varied or trials[0].values)}"
    return store.start_run(config.experiment, params=params, kind="sweep", name=name, tags=tags)


def _work(
    settings: Settings, trials: Sequence[Trial], tables: Tables, stack: ExitStack
) -> Iterator[tuple[Trial, Finish]]:
    """Each trial, with a function that gives its outcome or raises its error.

    Trials whose settings were refused come first, so that a slip in the grid is seen at once.
    """
    yield from ((trial, partial(_raise, trial.plan)) for trial in trials if isinstance(trial.plan, Exception))
    batches, plans, compute = grid.batches(trials), grid.plans_of(trials), settings.config.compute
    if not (compute.dask and batches):
        yield from execution.in_process(batches, tables)
        return
    workers = min(plans[0].recipe.threads, len(batches))
    threads = plans[0].recipe.threads // workers if compute.dask == LOCAL else compute.threads or 1
    files = sorted({Path(each.file) for plan in plans for each in plan.recipe.plugins if each.file})
    with settings.locating():
        cluster = Workers(stack.enter_context(open_cluster(compute.dask, workers, files)))
    yield from execution.on_cluster(batches, tables, cluster, threads)


def _raise(error: Exception) -> NoReturn:
    raise error
