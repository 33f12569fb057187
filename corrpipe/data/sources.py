"""The table that `data` names: one file, two files, or an example."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from corrpipe.errors import InputError, Notice, did_you_mean
from corrpipe.spec.schema import Data
from corrpipe.spec.settings import Settings
from corrpipe.tables.formats.parquet import is_partitioned
from corrpipe.tables.labels.votes import Votes
from corrpipe.tables.names import beside
from corrpipe.tables.options import ReadOptions
from corrpipe.tables.reading.reader import Table, read_table, stack

#: The classes of each example's `target` that are positive, unless `data.positive` names others.
_EXAMPLE_POSITIVES = {"breast_cancer": [0], "digits": [0, 2, 4, 6, 8]}


@dataclass(frozen=True)
class Source:
    """A table as it was read. The frame's index is `row`, and `assumed` is what the reader settled on."""

    name: str
    frame: pd.DataFrame
    label: str
    assumed: dict[str, Any] = field(default_factory=dict)
    notices: list[Notice] = field(default_factory=list)
    votes: Votes | None = None


def read_source(settings: Settings, scores: Sequence[str] = (), codes: Sequence[str] = ()) -> Source:
    """Read the table. `scores` are columns that must lose no digit, and `codes` keep their text."""
    data = settings.config.data
    if data.example is not None:
        return _example(data.example, data)
    if data.positives is not None and data.unlabelled is not None:
        return _two_files(settings, data.positives, data.unlabelled)
    assert data.path is not None
    with blaming("data.path"):
        path = existing(settings, data.path)
        # A large Parquet table's other floats are read as one float32 matrix, which training need not copy.
        apart = [*scores, *data.labels, *filter(None, [data.truth, data.weight]), *data.ignore]
        exact = apart if is_partitioned(path) else []
        table = read_table(path, data.read, text_columns=[*_text_columns(data), *codes, *exact])
    return Source(data.path, table.frame, "".join(data.labels[:1]), table.assumed, table.notices)


def existing(settings: Settings, name: str) -> Path:
    """The path of an input file. If there is none, the error says where it was looked for."""
    path = settings.path(name)
    try:
        if path.exists():
            return path
        neighbours = [other.name for other in path.parent.iterdir()] if path.parent.is_dir() else []
    except (OSError, ValueError):
        neighbours = []
    hint = did_you_mean(path.name, neighbours)
    if "://" in name:
        hint = "corrpipe reads local files only: download it first."
    elif not hint.endswith("?"):
        relative = settings.file is not None and not Path(name).is_absolute()
        hint = "Relative paths start from the pipeline file's folder." if relative else "Check the path."
    raise InputError(f"There is no file {name if '://' in name else path}. {hint}")


@contextmanager
def blaming(key: str) -> Iterator[None]:
    """Give `key` to an `InputError` that names none."""
    try:
        yield
    except InputError as error:
        error.key = error.key or key
        raise


def _text_columns(data: Data) -> list[str]:
    return [name for name in (data.id, data.group, *data.text_columns) if name is not None]


def _example(name: str, data: Data) -> Source:
    from sklearn import datasets

    frame = getattr(datasets, f"load_{name}")(as_frame=True).frame
    if data.positive is None:
        frame["target"] = frame["target"].isin(_EXAMPLE_POSITIVES[name]).astype(int)
    if name == "digits":  # Pixels at the edge that no digit touches.
        frame = frame.loc[:, frame.nunique() > 1]
    return Source(name, frame, next(iter(data.labels), "target"))


def _two_files(settings: Settings, positives: str, unlabelled: str) -> Source:
    """The positives and then the unlabelled rows, with a label column that says which is which."""
    data = settings.config.data
    tables: list[Table] = []
    for key, name in (("data.positives", positives), ("data.unlabelled", unlabelled)):
        with blaming(key):
            usual = ReadOptions(**tables[0].assumed) if tables else None
            path = existing(settings, name)
            tables.append(read_table(path, data.read, text_columns=_text_columns(data), usual=usual))
    with blaming("data.unlabelled"):
        if settings.path(positives).samefile(settings.path(unlabelled)):
            raise InputError("data.positives and data.unlabelled are the same file. Name two tables.")
        both = stack(tables)
    label = beside("label", both.frame.columns)
    is_positive = np.arange(len(both.frame)) < len(tables[0].frame)
    frame = both.frame.assign(**{label: is_positive.astype(np.int8)})
    return Source(f"{positives} + {unlabelled}", frame, label, both.assumed, both.notices)
