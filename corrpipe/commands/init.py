"""`corrpipe init`: a first pipeline file for a table."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from corrpipe.commands.init_text import line_to_fill, pipeline_text
from corrpipe.commands.init_votes import STATED, noise_name, votes_settings
from corrpipe.contracts import LabelKind
from corrpipe.data.exports import by_item
from corrpipe.data.preparing import prepare
from corrpipe.data.roles import assign_roles
from corrpipe.data.sources import read_source
from corrpipe.data.votes import vote_columns
from corrpipe.errors import InputError, Notice
from corrpipe.files import write_text
from corrpipe.learning.class_limits import NOISE_MODELS
from corrpipe.review.columns import likely_checks
from corrpipe.screens import confidences
from corrpipe.spec.document import dump_value, parse_value
from corrpipe.spec.plan import Plan, make_plan
from corrpipe.spec.schema import Data
from corrpipe.spec.settings import Settings, relative_path
from corrpipe.tables.features.selection import free_text
from corrpipe.tables.labels.chances import CHANCE
from corrpipe.tables.labels.class_column import holds_classes
from corrpipe.tables.labels.column import KEEP_ALL, read_labels
from corrpipe.tables.names import listed, match_column, split_names
from corrpipe.tables.places import is_url
from corrpipe.tables.values.cells import to_text

_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|guid|key))$|[a-z](Id|ID)$|^(?i:id)[\W_]")
_NUMBER_NAME = re.compile(r"(?i)[\W_](no|nr|number)$")


@dataclass(frozen=True)
class FirstPipeline:
    """What `init` wrote. `question` is what the user must still settle before the labels can be read."""

    noise: str
    question: str | None
    notices: Sequence[Notice] = ()


def write_first_pipeline(
    table: str, label: str, noise: str | None, out: Path, overrides: Mapping[str, Any]
) -> FirstPipeline:
    """Write a pipeline file that has passed every check that a run makes before training."""
    if out.exists():
        raise InputError(
            f"{out} already exists, and is left alone. Name a new file with --out, or delete it."
        )
    folder = out.absolute().parent.resolve()
    name = Path(table).absolute().name
    values = {
        "experiment": re.split(r"[.]|[_ -]*[*?]", name)[0] or "corrpipe",
        "data": {"path": table if is_url(table) else str(Path(table).absolute()), "label": label},
        "noise": parse_value(noise, "--noise") if noise else "ccn",
    }
    stated = {key: value for key, value in overrides.items() if key in STATED}
    overrides = {key: value for key, value in overrides.items() if key not in stated}
    settings = Settings(values, folder).overridden(overrides)
    source = read_source(settings)
    headers, data = list(source.frame.columns), settings.config.data
    names = vote_columns(split_names(data.labels, headers), headers, name, "--label")
    column = pd.concat([source.frame[name] for name in names])
    found: dict[str, Any] = {"data.label": names if names[1:] else names[0]}
    found["data.id"] = _id_column(source.frame, names, settings)
    if noise is None:
        found["noise"] = (
            "labellers" if names[1:] else _selected(source.frame, column) or _likely_noise(column, data)
        )
    if _may_have_classes(settings) and holds_classes(column, data.abstain):
        found["data.classes"] = "all"
    is_chosen = noise is not None or bool({"noise", "noise.name"} & overrides.keys())
    votes, notices = dict[str, Any](), list[Notice]()
    if not names[1:] and (
        noise_name(settings) == "labellers" if is_chosen else found["noise"] in ("ccn", "pu_censoring")
    ):
        votes, notices = votes_settings(source.frame, names[0], data, stated)
    found |= {"noise": "labellers"} if votes and noise is None else {}
    plan = _plan(Settings(values, folder).amended(found).overridden(overrides).amended(votes))
    if export := plan.config.data.export:
        source = by_item(source, export)[0]
    roles = assign_roles(headers, plan.config.data, names[0], plan.reading, source.name)
    features = [each for each in roles.features if each not in names and each in source.frame]
    # Notes that only investigated rows have are no text to learn from.
    ordinary = column.isna().to_numpy() if plan.reading.label_kind == "selected" else slice(None)
    if not roles.text and (text := free_text(source.frame.loc[ordinary, features])):
        plan = _plan(plan.settings.amended({"data.text": text}))
    del source

    question, open_line = None, ""
    try:
        prepared = prepare(plan)
        rows = prepared.train
        if "data.classes" in found:  # With a list, a stray value in a later table is refused.
            plan = _plan(plan.settings.amended({"data.classes": list(prepared.vocabulary.answers)}))
        if plan.recipe.noise.instance.traits.all_positive:
            notices += confidences.every_row_notices(confidences.sums(rows.labels))
        elif checks := likely_checks(rows.columns, rows.labels, prepared.vocabulary):
            plan, notice = _with_checks(plan, checks)
            notices.append(notice)
    except InputError as error:
        if error.key not in ("data.positive", "data.blank", "data.abstain") or error.key in overrides:
            raise
        question, open_line = str(error), line_to_fill(error.key, column)
        if error.key == "data.positive":  # There are too many classes to keep.
            plan = _plan(plan.settings.amended({"data.classes": None}))
        if KEEP_ALL in question:
            open_line += "  # classes: all  # or this instead, if each value is a class of its own\n"
    path = table if is_url(table) else relative_path(Path(table), folder)
    written = plan.settings.amended({"data.votes.path" if export else "data.path": path}).values
    write_text(pipeline_text(written, plan, open_line), out)
    return FirstPipeline(plan.params["noise"], question, notices)


def _plan(settings: Settings) -> Plan:
    """The settings' plan, with `ber` as the measure if the default one needs a prior that cannot be known."""
    try:
        return make_plan(settings)
    except InputError as refusal:
        if settings.config.measure is not None:
            raise
        try:
            return make_plan(settings.amended({"measure": "ber"}))
        except InputError:
            raise refusal from None


def _with_checks(plan: Plan, columns: Sequence[str]) -> tuple[Plan, Notice]:
    """The plan with these columns as checks, or as ignored if they cannot be read so; and a warning of it.

    Only the user knows whether their rows were picked at random.
    """
    data, found = plan.config.data, f"{listed(columns)} is mostly blank and is spelt like the label"
    entries = [each.model_dump(exclude_defaults=True) for each in data.verified]
    entries += [{"column": name} for name in columns]
    checked = _plan(plan.settings.amended({"data.verified": entries if entries[1:] else entries[0]}))
    try:
        prepare(checked)
    except InputError as error:
        message = (
            f"{found}, so it is under data.ignore. If it holds checks, give it as data.verified: "
            f"{dump_value(entries[-1])}, once this is mended: {error}"
        )
        ignored = plan.settings.amended({"data.ignore": [*data.ignore, *columns]})
        return _plan(ignored), Notice("checks_assumed", message)
    message = (
        f"{found}, so data.verified takes it as true labels that someone checked. If those rows were picked "
        "at random, add `random: true` there. If it holds something else, remove it there."
    )
    return checked, Notice("checks_assumed", message)


def _may_have_classes(settings: Settings) -> bool:
    """Whether the user's own settings leave it open that the label has more than two classes."""
    data = settings.config.data
    return data.classes is None and data.positive is None and noise_name(settings) in NOISE_MODELS


def _selected(frame: pd.DataFrame, column: pd.Series) -> dict[str, str] | None:
    """The noise model `selected`, if some labels are blank and the table has the chances of `predict`."""
    name = match_column(CHANCE, list(frame.columns))
    is_chance = (
        name is not None
        and frame[name].dtype.kind in "fi"
        and 0 <= frame[name].min() <= frame[name].max() <= 1
    )
    return {"name": "selected", "chance": str(name)} if is_chance and column.isna().any() else None


def _likely_noise(column: pd.Series, data: Data) -> str:
    """The first noise model that can read the column as it stands."""
    kinds: dict[str, LabelKind] = {
        "ccn": "binary",
        "pu_censoring": "positive_unlabelled",
        "pconf": "confidence",
        "soft": "probability",
    }
    for noise, kind in kinds.items() if data.classes is None else ():
        with suppress(InputError):
            read_labels(column, kind, abstain=data.abstain)
            return noise
    return "ccn"


def _id_column(frame: pd.DataFrame, labels: list[str], settings: Settings) -> str | None:
    """The first column that is named like an id and has a value of its own in every row.

    A name such as `patient_no` is the second choice, and counts only for whole numbers or text.
    """
    numbered = [
        name
        for name in frame
        if _NUMBER_NAME.search(name) and not to_text(frame[name]).to_pandas().str.contains(r"\d[.,]\d").any()
    ]
    for name in [*filter(_ID_NAME.search, frame.columns), *numbered]:
        if name not in (*labels, settings.config.data.truth):
            column = frame[name]
            if column.notna().all() and len(to_text(column).unique()) == len(column):
                return str(name)
    return None
