"""A saved view for each new experiment. Left to itself, MLflow's runs table shows no metric at all."""

import json
import time
from contextlib import suppress

KEY = "corrpipe"
TAG = f"mlflow.sharedViewState.{KEY}"

#: The columns and their widths, the most important first. The figures are tags, and so text, in order that an
#: uncertain one can be shown as a range. The table hides a column that no run has, such as those for classes.
_COLUMNS = {
    "tags.`true AUC`": 110,
    **{f"tags.`test {name}`": 120 for name in ("ERR", "BER", "F1")},
    "tags.`verdict`": 90,
    "tags.`require`": 85,
    "tags.`best`": 70,
    **{
        f"tags.`true {name}`": 120
        for name in ("ERR", "BER", "F1", "mislabelled", "rho_pos", "rho_neg", "prior")
    },
    "metrics.`auc_observed`": 140,
    **{f"params.`{name}`": 130 for name in ("noise", "backend", "estimator", "measure")},
    "tags.`require.reasons`": 400,
    "attributes.`Dataset`": 130,
}
#: The columns of a view that showed single figures whatever the verdict. Such a view is replaced.
_OUTDATED = "tags.`verdict`, metrics.`auc_observed`, metrics.`auc`, metrics.`auc_low`, metrics.`auc_high`"


def is_outdated(value: str) -> bool:
    """Whether a saved view's tag holds the columns of `_OUTDATED`."""
    with suppress(ValueError, KeyError, TypeError):
        return ", ".join(json.loads(json.loads(value)["state"])["selectedColumns"]).startswith(_OUTDATED)
    return False


def tag_value() -> str:
    """The tag's value, in the form in which the UI saves its own views."""
    columns = list(_COLUMNS)
    charts = [("BAR", "auc_observed"), ("BAR", "auc_low"), ("BAR", "auc_high"), ("LINE", "loss")]
    state = {
        "selectedColumns": columns,
        "columnOrder": ["attributes.`Run Name`", *columns],
        "columnWidths": {"attributes.`Run Name`": 200, **_COLUMNS},
        "compareRunSections": [{"uuid": KEY, "name": "Main figures", "display": True}],
        "compareRunCharts": [
            {"uuid": f"{KEY}-{name}", "type": kind, "metricKey": name, "metricSectionId": KEY}
            for kind, name in charts
        ],
    }
    return json.dumps({"name": KEY, "createdAt": int(time.time() * 1000), "state": json.dumps(state)})
