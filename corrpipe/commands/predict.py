"""Scoring a table file, a batch at a time."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from corrpipe.commands.loading import load_named
from corrpipe.commands.scoring import Counted, OutputBatch, Scoring, seed_part
from corrpipe.commands.streaming import STREAM_KEYS, Streaming, refuse_other_keys
from corrpipe.errors import InputError
from corrpipe.files import refuse_overwrite
from corrpipe.learning.model import Predictor
from corrpipe.spec.settings import Settings, current_store
from corrpipe.tables.names import find_column, match_columns, split_names
from corrpipe.tables.places import Files, find_table, local_inputs, source_name
from corrpipe.tables.writing import write_table


@dataclass(frozen=True)
class Request:
    """What `predict` is asked to write."""

    keep: Sequence[str] = ()
    top: int | None = None
    explain: int = 0
    explore: int = 0

    def __post_init__(self) -> None:
        if self.explore and self.top is None:
            raise InputError("--explore adds random rows to the alerts. Say how many alerts, with --top N.")


def predict_table(
    reference: str,
    table: str,
    out: Path,
    request: Request,
    plugins: Sequence[Path],
    overrides: Mapping[str, Any],
    project: Path | None = None,
) -> Counted:
    """Write one row of `out` for each row of `table`, in order; or the top and explored rows, best first."""
    refuse_other_keys("predict", overrides, STREAM_KEYS)
    streaming = Streaming.of(Settings({}, Path()).overridden(overrides).values, plugins)
    files = find_table([table], Path())
    is_folder = reference != "latest" and Path(reference).is_dir()
    folder = Path(reference) if is_folder else current_store(project).find.model(reference)
    refuse_overwrite(out, [*local_inputs([table], Path()), folder, *plugins])
    model = load_named(reference, folder, plugins)
    id_column = list(filter(None, [model.extras.get("id")]))
    seed = _seed_of(streaming, files, model) if request.explore else 0
    with streaming.open(files, model, [*id_column, *split_names(request.keep, ())]) as stream:
        headers, scored = stream.headers, Counted(notices=stream.notices)
        ids = list(match_columns(id_column, headers).values())
        asked = split_names(request.keep, headers)
        kept = dict.fromkeys(find_column(name, headers, source_name([table]), "--keep") for name in asked)
        carried = [column for column in kept if column not in ids]
        scoring = Scoring(model, ids, carried, request.top, request.explain, request.explore, seed)
        write_table(scoring.output(_counting(stream.map(scoring, [*ids, *kept]), scored)), out)
    scored.notices += model.encoder.drift(scored.census, scored.notices)
    return scored


def _seed_of(streaming: Streaming, files: Files, model: Predictor) -> int:
    """The seed of the explored rows. It takes a pass of its own, since it depends on the table's length."""
    with streaming.open(files, model, ()) as stream:
        return sum(stream.map(partial(seed_part, model.encoder), ())) % 2**64


def _counting(parts: Iterable[OutputBatch], scored: Counted) -> Iterator[OutputBatch]:
    for batch in parts:
        scored.add(batch.counts)
        yield batch
