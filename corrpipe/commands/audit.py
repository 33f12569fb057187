"""The plan behind `corrpipe audit`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from corrpipe.data.sources import Source, read_source
from corrpipe.data.votes import vote_columns
from corrpipe.errors import InputError
from corrpipe.learning.auditing import passing_label
from corrpipe.learning.recipe import NO_BACKEND
from corrpipe.runs.recording import attempting
from corrpipe.spec.plan import Plan, make_plan
from corrpipe.spec.schema import Data
from corrpipe.spec.settings import Settings, project_values
from corrpipe.tables.labels.class_column import holds_classes
from corrpipe.tables.names import split_names


def audit_plan(table: str, label: str, flags: Mapping[str, Any], overrides: Mapping[str, Any]) -> Plan:
    """A plan with no backend, tracked where the current folder's pipeline is.

    `flags` are the dotted keys that the command's other options stand for, and `overrides` those of `--set`.
    """
    folder = Path.cwd()
    values = {**project_values(folder), "data": {"path": table, "label": label}, "backend": NO_BACKEND.name}

    def settings(found: Mapping[str, Any]) -> Settings:
        return Settings({**values, "noise": "ccn"}, folder).amended({**flags, **found}).overridden(overrides)

    given = settings({})
    with attempting("audit", given):
        with given.locating():
            found = _from_the_table(read_source(given), given.config.data)
        plan = make_plan(settings(found))
    for key, is_set in {"backend": plan.recipe.trains, "sweep": plan.config.sweep is not None}.items():
        if is_set:
            raise InputError(
                f"audit trains no model, so {key} does not apply. Remove it, or use corrpipe run."
            )
    return plan


def _from_the_table(source: Source, data: Data) -> dict[str, Any]:
    """The noise model for the number of label columns, the positive label or classes, and the pair."""
    headers = list(source.frame.columns)
    if not data.labels:
        raise InputError("audit reads --label. For data.votes, write a pipeline file with backend: none.")
    labels = vote_columns(split_names(data.labels, headers), headers, source.name, "--label")
    positive = None if data.classes else passing_label(source.frame[labels])
    cells = pd.concat(source.frame[name] for name in labels)
    has_classes = positive is None and data.positive is None and holds_classes(cells, data.abstain)
    return {
        "data.label": labels if labels[1:] else labels[0],
        "data.positive": positive,
        "data.classes": "all" if has_classes else None,
        "data.pair": split_names(data.pair, headers) or None,
        "noise": "labellers" if labels[1:] else "ccn",
    }
