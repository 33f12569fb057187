"""`data.test`: the rows that are held out."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from corrpipe.contracts import Floats, Ints, Mask
from corrpipe.data.champion import Champion
from corrpipe.data.labelling import Labelled, injected, read_given, row_set, rows_of
from corrpipe.data.roles import Roles
from corrpipe.data.sources import Source, blaming
from corrpipe.errors import InputError, Notice, did_you_mean
from corrpipe.redaction import redact
from corrpipe.review.routing import RowSet
from corrpipe.rows import Rows
from corrpipe.spec.reading import Reading
from corrpipe.spec.schema import Data, Pipeline
from corrpipe.spec.settings import Settings
from corrpipe.tables.labels.distinct import blanked
from corrpipe.tables.labels.times import from_then_on
from corrpipe.tables.labels.vocabulary import Vocabulary
from corrpipe.tables.names import counted, listed, match_columns
from corrpipe.tables.options import ReadOptions
from corrpipe.tables.places import Files, find_table, share_a_file
from corrpipe.tables.reading.reader import read_table
from corrpipe.tables.values.cells import exact_keys, loose_keys
from corrpipe.tables.values.matching import rows_holding


def split_rows(frame: pd.DataFrame, data: Data, roles: Roles) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    """The training rows, and the rows that `data.test` picks among the table's own."""
    if data.test is None or not roles.where:
        return frame, None
    for column, values in wanted_values(data, roles):
        for value, rows in zip(values, rows_holding(frame[column], values), strict=True):
            if not rows.any():
                present = set(loose_keys(frame[column])) - {None}
                hint = did_you_mean(str(value), sorted(present)[:1000])
                raise InputError(f"No row has {value!r} in column {column!r}. {hint}", "data.test.where")
    picked = picked_rows(frame, data, roles)
    if picked.all() and data.test.has_windows:
        raise InputError(
            f"No row comes before {data.test.start}, so there is none to learn from.", "data.test.from"
        )
    if picked.all() or not picked.any():
        key = "data.test.where" if data.test.where else "data.test.from"
        raise InputError(
            f"{key} picks {'every' if picked.any() else 'no'} row. Make it pick only a part.", key
        )
    later = data.test.to is not None and from_then_on(frame[roles.time], data.test.to, "data.test.to")
    return frame.loc[~picked], frame.loc[picked & ~np.asarray(later)]


def picked_rows(frame: pd.DataFrame, data: Data, roles: Roles) -> Mask:
    """Which rows `data.test.where` or `data.test.from` picks. With neither, none."""
    if data.test is not None and data.test.start is not None:
        return from_then_on(frame[roles.time], data.test.start)
    picked = np.full(len(frame), bool(roles.where))
    for column, values in wanted_values(data, roles):
        picked &= np.any(rows_holding(frame[column], values), axis=0)
    return picked


def wanted_values(data: Data, roles: Roles) -> list[tuple[str, list[Any]]]:
    """Each column of `data.test.where`, as the table spells it, with its values."""
    return list(zip(roles.where, ((data.test and data.test.where) or {}).values(), strict=False))


def held_out(
    config: Pipeline,
    source: Source,
    picked: pd.DataFrame | Source | None,
    train: Labelled,
    roles: Roles,
    reading: Reading,
    champion: Champion | None = None,
) -> tuple[RowSet | None, list[Notice]]:
    """The test rows that have a label or a truth: those picked from the source, or those of a test file."""
    if picked is None:
        return None, []
    frame: pd.DataFrame = picked
    notices, votes = list[Notice](), source.votes
    if isinstance(picked, Source):
        with blaming("data.test"):
            found = shared_columns(picked.name, picked.frame.columns, source.frame.columns, roles)
        frame = picked.frame[list(found.values())].set_axis(list(found), axis="columns")
        notices, votes = list(picked.notices), picked.votes
    rows = given_test_labels(frame, train, roles, config, reading)
    notices += [*lacking_columns(frame.columns, rows.labels, roles), *rows.notices]
    rows = injected(rows, config, reading, held_out=True)
    notices += _overlaps(train.frame, rows.frame, roles)
    test = rows_of(rows.frame, rows.labels, rows.truth, roles, reading, votes).with_effective_weights()
    if champion is not None:
        notices += champion.model.notices(frame.columns, [champion.model.survey(rows.frame)])
        test = replace(test, champion=champion.on(rows.frame))
    return row_set(rows.frame, test, roles, train.vocabulary, isinstance(picked, Source)), notices


def outside_set(
    frame: pd.DataFrame, vocabulary: Vocabulary, roles: Roles, config: Pipeline, reading: Reading
) -> RowSet:
    """Rows that a backtest neither trains nor tests on, so that sheets and `clean` can still name them."""
    rows = Rows.of(None, np.full(len(frame), np.nan))
    with suppress(InputError):  # A run needs no label of theirs.
        rows = Rows.of(None, _labels(frame, vocabulary, roles, config, reading))
    return row_set(frame, rows if reading.yes_no else rows.rounded(roles.cut), roles, vocabulary)


def lacking_columns(columns: Collection[str], labels: Floats, roles: Roles) -> list[Notice]:
    """Refuse labelled test rows that lack a column of the noise model, and warn if they lack the weights."""
    absent = [column for column, _ in roles.noise.values() if column not in columns]
    if absent and not np.isnan(labels).all():
        raise InputError(
            f"data.test has labels, but lacks {listed(absent)}, which their noise needs.", "data.test"
        )
    if roles.weight is None or roles.weight in columns:
        return []
    return [Notice("test_unweighted", f"data.test lacks {roles.weight!r}, so its rows count equally.")]


def given_test_labels(
    frame: pd.DataFrame,
    train: Labelled,
    roles: Roles,
    config: Pipeline,
    reading: Reading,
    repeats: Ints | None = None,
) -> Labelled:
    """The test rows that have a label or a truth, before `inject`. Each stands for `repeats` rows."""
    with blaming("data.test"):
        try:
            labels = _labels(frame, train.vocabulary, roles, config, reading)
            truth = None
            if roles.truth in frame.columns:
                truth = train.vocabulary.read(frame[roles.truth], str(roles.truth), "data.truth")
        except InputError as error:
            raise InputError(f"In the rows of data.test: {error}", error.key) from None

        known = ~np.isnan(labels) if truth is None else ~(np.isnan(labels) & np.isnan(truth))
        known |= reading.label_kind == "selected"  # The investigated rows represent the others.
        if not known.any():
            raise InputError(
                f"No row of data.test has a label in {roles.label!r} or a true label. "
                "Name the column of true labels in data.truth, or score such rows with corrpipe predict."
            )
    blanks = int((~known).sum() if repeats is None else repeats[~known].sum())
    message = f"Left out {counted(blanks, 'row')} of data.test with neither label nor truth."
    notices = (Notice("blank_test_rows", message),) if blanks else ()
    return replace(train, frame=frame, labels=labels, truth=truth, notices=notices).take(known)


def read_test_file(settings: Settings, source: Source) -> Source | None:
    """Its text is left for the encoder, as at prediction."""
    if (test := settings.config.data.test) is None or test.path is None:
        return None
    with blaming("data.test"):
        usual = ReadOptions(**source.assumed)
        files = test_files(settings, test.path, source.frame.columns)
        table = read_table(files, settings.config.data.read, usual=usual, as_text=True)
    return Source(redact(test.path), table.frame, source.label, notices=table.notices)


def test_files(settings: Settings, path: str, columns: Iterable[str]) -> Files:
    """The files that `data.test.path` names, which must be no part of the training table.

    Their folders may supply any of that table's `columns`.
    """
    data = settings.config.data
    files = find_table([path], settings.folder, columns)
    others = [*data.paths, *filter(None, (data.unlabelled, data.positives))] if settings.frame is None else []
    if share_a_file(files, find_table(others, settings.folder)):
        raise InputError("data.test is the table that is trained on. Name another file, or use {where: ...}.")
    return files


def shared_columns(name: str, test: Iterable[str], train: Iterable[str], roles: Roles) -> dict[str, str]:
    """The test file's name for each training column that it has. No feature may be absent."""
    found = match_columns(list(train), list(test))
    if absent := [column for column in roles.features if column not in found]:
        raise InputError(
            f"{name} lacks {counted(len(absent), 'feature')} of the training table: {listed(absent)}. "
            "Add what is missing, or list it under data.ignore."
        )
    return found


def _labels(
    frame: pd.DataFrame, vocabulary: Vocabulary, roles: Roles, config: Pipeline, reading: Reading
) -> Floats:
    """Rows of which none has a label are not unlabelled rows: they have no label."""
    if roles.label not in frame.columns or blanked(frame[roles.label], config.data.abstain).isna().all():
        return np.full(len(frame), np.nan)
    if config.data.classes is not None:
        return vocabulary.read(frame[roles.label], roles.label, "data.label")
    return read_given(frame, roles, config, reading, need_both=False).values


def _overlaps(train: pd.DataFrame, test: pd.DataFrame, roles: Roles) -> list[Notice]:
    """A warning if test rows share a group, or else an id, with training rows."""
    for column in (roles.group, roles.id):
        if column in test.columns:
            seen = set(exact_keys(train[column])) - {None}
            if shared := sum(key in seen for key in exact_keys(test[column])):
                return [overlap_notice(shared, f"the {len(test):,}", str(column))]
    return []


def overlap_notice(shared: int, among: str, column: str) -> Notice:
    return Notice(
        "test_overlap",
        f"{shared:,} of {among} rows of data.test share their {column!r} with training rows, so the test "
        "figures may be too good.",
    )
