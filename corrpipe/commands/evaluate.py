"""The plan behind `corrpipe evaluate`."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from corrpipe.data.sources import blaming
from corrpipe.errors import InputError
from corrpipe.learning.classes.sequence import NO_THRESHOLD
from corrpipe.redaction import redact
from corrpipe.runs.recording import attempting
from corrpipe.spec.plan import Plan, make_plan
from corrpipe.spec.settings import Settings, project_values
from corrpipe.tables.names import columns_like, listed, match_columns
from corrpipe.tables.places import find_table
from corrpipe.tables.reading.reader import read_batches


def evaluation_plan(
    table: str,
    label: str,
    scores: Sequence[str],
    models: Sequence[str],
    noise: Any,
    threshold: float | None,
    overrides: Mapping[str, Any],
    out_of_fold: bool = False,
) -> Plan:
    """A plan that judges score columns or saved models, tracked where the current folder's pipeline is."""
    if not (judged := [*scores, *models]) or (models and len(judged) > 2):
        more = " Run it again for the others." * bool(judged)
        raise InputError(f"evaluate takes one --score or --model, or two to compare.{more}")
    if models and out_of_fold:
        raise InputError("--out-of-fold is for --score columns: one saved model has no folds. Remove it.")
    if models and len(set(judged)) < len(judged):
        raise InputError(f"{redact(judged[0])} is named twice. Name two different models, or one.")
    if threshold is not None and not math.isfinite(threshold):
        raise InputError("--threshold should be a number on the scale of the scores.")
    folder = Path.cwd()
    values = {**project_values(folder), "data": {"path": table, "label": label}, "noise": noise}
    settings = Settings(values, folder).overridden(overrides)
    config = settings.config
    unusable = {
        "sweep": config.sweep,
        "data.test": config.data.test,
        "tracking.register": config.tracking.register_as,
    }
    for key, value in unusable.items():
        if value is not None:
            raise InputError(f"evaluate trains no model, so {key} does not apply. Remove it.")
    with attempting("evaluate", settings, judged):
        columns = _expanded(scores, settings)
    if len(columns) > 2 and config.data.classes is None:
        # Without a pattern or --out-of-fold, several columns may as well be several models of two classes.
        if config.data.positive is not None or not (out_of_fold or columns != tuple(scores)):
            raise InputError(
                "evaluate takes one --score or --model, or two to compare. Run it again for the others. If "
                "each column is that of one class, add --set data.classes=all."
            )
        settings = settings.overridden({"data.classes": "all"})
    if threshold is not None and settings.config.data.classes is not None:
        raise InputError(f"--threshold: {NO_THRESHOLD}")
    with attempting("evaluate", settings, judged):
        return replace(make_plan(settings, columns, threshold, tuple(models)), out_of_fold=out_of_fold)


def _expanded(scores: Sequence[str], settings: Settings) -> tuple[str, ...]:
    """The columns of scores, with each pattern replaced by the table's columns that match it."""
    if not any("*" in name for name in scores):
        return tuple(scores)
    data = settings.config.data
    with settings.locating(), blaming("data.path"):
        headers = list(next(read_batches(find_table(data.paths, settings.folder), data.read)).frame)
    roles = match_columns([*data.labels, *data.check_columns, *filter(None, [data.truth, data.id])], headers)
    columns = []
    for name in scores:
        matches = [each for each in columns_like(name, headers) if each not in roles.values()]
        if "*" in name and not matches:
            raise InputError(f"--score {name!r} matches no column. The table has {listed(headers, 20)}.")
        columns += matches if "*" in name and name not in headers else [name]
    return tuple(columns)
