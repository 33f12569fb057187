"""Scoring a table file, a batch at a time."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd

from corrpipe.errors import InputError, Notice
from corrpipe.files import refuse_overwrite
from corrpipe.learning.model import Model
from corrpipe.learning.storage import load
from corrpipe.learning.threads import default_threads
from corrpipe.pipeline.config import Compute
from corrpipe.pipeline.pools import bounded_pools
from corrpipe.pipeline.recording import current_store
from corrpipe.pipeline.roles import beside, find_column
from corrpipe.pipeline.settings import Settings
from corrpipe.pipeline.sources import existing
from corrpipe.pipeline.validation import validate
from corrpipe.tables.encoder import merge_notices
from corrpipe.tables.names import match_columns
from corrpipe.tables.options import ReadOptions
from corrpipe.tables.reading import Table, read_batches
from corrpipe.tables.writing import write_table

OUTPUT_COLUMNS = ("row", "score", "probability", "prediction")


@dataclass
class Scored:
    """The counts of a prediction, which grow as its batches are written."""

    rows: int = 0
    positives: int = 0
    notices: list[Notice] = field(default_factory=list)


def predict_table(
    reference: str,
    table: Path,
    out: Path,
    keep: Sequence[str] = (),
    plugins: Sequence[Path] = (),
    overrides: Mapping[str, Any] | None = None,
) -> Scored:
    """Write one row of `out` for each row of `table`, in order."""
    options, compute = _read_overrides(overrides or {})
    existing(Settings({}, Path()), str(table))
    is_folder = reference != "latest" and Path(reference).is_dir()
    folder = Path(reference) if is_folder else current_store().find_model(reference)
    refuse_overwrite(out, [table, folder, *plugins])
    model = load(folder, plugins)
    model.threads = threads = compute.threads or default_threads()
    usual = ReadOptions(**model.extras.get("read", {}))
    id_column = model.extras.get("id")
    wanted = [*model.encoder.columns, *filter(None, [id_column]), *_split(keep, ())]

    scored = Scored()
    with bounded_pools(threads):
        batches = read_batches(table, options, usual=usual, columns=wanted if model.encoder.by_name else None)
        first = next(batches)
        headers = list(first.frame.columns)
        ids = list(match_columns([id_column], headers).values()) if id_column else []
        kept = dict.fromkeys(
            find_column(name, headers, table.name, "--keep") for name in _split(keep, headers)
        )
        others = [column for column in kept if column not in ids]
        write_table(_score(model, chain([first], batches), ids, others, scored), out)
    return scored


def _score(
    model: Model, batches: Iterable[Table], ids: list[str], kept: list[str], scored: Scored
) -> Iterator[pd.DataFrame]:
    names: dict[str, str] = {}
    for column in (*ids, *kept):
        names[column] = beside(column, [*OUTPUT_COLUMNS, *names.values()])
    for batch in batches:
        frame = batch.frame
        predicted, notices = model.predict_noting(frame)
        scored.rows += len(frame)
        scored.positives += int(predicted["prediction"].sum())
        scored.notices = list(dict.fromkeys(merge_notices([*scored.notices, *batch.notices, *notices])))
        yield pd.DataFrame(
            {
                "row": frame.index.to_numpy(),
                **{names[column]: frame[column] for column in ids},
                **{name: predicted[name] for name in OUTPUT_COLUMNS[1:]},
                **{names[column]: frame[column] for column in kept},
            },
            index=frame.index,
            copy=False,
        )


def _split(keep: Sequence[str], headers: Sequence[str]) -> list[str]:
    """The names in the `--keep` arguments. A header that holds a comma stays whole."""
    return [
        name for text in keep for name in ([text] if text in headers else text.split(",")) if name.strip()
    ]


def _read_overrides(overrides: Mapping[str, Any]) -> tuple[ReadOptions | None, Compute]:
    for key in overrides:
        if not f"{key}.".startswith(("data.read.", "compute.")):
            raise InputError(f"predict takes --set for data.read and compute keys only, and not for {key}.")
    values = Settings({}, Path()).overridden(overrides).values
    read = values.get("data", {}).get("read")
    options = None if read is None else validate(ReadOptions, read, "data", "read")
    return options, validate(Compute, values.get("compute", {}), "compute")
