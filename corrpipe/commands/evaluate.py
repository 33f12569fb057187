"""The plan behind `corrpipe evaluate`."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from corrpipe.errors import InputError
from corrpipe.spec.plan import Plan, make_plan
from corrpipe.spec.settings import Settings, project_values


def evaluation_plan(
    table: Path,
    label: str,
    scores: Sequence[str],
    noise: Any,
    threshold: float | None,
    overrides: Mapping[str, Any],
) -> Plan:
    """A plan that judges score columns, tracked where the current folder's pipeline is."""
    if len(scores) > 2:
        raise InputError("evaluate takes one --score, or two to compare. Run it again for the others.")
    if threshold is not None and not math.isfinite(threshold):
        raise InputError("--threshold should be a number on the scale of the scores.")
    folder = Path.cwd()
    values = {**project_values(folder), "data": {"path": str(table), "label": label}, "noise": noise}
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
    return make_plan(settings, tuple(scores), threshold)
