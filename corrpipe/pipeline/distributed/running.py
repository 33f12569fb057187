"""One tracked run on a cluster, from top to bottom."""

from dataclasses import replace
from pathlib import Path

from corrpipe.errors import InputError, Notice
from corrpipe.learning.dataset import Dataset
from corrpipe.learning.fitting import Fit, make_model, make_result
from corrpipe.learning.threads import bounded
from corrpipe.learning.training import MOST_SEARCHED_ROWS, refuse_useless_checks
from corrpipe.pipeline.data import Prepared
from corrpipe.pipeline.distributed.assessing import assess, with_test
from corrpipe.pipeline.distributed.census import Census, sample_size, take_census
from corrpipe.pipeline.distributed.checked import Checked, read_checked
from corrpipe.pipeline.distributed.scoring import score
from corrpipe.pipeline.distributed.split import Use
from corrpipe.pipeline.distributed.suspects import find_suspects
from corrpipe.pipeline.distributed.table import Partitioned, open_partitioned
from corrpipe.pipeline.distributed.training import make_layout, train
from corrpipe.pipeline.distributed.workers import Workers, open_workers
from corrpipe.pipeline.plan import Plan
from corrpipe.pipeline.pools import bounded_pools
from corrpipe.pipeline.recording import record, register, store_of
from corrpipe.pipeline.steps import Outcome, Progress, outcome_of, params_of


def run_on_cluster(plan: Plan, out: Path | None, progress: Progress) -> Outcome:
    """Read, learn, evaluate, report, track. Only the driver writes files, and only it talks to MLflow."""
    settings, recipe, store = plan.settings, plan.recipe, store_of(plan.settings)
    files = [settings.path(name) for name in plan.config.plugins]
    with settings.locating(), bounded_pools(recipe.threads):
        _require_capable(plan)
        progress("Reaching the Dask workers")
        with open_workers(str(plan.config.compute.dask), recipe.threads, files) as workers:
            progress("Reading the table")
            table, census, checked = read(plan, workers)
            progress(f"Starting a run on {census.rows:,} rows of {table.name}")
            params = params_of(plan, table.excerpt(census.sample, "", census.rows, census.sample.frame))
            with store.start_run(plan.config.experiment, params=params, kind="run") as run:
                prepared, outcome = learn(plan, table, census, checked, workers, progress)
                progress("Writing the report and logging the run")
                outcome = record(run, plan, prepared, outcome, out)
    return register(store, plan, outcome)


def read(plan: Plan, workers: Workers) -> tuple[Partitioned, Census, Checked | None]:
    table = open_partitioned(plan.settings, plan.reading, workers)
    census = take_census(table.train, workers)
    if plan.config.inject is not None:
        if census.positives in (0, census.rows):
            raise InputError("After inject, the labels are all of one class. Lower its rates.", "inject")
        if left_out := table.train.rows - census.rows:
            message = (
                f"inject left out {left_out:,} negative rows, so that the unlabelled sample keeps the prior."
            )
            table = replace(table, notices=(*table.notices, Notice("injected_case_control", message)))
    checked = read_checked(plan.settings, table, census, workers)
    if checked is not None:
        refuse_useless_checks(Dataset(None, checked.rows.labels, checks=checked.checks), plan.recipe)
    return table, census, checked


def learn(
    plan: Plan,
    table: Partitioned,
    census: Census,
    checked: Checked | None,
    workers: Workers,
    progress: Progress,
) -> tuple[Prepared, Outcome]:
    """The outcome, and the excerpt of the table that it speaks of: the most suspect rows."""
    recipe, side, rows = plan.recipe, table.train, census.rows
    layout, notices = make_layout(side, census, checked, recipe)
    progress(f"Training {recipe.backend.name} on {rows:,} rows, on the cluster")
    fit, dealt = train(side, layout, rows, checked, recipe, workers)
    notices += dealt.notices
    if (layout.encoder.notices or dealt.notices) and (sampled := len(census.sample)) < rows:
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
        suspects, pool = find_suspects(scores, assessment, census, checked)
    prepared = table.excerpt(suspects.worst, census.fingerprint, rows, census.sample.frame)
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
