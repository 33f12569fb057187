"""The plan behind `corrpipe evaluate`."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from corrpipe.errors import InputError
from corrpipe.redaction import redact
from corrpipe.spec.plan import Plan, make_plan
from corrpipe.spec.settings import Settings, project_values


def evaluation_plan(
    table: str,
    label: str,
    scores: Sequence[str],
    models: Sequence[str],
    noise: Any,
    threshold: float | None,
    overrides: Mapping[str, Any],
) -> Plan:
    """A plan that judges score columns or saved models, tracked where the current folder's pipeline is."""
    if len(judged := [*scores, *models]) not in (1, 2):
        more = " Run it again for the others." * bool(judged)
        raise InputError(f"evaluate takes one --score or --model, or two to compare.{more}")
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
    return make_plan(settings, tuple(scores), threshold, tuple(models))
