"""`corrpipe monitor`: one new batch, streamed, judged and tracked."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from corrpipe.commands.monitor_plan import MonitorPlan
from corrpipe.files import refuse_overwrite, write_text
from corrpipe.learning import storage
from corrpipe.learning.monitoring import Monitor
from corrpipe.monitoring.tally import BatchTally
from corrpipe.report.page import page_of
from corrpipe.report.presenters import presenter_of
from corrpipe.result import Result
from corrpipe.runs.outputs import REPORT, RESULT, check_writable, write_result
from corrpipe.runs.recording import shown_tags
from corrpipe.spec.gate import failed_requirement
from corrpipe.tables.labels.weights import read_weights
from corrpipe.tables.names import find_column, match_columns
from corrpipe.tables.places import find_table, local_inputs, source_name
from corrpipe.tables.reading.reader import Table
from corrpipe.tracking import DataSource, Run
from corrpipe.tracking.batches import MODEL_TAG, batches_of


def monitor_table(plan: MonitorPlan, out: Path | None) -> tuple[Result, Path, tuple[str, ...]]:
    """The batch's result, the folder that holds its files, and the `require` conditions that it failed."""
    if out is not None:
        with plan.store.before_run(plan.experiment, params=plan.params, kind="monitor", name=plan.name):
            for name in (RESULT, REPORT):
                refuse_overwrite(out / name, [*local_inputs([plan.table], Path()), plan.folder])
            check_writable(out)
    source, model = source_name([plan.table]), storage.fingerprint(plan.folder)
    with plan.store.start_run(
        plan.experiment, params=plan.params, kind="monitor", name=plan.name, tags={MODEL_TAG: model}
    ) as run:
        tally = tally_table(plan)
        result = plan.monitor.result(tally)
        unmet = plan.gate.unmet(result.to_dict())
        warnings = (*plan.notices, *result.warnings, *map(failed_requirement, unmet))
        params = {**plan.params, MODEL_TAG: model, "data.fingerprint": tally.fingerprint}
        result = replace(result, run_id=run.id, params=params, warnings=warnings)
        columns = len(plan.monitor.model.encoder.columns)
        data = DataSource(source, tally.fingerprint, tally.rows, columns, "monitoring")
        _record(run, plan, result, unmet, data, model, [*filter(None, [out]), run.folder])
    return result, out or run.folder, unmet


def tally_table(plan: MonitorPlan) -> BatchTally:
    """Read and score the table a piece at a time, and keep only the sum of the pieces' tallies."""
    monitor, named = plan.monitor, {"--label": plan.label, "data.weight": plan.weight}
    of_noise = monitor.label_columns if plan.label else []
    files, more = find_table([plan.table], Path()), [*filter(None, named.values()), *of_noise]
    with plan.streaming.open(files, monitor.model, more) as stream:
        label, weight = (
            name and find_column(name, stream.headers, source_name([plan.table]), key)
            for key, name in named.items()
        )
        columns = [*filter(None, [label, weight]), *match_columns(of_noise, stream.headers).values()]
        tallies = stream.map(_Tallying(monitor, label, weight), columns)
        return sum(tallies, BatchTally(notices=tuple(stream.notices)))


@dataclass(frozen=True)
class _Tallying:
    """Tallies one piece of a table, whose columns of labels and weights have these names."""

    monitor: Monitor
    label: str | None
    weight: str | None

    def __call__(self, piece: Table) -> BatchTally:
        frame = piece.frame
        weights = read_weights(frame[self.weight], self.weight) if self.weight else None
        labels = frame[self.label] if self.label else None
        if not self.monitor.model.encoder.by_name:  # Every other column is a feature, by its position.
            frame = frame.drop(columns=list(filter(None, [self.label, self.weight])))
        tally = self.monitor.tally(frame, labels, weights)
        return BatchTally(notices=tuple(piece.notices)) + tally


def _record(
    run: Run,
    plan: MonitorPlan,
    result: Result,
    unmet: Sequence[str],
    data: DataSource,
    model: str,
    folders: list[Path],
) -> None:
    """Write the result, log it, and then write the report, which shows what the store holds of the model."""
    for folder in folders:
        write_result(result, folder)
    shown = result.to_dict()
    tags = shown_tags(shown, unmet, plan.has_requirements)
    run.log(shown, data=data, description=presenter_of(shown, plan.around).headline(), tags=tags)
    around = replace(plan.around, batches=batches_of(run.connection, model, run.id))
    page = page_of(presenter_of(shown, around), plan.experiment)
    for folder in folders:
        write_text(page, folder / REPORT)
    run.log_files()
