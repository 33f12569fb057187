"""The votes that `data.label` or `data.votes` names, and their majority as a column of the table."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from corrpipe.contracts import Mask
from corrpipe.data.exports import by_item, vote_lines
from corrpipe.data.sources import Source, blaming
from corrpipe.errors import InputError, Notice
from corrpipe.redaction import redact
from corrpipe.spec.schema import Data, VotesFile
from corrpipe.spec.settings import Settings
from corrpipe.tables.labels.class_column import read_voted_classes
from corrpipe.tables.labels.distinct import LabelValues, blanked
from corrpipe.tables.labels.ids import find_ids
from corrpipe.tables.labels.votes import Cast, Votes
from corrpipe.tables.names import (
    columns_like,
    counted,
    find_column,
    listed,
    match_column,
    match_columns,
    split_names,
)
from corrpipe.tables.options import ReadOptions
from corrpipe.tables.places import find_table
from corrpipe.tables.reading.reader import read_table, refuse_idle_layout
from corrpipe.tables.values.cells import exact_keys

#: The name of the label column that is made of the votes.
MAJORITY = "majority vote"


def with_votes(
    settings: Settings, source: Source, test: Source | None, trains: bool
) -> tuple[Source, Source | None]:
    """The table and any test file, each with its votes, and a column of their majority as its label.

    The labellers' own columns are dropped. `trains` says whether a model will be trained on the votes.
    """
    sources = [source] if test is None else [source, test]
    data, table, columns = settings.config.data, source.name, list[str]()
    if data.votes is not None:
        with blaming("data.votes"):
            sources, cast = (
                _alone(data.votes, sources) if data.export else _joined(settings, data.votes, sources)
            )
        frames = [each.frame for each in sources]
    else:
        frames, headers = [each.frame for each in sources], list(source.frame.columns)
        columns = vote_columns(split_names(data.labels, headers), headers, table, "data.label")
        frames = [
            each.rename(columns={b: a for a, b in match_columns(columns, each).items()}) for each in frames
        ]
        cast = Cast.of_columns(pd.concat(each.reindex(columns=columns) for each in frames))
        cast.cells.attrs = source.frame.attrs
    frames = [each.drop(columns=columns, errors="ignore") for each in frames]
    sources = _counted(cast, sources, frames, data, trains)
    if data.test is not None and data.test.has_windows:
        return replace(sources[0], cast=cast), None
    return sources[0], test and sources[1]


def with_votes_of(kept: Mask, source: Source, data: Data) -> Source:
    """The table with its votes counted as if it had only the `kept` rows. The others keep their majority."""
    if source.cast is None or kept.all():
        return source
    (own,) = _counted(source.cast.on(kept, data.votes is None), [source], [source.frame], data, trains=True)
    majority = own.frame[MAJORITY].where(kept, source.frame[MAJORITY])
    return replace(own, frame=own.frame.assign(**{MAJORITY: majority}), notices=source.notices)


def _counted(
    cast: Cast, sources: list[Source], frames: list[pd.DataFrame], data: Data, trains: bool
) -> list[Source]:
    """The sources with these `frames`, their share of the votes, and a column of the majority."""
    name, sources = data.votes.label if data.votes else ", ".join(data.labels), list(sources)
    bounds = np.cumsum([0, *map(len, frames)])
    votes: Votes
    if data.classes is None:
        classes, (votes, labels) = None, cast.read(int(bounds[-1]), name, data.positive, data.abstain)
    else:
        classes, labels, votes = read_voted_classes(
            cast, int(bounds[-1]), data.classes, name, data.abstain, trains=trains, from_file=True
        )
    spellings = np.array([*map(_whole, labels.spelling), None], dtype=object)
    majority = spellings[np.nan_to_num(labels.values, nan=-1).astype(int)]
    for at, (frame, part) in enumerate(zip(frames, map(slice, bounds, bounds[1:]), strict=True)):
        own = votes[part]
        if not own.matrix.nnz:  # No rule was run on a test file without any vote, so silence is no answer.
            own, majority[part] = replace(own, unvoted=np.nan), None
        voted = frame.assign(**{MAJORITY: majority[part]})
        told = [*sources[at].notices, *([] if at else labels.notices)]
        sources[at] = replace(
            sources[at], frame=voted, label=MAJORITY, votes=own, notices=told, classes=classes
        )
    return sources


def _whole(value: Any) -> Any:
    """1.0 as 1: a column of whole numbers is read as floats if it has blanks."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def vote_columns(patterns: list[str], columns: list[str], table: str, key: str) -> list[str]:
    """The columns that these names and patterns match, each once. One that matches none is refused."""
    found: list[str] = []
    for pattern in patterns:
        matches = [] if match_column(pattern, columns) is not None else columns_like(pattern, columns)
        found += matches or [find_column(pattern, columns, table, key)]
    return list(dict.fromkeys(found))


def _alone(file: VotesFile, tables: list[Source]) -> tuple[list[Source], Cast]:
    """The items of an export, and its votes. A test file is an export too if it has the labellers' column."""
    sources: list[Source] = []
    rows, labellers, cells = [], [], []
    for table in tables:
        if not sources or match_column(file.labeller, table.frame) is not None:
            _, who, what = vote_lines(table, file)
            table, items = by_item(table, file)
            rows.append(np.where(items < 0, -1, items + sum(len(each.frame) for each in sources)))
            labellers.append(who.astype(object).rename(file.labeller))
            cells.append(what.astype(object))
        sources.append(table)
    columns = pd.concat(labellers), pd.concat(cells)
    for column in columns:
        column.attrs = tables[0].frame.attrs
    return sources, Cast.of_lines(np.concatenate(rows), *columns)


def _joined(settings: Settings, file: VotesFile, sources: list[Source]) -> tuple[list[Source], Cast]:
    """The sources, and the votes of a file that names their rows by id."""
    data, frames, table = settings.config.data, [each.frame for each in sources], sources[0].name
    id_name, read = str(data.id), _read_beside(settings, file)
    try:
        keys, labellers, cells = vote_lines(read, file)
    except InputError as error:
        hint = " If the file was misread, set data.votes.read." * (error.key != "data.votes")
        raise InputError(f"{error}{hint}", error.key) from None
    items = keys.iloc[:, 0]
    cells = _without_missing(cells, data, read.name)
    find_column(id_name, list(frames[0]), table, "data.id")
    ids = pd.concat(
        each.reindex(columns=[match_column(id_name, each)]).iloc[:, 0].astype(object) for each in frames
    )
    if (repeated := pd.Series(exact_keys(ids)).dropna().duplicated()).any():
        raise InputError(
            f"Votes are joined on {id_name!r}, and {ids.iloc[repeated.idxmax()]!r} names two rows. Keep one."
        )
    rows, _ = find_ids(items, ids)
    if (unknown := (rows < 0) & cells.notna().to_numpy()).any():
        raise InputError(
            f"{read.name} has {counted(int(unknown.sum()), 'vote')} for ids that {table} lacks: "
            f"{listed(items[unknown].unique(), 3)} (the first is row {unknown.argmax()}). Remove them, or "
            "add the rows."
        )
    told = replace(sources[0], notices=[*sources[0].notices, *read.notices])
    return [told, *sources[1:]], Cast.of_lines(rows, labellers, cells)


def _without_missing(cells: pd.Series, data: Data, table: str) -> pd.Series:
    """The votes, less the words of `data.read.missing`. One that may be the second answer is refused."""
    if data.read is None or not data.read.missing:
        return cells
    rest = blanked(cells, data.read.missing)
    before, after = (
        LabelValues.of(blanked(pd.Series(each.unique()), data.abstain)).values for each in (cells, rest)
    )
    if len(after) < len(before) == 2:
        raise InputError(
            f"The votes of {table} are {listed([each.text for each in before])}, and data.read.missing names "
            "one of them. If it is no vote, add it to data.abstain. If it is an answer, spell it otherwise.",
            "data.read.missing",
        )
    return rest


def _read_beside(settings: Settings, file: VotesFile) -> Source:
    """A file of votes as text, under `data.votes.read`. `data.read` settles what the file leaves in doubt."""
    usual = (settings.config.data.read or ReadOptions()).model_copy(update={"missing": None})
    own = file.read or ReadOptions()
    own = own.model_copy(update={"letter_case": own.letter_case or usual.letter_case})

    def for_this_file(text: str) -> str:
        return text.replace("data.read.", "data.votes.read.")

    try:
        files = find_table([file.path], settings.folder, file.columns)
        read = read_table(files, own, usual=usual, as_text=True)
        refuse_idle_layout(own, read.assumed, [files])
    except InputError as error:
        raise InputError(for_this_file(str(error)), "data.votes") from None
    is_as_told = read.assumed.get("encoding") == usual.encoding
    notices = [
        Notice(notice.code, for_this_file(notice.message))
        for notice in read.notices
        if not (is_as_told and notice.code == "assumed_encoding")
    ]
    return Source(redact(file.path), read.frame, file.label, notices=notices)
