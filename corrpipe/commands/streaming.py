"""Reading a table a batch at a time for a saved model, as `predict` and `monitor` do."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

from corrpipe.cluster.client import UNUSED, require_dask
from corrpipe.cluster.pieces import Piece, Pieces
from corrpipe.cluster.workers import open_workers
from corrpipe.errors import InputError, Notice
from corrpipe.learning.model import Predictor
from corrpipe.spec.schema import Compute
from corrpipe.spec.validation import validate
from corrpipe.tables.names import match_columns
from corrpipe.tables.options import ReadOptions
from corrpipe.tables.places import Files
from corrpipe.tables.reading.reader import Table, read_batches, refuse_idle_layout
from corrpipe.threads import bounded_pools, default_threads, in_order

T = TypeVar("T")
#: The blocks of a pipeline file that say how to stream a table.
STREAM_KEYS = ("data.read", "compute")


@dataclass(frozen=True)
class Streaming:
    """How a table is to be read, and where its batches are scored. `plugins` are the local plugin files."""

    options: ReadOptions | None
    compute: Compute
    plugins: Sequence[Path]

    @classmethod
    def of(cls, values: Mapping[str, Any], plugins: Sequence[Path]) -> "Streaming":
        """The settings that the `STREAM_KEYS` among a pipeline's values give."""
        read = values.get("data", {}).get("read")
        options = None if read is None else validate(ReadOptions, read, "data", "read")
        if options is not None and (options.types or options.letter_case):
            key = "data.read.types" if options.types else "data.read.letter_case"
            raise InputError(f"The model keeps the {key} that it was trained with. Leave it out of --set.")
        return cls(options, validate(Compute, values.get("compute", {}), "compute"), plugins)

    @property
    def threads(self) -> int:
        return self.compute.threads or default_threads()

    @contextmanager
    def open(self, files: Files, model: Predictor, more: Sequence[str]) -> Iterator["Stream"]:
        """The table with the model's columns, and with those of the names in `more` that it has."""
        model.threads = 1  # Each thread scores a batch of its own, so that none waits for another.
        usual, wanted = ReadOptions(**model.extras.get("read", {})), [*model.encoder.columns, *more]
        files, pieces, notices = replace(files, named=tuple(wanted)), None, []
        if self.compute.dask is not None:
            require_dask()
            pieces = Pieces.open(files, self.options, usual) if files.are_parquet else None
            notices = list(pieces.head.notices) if pieces else [UNUSED]
        with bounded_pools(self.threads), ExitStack() as stack:
            columns = wanted if model.encoder.by_name else None
            batches = read_batches(files, self.options, usual=usual, columns=columns)
            first = pieces.head if pieces else next(batches)
            if self.options is not None:
                refuse_idle_layout(self.options, first.assumed, [files])
            yield Stream(self, model, first, pieces or batches, notices, stack)


@dataclass(frozen=True)
class Stream:
    """An open table: its `first` batch, and the `rest`. On a cluster, the first has no rows."""

    how: Streaming
    model: Predictor
    first: Table
    rest: Iterator[Table] | Pieces
    #: The warnings from opening it, which no batch carries.
    notices: list[Notice]
    stack: ExitStack

    @property
    def headers(self) -> list[str]:
        return list(self.first.frame.columns)

    @property
    def features(self) -> list[str]:
        """The table's names for the columns that the model reads."""
        encoder = self.model.encoder
        return (
            list(match_columns(encoder.columns, self.headers).values()) if encoder.by_name else self.headers
        )

    def map(self, work: Callable[[Table], T], columns: Sequence[str]) -> Iterator[T]:
        """What `work` makes of each batch, in order. It needs these `columns` beside the model's."""
        how = self.how
        if not isinstance(self.rest, Pieces):
            return in_order(work, chain([self.first], self.rest), how.threads)
        self.model.predict_batch(self.first.frame)  # An absent column is refused before any worker starts.
        workers = self.stack.enter_context(open_workers(str(how.compute.dask), how.threads, how.plugins))
        return workers.stream(partial(_on_piece, work, self.rest, [*self.features, *columns]), self.rest.each)


def refuse_other_keys(command: str, overrides: Mapping[str, Any], known: Sequence[str]) -> None:
    """Refuse a `--set` key that is not one of `known`, and is not inside one."""
    for key in overrides:
        if not any(f"{key}.".startswith(f"{each}.") for each in known):
            names = f"{', '.join(known[:-1])} and {known[-1]}"
            raise InputError(f"{command} takes --set for {names} keys only, and not for {key}.")


def _on_piece(work: Callable[[Table], T], pieces: Pieces, columns: list[str], piece: Piece) -> T:
    return work(Table(pieces.read(piece, columns, exact=columns)))
