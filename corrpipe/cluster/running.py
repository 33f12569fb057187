"""One tracked run on a cluster, from top to bottom."""

from dataclasses import replace
from pathlib import Path

from corrpipe.cluster.assessing import assess, with_test
from corrpipe.cluster.checked import Checked, read_checked
from corrpipe.cluster.row_scan import RowScan, sample_size, scan_rows
from corrpipe.cluster.scoring import score
from corrpipe.cluster.split import Use
from corrpipe.cluster.suspects import find_suspects
from corrpipe.cluster.table import Partitioned, open_partitioned
from corrpipe.cluster.training import make_layout, train
from corrpipe.cluster.workers import Workers, open_workers
from corrpipe.data.preparing import Prepared
from corrpipe.errors import InputError, Notice
from corrpipe.learning.dataset import Dataset
from corrpipe.learning.fitting import Fit, make_model, make_result
from corrpipe.learning.training import MOST_SEARCHED_ROWS, refuse_useless_checks
from corrpipe.runs.recording import record, register, store_of
from corrpipe.runs.steps import Outcome, Progress, outcome_of, params_of
from corrpipe.spec.plan import Plan
from corrpipe.threads import bounded, bounded_pools


def run_on_cluster(plan: Plan, out: Path | None, progress: Progress) -> Outcome:
    """Read, learn, evaluate, report, track. Only the driver writes files, and only it talks to MLflow."""
    settings, recipe, store = plan.settings, plan.recipe, store_of(plan.settings)
    files = [settings.path(name) for name in plan.config.plugins]
    with settings.locating(), bounded_pools(recipe.threads):
        _require_capable(plan)
        progress("Reaching the Dask workers")
        with open_workers(str(plan.config.compute.dask), recipe.threads, files) as workers:
            progress("Reading the table")
            table, scan, checked = read(plan, workers)
            progress(f"Starting a run on {scan.rows:,} rows of {table.name}")
            params = params_of(plan, table.excerpt(scan.sample, "", scan.rows, scan.sample.frame))
            with store.start_run(plan.config.experiment, params=params, kind="run") as run:
                prepared, outcome = learn(plan, table, scan, checked, workers, progress)
                progress("Writing the report and logging the run")
                outcome = record(run, plan, prepared, outcome, out)
    return register(store, plan, outcome)


def read(plan: Plan, workers: Workers) -> tuple[Partitioned, RowScan, Checked | None]:
    table = open_partitioned(plan.settings, plan.reading, workers)
    scan = scan_rows(table.train, workers)
    if plan.config.inject is not None:
        if scan.positives in (0, scan.rows):
            raise InputError("After inject, the labels are all of one class. Lower its rates.", "inject")
        if left_out := table.train.rows - scan.rows:
            message = (
                f"inject left out {left_out:,} negative rows, so that the unlabelled sample keeps the prior."
            )
            table = replace(table, notices=(*table.notices, Notice("injected_case_control", message)))
    checked = read_checked(plan.settings, table, scan, workers)
    if checked is not None:
        refuse_useless_checks(Dataset(None, checked.rows.labels, checks=checked.checks), plan.recipe)
    return table, scan, checked


def learn(
    plan: Plan,
    table: Partitioned,
    scan: RowScan,
    checked: Checked | None,
    workers: Workers,
    progress: Progress,
) -> tuple[Prepared, Outcome]:
    """The outcome, and the excerpt of the table that it speaks of: the most suspect rows."""
    recipe, side, rows = plan.recipe, table.train, scan.rows
    layout, notices = make_layout(side, scan, checked, recipe)
    progress(f"Training {recipe.backend.name} on {rows:,} rows, on the cluster")
    fit, dealt = train(side, layout, rows, checked, recipe, workers)
    notices += dealt.notices
    if (layout.encoder.notices or dealt.notices) and (sampled := len(scan.sample)) < rows:
        message = f"The columns were judged on a random sample of {sampled:,} of the {rows:,} rows."
        notices.append(Notice("columns_sampled", message))

    progress("Scoring the rows, and estimating the noise and the true metrics")
    measured, search = int(dealt.uses[Use.MEASURED]), min(MOST_SEARCHED_ROWS * 9 // 10, sample_size(side))
    scores = score(side, layout, fit.scorers[0], measured, search, workers)
    with bounded(recipe.threads):
        assessment, found = assess(scores, layout, fit.scorers[0], checked, rows, recipe)
        model = make_model(assessment, layout.encoder, fit, recipe)
        notices = [*notices, _holdout_notice(measured, rows), *found]
        result = make_result(assessment, model, fit, rows, notices)
        if table.test is not None:
            result = with_test(result, assessment, model, table.test, layout, scores)
        suspects, pool = find_suspects(scores, assessment, scan, checked)
    prepared = table.excerpt(suspects.worst, scan.fingerprint, rows, scan.sample.frame)
    whole = Fit(model, result, suspects.suspicion, pool, assessment.replicates)
    return prepared, replace(outcome_of(plan, prepared, whole), partitioned=True)


def _require_capable(plan: Plan) -> None:
    backend = plan.recipe.backend
    if not backend.instance.trains_on_cluster:
        raise InputError(
            f"The backend {backend.name} cannot train on a cluster. Use backend: lightgbm, or remove "
            "compute.dask to train on this machine.",
            "backend",
        )


def _holdout_notice(measured: int, rows: int) -> Notice:
    return Notice(
        "holdout",
        f"On a cluster, the figures come from a hold-out: {measured:,} rows of {rows:,}. "
        "The other rows' suspicion uses the scores of a model that was trained on them.",
    )
