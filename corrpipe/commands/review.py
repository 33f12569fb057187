"""Writing a review sheet for a finished run."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from corrpipe.contracts import Ints
from corrpipe.data.preparing import DRAWN, Prepared, assemble, open_sheets
from corrpipe.errors import InputError
from corrpipe.files import refuse_overwrite
from corrpipe.review.drawing import Draw, Pick
from corrpipe.review.excerpts import ShownRows, show_columns
from corrpipe.review.files import refuse_to_lose
from corrpipe.review.frames import Frames
from corrpipe.review.identity import Identity
from corrpipe.review.label_studio import export_beside, is_for_tasks, write_tasks
from corrpipe.review.looks import draw_again
from corrpipe.review.pictures import Pictures
from corrpipe.review.pool import Pool
from corrpipe.review.routing import LABELLED, TEST
from corrpipe.review.sampling import draws_of, expectation_of, interleaved
from corrpipe.review.sheets import make_sheet
from corrpipe.runs.outputs import pool_file
from corrpipe.runs.stored import reading_of, settings_of, stored_source
from corrpipe.spec.document import dump_value
from corrpipe.spec.reading import Reading
from corrpipe.spec.settings import DEFAULT_FILE, FRAME, Settings, relative_path
from corrpipe.tables.labels.classes import stored_vocabulary
from corrpipe.tables.labels.vocabulary import Vocabulary
from corrpipe.tables.writing import write_table
from corrpipe.threads import bounded_pools, default_threads
from corrpipe.tracking import Store


@dataclass(frozen=True)
class Written:
    """A sheet on disk. `setting` is the value of `data.verified` that adds it to the run's own sheets."""

    rows: int
    expectation: str
    advice: str
    setting: str


def write_review(
    reference: str,
    rows: int | None,
    out: Path,
    pick: Pick,
    store: Store,
    test: bool = False,
    again: Sequence[Path] = (),
) -> Written:
    """Draw rows from a run, and show them as the run's table had them.

    They are training rows, or `test` rows, or those of the sheets `again` that need another look.
    """
    if rows is None and not again:
        raise InputError("Say how many rows you can check, as in --rows 300.")
    refuse_to_lose(out)
    run = store.find.run(reference, needs="rows")
    source = stored_source(run)
    settings = settings_of(source, store.project)
    refuse_overwrite(out, [*settings.inputs, settings.folder / DEFAULT_FILE, run.folder])
    settings, seed = with_sheets(settings, again), settings.config.seed
    with bounded_pools(settings.config.compute.threads or default_threads()):
        if rows is not None and not again:
            pools = {name: Pool.load(run.folder / pool_file(name)) for name in kept_sets(source)}
            draws = draws_of(pools, rows, pick, seed, test)
            wanted = {name: drawn.positions for name, drawn in draws.items()}
            shown, vocabulary = shown_rows(wanted, settings, source, run.id)
            draws = {name: _in_excerpt(drawn, shown[name].identity) for name, drawn in draws.items()}
            expectation = expectation_of(draws)
        else:
            shown, vocabulary = shown_rows(None, settings, source, run.id)
            draws, expectation = _second_looks(again, rows, shown, vocabulary, settings)
        parts = [make_sheet(each, shown[name].identity, shown[name].features) for name, each in draws.items()]
        for name in draws:
            Frames(settings.folder / DRAWN).remember(shown[name].identity)
        answered = _write(sheet := interleaved(parts), out, settings, vocabulary)
    checks = with_sheets(settings, [answered]).values["data"]["verified"]
    setting = checks[0] if len(checks) == 1 else dump_value(checks)
    return Written(len(sheet), expectation, vocabulary.advice if vocabulary else source["advice"], setting)


def _write(sheet: pd.DataFrame, out: Path, settings: Settings, vocabulary: Vocabulary | None) -> Path:
    """Write the sheet as a table or as Label Studio's tasks. Returns the file that will hold its answers."""
    if not is_for_tasks(out):
        write_table(sheet, out)
        return out
    labels = settings.config.data.labels
    label = labels[0] if len(labels) == 1 and not set(labels[0]) & set(",*?") else "label"
    write_tasks(
        sheet, out, label, vocabulary or Vocabulary(("no", "yes")), pictures_of(settings, sheet.columns)
    )
    return export_beside(out)


def pictures_of(settings: Settings, columns: Iterable[str]) -> Pictures:
    """The images that a sheet with these columns can name: beside the table, or else the pipeline file."""
    data = settings.config.data
    tables = [settings.path(name).parent for name in data.paths[:1]]
    return Pictures(show_columns(data.show, columns), [*tables, settings.folder])


def with_sheets(settings: Settings, sheets: Sequence[Path]) -> Settings:
    """A finished run's settings, with those of these sheets added to `data.verified` that it lacks."""
    listed = {settings.path(each.path).resolve() for each in settings.config.data.verified if each.path}
    added = [relative_path(each, settings.folder) for each in sheets if each.resolve() not in listed]
    return settings.amended({"data.verified": [*settings.values["data"]["verified"], *added]})


def _in_excerpt(drawn: Draw, identity: Identity) -> Draw:
    """The pool of a table in pieces has row numbers, and its excerpt has only the drawn rows."""
    return (
        drawn
        if identity.total is None
        else replace(drawn, positions=identity.rows.searchsorted(drawn.positions))
    )


def _second_looks(
    again: Sequence[Path],
    rows: int | None,
    shown: Mapping[str, ShownRows],
    vocabulary: Vocabulary | None,
    settings: Settings,
) -> tuple[dict[str, Draw], str]:
    """The rows of the sheets `again` that need another look, given all the sheets that `settings` list."""
    if vocabulary is None:
        raise InputError("That run was made by an older corrpipe. Repeat it, and review the new one.")
    identities = {name: each.identity for name, each in shown.items()}
    sheets, asked = (
        open_sheets(settings, identities[LABELLED], vocabulary),
        {each.resolve() for each in again},
    )
    names = [each.name for each in sheets if settings.path(each.name).resolve() in asked]
    return draw_again(sheets, names, identities, rows, settings.config.seed, settings.folder / DRAWN)


def kept_sets(source: dict[str, Any]) -> dict[str, Any]:
    """For each set of rows that has a pool: its `fingerprint`, and the path of any `copy` of it."""
    return {LABELLED: source, **source.get("others", {})}


def shown_rows(
    wanted: Mapping[str, Ints] | None, settings: Settings, source: dict[str, Any], run_id: str
) -> tuple[dict[str, ShownRows], Vocabulary | None]:
    """The sets with `wanted` rows, or else all, from the run's copies or its table; and the labels' spelling.

    The copies of a released run come with no spelling.
    """
    kept = {name: each for name, each in kept_sets(source).items() if wanted is None or name in wanted}
    if all(each.get("copy") and (settings.folder / each["copy"]).is_file() for each in kept.values()):
        copies = {
            name: ShownRows.load(settings.folder / each["copy"], each["fingerprint"])
            for name, each in kept.items()
        }
        return copies, stored_vocabulary(source["vocabulary"]) if "vocabulary" in source else None
    prepared = _read_again(wanted, settings, source, run_id)
    known = {name: prepared.sets[name].identity.known_as(each["fingerprint"]) for name, each in kept.items()}
    if any(known[name].fingerprint != each["fingerprint"] for name, each in kept.items()):
        raise InputError(
            f"{prepared.source} has changed since run {run_id}, so its rows cannot be drawn from that run. "
            "Repeat the run, and review the new one."
        )
    shown = {name: ShownRows.of(replace(prepared.sets[name], identity=known[name])) for name in kept}
    return shown, prepared.vocabulary


def _read_again(
    wanted: Mapping[str, Ints] | None, settings: Settings, source: dict[str, Any], run_id: str
) -> Prepared:
    """The run's rows, or of a table in pieces the `wanted` or else the checked ones. It loads no plugin."""
    read: Callable[[Settings, Reading], Prepared] = assemble
    if source.get("partitioned"):
        from corrpipe.cluster.reviewing import assemble_rows

        read = partial(assemble_rows, wanted)
    data = settings.config.data
    dropped: dict[str, Any] = {"require": None}
    if wanted or not source.get("partitioned"):  # A column of checks must stay off the sheet.
        dropped["data.verified"] = [{"column": name} for name in data.check_columns]
    if data.paths == [FRAME]:
        raise InputError(
            f"The copy of the rows of run {run_id} is not in this project's mlruns/. Repeat the run."
        )
    if (
        data.test is not None
        and data.test.path is not None
        and data.votes is None
        and TEST not in (wanted or kept_sets(source))
    ):
        dropped["data.test"] = None
    try:
        return read(settings.amended(dropped), reading_of(source))
    except InputError as error:
        raise InputError(f"A review sheet needs the table that run {run_id} read. {error}") from None
