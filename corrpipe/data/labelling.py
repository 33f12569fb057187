"""The labels, the truth and the groups of a table's rows."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from corrpipe.contracts import Floats, Ints, Mask
from corrpipe.contracts.noise import LabelKind, is_yes_no
from corrpipe.data.inject import corrupt, corrupt_classes
from corrpipe.data.roles import Roles
from corrpipe.data.votes import MAJORITY
from corrpipe.errors import InputError, Notice
from corrpipe.review.identity import Identity
from corrpipe.review.routing import RowSet
from corrpipe.review.sheets import Sheet, outcome_sheets, sheet_name
from corrpipe.rows import Rows
from corrpipe.spec.reading import Reading
from corrpipe.spec.schema import Pipeline
from corrpipe.tables.hashing import mixed, text_hashes
from corrpipe.tables.labels.chances import about_give_aways, give_aways, read_chances
from corrpipe.tables.labels.class_column import read_classes
from corrpipe.tables.labels.classes import ClassVocabulary
from corrpipe.tables.labels.column import Labels, read_labels
from corrpipe.tables.labels.conditions import read_conditions
from corrpipe.tables.labels.distinct import blanked
from corrpipe.tables.labels.items import read_items
from corrpipe.tables.labels.subgroups import read_subgroups
from corrpipe.tables.labels.times import read_times
from corrpipe.tables.labels.vocabulary import Vocabulary
from corrpipe.tables.labels.votes import Votes
from corrpipe.tables.labels.weights import read_weights
from corrpipe.tables.names import counted


@dataclass(frozen=True)
class Labelled:
    """Rows with their labels and their truth, as 1 and 0, confidences or codes. The index is `row`."""

    frame: pd.DataFrame
    labels: Floats
    truth: Floats | None
    vocabulary: Vocabulary
    notices: tuple[Notice, ...]

    def take(self, keep: Mask) -> "Labelled":
        if keep.all():
            return self
        truth = None if self.truth is None else self.truth[keep]
        return replace(self, frame=self.frame.loc[keep], labels=self.labels[keep], truth=truth)


def given_labels(
    frame: pd.DataFrame,
    roles: Roles,
    config: Pipeline,
    reading: Reading,
    repeats: Ints | None = None,
    voted: ClassVocabulary | None = None,
) -> Labelled:
    """The training rows that have a label, before `inject`. With `repeats`, each stands for that many.

    Selected rows are all kept, blank or not. `voted` are the classes, if they were found in the votes whose
    majority the label is.
    """
    data, kind = config.data, _given_kind(config, reading)
    if not is_yes_no(kind) and data.positive is not None and roles.truth is None:
        raise InputError(
            "The label is a confidence, so data.positive does not apply. Remove it.", "data.positive"
        )
    if kind != "positive_unlabelled" and data.blank == "unlabelled":
        raise InputError(
            "data.blank: unlabelled is for positive-unlabelled labels. "
            "Use the noise model pu_censoring or pu_case_control, without inject; or remove data.blank.",
            "data.blank",
        )
    vocabulary: Vocabulary
    if data.classes is None:
        read = read_given(frame, roles, config, reading, repeats=repeats)
        spelling = read.spelling if is_yes_no(kind) else None
        vocabulary = Vocabulary(spelling, data.positive, read.classes, tuple(data.abstain))
    else:
        classes = data.classes if voted is None else voted.names
        trains = reading.has_backend and not reading.judges and voted is None
        vocabulary, read = read_classes(
            frame[roles.label], classes, roles.label, data.abstain, trains=trains, from_file=True
        )
    truth = None if roles.truth is None else vocabulary.read(frame[roles.truth], roles.truth, "data.truth")
    if truth is not None and np.isnan(truth).all():  # It may be filled in for the test rows alone.
        truth = None
    rows = Labelled(frame, read.values, truth, vocabulary, tuple(read.notices))
    return rows if kind == "selected" else rows.take(~np.isnan(rows.labels))


def read_given(frame: pd.DataFrame, roles: Roles, config: Pipeline, reading: Reading, **how: Any) -> Labels:
    data, name, kind = config.data, roles.label, _given_kind(config, reading)
    abstain = () if name == MAJORITY else data.abstain  # A majority of 0 is an answer, even if a vote is not.
    how |= {"positive": data.positive, "blank": data.blank, "abstain": abstain}
    return read_labels(frame[name], kind, name=name, rows=frame.index, **how)


def _given_kind(config: Pipeline, reading: Reading) -> LabelKind:
    return reading.label_kind if config.inject is None and reading.label_kind != "votes" else "binary"


def injected(rows: Labelled, config: Pipeline, reading: Reading, *, held_out: bool) -> Labelled:
    """The rows after `inject`, if there is one. They must all have a label."""
    if config.inject is None:
        return rows
    seeds = config.seed, int(held_out)
    if config.data.classes is not None:
        labels = corrupt_classes(rows.labels, config.inject, rows.vocabulary.words, seeds)
        return replace(rows, labels=labels, truth=rows.labels)
    labels = corrupt(rows.labels, config.inject, reading, seeds)
    unseen = np.isnan(labels)
    notices = rows.notices
    if not held_out:
        notices += injection_notices(len(labels), int((~unseen).sum()), int((labels == 1).sum()))
    return replace(rows, labels=labels, truth=rows.labels, notices=notices).take(~unseen)


def injection_notices(before: int, after: int, positives: int) -> tuple[Notice, ...]:
    """From the counts of training rows around `inject`. A single class is refused."""
    if positives in (0, after):
        raise InputError("After inject, the labels are all of one class. Lower its rates.", "inject")
    left_out = counted(before - after, "negative row")
    message = f"inject left out {left_out}, so that the unlabelled sample keeps the table's prior."
    return (Notice("injected_case_control", message),) if before > after else ()


def without_give_aways(roles: Roles, selected: Labelled, reading: Reading) -> Roles:
    """The roles, less the features that show which rows were investigated. An audit needs no warning."""
    chances = read_chances(read_conditions(selected.frame, roles.noise, roles.folding), selected.labels)
    names = give_aways(selected.frame[list(roles.features)], selected.labels, chances)
    if text := [name for name in names if name in roles.text]:
        raise InputError(
            f"{text[0]!r} is known only for investigated rows. Take it out of data.text.", "data.text"
        )
    features = tuple(name for name in roles.features if name not in names)
    notices = [] if reading.audits else about_give_aways(names)
    return replace(roles, features=features, notices=(*roles.notices, *notices))


def rows_of(
    frame: pd.DataFrame,
    labels: Floats,
    truth: Floats | None,
    roles: Roles,
    reading: Reading,
    votes: Votes | None = None,
) -> Rows:
    """What the columns with a role say about each row: of the training or the test rows, whole or a piece."""
    groups, items = None, None
    if roles.group in frame:  # A row with a blank is a group by itself.
        groups = text_hashes(frame[roles.group])
        groups = np.where(groups == 0, mixed(frame.index), groups)
    if roles.pair and set(roles.pair) <= set(frame):
        items = read_items(frame[list(roles.pair)], groups)
    features = [name for name in roles.features if name in frame]
    rows = Rows.of(
        frame[features] if features else None,
        labels,
        truth=truth,
        groups=items if groups is None else groups,
        items=items,
        conditions=read_conditions(frame, roles.noise, roles.folding),
        votes=votes and votes[frame.index],
        weights=read_weights(frame[roles.weight], str(roles.weight)) if roles.weight in frame else None,
        subgroups=read_subgroups(frame, roles.subgroups, roles.folding),
        times=read_times(frame[roles.time]) if roles.time in frame else None,
    )
    if reading.label_kind == "selected":
        return rows.as_found()
    return rows.rounded(roles.cut) if reading.label_kind == "probability" else rows


def row_set(
    frame: pd.DataFrame, rows: Rows, roles: Roles, vocabulary: Vocabulary, own_file: bool = False
) -> RowSet:
    """The rows of this frame, with how a review sheet knows them and the checks that the frame holds.

    All columns count in the fingerprint, so that a sheet outlives a change of their roles.
    """
    ids = frame[roles.id].rename(sheet_name(str(roles.id))) if roles.id in frame else None
    others = frame[[name for name in roles.others if name in frame]]
    identity = Identity.of(others, rows, frame.index.to_numpy(), ids, vocabulary.in_messages)
    outcomes = outcome_sheets(f"Column {roles.label!r}", identity.rows, rows)
    return RowSet(
        rows, identity, own_file, outcomes + column_checks(frame, roles, vocabulary), roles.on_sheets(frame)
    )


def column_checks(frame: pd.DataFrame, roles: Roles, vocabulary: Vocabulary) -> list[Sheet]:
    """A sheet of the answers in each of the frame's columns of checks. To abstain there is to skip a row."""
    return [
        Sheet.of_column(
            f"Column {name!r}",
            frame.index.to_numpy(),
            vocabulary.read(frame[name], name, "data.verified"),
            random,
            (frame[name].notna() & blanked(frame[name], vocabulary.abstain).isna()).to_numpy(),
        )
        for name, random in roles.checks.items()
        if name in frame
    ]


def unlabelled_set(frame: pd.DataFrame, roles: Roles, vocabulary: Vocabulary, sums: Floats) -> RowSet:
    """The training rows with no label. `sums` scale the labelled rows' weights, and so these too."""
    labels, truth, weights = np.full(len(frame), np.nan), None, None
    with suppress(InputError):  # A run needs neither of a row that has no label.
        if roles.weight is not None:
            weights = read_weights(frame[roles.weight].fillna(0), roles.weight)
        if roles.truth is not None and len(frame):
            truth = vocabulary.read(frame[roles.truth], roles.truth, "data.truth")
    rows = Rows.of(frame[list(roles.features)], labels, truth=truth, weights=weights)
    return row_set(frame, rows.with_effective_weights(sums), roles, vocabulary)
