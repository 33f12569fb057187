"""One tracked run on a cluster, from top to bottom."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from corrpipe.analysis.assessing import learn_from_checks
from corrpipe.analysis.scored import screened_rows
from corrpipe.cluster.overlap import overlaps
from corrpipe.cluster.pieces import Piece
from corrpipe.cluster.reviewing import read_checked
from corrpipe.cluster.row_scan import RowScan, sample_conditions, scan_rows, with_weight_sums
from corrpipe.cluster.scoring import score
from corrpipe.cluster.split import Use
from corrpipe.cluster.table import Part, Partitioned, open_partitioned
from corrpipe.cluster.training import make_layout, refuse_text, train
from corrpipe.cluster.workers import Workers, open_workers
from corrpipe.data.champion import find_champion
from corrpipe.data.labelling import injection_notices
from corrpipe.data.other_models import OtherModel, Survey
from corrpipe.data.preparing import Prepared
from corrpipe.errors import InputError, Notice, Progress
from corrpipe.learning.fitting import finish
from corrpipe.learning.training import Trained, holdout_notice, in_passes, refuse_useless_checks
from corrpipe.rows import Rows
from corrpipe.runs.recording import record, register
from corrpipe.runs.steps import Outcome, outcome_of, params_of
from corrpipe.spec.plan import Plan
from corrpipe.structure.channel import Channel
from corrpipe.structure.opening import open_channel
from corrpipe.threads import bounded_pools


def run_on_cluster(plan: Plan, out: Path | None, progress: Progress) -> Outcome:
    """Read, learn, evaluate, report, track. Only the driver writes files, and only it talks to MLflow."""
    settings, recipe, store = plan.settings, plan.recipe, plan.settings.store()
    files = [settings.path(name) for name in plan.config.plugins]
    with settings.locating(), bounded_pools(recipe.threads):
        _require_capable(plan)
        progress("Reaching the Dask workers")
        with open_workers(str(plan.config.compute.dask), recipe.threads, files) as workers:
            progress("Reading the table")
            table, scan, checked = read(plan, workers)
            progress(f"Starting a run on {scan.rows:,} rows of {table.name}")
            params = params_of(plan, table.excerpt(scan.sample, "", scan.rows, scan.sample.columns))
            with store.start_run(plan.config.experiment, params=params, kind="run") as run:
                prepared, outcome = learn(plan, table, scan, checked, workers, progress)
                progress("Writing the report and logging the run")
                outcome = record(run, plan, prepared, outcome, out)
    return replace(outcome, registered=register(store, plan.settings, outcome.result))


def read(plan: Plan, workers: Workers) -> tuple[Partitioned, RowScan, Rows]:
    table = open_partitioned(plan.settings, plan.reading, workers)
    scan = scan_rows(table.train, workers)
    roles = table.train.roles.grouped_by_id(scan.sample.columns)
    test = table.test and with_weight_sums(replace(table.test, roles=roles), workers)
    table = replace(table, train=with_weight_sums(replace(table.train, roles=roles), workers), test=test)
    if plan.config.inject is not None:
        notices = injection_notices(table.train.rows, scan.rows, scan.positives)
        table = replace(table, notices=(*table.notices, *notices))
    table, checked = read_checked(plan.settings, table, scan, workers)
    refuse_useless_checks(checked, plan.recipe)
    return table, scan, checked


def learn(
    plan: Plan, table: Partitioned, scan: RowScan, checked: Rows, workers: Workers, progress: Progress
) -> tuple[Prepared, Outcome]:
    """The outcome, and the excerpt of the table that it speaks of: the most suspect rows."""
    recipe, part, rows = plan.recipe, table.train, scan.rows
    champion = find_champion(plan.settings, table.vocabulary, part.roles)
    layout = make_layout(part, scan, checked, recipe)

    def one_pass(channel: Channel | None) -> Trained:
        progress(f"Training {recipe.backend.name} on {rows:,} rows, on the cluster")
        fit, dealt = train(part, replace(layout, channel=channel), rows, recipe, workers)
        notices = [*layout.encoder.notices, *dealt.notices]
        if notices and (sampled := len(scan.sample)) < rows:
            message = f"The columns were judged on a random sample of {sampled:,} of the {rows:,} rows."
            notices.append(Notice("columns_sampled", message))
        progress("Scoring the rows, and estimating the noise and the true metrics")
        measured = int(dealt.uses[Use.MEASURED])
        screened = screened_rows(scan.positives / rows, len(layout.encoder.names)) / measured
        scored = score(part, layout, fit.scorers[0], screened, workers)
        notices.append(holdout_notice("On a cluster,", measured, rows))
        return Trained(layout.encoder, fit, replace(scored, notices=notices))

    samples = [sample_conditions(each, workers) for each in (part, table.test) if each and part.roles.noise]
    trained = in_passes(one_pass, open_channel(recipe.method, *samples or [scan.sample]))
    assert trained.fit is not None
    (teacher, flaw), scored = learn_from_checks(trained.scored, recipe.method), trained.scored
    if teacher is not None:
        screened = screened_rows(scan.positives / rows, len(scored.names)) / scored.counts[1]
        again = score(part, layout, trained.fit.scorers[0], screened, workers, teacher.taught)
        scored = replace(scored, pieces=again.pieces, sample=again.sample)
    trained = replace(trained, scored=replace(scored, flaw=flaw), teacher=teacher)
    if table.test is not None and trained.fit is not None:
        as_test = replace if teacher is None else partial(teacher.taught, cross_fitted=False)
        test = score(
            replace(table.test, champion=champion), layout, trained.fit.scorers[0], 0, workers, as_test
        )
        notices = [*overlaps(trained.scored, test, part.roles), *trained.scored.notices]
        notices += _misread(champion.model, table.test, workers) if champion else []
        trained = replace(trained, scored=replace(trained.scored, notices=notices), test=test)
    findings = finish(trained, recipe)
    prepared = table.excerpt(findings.suspects.rows, scan.fingerprint, rows, scan.sample.columns)
    prepared = replace(prepared, champion=champion.name if champion else None)
    return prepared, replace(outcome_of(plan, prepared, findings), partitioned=True)


def _misread(model: OtherModel, test: Part, workers: Workers) -> list[Notice]:
    surveys = workers.stream(partial(_survey, model, test), test.pieces.each)
    return model.notices(test.pieces.columns, surveys)


def _survey(model: OtherModel, test: Part, piece: Piece) -> Survey:
    return model.survey(test.read(piece, tuple(test.pieces.columns)).columns)


def _require_capable(plan: Plan) -> None:
    backend = plan.recipe.backend
    refuse_text(plan.recipe.text.columns)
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
