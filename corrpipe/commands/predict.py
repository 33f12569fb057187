"""Scoring a table file, a batch at a time."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd

from corrpipe.cluster.client import UNUSED, require_dask
from corrpipe.cluster.pieces import Piece, Pieces
from corrpipe.cluster.workers import open_workers
from corrpipe.data.sources import existing
from corrpipe.errors import InputError, Notice
from corrpipe.files import refuse_overwrite
from corrpipe.learning.model import Model
from corrpipe.learning.storage import load
from corrpipe.spec.schema import Compute
from corrpipe.spec.settings import Settings, current_store
from corrpipe.spec.validation import validate
from corrpipe.tables.features.profile import Census
from corrpipe.tables.features.unreadable import merge_notices
from corrpipe.tables.formats.parquet import is_partitioned
from corrpipe.tables.names import beside, find_column, match_columns, split_names
from corrpipe.tables.options import ReadOptions
from corrpipe.tables.reading.reader import Table, read_batches
from corrpipe.tables.writing import write_table
from corrpipe.threads import bounded_pools, default_threads, in_order

OUTPUT_COLUMNS = ("row", "score", "probability", "prediction")


@dataclass
class Counted:
    """The counts of a prediction, which grow as its batches are written."""

    rows: int = 0
    positives: int = 0
    notices: list[Notice] = field(default_factory=list)
    census: Census = field(default_factory=Census)

    def add(self, other: "Counted") -> None:
        self.rows += other.rows
        self.positives += other.positives
        self.census += other.census
        self.notices = merge_notices([*self.notices, *other.notices])


#: The output for one batch, and its counts.
Batch = tuple[pd.DataFrame, Counted]


def predict_table(
    reference: str,
    table: Path,
    out: Path,
    keep: Sequence[str] = (),
    plugins: Sequence[Path] = (),
    overrides: Mapping[str, Any] | None = None,
) -> Counted:
    """Write one row of `out` for each row of `table`, in order."""
    options, compute = _read_overrides(overrides or {})
    existing(Settings({}, Path()), str(table))
    is_folder = reference != "latest" and Path(reference).is_dir()
    folder = Path(reference) if is_folder else current_store().find.model(reference)
    refuse_overwrite(out, [table, folder, *plugins])
    model = load(folder, plugins)
    threads = compute.threads or default_threads()
    model.threads = 1  # Each thread scores a batch of its own, so that none waits for another.
    usual = ReadOptions(**model.extras.get("read", {}))
    id_column = model.extras.get("id")
    wanted = [*model.encoder.columns, *filter(None, [id_column]), *split_names(keep, ())]

    scored = Counted()
    pieces = None
    if compute.dask is not None:
        require_dask()
        pieces = Pieces.open(table, options, usual) if is_partitioned(table) else None
        scored.notices = [] if pieces else [UNUSED]
    with bounded_pools(threads), ExitStack() as stack:
        batches = read_batches(table, options, usual=usual, columns=wanted if model.encoder.by_name else None)
        first = pieces.head if pieces else next(batches)
        headers = list(first.frame.columns)
        ids = list(match_columns([id_column], headers).values()) if id_column else []
        kept = dict.fromkeys(
            find_column(name, headers, table.name, "--keep") for name in split_names(keep, headers)
        )
        others = [column for column in kept if column not in ids]
        score_batch = partial(_score, model, ids, others)
        if pieces is None:
            parts: Iterable[Batch] = in_order(score_batch, chain([first], batches), threads)
        else:
            model.predict_batch(first.frame)  # An absent column is refused before any worker starts.
            needed = (
                match_columns(model.encoder.columns, headers).values() if model.encoder.by_name else headers
            )
            score = partial(_score_piece, score_batch, pieces, [*needed, *ids, *others])
            workers = stack.enter_context(open_workers(str(compute.dask), threads, plugins))
            parts = workers.stream(score, pieces.each)
        write_table(_counting(parts, scored), out)
    scored.notices += model.encoder.drift(scored.census, scored.notices)
    return scored


def _counting(parts: Iterable[Batch], scored: Counted) -> Iterator[pd.DataFrame]:
    for frame, counts in parts:
        scored.add(counts)
        yield frame


def _score_piece(score: Callable[[Table], Batch], pieces: Pieces, columns: list[str], piece: Piece) -> Batch:
    return score(Table(pieces.read(piece, columns, exact=columns)))


def _score(model: Model, ids: list[str], kept: list[str], batch: Table) -> Batch:
    names: dict[str, str] = {}
    for column in (*ids, *kept):
        names[column] = beside(column, [*OUTPUT_COLUMNS, *names.values()])
    frame = batch.frame
    predicted, notices, census = model.predict_batch(frame)
    columns = {
        "row": frame.index.to_numpy(),
        **{names[column]: frame[column] for column in ids},
        **{name: predicted[name] for name in OUTPUT_COLUMNS[1:]},
        **{names[column]: frame[column] for column in kept},
    }
    counts = Counted(len(frame), int(predicted["prediction"].sum()), [*batch.notices, *notices], census)
    return pd.DataFrame(columns, index=frame.index, copy=False), counts


def _read_overrides(overrides: Mapping[str, Any]) -> tuple[ReadOptions | None, Compute]:
    for key in overrides:
        if not f"{key}.".startswith(("data.read.", "compute.")):
            raise InputError(f"predict takes --set for data.read and compute keys only, and not for {key}.")
    values = Settings({}, Path()).overridden(overrides).values
    read = values.get("data", {}).get("read")
    options = None if read is None else validate(ReadOptions, read, "data", "read")
    return options, validate(Compute, values.get("compute", {}), "compute")
