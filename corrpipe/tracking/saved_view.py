"""A saved view for each experiment. Left to itself, MLflow's runs table shows no figure at all."""

import hashlib
import json
import time
from contextlib import suppress

KEY = "corrpipe"
TAG = f"mlflow.sharedViewState.{KEY}"

#: The columns and their widths, the most important first. The figures are tags, and so text, in order that
#: each can name its rows, and an uncertain one be only a range. The table hides a column that no run has.
_COLUMNS = {
    "attributes.`Run Name`": 260,
    "tags.`model`": 350,
    "tags.`labels`": 310,
    "tags.`evidence`": 200,
    "tags.`reason`": 400,
    **{f"params.`{name}`": 110 for name in ("noise", "backend", "measure")},
    "attributes.`Dataset`": 160,
    # For the runs of an earlier corrpipe, these three alone give the outcome and the figures.
    "tags.`verdict`": 90,
    "tags.`require`": 85,
    "attributes.`Description`": 600,
}
#: By the start of their metrics' names, the titles of the sections of charts, which say whose rows they are.
_SECTIONS = {"test_": "Test rows", "": "Training rows, or the table that was judged"}
#: Both ends of each range, since the bar of an uncertain figure would pass for a known one.
_CHARTED = ("err_low", "err_high", "auc_low", "auc_high")
#: The start of the SHA-256 of each view that an earlier corrpipe wrote. A user's changes give another.
_OUTDATED = ("adb5a34d8f49", "60983527d026", "fdfc6af3e5e6", "a41726ac9ef4")


def is_outdated(value: str) -> bool:
    """Whether a saved view's tag is just as an earlier corrpipe wrote it."""
    with suppress(ValueError, KeyError, TypeError, AttributeError):
        return hashlib.sha256(json.loads(value)["state"].encode()).hexdigest().startswith(_OUTDATED)
    return False


def tag_value() -> str:
    """The tag's value, in the form in which the UI saves its own views."""
    charts = [
        {
            "uuid": f"{KEY}-{rows}{name}",
            "type": "BAR",
            "metricKey": rows + name,
            "metricSectionId": KEY + rows,
        }
        for rows in _SECTIONS
        for name in _CHARTED
    ]
    sections = [{"uuid": KEY + rows, "name": title, "display": True} for rows, title in _SECTIONS.items()]
    # MLflow adds a chart of every other metric, to the section of this name.
    sections.append({"uuid": f"{KEY}-rest", "name": "Model metrics", "display": False})
    state = {
        "selectedColumns": list(_COLUMNS)[1:],
        "columnOrder": list(_COLUMNS),
        "columnWidths": _COLUMNS,
        "compareRunSections": sections,
        "compareRunCharts": charts,
    }
    return json.dumps({"name": KEY, "createdAt": int(time.time() * 1000), "state": json.dumps(state)})
