"""The table that `data` names: files, a query, a frame, or an example."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from corrpipe.contracts import Ints
from corrpipe.data.query import run_query
from corrpipe.errors import InputError, Notice
from corrpipe.spec.schema import Data
from corrpipe.spec.settings import Settings
from corrpipe.tables.labels.classes import ClassVocabulary
from corrpipe.tables.labels.votes import Cast, Votes
from corrpipe.tables.matrices import as_frame
from corrpipe.tables.names import beside, match_columns
from corrpipe.tables.options import ReadOptions
from corrpipe.tables.places import Files, find_table, share_a_file, source_name
from corrpipe.tables.reading.reader import Table, frame_table, read_table, stack

#: The classes of each example's `target` that are positive, unless `data.positive` names others.
_EXAMPLE_POSITIVES = {"breast_cancer": [0], "digits": [0, 2, 4, 6, 8]}


@dataclass(frozen=True)
class Source:
    """A table as it was read. The frame's index numbers the rows, and `assumed` holds the read options
    used.

    `fleeting` says that a later command cannot count on reading the same rows again, as with a query, a
    URL, a pattern or a frame in memory.
    """

    name: str
    frame: pd.DataFrame
    label: str
    assumed: dict[str, Any] = field(default_factory=dict)
    notices: list[Notice] = field(default_factory=list)
    votes: Votes | None = None
    fleeting: bool = False
    #: For items that were gathered from one line a vote: the line of each, and the columns left behind.
    lines: Ints | None = None
    per_vote: tuple[str, ...] = ()
    #: The classes of the votes, under `data.classes`. Some may be no row's majority.
    classes: ClassVocabulary | None = None
    #: For a backtest, the votes as they were written, to be counted again without the later rows'.
    cast: Cast | None = None


def read_source(
    settings: Settings, scores: Sequence[str] = (), codes: Sequence[str] = (), others: Iterable[str] = ()
) -> Source:
    """Read the table. `scores` are columns that must lose no digit, and `codes` keep their text.

    `others` are any further columns that a key outside `data` names.
    """
    data = settings.config.data
    named = named_columns(data, [*scores, *codes, *others])
    if data.example is not None:
        return _example(data.example, data)
    if data.positives is not None and data.unlabelled is not None:
        return _two_files(settings, data.positives, data.unlabelled, named)
    fleeting = True
    if settings.frame is not None:
        table = frame_table(_as_frame(settings.frame), data.read)
    elif data.sql is not None:
        table = frame_table(run_query(data.sql, settings.folder), data.read)
    else:
        with blaming("data.path"):
            files = find_table(data.paths, settings.folder, named)
            # A large Parquet table's other floats are read as one float32 matrix, which is never copied.
            apart = [*scores, *data.labels, *filter(None, [data.truth, data.weight, data.time]), *data.ignore]
            exact = [*apart, *data.show] if files.are_parquet else []
            table = read_table(files, data.read, text_columns=[*_text_columns(data), *codes, *exact])
        fleeting = files.home != settings.path(data.paths[0])
    label = "".join(data.labels[:1])
    return Source(table_name(data), table.frame, label, table.assumed, table.notices, fleeting=fleeting)


def as_written(settings: Settings, source: Source, names: Sequence[str]) -> dict[str, pd.Series]:
    """Each of these columns that was parsed from a file as numbers or dates, read again as plain text."""
    data, found = settings.config.data, match_columns(names, source.frame.columns).values()
    parsed = [name for name in found if source.frame[name].dtype.kind in "iufM"]
    if not parsed or settings.frame is not None or data.sql is not None:
        return {}
    if data.paths and find_table(data.paths, settings.folder).are_parquet:
        return {}
    again = read_source(settings.amended({"data.read.types": dict.fromkeys(parsed, "category")}))
    frame = again.frame if source.lines is None else again.frame.iloc[source.lines].reset_index(drop=True)
    return {name: frame[name] for name in parsed}


def named_columns(data: Data, others: Iterable[str]) -> list[str]:
    """Every column that a key under `data` names, and then `others`."""
    single = filter(None, [data.id, data.group, data.time, data.weight, data.truth, *data.pair])
    several = [*data.labels, *data.ignore, *data.text_columns, *(each.column for each in data.subgroups)]
    where, typed = (data.test and data.test.where) or (), data.read.types if data.read else ()
    voting = data.export.columns if data.export else ()
    return list(dict.fromkeys([*single, *several, *where, *typed, *voting, *data.show, *others]))


def table_name(data: Data) -> str:
    return source_name(data.paths, data.sql.uri if data.sql else None)


def _as_frame(table: object) -> pd.DataFrame:
    if not isinstance(frame := as_frame(table), pd.DataFrame):
        raise InputError(f"data must be a DataFrame, with named columns, and is a {type(table).__name__}.")
    return frame


@contextmanager
def blaming(key: str) -> Iterator[None]:
    """Attribute to the setting `key` any `InputError` of the block that names no setting of its own."""
    try:
        yield
    except InputError as error:
        error.key = error.key or key
        raise


def _text_columns(data: Data) -> list[str]:
    voting = (data.export.labeller, data.export.label) if data.export else ()
    # A class such as 10mg or 2024-01 is a name, and no quantity.
    classes = (*data.labels, data.truth, *data.check_columns) if data.classes else ()
    return list(filter(None, (data.id, data.group, *data.pair, *data.text_columns, *voting, *classes)))


def _example(name: str, data: Data) -> Source:
    from sklearn import datasets

    frame = getattr(datasets, f"load_{name}")(as_frame=True).frame
    if data.positive is None and data.classes is None:
        frame["target"] = frame["target"].isin(_EXAMPLE_POSITIVES[name]).astype(int)
    if name == "digits":  # Pixels at the edge that no digit touches.
        frame = frame.loc[:, frame.nunique() > 1]
    table = frame_table(frame, data.read)
    return Source(name, table.frame, next(iter(data.labels), "target"), table.assumed)


def _two_files(settings: Settings, positives: str, unlabelled: str, named: list[str]) -> Source:
    """The positives and then the unlabelled rows, with a label column that says which is which."""
    data = settings.config.data
    tables: list[Table] = []
    files: list[Files] = []
    for key, name in (("data.positives", positives), ("data.unlabelled", unlabelled)):
        with blaming(key):
            usual = ReadOptions(**tables[0].assumed) if tables else None
            files.append(find_table([name], settings.folder, named))
            tables.append(read_table(files[-1], data.read, text_columns=_text_columns(data), usual=usual))
    with blaming("data.unlabelled"):
        if share_a_file(*files):
            raise InputError("data.positives and data.unlabelled are the same file. Name two tables.")
        both = stack(tables)
    label = beside("label", both.frame.columns)
    is_positive = np.arange(len(both.frame)) < len(tables[0].frame)
    frame = both.frame.assign(**{label: is_positive.astype(np.int8)})
    fleeting = [each.home for each in files] != [settings.path(positives), settings.path(unlabelled)]
    name = source_name([positives, unlabelled])
    return Source(name, frame, label, both.assumed, both.notices, fleeting=fleeting)
