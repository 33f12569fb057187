"""The files of a run, and the copies that `--out` asks for."""

import hashlib
import json
import shutil
import tempfile
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

from corrpipe.data.preparing import Prepared
from corrpipe.errors import CannotSaveError, InputError, Notice
from corrpipe.files import atomic_folder, atomic_path, explaining, refuse_overwrite, write_text
from corrpipe.inference.messages import for_a_run
from corrpipe.memory import release_memory
from corrpipe.redaction import redact_values
from corrpipe.report.page import page_of
from corrpipe.report.presenters import presenter_of
from corrpipe.result import Result
from corrpipe.review.excerpts import ShownRows
from corrpipe.review.routing import LABELLED, RowSet
from corrpipe.runs.cleaning import layout_of
from corrpipe.runs.steps import Outcome
from corrpipe.runs.surroundings import surroundings_of
from corrpipe.spec.plan import Plan
from corrpipe.tables.values.cells import spell
from corrpipe.tables.writing import write_table
from corrpipe.tracking import save_model

MODEL, RESULT, SUSPECTS, REPORT = "model", "result.json", "suspects.csv", "report.html"
INFERRED = "inferred_labels.csv"
#: With the pools beside it, what `corrpipe review` needs. `tracking.rows: false` keeps them local.
SOURCE = "rows/source.json"
SOURCE_FORMAT = 1
#: What `corrpipe clean` adds to each row of the table.
CLEAN = "rows/clean.npz"


def write_outputs(
    plan: Plan, prepared: Prepared, outcome: Outcome, folder: Path, run_id: str, model_uri: str | None
) -> Outcome:
    """Write a run's files, the most precious first. The outcome that is returned has the final result."""
    release_memory()
    outcome = _with_saved_model(plan, outcome, folder / MODEL)
    result = replace(outcome.result, run_id=run_id, model_uri=model_uri if outcome.model else None)
    around = surroundings_of(plan.settings, outcome.clean)
    named = partial(for_a_run, run=run_id + around.options, sheet=around.sheet)
    warnings = tuple(replace(each, message=named(each.message)) for each in result.warnings)
    result = replace(result, next_step=named(result.next_step), warnings=warnings)
    write_result(result, folder)
    write_text(plan.yaml(), folder / "pipeline.yaml")
    write_table(outcome.suspects, folder / SUSPECTS)
    if outcome.inferred is not None:
        write_table(outcome.inferred, folder / INFERRED)
    if outcome.clean is not None:
        outcome.clean.save(folder / CLEAN)

    kept = {}
    for name, pool in outcome.pools.items():
        pool.save(folder / pool_file(name))
        copy = _keep_rows(plan, prepared, prepared.sets[name]) if prepared.fleeting else None
        kept[name] = {"fingerprint": prepared.sets[name].identity.fingerprint, "copy": copy}
    source = {
        "format_version": SOURCE_FORMAT,
        "folder": str(plan.settings.folder),
        "pipeline": plan.resolved,
        "reading": redact_values(asdict(plan.reading)),
        "partitioned": prepared.identity.total is not None,
        "advice": prepared.vocabulary.advice,
        "vocabulary": asdict(prepared.vocabulary),
        "label": prepared.roles.label,
        "checksum": prepared.checksum,
        "layout": None if prepared.checksum else layout_of(prepared),
        **kept.pop(LABELLED),
        "others": kept,
    }
    write_text(json.dumps(source, indent=2, default=spell), folder / SOURCE)

    unchecked = outcome.suspects[
        ~outcome.suspects["row"].isin(prepared.identity.rows[prepared.train.checked])
    ]
    suspects = unchecked if plan.config.tracking.rows else None
    page = page_of(presenter_of(result.to_dict(), around), plan.config.experiment, suspects)
    write_text(page, folder / REPORT)
    return replace(outcome, result=result, unmet=tuple(map(named, outcome.unmet)))


def pool_file(name: str) -> str:
    """Where in a run's folder the pool of this set of rows is."""
    return "rows/pool.npz" if name == LABELLED else f"rows/{name}-pool.npz"


def _keep_rows(plan: Plan, prepared: Prepared, kept: RowSet) -> str:
    """The copy's place in the project. It is never uploaded, and runs on the same rows share it."""
    shown = () if kept.shown is None else tuple(kept.shown)
    roles = hashlib.sha256(repr((prepared.roles.id, shown)).encode()).hexdigest()[:8]
    name = f"mlruns/tables/{kept.identity.fingerprint}-{roles}.parquet"
    if not (path := plan.settings.folder / name).exists():
        ShownRows.of(kept).keep(path)
    return name


def write_result(result: Result, folder: Path) -> None:
    write_text(json.dumps(result.to_dict(), indent=2, allow_nan=False) + "\n", folder / RESULT)


def check_out(plan: Plan, out: Path | None, *more_files: str) -> None:
    """Refuse, before any training, an `--out` that cannot be written or would lose the user's files."""
    if out is None:
        return
    for name in (MODEL, RESULT, SUSPECTS, INFERRED, REPORT, *more_files):
        refuse_overwrite(out / name, plan.settings.inputs)
    model = out / MODEL
    for path in plan.settings.inputs:
        if path.resolve().is_relative_to(model.resolve()):
            raise InputError(f"The input {path} lies in {model}, which a run replaces. Choose another --out.")
    if model.is_file() or (model.is_dir() and any(model.iterdir()) and not _is_model(model)):
        raise InputError(
            f"{model} is not a corrpipe model, and a run would replace it. Choose another --out."
        )
    check_writable(out)


def check_writable(out: Path) -> None:
    """Refuse a folder that could not be made, or written to."""
    with explaining(out):
        tempfile.TemporaryFile(dir=next(path for path in (out, *out.parents) if path.exists())).close()


def copy_out(folder: Path, out: Path) -> None:
    """Copy the files that are for people from a run's folder."""
    if (folder / MODEL).is_dir():
        with atomic_folder(out / MODEL) as temporary:
            for file in filter(Path.is_file, (folder / MODEL).rglob("*")):  # copytree would hide why it fails
                copy = temporary / file.relative_to(folder / MODEL)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, copy)
    (out / INFERRED).unlink(missing_ok=True)  # An older run's would pass for that of a run that has none.
    for name in (RESULT, SUSPECTS, INFERRED, REPORT):
        if (folder / name).is_file():
            with atomic_path(out / name) as temporary:
                shutil.copyfile(folder / name, temporary)


def _with_saved_model(plan: Plan, outcome: Outcome, folder: Path) -> Outcome:
    if outcome.model is None:
        return outcome
    rows, plugins = plan.config.tracking.rows, plan.recipe.plugins
    try:
        save_model(outcome.model, folder, example=outcome.example, rows=rows, plugins=plugins)
    except CannotSaveError as error:
        notice = Notice("model_not_saved", f"The model was not saved: {error}")
        result = replace(outcome.result, warnings=(*outcome.result.warnings, notice))
        return replace(outcome, model=None, result=result)
    return outcome


def _is_model(folder: Path) -> bool:
    return any(any(folder.glob(f"{'*/' * depth}corrpipe.json")) for depth in range(3))
