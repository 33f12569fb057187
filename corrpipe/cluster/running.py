"""Reading a table in pieces, and running the sequence on a cluster."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import numpy as np

from corrpipe.cluster.overlap import overlaps
from corrpipe.cluster.pieces import Piece
from corrpipe.cluster.reviewing import read_checked
from corrpipe.cluster.row_scan import RowScan, excerpts, scan_parts, with_weight_sums
from corrpipe.cluster.scoring import on_cluster
from corrpipe.cluster.table import Part, Partitioned, open_partitioned
from corrpipe.cluster.training import refuse_text
from corrpipe.cluster.workers import Workers, open_workers
from corrpipe.data.champion import find_champion
from corrpipe.data.labelling import injection_notices
from corrpipe.data.other_models import OtherModel, Survey
from corrpipe.data.preparing import Prepared, unnamed_checks
from corrpipe.data.read_keys import refuse_idle_keys
from corrpipe.data.repeats import repeated_rows
from corrpipe.errors import InputError, Notice, Progress
from corrpipe.learning.sequence import finish, learn
from corrpipe.review.routing import LABELLED, TEST
from corrpipe.rows import Rows
from corrpipe.runs.steps import Job, Outcome, outcome_of
from corrpipe.spec.plan import Plan


@contextmanager
def cluster_job(plan: Plan, progress: Progress) -> Iterator[Job]:
    """The plan's work, while its workers are open. Only the driver writes files and talks to MLflow."""
    files = [plan.settings.path(name) for name in plan.config.plugins]
    with plan.running():
        _require_capable(plan)
        progress("Reaching the Dask workers")
        with open_workers(str(plan.config.compute.dask), plan.recipe.threads, files) as workers:
            yield job_on(workers, plan, progress)


def job_on(workers: Workers, plan: Plan, progress: Progress) -> Job:
    """Read the table once through on the workers, and give the work that remains."""
    progress("Reading the table")
    table = open_partitioned(plan.settings, plan.reading, workers)
    refuse_idle_keys(plan.settings, table.train.roles, ())
    scans = scan_parts(table, workers, {TEST: np.empty(0, int)})
    scan = scans[LABELLED]
    roles = table.train.roles.grouped_by_id(scan.sample.columns)
    test = table.test and with_weight_sums(replace(table.test, roles=roles), workers)
    notices = [*table.notices, *repeated_rows(scan.hashed, roles.id, scan.rows > len(scan.sample))]
    notices += unnamed_checks(scan.sample, roles, table.vocabulary)
    if plan.config.inject is not None:
        notices += injection_notices(table.train.rows, scan.rows, scan.positives)
    train = with_weight_sums(replace(table.train, roles=roles), workers)
    table = replace(table, train=train, test=test, notices=tuple(notices))
    table, checked = read_checked(plan.settings, table, scans, workers)
    excerpt = table.excerpt(excerpts(table, scans), scan.sample.columns)
    return Job(excerpt, partial(_work, plan, table, scans, checked, workers, progress))


def _work(
    plan: Plan,
    table: Partitioned,
    scans: Mapping[str, RowScan],
    checked: Rows,
    workers: Workers,
    progress: Progress,
) -> tuple[Prepared, Outcome]:
    """Run the sequence. Gives the excerpt of the table with its most suspect rows, and the outcome."""
    champion, notices = find_champion(plan.settings, table.vocabulary, table.train.roles), []
    if table.test is not None and champion is not None:
        notices += _misread(champion.model, table.test, workers)
        table = replace(table, test=replace(table.test, champion=champion))
    scan = scans[LABELLED]
    trained = learn(on_cluster(table, scan, checked, plan.recipe, workers, progress), plan.recipe)
    if trained.test is not None:
        notices += overlaps(trained.scored, trained.test, table.train.roles)
    findings = finish(trained, plan.recipe)
    sets = excerpts(table, scans) | {LABELLED: scan.excerpt(table.train, findings.suspects.rows)}
    prepared = table.excerpt(sets, scan.sample.columns)
    name = champion.name if champion else None
    prepared = replace(prepared, champion=name, notices=(*table.notices, *notices))
    return prepared, outcome_of(plan, prepared, findings)


def _misread(model: OtherModel, test: Part, workers: Workers) -> list[Notice]:
    surveys = workers.stream(partial(_survey, model, test), test.pieces.each)
    return model.notices(test.pieces.columns, surveys)


def _survey(model: OtherModel, test: Part, piece: Piece) -> Survey:
    return model.survey(test.read(piece, tuple(test.pieces.columns)).columns)


def _require_capable(plan: Plan) -> None:
    backend = plan.recipe.backend
    refuse_text(plan.recipe.text.columns)
    if plan.config.data.test is not None and plan.config.data.test.has_windows:
        raise InputError(
            "A backtest (data.test.to or every) cannot run on a cluster. Remove compute.dask, or keep only "
            "data.test.from.",
            "data.test",
        )
    if plan.reading.label_kind == "votes":
        raise InputError(
            f"The noise model {plan.recipe.noise.name} cannot train on a cluster. Remove compute.dask.",
            "noise",
        )
    if not backend.instance.trains_on_cluster:
        raise InputError(
            f"The backend {backend.name} cannot train on a cluster. Use backend: lightgbm, or remove "
            "compute.dask to train on this machine.",
            "backend",
        )
