"""From the `data` block to the rows that are learned from and the rows that are held out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from corrpipe.contracts import Floats
from corrpipe.data.champion import find_champion
from corrpipe.data.checksum import checksum_of
from corrpipe.data.cleaned import refuse_spent_checks
from corrpipe.data.heldout import held_out, outside_set, read_test_file, split_rows
from corrpipe.data.labelling import (
    Labelled,
    given_labels,
    injected,
    row_set,
    rows_of,
    unlabelled_set,
    without_give_aways,
)
from corrpipe.data.other_models import OtherModel
from corrpipe.data.read_keys import refuse_idle_keys
from corrpipe.data.repeats import repeated_rows
from corrpipe.data.roles import Roles, assign_roles
from corrpipe.data.sources import Source, as_written, blaming, read_source
from corrpipe.data.votes import with_votes
from corrpipe.data.windows import Backtest, spans_of
from corrpipe.errors import InputError, Notice
from corrpipe.review.columns import checks_as_features, likely_checks
from corrpipe.review.files import open_sheet
from corrpipe.review.identity import Identity
from corrpipe.review.routing import LABELLED, OUTSIDE, TEST, UNLABELLED, RowSet, answers_by_set, with_answers
from corrpipe.review.sheets import Sheet
from corrpipe.rows import Rows, rounding_cut
from corrpipe.spec.plan import Plan
from corrpipe.spec.reading import Reading
from corrpipe.spec.settings import Settings
from corrpipe.tables.labels.folding import TextCounts, count_texts
from corrpipe.tables.labels.vocabulary import Vocabulary
from corrpipe.tables.labels.weights import weight_sums
from corrpipe.tables.names import counted
from corrpipe.tables.places import existing
from corrpipe.tables.values.parsing import read_numbers

#: Where a project remembers the tables that its sheets were drawn from.
DRAWN = "mlruns/drawn"


@dataclass(frozen=True)
class Prepared:
    """A table, ready for a run. `given` is the label of each training row, as `suspects.csv` shows it."""

    source: str
    roles: Roles
    #: By name: the labelled training rows, any test rows, and the training rows with no label if they were
    #: read.
    sets: Mapping[str, RowSet]
    scores: Mapping[str, Floats]
    given: pd.Series
    vocabulary: Vocabulary
    assumed: dict[str, Any]
    notices: tuple[Notice, ...]
    #: The version that `require.beats` stands for, if there is one yet.
    champion: str | None = None
    fleeting: bool = False
    #: Of the bytes of the table's files just before they were read, if all are on this machine.
    checksum: str | None = None
    #: Under `data.test.to` or `every`. The sets are then those of its last window.
    backtest: Backtest | None = None

    @property
    def train(self) -> Rows:
        return self.sets[LABELLED].rows

    @property
    def identity(self) -> Identity:
        return self.sets[LABELLED].identity

    @property
    def test(self) -> Rows | None:
        return self.sets[TEST].rows if TEST in self.sets else None

    @property
    def unlabelled(self) -> Rows | None:
        return self.sets[UNLABELLED].rows if UNLABELLED in self.sets else None


def prepare(plan: Plan) -> Prepared:
    """Read the plan's data. Whatever is wrong with it is refused here, before any training."""
    with plan.running():
        checksum = checksum_of(plan.settings)
        prepared = replace(assemble(plan.settings, plan.reading), checksum=checksum)
        refuse_idle_keys(plan.settings, prepared.roles, prepared.assumed)
        return prepared


def assemble(settings: Settings, reading: Reading) -> Prepared:
    """Read the table, and give each row and each column its role."""
    config = settings.config
    if config.data.positives is not None and not reading.yes_no:
        raise InputError(
            "This noise model reads one table of positives with their confidences. "
            "Use data.path and data.label instead of two files.",
            "data.positives",
        )
    source, test_file = read_sources(settings, reading)
    roles, test = roles_of(source, settings, reading), config.data.test
    if test is None or not test.has_windows:
        backtest, prepared = None, arranged(settings, source, reading, roles, test_file)
    else:
        backtest = Backtest(source, str(roles.time), spans_of(source.frame[roles.time], test))
        with backtest.spans[-1].naming():
            prepared = arranged(*backtest.window(backtest.spans[-1], settings), reading, roles)
    sheets = open_sheets(settings, prepared.identity, prepared.vocabulary)
    prepared = replace(prepared, backtest=backtest and replace(backtest, sheets=sheets))
    return answered(prepared, settings, source, sheets)


def roles_of(source: Source, settings: Settings, reading: Reading) -> Roles:
    columns, data = list(source.frame.columns), settings.config.data
    return assign_roles(columns, data, source.label, reading, source.name, source.per_vote)


def arranged(
    settings: Settings, source: Source, reading: Reading, roles: Roles, test_file: Source | None = None
) -> Prepared:
    """A table that has been read, as sets of labelled rows with no checks on them yet."""
    config = settings.config
    train_rows, test_rows = split_rows(source.frame, config.data, roles)
    count = partial(count_texts, columns=roles.named_groups)
    is_window = config.data.test is not None and config.data.test.has_windows
    if is_window:
        roles = roles.folded(count(train_rows), config.data, later=count(test_rows))
    else:
        texts = [count(each.frame) for each in (source, test_file) if each]
        roles = roles.folded(sum(texts, TextCounts()), config.data)
    roles = roles.grouped_by_id(train_rows)
    labelled = given_labels(train_rows, roles, config, reading, voted=source.classes)
    if reading.label_kind == "probability":
        roles = replace(roles, cut=rounding_cut(labelled.labels))
    if reading.label_kind == "selected":
        roles = without_give_aways(roles, labelled, reading)
    unlabelled = train_rows.drop(index=labelled.frame.index)
    labelled = injected(labelled, config, reading, held_out=False)
    labelled, scores = _with_scores(labelled, roles)

    def with_text(model: OtherModel) -> OtherModel:
        return replace(model, written=as_written(settings, source, model.text_columns))

    def opened(name: str) -> OtherModel:
        return OtherModel.open(name, settings.store().find.model(name), roles.features, labelled.vocabulary)

    models = [with_text(opened(name)) for name in reading.models]
    scores |= {model.name: model.scores(labelled.frame) for model in models}
    champion = find_champion(settings, labelled.vocabulary, roles)
    if champion is not None and test_file is None:  # A test file's text is as it was written.
        champion = replace(champion, model=with_text(champion.model))
    test, test_notices = held_out(config, source, test_file or test_rows, labelled, roles, reading, champion)

    frame, labels = labelled.frame, labelled.labels
    train = rows_of(frame, labels, labelled.truth, roles, reading, source.votes)
    sums = weight_sums(train.weights, train.labels)
    sets = {
        LABELLED: row_set(frame, train.with_effective_weights(sums), roles, labelled.vocabulary),
        UNLABELLED: unlabelled_set(unlabelled, roles, labelled.vocabulary, sums),
        **({} if test is None else {TEST: test}),
    }
    if is_window:
        others = source.frame.drop(index=np.concatenate([each.identity.rows for each in sets.values()]))
        sets[OUTSIDE] = outside_set(others, labelled.vocabulary, roles, config, reading)
    given = frame[roles.label] if config.inject is None else pd.Series(labels.astype(np.int8))
    if config.data.classes is not None:
        given = pd.Series(labelled.vocabulary.answers).iloc[labels.astype(int)]
    notices = [*source.notices, *roles.notices, *labelled.notices, *test_notices]
    notices += [
        *repeated_rows(source.frame, roles.id),
        *unnamed_checks(train, roles, labelled.vocabulary, reading.audits),
    ]
    for model in models:
        notices += model.notices(frame.columns, [model.survey(frame)]) + model.familiarity(frame)
    return Prepared(
        source=source.name,
        roles=roles,
        sets=sets,
        scores=scores,
        given=given,
        vocabulary=labelled.vocabulary,
        assumed=source.assumed,
        notices=tuple(notices),
        champion=champion.name if champion else None,
        fleeting=source.fleeting,
    )


def answered(prepared: Prepared, settings: Settings, source: Source, sheets: Sequence[Sheet]) -> Prepared:
    """The rows with the answers of these sheets, and of the table's own columns of checks."""
    with blaming("data.verified"):
        answers = answers_by_set(sheets, prepared.sets, settings.folder / DRAWN)
    sets, notices = with_answers(prepared.sets, answers)
    refuse_spent_checks(source.frame, prepared.roles.label, sets.values(), sheets)
    given = _as_restored(prepared.given, prepared.train.labels, sets[LABELLED].rows.labels)
    return replace(prepared, sets=sets, given=given, notices=(*prepared.notices, *notices))


def read_sources(settings: Settings, reading: Reading) -> tuple[Source, Source | None]:
    """The table, and the test file if there is one."""
    codes = [name for name, kind in reading.columns.items() if kind == "category"]
    source = read_source(settings, reading.scores, codes, reading.columns)
    test = read_test_file(settings, source)
    if reading.label_kind != "votes":
        return source, test
    return with_votes(settings, source, test, reading.has_backend)


def open_sheets(settings: Settings, identity: Identity, vocabulary: Vocabulary) -> list[Sheet]:
    """The sheets that `data.verified` lists. One that is listed twice is read once."""
    sheets, read = {}, settings.config.data.read
    for number, entry in enumerate(settings.config.data.verified):
        if entry.path is not None:
            with blaming(key := f"data.verified.{number}"):
                path = existing(entry.path, settings.folder)
                sheet = open_sheet(path, entry.path, entry.random, identity, vocabulary, key, read)
                sheets[path.resolve()] = sheet
    return list(sheets.values())


def unnamed_checks(rows: Rows, roles: Roles, vocabulary: Vocabulary, audits: bool = False) -> list[Notice]:
    """A warning if a feature of these rows looks like a column of checks."""
    names = [name for name in likely_checks(rows.columns, rows.labels, vocabulary) if name in roles.features]
    return checks_as_features(names, "`--checked COLUMN`, or " * audits + "data.verified: {column: COLUMN}")


def _as_restored(given: pd.Series, labels: Floats, restored: Floats) -> pd.Series:
    """A copy of the label column, in which each restored label is spelt as in a row that has it."""
    examples = np.arange(len(labels))
    for label in np.unique(restored[changed := labels != restored]):
        examples[changed & (restored == label)] = np.argmax(labels == label)
    return given.iloc[examples]


def _with_scores(labelled: Labelled, roles: Roles) -> tuple[Labelled, dict[str, Floats]]:
    """The columns to judge, and the rows that have a number in all of them."""
    scores = {name: read_numbers(labelled.frame[name], name) for name in roles.scores}
    if not scores:
        return labelled, scores
    rows = labelled.frame.index
    for name, values in scores.items():
        if np.isinf(values).any():
            row = rows[np.isinf(values).argmax()]
            raise InputError(f"Column {name!r} has an infinite score in row {row}. Make it a finite number.")
    blank = np.logical_or.reduce([np.isnan(values) for values in scores.values()])
    if blank.all():
        raise InputError(f"No labelled row has a score in {' and '.join(scores)}. Name another --score.")
    if not blank.any():
        return labelled, scores
    count, first = counted(int(blank.sum()), "row"), rows[blank.argmax()]
    message = f"Left out {count} with no score (the first is row {first})."
    labelled = replace(labelled.take(~blank), notices=(*labelled.notices, Notice("blank_scores", message)))
    return labelled, {name: values[~blank] for name, values in scores.items()}
